package admin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Receipt says where a command was stored.
type Receipt struct {
	ID  thread.ID `json:"id"`
	Seq int64     `json:"seq,omitempty"`
	// Duplicate says that an earlier request had done it already.
	Duplicate bool `json:"duplicate,omitempty"`
}

// The bodies of the commands. By names the operator, for the record.
type (
	// Launch starts a thread.
	Launch struct {
		Agent string `json:"agent,omitempty"`
		Text  string `json:"text"`
	}
	// Message is something for the agent to answer.
	Message struct {
		Text string `json:"text"`
	}
	// Pause holds a thread.
	Pause struct {
		By     string `json:"by,omitempty"`
		Reason string `json:"reason,omitempty"`
	}
	// Resume undoes a pause.
	Resume struct {
		By string `json:"by,omitempty"`
	}
	// Stop ends a run.
	Stop struct {
		By string `json:"by,omitempty"`
	}
	// Fork copies a thread, all of it if Through is zero.
	Fork struct {
		Through int64 `json:"through,omitempty"`
	}
	// TakeOver pauses a thread, and sends Text to its conversation.
	TakeOver struct {
		By   string `json:"by,omitempty"`
		Text string `json:"text,omitempty"`
	}
	// Retry sends the message that was queued at a seq again.
	Retry struct {
		By      string `json:"by,omitempty"`
		Message int64  `json:"message"`
	}
)

func (a api) launch(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[Launch](r)
	if err != nil {
		return err
	}
	name, err := a.agentNamed(body.Agent)
	if err != nil {
		return err
	}
	message, err := a.humanMessage(body.Text)
	if err != nil {
		return err
	}
	key := dedupeKey(r, "launch")
	opened := &thread.Opened{Agent: name, Conversation: thread.Conversation{Channel: thread.ChannelAPI, Topic: cmp.Or(key, rand.Text())}}
	id := opened.Conversation.ID()
	w.Header().Set("Location", "/v1/threads/"+string(id))
	return a.record(w, r, http.StatusCreated, store.Entry{Thread: id, Open: opened, Key: key, Data: message})
}

func (a api) agentNamed(name string) (string, error) {
	name, names := strings.TrimSpace(name), sortedKeys(a.Config.Agents)
	if _, exact := a.Config.Agents[name]; exact {
		return name, nil
	}
	for _, known := range names {
		if strings.EqualFold(known, name) || name == "" && len(names) == 1 {
			return known, nil
		}
	}
	if name == "" {
		return "", refuse(http.StatusBadRequest, "agent is missing; choose %s", either(names))
	}
	return "", refuse(http.StatusBadRequest, "there is no agent named %.60q; choose %s", name, either(names))
}

func (a api) humanMessage(text string) (*thread.HumanMessage, error) {
	if strings.TrimSpace(text) == "" {
		return nil, refuse(http.StatusBadRequest, "text is missing or blank")
	}
	return &thread.HumanMessage{
		Channel: thread.ChannelAPI, From: thread.Sender{Channel: thread.ChannelAPI, Address: "api"},
		Text: a.Secrets.Hide(text), Attachments: []thread.Attachment{},
	}, nil
}

func (a api) message(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Message](r)
	if err != nil {
		return err
	}
	message, err := a.humanMessage(body.Text)
	if err != nil {
		return err
	}
	return a.add(w, r, id, message)
}

func (a api) pause(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Pause](r)
	if err != nil {
		return err
	}
	return a.add(w, r, id, &thread.Paused{By: a.operator(body.By), Reason: a.Secrets.Hide(body.Reason)})
}

func (a api) resume(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Resume](r)
	if err != nil {
		return err
	}
	return a.add(w, r, id, &thread.Resumed{By: a.operator(body.By)})
}

func (a api) stop(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Stop](r)
	if err != nil {
		return err
	}
	return a.add(w, r, id, &thread.Stopped{By: a.operator(body.By)})
}

func (a api) fork(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Fork](r)
	if err != nil {
		return err
	}
	if body.Through < 0 {
		return refuse(http.StatusBadRequest, "through must be the seq of an event")
	}
	fork, err := a.Agents.Fork(r.Context(), id, body.Through)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/threads/"+string(fork))
	return reply(w, http.StatusCreated, Receipt{ID: fork})
}

