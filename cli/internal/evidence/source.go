// Package evidence reads stored threads: what the model was sent, what another would have done, exports and statistics.
// Nothing in it writes to a store, sends a message or runs a tool.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Source is where threads are read: a store, or the admin API of the gateway that holds it.
type Source interface {
	// List returns the page at a cursor, most recently active first. The first cursor is empty.
	List(ctx context.Context, cursor string) (store.Page, error)
	// Events returns all of a thread, or [store.ErrNotFound].
	Events(ctx context.Context, id thread.ID) ([]thread.Event, error)
}

// Stored reads a store.
type Stored struct{ Store *store.Store }

// List implements [Source].
func (s Stored) List(ctx context.Context, cursor string) (store.Page, error) {
	return s.Store.List(ctx, store.Query{Cursor: cursor})
}

// Events implements [Source].
func (s Stored) Events(ctx context.Context, id thread.ID) ([]thread.Event, error) {
	return s.Store.Events(ctx, id, 0, 0)
}

// Running reads through the admin API of a running gateway.
type Running struct{ Client admin.Client }

// List implements [Source].
func (r Running) List(ctx context.Context, cursor string) (store.Page, error) {
	found, err := r.Client.List(ctx, url.Values{"cursor": {cursor}})
	page := store.Page{Next: found.Next}
	for _, t := range found.Threads {
		page.Threads = append(page.Threads, store.Listed{ID: t.ID, Seq: t.Seq, Updated: t.Updated})
	}
	return page, err
}

// Events implements [Source].
func (r Running) Events(ctx context.Context, id thread.ID) ([]thread.Event, error) {
	detail, err := r.Client.Get(ctx, id)
	if refused, ok := errors.AsType[*admin.Error](err); ok && refused.Status == http.StatusNotFound {
		err = store.ErrNotFound
	}
	return detail.Events, err
}

// listing yields each thread that was active since a time, once.
func listing(ctx context.Context, from Source, since time.Time) iter.Seq2[thread.ID, error] {
	return func(yield func(thread.ID, error) bool) {
		seen := map[thread.ID]bool{}
		for cursor := ""; ; {
			page, err := from.List(ctx, cursor)
			if err != nil {
				yield("", err)
				return
			}
			for _, listed := range page.Threads {
				if listed.Updated.Before(since) || !seen[listed.ID] && !yield(listed.ID, nil) {
					return
				}
				seen[listed.ID] = true
			}
			cursor = page.Next
			if cursor == "" {
				return
			}
		}
	}
}

// All yields the threads that were active since a time, newest first, and holds one at a time.
func All(ctx context.Context, from Source, since time.Time) iter.Seq2[Thread, error] {
	return func(yield func(Thread, error) bool) {
		for id, err := range listing(ctx, from, since) {
			var t Thread
			if err == nil {
				t, err = Read(ctx, from, id)
			}
			gone := errors.Is(err, store.ErrNotFound) // since it was listed
			if !gone && !yield(t, err) {
				return
			}
		}
	}
}

// Named yields the threads that [Find] finds for some names, each once.
func Named(ctx context.Context, from Source, names []string) iter.Seq2[Thread, error] {
	return func(yield func(Thread, error) bool) {
		seen := map[thread.ID]bool{}
		for _, name := range names {
			t, err := Find(ctx, from, name)
			if err != nil {
				yield(t, err)
				return
			}
			if !seen[t.ID] && !yield(t, nil) {
				return
			}
			seen[t.ID] = true
		}
	}
}

// Find reads the thread whose id is, or is the only one to start with, a name.
func Find(ctx context.Context, from Source, name string) (Thread, error) {
	start := strings.ToLower(strings.TrimSpace(name))
	if id := thread.ID(start); id.Valid() {
		return Read(ctx, from, id)
	}
	var matches []thread.ID
	for id, err := range listing(ctx, from, time.Time{}) {
		if err != nil {
			return Thread{}, err
		}
		if start != "" && strings.HasPrefix(string(id), start) {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return Thread{}, fmt.Errorf("no thread's id starts with %q; `gateway threads list` shows them", name)
	case 1:
		return Read(ctx, from, matches[0])
	}
	return Thread{}, fmt.Errorf("%d threads' ids start with %q, such as %s and %s", len(matches), name, matches[0], matches[1])
}

// Read reads one thread whole.
func Read(ctx context.Context, from Source, id thread.ID) (Thread, error) {
	events, err := from.Events(ctx, id)
	if err == nil && len(events) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return Thread{}, fmt.Errorf("thread %s: %w", id, err)
	}
	return NewThread(id, events), nil
}
