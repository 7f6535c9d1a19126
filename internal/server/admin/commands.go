package admin

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/server/intake"
	"github.com/gateway/gateway/internal/view"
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

var errNoText = refuse(http.StatusBadRequest, "text is missing or blank")

func (a api) launch(w http.ResponseWriter, r *http.Request) error {
	body, err := decode[Launch](r)
	if err != nil {
		return err
	}
	name, err := a.agentNamed(body.Agent)
	if err != nil {
		return err
	}
	if strings.TrimSpace(body.Text) == "" {
		return errNoText
	}
	stored, err := a.intake.Launch(r.Context(), r.Header.Get("Idempotency-Key"), name, body.Text)
	if err != nil {
		return err
	}
	return created(w, stored)
}

func (a api) agentNamed(name string) (string, error) {
	name = strings.TrimSpace(name)
	names := sortedKeys(a.Config.Agents)
	if _, exact := a.Config.Agents[name]; exact {
		return name, nil
	}
	for _, known := range names {
		if strings.EqualFold(known, name) || name == "" && len(names) == 1 {
			return known, nil
		}
	}
	if name == "" {
		return "", refuse(http.StatusBadRequest, "agent is missing; choose %s", display.Either(names))
	}
	return "", refuse(http.StatusBadRequest, "there is no agent named %.60q; choose %s", name, display.Either(names))
}

func (a api) fork(w http.ResponseWriter, r *http.Request) error {
	id, idErr := threadID(r)
	body, bodyErr := decode[Fork](r)
	if err := cmp.Or(idErr, bodyErr); err != nil {
		return err
	}
	if body.Through < 0 {
		return refuse(http.StatusBadRequest, "through must be the seq of an event")
	}
	stored, err := a.intake.Fork(r.Context(), id, body.Through)
	if err != nil {
		return err
	}
	return created(w, stored)
}

// command makes the handler of a route that adds an event to the thread in its path.
func command[Body Command](run func(context.Context, intake.Request, Body) (intake.Stored, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		id, idErr := threadID(r)
		body, bodyErr := decode[Body](r)
		if err := cmp.Or(idErr, bodyErr); err != nil {
			return err
		}
		stored, err := run(r.Context(), intake.Request{Thread: id, Key: r.Header.Get("Idempotency-Key")}, body)
		if err != nil {
			return err
		}
		return receipt(w, http.StatusAccepted, stored)
	}
}

func (a api) message(ctx context.Context, r intake.Request, body Message) (intake.Stored, error) {
	if strings.TrimSpace(body.Text) == "" {
		return intake.Stored{}, errNoText
	}
	return a.intake.Say(ctx, r, body.Text)
}

func (a api) pause(ctx context.Context, r intake.Request, body Pause) (intake.Stored, error) {
	return a.intake.Pause(ctx, r, body.By, body.Reason)
}

func (a api) resume(ctx context.Context, r intake.Request, body Resume) (intake.Stored, error) {
	return a.intake.Resume(ctx, r, body.By)
}

func (a api) stop(ctx context.Context, r intake.Request, body Stop) (intake.Stored, error) {
	return a.intake.Stop(ctx, r, body.By)
}

func (a api) takeOver(ctx context.Context, r intake.Request, body TakeOver) (intake.Stored, error) {
	return a.intake.TakeOver(ctx, r, body.By, body.Text)
}

func (a api) retry(ctx context.Context, r intake.Request, body Retry) (intake.Stored, error) {
	ref := thread.Ref{Thread: r.Thread, Seq: body.Message}
	content, err := a.failedMessage(ctx, ref)
	if err != nil {
		return intake.Stored{}, err
	}
	return a.intake.Retry(ctx, ref, body.By, content)
}

// failedMessage returns a queued message if it may be sent again.
func (a api) failedMessage(ctx context.Context, ref thread.Ref) (thread.Message, error) {
	if ref.Seq < 1 {
		return thread.Message{}, refuse(http.StatusBadRequest, "message must be the seq of a message_queued event")
	}
	v, err := a.viewAfter(ctx, ref.Thread, ref.Seq-1)
	if err != nil {
		return thread.Message{}, err
	}
	switch m := v.Message(ref.Seq); {
	case m == nil:
		return thread.Message{}, refuse(http.StatusNotFound, "event %d is not a message_queued", ref.Seq)
	case m.State != view.Failed:
		return thread.Message{}, refuse(http.StatusConflict, "message %d has not failed", ref.Seq)
	case !m.Retryable():
		return thread.Message{}, refuse(http.StatusConflict, "message %d is another thread's request, an edit or a fork's copy, and isn't sent again", ref.Seq)
	default:
		return m.Queued.Message, nil
	}
}

func created(w http.ResponseWriter, stored intake.Stored) error {
	w.Header().Set("Location", threadPath(stored.ID))
	return receipt(w, http.StatusCreated, stored)
}

func receipt(w http.ResponseWriter, status int, stored intake.Stored) error {
	if stored.Duplicate {
		status = http.StatusOK
	}
	return reply(w, status, Receipt(stored))
}
