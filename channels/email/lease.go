package email

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/remote"
)

// leaseTerm is how long a mailbox goes unread after its reader has crashed.
const leaseTerm = 6 * time.Second

// lease lets one replica at a time read the mailbox. It needs no fencing: two readers that overlap deliver the same
// keys, and the store keeps each once.
type lease struct {
	values channels.Values
	key    string
	holder string
	term   time.Duration
}

// take gets or renews the lease, unless another replica has it.
func (l *lease) take(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, l.term)
	defer cancel()
	// Look first: an update by a waiting replica would keep a dead holder's lease alive.
	holder, err := l.values.Get(ctx, l.key)
	if err != nil || holder != nil && string(holder) != l.holder {
		return false, err
	}
	holder, err = l.values.Update(ctx, l.key, l.term, func(old []byte) []byte {
		if old == nil {
			return []byte(l.holder)
		}
		return old
	})
	return err == nil && string(holder) == l.holder, err
}

// hold runs work while it renews the lease, and then hands the lease back. Losing it ends work's context.
func (l *lease) hold(ctx context.Context, work func(context.Context)) {
	held, lost := context.WithCancel(ctx)
	var working sync.WaitGroup
	working.Go(func() { work(held) })
	for renewed := time.Now(); remote.Pause(held, l.term/3); {
		ours, err := l.take(held)
		if ours {
			renewed = time.Now()
		} else if err == nil || time.Since(renewed) > l.term {
			break
		}
	}
	lost()
	working.Wait()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// If this fails, the lease runs out by itself.
	_, _ = l.values.Update(ctx, l.key, l.term, func(old []byte) []byte {
		if string(old) == l.holder {
			return nil
		}
		return old
	})
}
