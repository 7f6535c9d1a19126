package agent

import (
	"context"
	"sync"
	"time"

	"github.com/gateway/gateway/thread"
)

// maxWorkers bounds a replica's memory. Further threads stay due in the store, for later or for another replica.
const maxWorkers = 20_000

// workerPool keeps track of a replica's workers.
type workerPool struct {
	mu        sync.Mutex
	accepting bool
	workers   map[thread.ID]*worker
	// early holds nudges that came between a claim and its worker's start.
	early map[thread.ID]time.Time
	busy  sync.WaitGroup

	// stopping ends when the replica is asked to stop, and working when it has run out of patience.
	stopping, working context.Context
	giveUp            context.CancelFunc
}

func (p *workerPool) open(ctx context.Context) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accepting = true
	p.workers = map[thread.ID]*worker{}
	p.early = map[thread.ID]time.Time{}
	p.stopping = ctx
	p.working, p.giveUp = context.WithCancel(context.WithoutCancel(ctx))
}

// close waits for every worker to hand its thread back.
func (p *workerPool) close(grace time.Duration) {
	p.mu.Lock()
	p.accepting = false
	p.mu.Unlock()
	defer p.giveUp()
	defer time.AfterFunc(grace, p.giveUp).Stop()
	p.busy.Wait()
}

// reserve reports whether a thread may be claimed now. If so, unreserve must follow, after any worker has started.
func (p *workerPool) reserve(id thread.ID) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// A worker that is sitting out a store outage may hold a tool's result, which a new claim would throw away.
	if w := p.workers[id]; !p.accepting || len(p.workers) >= maxWorkers || w != nil && w.overdue() {
		return false
	}
	p.busy.Add(1)
	return true
}

func (p *workerPool) unreserve() { p.busy.Done() }

func (p *workerPool) run(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	id := w.lease.Thread
	p.workers[id] = w
	if _, nudged := p.early[id]; nudged {
		delete(p.early, id)
		signal(w.nudged)
	}
	p.busy.Go(func() {
		growStack()
		w.run(p.working, p.stopping.Done())
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.workers[id] == w {
			delete(p.workers, id)
		}
	})
}

// nudge tells a thread's worker that it has new events.
func (p *workerPool) nudge(id thread.ID) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w := p.workers[id]; w != nil && !w.lease.Deadline().IsZero() {
		signal(w.nudged)
	} else if p.accepting {
		p.early[id] = time.Now()
	}
}

// size returns the number of workers, and forgets nudges that found none.
func (p *workerPool) size() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	for id, at := range p.early {
		if time.Since(at) > appendTimeout {
			delete(p.early, id)
		}
	}
	return len(p.workers)
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
