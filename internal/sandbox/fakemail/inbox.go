package fakemail

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
)

// inbox is the agent's mailbox. Nothing is ever deleted from it, so a UID gives a mail's place at once.
type inbox struct {
	readers  atomic.Int32
	withheld atomic.Pointer[string]
	awaited  chan struct{} // closed by the first IDLE
	once     sync.Once

	mu  sync.Mutex
	now contents
}

// contents is the mailbox at one moment. It never changes.
type contents struct {
	validity uint32
	base     imap.UID // the UID before the first mail's
	mails    []stored
	changed  chan struct{} // closed when there are newer contents
}

type stored struct {
	raw      []byte
	received time.Time
}

func newInbox() *inbox {
	// Validity differs between providers, so that a gateway's store can outlive one.
	now := contents{validity: uint32(time.Now().UnixMilli())>>1 + 1, changed: make(chan struct{})}
	return &inbox{awaited: make(chan struct{}), now: now}
}

func (in *inbox) contents() contents {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.now
}

func (in *inbox) change(apply func(*contents)) {
	in.mu.Lock()
	defer in.mu.Unlock()
	apply(&in.now)
	close(in.now.changed)
	in.now.changed = make(chan struct{})
}

func (in *inbox) add(raw []byte) {
	in.change(func(c *contents) { c.mails = append(c.mails, stored{raw, time.Now()}) })
}

func (in *inbox) renumber() {
	in.change(func(c *contents) {
		mails := make([]stored, len(c.mails))
		for i, m := range c.mails {
			mails[i] = stored{m.raw, time.Now()}
		}
		c.validity++
		c.base += imap.UID(len(mails))
		c.mails = mails
	})
}

// places lists the sequence numbers in a set. As the standard has it, n:* includes the last mail whatever n is.
func (c contents) places(set imap.NumSet) []uint32 {
	count := int64(len(c.mails))
	var places []uint32
	add := func(start, stop uint32, base imap.UID) {
		place := func(n uint32) int64 {
			if n == 0 {
				return count
			}
			return int64(n) - int64(base)
		}
		from := place(start)
		to := place(stop)
		for n := max(min(from, to), 1); n <= min(max(from, to), count); n++ {
			places = append(places, uint32(n))
		}
	}
	switch set := set.(type) {
	case imap.SeqSet:
		for _, span := range set {
			add(span.Start, span.Stop, 0)
		}
	case imap.UIDSet:
		for _, span := range set {
			add(uint32(span.Start), uint32(span.Stop), c.base)
		}
	}
	return places
}
