package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/view"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// filter selects threads. Its fields are in lower case, and an empty one selects all.
type filter struct {
	status, channel, agent, person string
	words                          []string
}

var (
	statuses   = []string{string(thread.StatusRunning), string(thread.StatusWaiting), string(thread.StatusPaused), string(thread.StatusIdle)}
	parameters = []string{"status", "channel", "agent", "person", "q", "limit", "cursor"}
)

func parseFilter(query url.Values) (filter, error) {
	for name := range query {
		if !slices.Contains(parameters, name) {
			return filter{}, refuse(http.StatusBadRequest, "there is no parameter %.60q; use %s", name, display.Either(parameters))
		}
	}
	get := func(name string) string { return strings.ToLower(strings.TrimSpace(query.Get(name))) }
	f := filter{get("status"), get("channel"), get("agent"), get("person"), strings.Fields(get("q"))}
	if f.status != "" && !slices.Contains(statuses, f.status) {
		return f, refuse(http.StatusBadRequest, "status must be %s, not %.60q", display.Either(statuses), f.status)
	}
	return f, nil
}

// match returns nil for a thread that the filter leaves out.
func (a api) match(ctx context.Context, f filter, listed store.Listed) (*Thread, error) {
	t, err := a.read(ctx, listed.ID)
	differs := func(want, have string) bool { return want != "" && !strings.EqualFold(want, have) }
	if err != nil || differs(f.status, string(t.Status)) || differs(f.channel, t.Conversation.Channel) || differs(f.agent, t.Agent) {
		return nil, err
	}
	if f.person == "" && len(f.words) == 0 {
		return &t, nil
	}
	v, err := a.viewTail(ctx, listed)
	if err != nil {
		return nil, err
	}
	names := a.namesIn(v)
	who := strings.ToLower(strings.Join(names, "\n"))
	what := who + "\n" + strings.ToLower(strings.Join(textsIn(v), "\n"))
	if !a.involves(f.person, names, who) || slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(what, word) }) {
		return nil, nil
	}
	return &t, nil
}

// involves takes a key of the people directory whole, so that "sam" doesn't find Samantha, and anything else as a part.
func (a api) involves(person string, names []string, joined string) bool {
	is := func(name string) bool { return strings.EqualFold(name, person) }
	if slices.ContainsFunc(a.People.Keys(), is) {
		return slices.ContainsFunc(names, is)
	}
	return strings.Contains(joined, person)
}

// namesIn returns whom a thread is with, who wrote in it, and who was asked by it.
func (a api) namesIn(v *view.View) (names []string) {
	senders := append([]thread.Sender{a.peer(v.Opened.Conversation)}, v.Answered...)
	for _, r := range v.Received {
		senders = append(senders, r.From)
	}
	for _, s := range senders {
		names = append(names, s.Person, s.Name, s.Address)
	}
	for _, to := range v.Asked {
		names = append(names, to.Person, to.Name)
	}
	return names
}

// textsIn returns what a search reads of a thread.
func textsIn(v *view.View) []string {
	texts := []string{string(v.ID), v.Opened.Conversation.Peer}
	for _, e := range v.Timeline(0) {
		texts = append(texts, e.Subject, e.Text, e.Code)
		texts = append(texts, e.Chips...)
	}
	for _, c := range v.Calls {
		texts = append(texts, c.Name, c.Arguments, c.Result)
	}
	for _, m := range v.Messages {
		texts = append(texts, m.Reason)
	}
	return texts
}
