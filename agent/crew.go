package agent

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/thread"
)

// maxWorkers bounds a replica's memory. Further threads stay due in the store, for later or for another replica.
const maxWorkers = 20_000

// crew keeps track of a replica's workers.
type crew struct {
	mu      sync.Mutex
	hiring  bool
	workers map[thread.ID]*worker
	// early holds nudges that came between a claim and its worker's start.
	early map[thread.ID]time.Time
	busy  sync.WaitGroup

	// stopping ends when the replica is asked to stop, and working when it has run out of patience.
	stopping, working context.Context
	giveUp            context.CancelFunc
}

func (c *crew) open(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hiring, c.workers, c.early = true, map[thread.ID]*worker{}, map[thread.ID]time.Time{}
	c.stopping = ctx
	c.working, c.giveUp = context.WithCancel(context.WithoutCancel(ctx))
}

// close waits for every worker to hand its thread back.
func (c *crew) close(grace time.Duration) {
	c.mu.Lock()
	c.hiring = false
	c.mu.Unlock()
	defer c.giveUp()
	defer time.AfterFunc(grace, c.giveUp).Stop()
	c.busy.Wait()
}

// reserve reports whether a thread may be claimed now. If so, unreserve must follow, after any worker has started.
func (c *crew) reserve(id thread.ID) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A worker that is sitting out a store outage may hold a tool's result, which a new claim would throw away.
	if w := c.workers[id]; !c.hiring || len(c.workers) >= maxWorkers || w != nil && w.overdue() {
		return false
	}
	c.busy.Add(1)
	return true
}

func (c *crew) unreserve() { c.busy.Done() }

func (c *crew) run(w *worker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := w.lease.Thread
	c.workers[id] = w
	if _, nudged := c.early[id]; nudged {
		delete(c.early, id)
		signal(w.nudged)
	}
	c.busy.Go(func() {
		growStack()
		w.run(c.working, c.stopping.Done())
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.workers[id] == w {
			delete(c.workers, id)
		}
	})
}

// nudge tells a thread's worker that it has new events.
func (c *crew) nudge(id thread.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.workers[id]; w != nil && !w.lease.Deadline().IsZero() {
		signal(w.nudged)
	} else if c.hiring {
		c.early[id] = time.Now()
	}
}

// census returns the number of workers, and forgets nudges that found none.
func (c *crew) census() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, at := range c.early {
		if time.Since(at) > appendTimeout {
			delete(c.early, id)
		}
	}
	return len(c.workers)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