// takeOver pauses first, so that a failure in between never leaves the agent talking over the operator.
func (a api) takeOver(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[TakeOver](r)
	if err != nil {
		return err
	}
	pause := &thread.Paused{By: a.operator(body.By), Reason: "taken over"}
	if strings.TrimSpace(body.Text) == "" {
		return a.add(w, r, id, pause)
	}
	events, err := a.Store.Load(r.Context(), id)
	if err != nil {
		return err
	}
	if a.Agents.View(id, events).Status != thread.StatusPaused {
		if _, err := a.Agents.Append(r.Context(), store.Entry{Thread: id, Key: dedupeKey(r, pause.Type()), Data: pause}); err != nil {
			return err
		}
	}
	return a.add(w, r, id, &thread.OperatorMessage{By: pause.By, Text: a.Secrets.Hide(body.Text)})
}

func (a api) retry(w http.ResponseWriter, r *http.Request) error {
	id, body, err := command[Retry](r)
	if err != nil {
		return err
	}
	if body.Message < 1 {
		return refuse(http.StatusBadRequest, "message must be the seq of a message_queued event")
	}
	events, err := a.Store.Events(r.Context(), id, body.Message-1, 0)
	if err != nil {
		return err
	}
	queued := at[*thread.MessageQueued](events, body.Message)
	_, failure := last(events, func(f *thread.MessageFailed) bool { return f.Message == body.Message })
	switch {
	case queued == nil:
		return refuse(http.StatusNotFound, "event %d is not a message_queued", body.Message)
	case failure == nil:
		return refuse(http.StatusConflict, "message %d has not failed", body.Message)
	case !retryable(queued):
		return refuse(http.StatusConflict, "message %d is another thread's request or an edit, and these fail over by themselves", body.Message)
	}
	// Two operators who press Retry send it once.
	appended, err := a.Agents.Append(r.Context(), store.Entry{
		Thread: id, Key: fmt.Sprint("admin:retry:", body.Message),
		Data: &thread.RetryRequested{Message: body.Message, Content: queued.Message, By: a.operator(body.By)},
	})
	if err != nil {
		return err
	}
	return receipt(w, http.StatusAccepted, id, appended)
}

func retryable(m *thread.MessageQueued) bool { return m.Contact == thread.Ref{} && m.Replaces == "" }

func command[T any](r *http.Request) (id thread.ID, body T, err error) {
	if id, err = threadID(r); err == nil {
		body, err = decode[T](r)
	}
	return id, body, err
}

func (a api) operator(by string) string {
	return cmp.Or(display.Line(a.Secrets.Hide(by), 80), "operator")
}

// dedupeKey is empty for a request with no Idempotency-Key.
func dedupeKey(r *http.Request, purpose string) string {
	key := r.Header.Get("Idempotency-Key")
	if key == "" {
		return ""
	}
	return fmt.Sprintf("admin:%s:%.16x", purpose, sha256.Sum256([]byte(key)))
}

func (a api) add(w http.ResponseWriter, r *http.Request, id thread.ID, data thread.Data) error {
	return a.record(w, r, http.StatusAccepted, store.Entry{Thread: id, Key: dedupeKey(r, data.Type()), Data: data})
}

func (a api) record(w http.ResponseWriter, r *http.Request, status int, entry store.Entry) error {
	appended, err := a.Agents.Append(r.Context(), entry)
	if err == nil && appended.Duplicate {
		err = a.checkRepeat(r.Context(), entry, appended.Seq)
	}
	if err != nil {
		return err
	}
	return receipt(w, status, entry.Thread, appended)
}

// checkRepeat refuses a key that comes again with other content, which would otherwise be dropped in silence.
func (a api) checkRepeat(ctx context.Context, entry store.Entry, seq int64) error {
	after, limit := seq-1, 1
	if entry.Open != nil {
		after, limit = 0, 2
	}
	events, err := a.Store.Events(ctx, entry.Thread, after, limit)
	if err != nil {
		return err
	}
	for _, e := range events {
		if e.Seq == seq && !sameJSON(e.Data, entry.Data) || e.Seq == 1 && !sameJSON(e.Data, entry.Open) {
			return refuse(http.StatusUnprocessableEntity, "this Idempotency-Key came before with another body; give each request its own")
		}
	}
	return nil
}

func sameJSON(a, b thread.Data) bool {
	first, _ := json.Marshal(a) // both have been stored as JSON
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

func receipt(w http.ResponseWriter, status int, id thread.ID, appended store.Appended) error {
	if appended.Duplicate {
		status = http.StatusOK
	}
	return reply(w, status, Receipt{ID: id, Seq: appended.Seq, Duplicate: appended.Duplicate})
}
