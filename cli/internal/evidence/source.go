// Package evidence reads stored threads: what the model was sent, what another would have done, exports and statistics.
// Nothing in it writes to a store, sends a message or runs a tool.
package evidence

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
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
	// Read returns all of a thread, or [store.ErrNotFound].
	Read(ctx context.Context, id thread.ID) (Thread, error)
}

// Stored reads a store.
type Stored struct{ Store *store.Store }

// List implements [Source].
func (s Stored) List(ctx context.Context, cursor string) (store.Page, error) {
	return s.Store.List(ctx, store.Query{Cursor: cursor})
}

// Read implements [Source].
func (s Stored) Read(ctx context.Context, id thread.ID) (Thread, error) {
	events, err := s.Store.Events(ctx, id, 0, 0)
	return threadOf(id, events, err)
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

// Read implements [Source].
func (r Running) Read(ctx context.Context, id thread.ID) (Thread, error) {
	detail, err := r.Client.Get(ctx, id)
	if refused, ok := errors.AsType[*admin.Error](err); ok && refused.Status == http.StatusNotFound {
		err = store.ErrNotFound
	}
	return threadOf(id, detail.Events, err)
}

func threadOf(id thread.ID, events []thread.Event, err error) (Thread, error) {
	if err == nil && len(events) == 0 {
		err = store.ErrNotFound
	}
	if err != nil {
		return Thread{}, fmt.Errorf("thread %s: %w", id, err)
	}
	return NewThread(id, events), nil
}

// activeSince lists the ids of threads, newest first. A thread that changes meanwhile may be listed twice.
func activeSince(ctx context.Context, from Source, since time.Time) (ids []string, err error) {
	for cursor := ""; ; {
		page, err := from.List(ctx, cursor)
		for _, listed := range page.Threads {
			if listed.Updated.Before(since) {
				return ids, err
			}
			ids = append(ids, string(listed.ID))
		}
		if err != nil || page.Next == "" {
			return ids, err
		}
		cursor = page.Next
	}
}

// Find reads the thread whose id is, or is the only one to start with, a name.
func Find(ctx context.Context, from Source, name string) (Thread, error) {
	start := strings.ToLower(strings.TrimSpace(name))
	if id := thread.ID(start); id.Valid() {
		return from.Read(ctx, id)
	}
	ids, err := activeSince(ctx, from, time.Time{})
	ids = slices.DeleteFunc(ids, func(id string) bool { return start == "" || !strings.HasPrefix(id, start) })
	slices.Sort(ids)
	ids = slices.Compact(ids)
	switch {
	case err != nil:
		return Thread{}, err
	case len(ids) == 0:
		return Thread{}, fmt.Errorf("no thread's id starts with %q; `gateway threads list` shows them", name)
	case len(ids) > 1:
		return Thread{}, fmt.Errorf("%d threads' ids start with %q, such as %s and %s", len(ids), name, ids[0], ids[1])
	}
	return from.Read(ctx, thread.ID(ids[0]))
}

// Walk visits the threads that [Find] finds for some names or, with no names, all threads, newest first. It visits each
// once, if it passes the filter, and holds one at a time.
func Walk(ctx context.Context, from Source, names []string, filter Filter, visit func(Thread) error) (err error) {
	all := len(names) == 0
	if all {
		names, err = activeSince(ctx, from, filter.Since)
		if err != nil {
			return err
		}
	}
	visited := map[thread.ID]bool{}
	for _, name := range names {
		t, err := Find(ctx, from, name)
		if all && errors.Is(err, store.ErrNotFound) {
			continue // deleted since it was listed
		}
		if err == nil && !visited[t.ID] && filter.Takes(t) {
			visited[t.ID] = true
			err = visit(t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Filter chooses threads. Its zero value takes them all.
type Filter struct {
	Agent, Channel, Person, Tool string
	// Since and Until bound the time of a thread's last event.
	Since, Until time.Time
	// Clean leaves out threads with an error, a limit, a stop, a denial or a failed send.
	Clean bool
}

// Takes reports whether a thread passes.
func (f Filter) Takes(t Thread) bool {
	if t.Updated.Before(f.Since) || !f.Until.IsZero() && !t.Updated.Before(f.Until) || f.Clean && t.Flawed {
		return false
	}
	var agents, senders, tools []string
	for _, r := range t.Received {
		senders = append(senders, r.From.Person, r.From.Address)
	}
	for _, step := range t.Steps {
		if step.Response != nil {
			agents = append(agents, step.Response.Agent)
		}
	}
	for _, call := range t.Calls {
		tools = append(tools, call.Name)
	}
	return among(f.Agent, agents...) && among(f.Channel, t.Opened.Conversation.Channel) && among(f.Person, senders...) && among(f.Tool, tools...)
}

func among(wanted string, all ...string) bool {
	return wanted == "" || slices.ContainsFunc(all, func(each string) bool { return strings.EqualFold(each, strings.TrimSpace(wanted)) })
}
