package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// Thread is what the events of a thread come to.
type Thread struct {
	ID           thread.ID           `json:"id"`
	Status       thread.Status       `json:"status"`
	Agent        string              `json:"agent"`
	Conversation thread.Conversation `json:"conversation"`
	// People names those who wrote in it, or whom it is with.
	People []string `json:"people"`
	// Latest is the start of the last thing that was said to the agent or, failing that, by it.
	Latest string `json:"latest"`
	// Why says why the last message has no answer. It is empty if it has one.
	Why      string    `json:"why,omitempty"`
	Waits    []Wait    `json:"waits"`
	Troubles []Trouble `json:"troubles"`
	// Seq and Updated are those of its last event.
	Seq     int64     `json:"seq"`
	Updated time.Time `json:"updated"`
}

// Detail is a thread with its events.
type Detail struct {
	Thread
	Events []thread.Event `json:"events"`
}

func (a api) get(w http.ResponseWriter, r *http.Request) error {
	id, idErr := threadID(r)
	after, afterErr := number("after", r.URL.Query().Get("after"))
	limit, limitErr := number("limit", r.URL.Query().Get("limit"))
	if err := cmp.Or(idErr, afterErr, limitErr); err != nil {
		return err
	}
	t, err := a.read(r.Context(), id)
	if err != nil {
		return err
	}
	events, err := a.Store.Events(r.Context(), id, after, int(limit))
	if err != nil {
		return err
	}
	events = slices.DeleteFunc(events, func(e thread.Event) bool { return e.Seq > t.Seq }) // these would belie the status
	return reply(w, http.StatusOK, Detail{t, append([]thread.Event{}, events...)})
}

// read costs what a worker's load does, however old the thread is.
func (a api) read(ctx context.Context, id thread.ID) (Thread, error) {
	events, err := a.Store.Load(ctx, id)
	if err != nil {
		return Thread{}, err
	}
	view, now, end := a.Agents.View(id, events), time.Now(), events[len(events)-1]
	t := Thread{
		ID: id, Status: view.Status, Agent: view.Agent, Conversation: view.Opened.Conversation,
		People: a.peopleIn(view.Opened, events), Latest: display.Line(latest(view, events), 160),
		Waits: waits(view.Waits), Troubles: troubles(events, view, now), Seq: end.Seq, Updated: end.At,
	}
	t.Why = explain(t, events, view, now)
	return t, nil
}

func (a api) peopleIn(opened thread.Opened, events []thread.Event) []string {
	names := []string{}
	for _, e := range events {
		if m, ok := e.Data.(*thread.HumanMessage); ok && m.Channel != thread.ChannelAPI && !slices.Contains(names, m.From.Label()) {
			names = append(names, m.From.Label())
		}
	}
	if peer := a.peer(opened.Conversation); len(names) == 0 && peer.Person != "" {
		names = append(names, peer.Label())
	}
	return names
}

func (a api) peer(c thread.Conversation) thread.Sender {
	return a.People.Identify(thread.Sender{Channel: c.Channel, Address: c.Peer})
}

func latest(view agent.View, events []thread.Event) string {
	var said string
	for _, e := range slices.Backward(events) {
		var heard string
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			if heard = cmp.Or(data.Text, data.Subject); heard == "" && len(data.Attachments) > 0 {
				heard = data.Attachments[0].Name
			}
		case *thread.Trigger:
			heard = data.Name + ": " + cmp.Or(data.Text, data.Body)
		case *thread.ReminderDue:
			heard = "Reminder: " + data.Message
		case *thread.MessageQueued:
			said = cmp.Or(said, Wording(view.Opened.Conversation.Channel, data.Message))
		case *thread.Summary:
			said = cmp.Or(said, data.Text)
		}
		if heard != "" {
			return heard
		}
	}
	return said
}

// Prompt is a model's request, rebuilt under today's configuration.
type Prompt struct {
	Agent    string          `json:"agent"`
	Model    string          `json:"model"`
	Messages []PromptMessage `json:"messages"`
	// Body is the request as it goes over the wire.
	Body json.RawMessage `json:"body"`
}

// PromptMessage is one turn of a [Prompt], the same for both model APIs.
type PromptMessage struct {
	Role  string   `json:"role"`
	Text  string   `json:"text"`
	Calls []string `json:"calls,omitempty"`
}

func (a api) prompt(w http.ResponseWriter, r *http.Request) error {
	id, idErr := threadID(r)
	seq, seqErr := number("at", r.URL.Query().Get("at"))
	if err := cmp.Or(idErr, seqErr); err != nil {
		return err
	}
	events, err := a.Store.Events(r.Context(), id, 0, 0)
	if err != nil {
		return err
	}
	built, err := a.Agents.Prompt(r.Context(), id, events, seq)
	if errors.Is(err, agent.ErrNoSuchEvent) {
		return err
	}
	if err != nil {
		return refuse(http.StatusConflict, "the prompt can't be rebuilt: %s", a.Secrets.Hide(err.Error()))
	}
	prompt := Prompt{Agent: built.Agent, Model: built.Model, Body: built.Body}
	for _, m := range built.Request.Messages {
		message := PromptMessage{Role: string(m.Role), Text: m.Text}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, call.Name+" "+call.Arguments)
		}
		prompt.Messages = append(prompt.Messages, message)
	}
	return reply(w, http.StatusOK, prompt)
}
