package admin

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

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
			return filter{}, refuse(http.StatusBadRequest, "there is no parameter %.60q; use %s", name, either(parameters))
		}
	}
	get := func(name string) string { return strings.ToLower(strings.TrimSpace(query.Get(name))) }
	f := filter{get("status"), get("channel"), get("agent"), get("person"), strings.Fields(get("q"))}
	if f.status != "" && !slices.Contains(statuses, f.status) {
		return f, refuse(http.StatusBadRequest, "status must be %s, not %.60q", either(statuses), f.status)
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
	events, err := a.tail(ctx, listed)
	if err != nil {
		return nil, err
	}
	names, texts := senderNames(a.peer(t.Conversation)), []string{string(t.ID)}
	for _, e := range events {
		names, texts = append(names, namesIn(e.Data)...), append(texts, textsIn(t.Conversation.Channel, e.Data)...)
	}
	who := strings.ToLower(strings.Join(names, "\n"))
	what := who + "\n" + strings.ToLower(strings.Join(texts, "\n"))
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

func senderNames(s thread.Sender) []string { return []string{s.Person, s.Name, s.Address} }

// namesIn returns who wrote an event, or was asked by it.
func namesIn(data thread.Data) (names []string) {
	var asked []thread.Recipient
	switch data := data.(type) {
	case *thread.HumanMessage:
		return senderNames(data.From)
	case *thread.ContactAnswered:
		return senderNames(data.From)
	case *thread.ContactStarted:
		asked = data.Recipients
	case *thread.ApprovalRequested:
		asked = data.Recipients
	}
	for _, r := range asked {
		names = append(names, r.Person, r.Name)
	}
	return names
}

// textsIn returns what a search reads of an event.
func textsIn(channel string, data thread.Data) (texts []string) {
	switch data := data.(type) {
	case *thread.HumanMessage:
		texts = []string{data.Subject, data.Text}
		for _, file := range data.Attachments {
			texts = append(texts, file.Name)
		}
	case *thread.Trigger:
		texts = []string{data.Name, data.Text, data.Body}
	case *thread.MessageQueued:
		texts = []string{Wording(channel, data.Message)}
	case *thread.ContactAnswered:
		texts = []string{data.Text}
	case *thread.ModelResponse:
		for _, intent := range data.Intents {
			texts = append(texts, intent.Name, intent.Arguments)
		}
	case *thread.ToolResult:
		texts = []string{data.Result}
	case *thread.Error:
		texts = []string{data.Message}
	case *thread.MessageFailed:
		texts = []string{data.Reason}
	}
	return texts
}
