package slack

import (
	"context"
	"sync"
	"time"
)

const (
	cacheSize    = 10_000
	cacheLife    = 15 * time.Minute
	cacheFailure = 5 * time.Second // how long a failure is repeated rather than Slack asked again
)

// cache remembers lookups, and makes concurrent ones for a key share a call. Its zero value is ready.
type cache[V any] struct {
	mu      sync.Mutex
	entries map[string]*cached[V]
}

type cached[V any] struct {
	ready   chan struct{}
	value   V
	err     error
	expires time.Time // zero while loading; guarded by the cache's mutex
}

func (c *cache[V]) get(ctx context.Context, key string, load func(context.Context) (V, error)) (V, error) {
	c.mu.Lock()
	entry := c.entries[key]
	switch {
	case entry == nil || !entry.expires.IsZero() && time.Now().After(entry.expires):
		return c.fill(ctx, key, entry, load)
	case !entry.expires.IsZero():
		c.mu.Unlock()
		return entry.value, entry.err
	}
	c.mu.Unlock()
	select {
	case <-entry.ready:
		return entry.value, entry.err
	case <-ctx.Done():
		var none V
		return none, ctx.Err()
	}
}

// fill is entered with the mutex held, and releases it. If loading fails, a stale value is better than none.
func (c *cache[V]) fill(ctx context.Context, key string, stale *cached[V], load func(context.Context) (V, error)) (V, error) {
	if c.entries == nil || len(c.entries) >= cacheSize {
		c.entries = map[string]*cached[V]{}
	}
	entry := &cached[V]{ready: make(chan struct{})}
	c.entries[key] = entry
	c.mu.Unlock()
	defer close(entry.ready)

	life := cacheLife
	if entry.value, entry.err = load(ctx); entry.err != nil {
		life = cacheFailure
		if stale != nil && stale.err == nil {
			entry.value, entry.err = stale.value, nil
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry.expires = time.Now().Add(life)
	return entry.value, entry.err
}

// recent is a set that forgets everything when it is full. Its zero value is ready.
type recent[K comparable] struct {
	mu      sync.Mutex
	members map[K]bool
}

func (r *recent[K]) add(key K) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members == nil || len(r.members) >= cacheSize {
		r.members = map[K]bool{}
	}
	r.members[key] = true
}

func (r *recent[K]) has(key K) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.members[key]
}
