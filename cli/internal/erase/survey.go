package erase

import (
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Thread is what a plan knows of one thread.
type Thread struct {
	ID      thread.ID
	Opened  thread.Opened
	Updated time.Time
	// Why says what ties it to the plan.
	Why string
	// Open says that something is still to happen in it.
	Open bool
	// OptedOut says that it holds an opt-out, which outlives it.
	OptedOut bool

	// peers are the threads that it has asked, been asked by, or handed a task to.
	peers []thread.ID
	// asked are those of them whose requests it shows.
	asked []thread.ID
	// lastText is when the latest SMS came.
	lastText time.Time

	theirs, others   bool     // who wrote in it
	answered, traced bool     // how else they appear in it
	quoted           []string // the names of those quoted in it
	senders          []thread.Sender
}

// origin is the thread that this one was made from or works for, if any.
func (t *Thread) origin() thread.ID {
	if t.Opened.Parent != nil {
		return t.Opened.Parent.Thread
	}
	return t.Opened.ForkOf.Thread
}

// survey reads every thread whole. Nothing indexes threads by person, since only this would use it.
func survey(ctx context.Context, threads *store.Store, who *Subject) (map[thread.ID]*Thread, error) {
	// Folding a thread needs no configuration, and the real one may name tools that only a Go program has.
	snap, err := snapshot.Build(&config.Config{}, snapshot.Extensions{})
	if err != nil {
		return nil, err
	}
	agents := agent.New(snap.Catalog, nil, nil)
	var traces *regexp.Regexp
	if who != nil {
		traces = who.traces()
	}
	all := map[thread.ID]*Thread{}
	// Oldest first, a thread that gets an event meanwhile moves ahead of the cursor, and isn't missed.
	for query := (store.Query{Oldest: true, Limit: 500}); ; {
		page, err := threads.List(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Threads {
			events, err := threads.Events(ctx, listed.ID, 0, 0)
			if errors.Is(err, store.ErrNotFound) {
				continue
			} else if err != nil {
				return nil, err
			}
			view := agents.View(listed.ID, events)
			t := &Thread{ID: listed.ID, Opened: view.Opened, Updated: listed.Updated, OptedOut: optedOut(events)}
			t.Open = view.Status != thread.StatusIdle || view.Unfinished && !t.OptedOut
			for _, e := range events {
				if t.noteTies(e); who != nil {
					t.notePerson(e, *who, traces)
				}
			}
			all[t.ID] = t
		}
		if query.Cursor = page.Next; page.Next == "" {
			return all, nil
		}
	}
}

func (t *Thread) noteTies(e thread.Event) {
	switch data := e.Data.(type) {
	case *thread.ContactRequested:
		t.peers, t.asked = append(t.peers, data.ID.Thread), append(t.asked, data.ID.Thread)
	case *thread.Forwarded:
		t.peers = append(t.peers, data.To)
	case *thread.HumanMessage:
		if t.Opened.Conversation.Channel == thread.ChannelSMS && data.Command != thread.CommandOptOut {
			t.lastText = e.At
		}
	}
}

func (t *Thread) notePerson(e thread.Event, who Subject, traces *regexp.Regexp) {
	switch data := e.Data.(type) {
	case *thread.HumanMessage:
		if !who.is(data.From) {
			t.others = true
		} else if t.theirs = true; !slices.Contains(t.senders, data.From) {
			t.senders = append(t.senders, data.From)
		}
		for _, quote := range data.Earlier {
			t.quoted = append(t.quoted, quote.From)
		}
	case *thread.ContactAnswered:
		t.answered = t.answered || who.is(data.From)
	}
	if !t.traced {
		text, _ := e.MarshalJSON() // it was read from JSON
		t.traced = traces.Match(text)
	}
}

// optedOut reports whether the conversation's last word on consent is an opt-out.
func optedOut(events []thread.Event) bool {
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			if data.Command == thread.CommandOptOut || data.Command == thread.CommandOptIn {
				return data.Command == thread.CommandOptOut
			}
		case *thread.MessageFailed:
			if data.OptedOut {
				return true
			}
		}
	}
	return false
}

// byAge returns the threads, the longest inactive first.
func byAge(all map[thread.ID]*Thread) []*Thread {
	return slices.SortedFunc(maps.Values(all), func(a, b *Thread) int { return a.Updated.Compare(b.Updated) })
}
