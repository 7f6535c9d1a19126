package store

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// lanes is how many round trips are under way at once. One makes the fullest batches; a second gets past a slow reply.
	lanes = 2
	// maxBatch keeps a round trip well within the timeout, however many are waiting.
	maxBatch = 64
)

// batcher sends a command at once while a lane is free. Commands that have to wait share the next round trip, which
// saves most of the system calls on both sides when it matters. A batch may be sent again, so all must be safe to repeat.
//
// The client's own batching is experimental, and ignores a caller's deadline.
type batcher struct {
	client  redis.UniversalClient
	timeout time.Duration

	mu      sync.Mutex
	busy    int
	waiting []queued
}

type queued struct {
	ctx     context.Context
	command *redis.Cmd
	done    chan struct{}
}

// process is the client's Process. If it fails, the command may still be in use, and mustn't be read.
func (b *batcher) process(ctx context.Context, command *redis.Cmd) error {
	b.mu.Lock()
	if b.busy < lanes {
		b.busy++
		b.mu.Unlock()
		err := b.client.Process(ctx, command)
		if batch := b.next(); batch != nil {
			go b.drain(batch)
		}
		return err
	}
	q := queued{ctx, command, make(chan struct{})}
	b.waiting = append(b.waiting, q)
	b.mu.Unlock()
	select {
	case <-q.done:
		return command.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// next takes a batch or, if nothing is waiting, frees the lane.
func (b *batcher) next() []queued {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.waiting), maxBatch)
	if n == 0 {
		b.busy--
		b.waiting = nil
		return nil
	}
	batch := b.waiting[:n]
	b.waiting = b.waiting[n:]
	return batch
}

func (b *batcher) drain(batch []queued) {
	for ; batch != nil; batch = b.next() {
		ctx, cancel := context.WithTimeout(context.Background(), b.timeout)
		pipe := b.client.Pipeline()
		for _, q := range batch {
			// A claim that nobody waits for would keep its thread from everyone until the lease ran out.
			q.command.SetErr(q.ctx.Err())
			if q.command.Err() == nil {
				_ = pipe.Process(ctx, q.command) // it only queues
			}
		}
		_, _ = pipe.Exec(ctx) // each command has its own error
		cancel()
		for _, q := range batch {
			close(q.done)
		}
	}
}
