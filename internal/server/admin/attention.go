package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/server/intake"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	// troubleLasts matches how long a worker flags a thread for.
	troubleLasts  = 7 * 24 * time.Hour
	maxAttention  = 200
	recentThreads = 50
)

// Wait is an approval or a question that a thread is waiting on.
type Wait struct {
	Seq int64 `json:"seq"`
	// Kind is approval or question.
	Kind string `json:"kind"`
	Tool string `json:"tool,omitempty"`
	// Text is the start of the call's arguments, or of the question.
	Text string `json:"text"`
	// Who may settle it. It is empty for a question to the thread's own conversation.
	Who      []string  `json:"who"`
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline,omitzero"`
}

// Trouble is a send, a tool or a model call that needs an operator's look.
type Trouble struct {
	Seq int64     `json:"seq"`
	At  time.Time `json:"at"`
	// Kind is failed_send, delayed_send, unknown_outcome, model_failing or run_ended.
	Kind string `json:"kind"`
	// Text is the start of the message that is held up, or the name of the tool.
	Text   string `json:"text"`
	Reason string `json:"reason"`
	// Retry is the seq of the message, if it can be sent again.
	Retry int64 `json:"retry,omitempty"`
}

// Attention is everything that an operator should look at.
type Attention struct {
	Threads []Thread `json:"threads"`
	// More says that older threads need attention too.
	More bool `json:"more"`
	// Health has each part of a channel, and each MCP server, as this replica sees it.
	Health   []intake.Part    `json:"health"`
	Refusals []intake.Refusal `json:"refusals"`
}

func (a api) attention(w http.ResponseWriter, r *http.Request) error {
	threads, more, err := a.needy(r.Context())
	if err != nil {
		return err
	}
	refusals, err := a.intake.Journal.Recent(r.Context())
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, Attention{Threads: threads, More: more, Health: a.intake.Health(), Refusals: append([]intake.Refusal{}, refusals...)})
}

// needy reads the flagged threads, and the most recent others, since a thread is flagged only as its worker lets go.
func (a api) needy(ctx context.Context) (threads []Thread, more bool, err error) {
	threads = []Thread{}
	seen := map[thread.ID]bool{}
	add := func(query store.Query) (next string, err error) {
		page, err := a.Store.List(ctx, query)
		if err != nil {
			return "", err
		}
		unseen := slices.DeleteFunc(page.Threads, func(t store.Listed) bool { return seen[t.ID] })
		read, err := readAll(ctx, unseen, func(ctx context.Context, t store.Listed) (Thread, error) { return a.read(ctx, t.ID) })
		for _, t := range read {
			// A flag outlasts a trouble that has been dealt with.
			if seen[t.ID] = true; t.Status == thread.StatusPaused || len(t.Waits)+len(t.Troubles) > 0 {
				threads = append(threads, t)
			}
		}
		return page.Next, err
	}
	_, err = add(store.Query{Limit: recentThreads})
	for next := ""; err == nil; {
		next, err = add(store.Query{Flagged: true, Limit: scanPage, Cursor: next})
		if more = next != ""; !more || len(seen) >= maxScan || len(threads) >= maxAttention {
			break
		}
	}
	return threads, more, err
}

func waits(events []thread.Event) []Wait {
	all := []Wait{}
	for _, e := range events {
		w := Wait{Seq: e.Seq, Since: e.At, Who: []string{}}
		switch data := e.Data.(type) {
		case *thread.ApprovalRequested:
			w.Kind, w.Tool, w.Text, w.Deadline = "approval", data.Tool, display.Line(string(data.Arguments), 300), data.Deadline
			w.Who = append(w.Who, data.By...)
		case *thread.ContactStarted:
			w.Kind, w.Text, w.Deadline = "question", display.Line(data.Message.Text, 300), data.Deadline
			for _, r := range data.Recipients {
				w.Who = append(w.Who, r.Name)
			}
		}
		all = append(all, w)
	}
	return all
}

func troubles(events []thread.Event, view agent.View, now time.Time) []Trouble {
	all := []Trouble{}
	settled := map[int64]bool{} // messages that a later event speaks for
	for _, e := range slices.Backward(events) {
		if now.Sub(e.At) > troubleLasts {
			break
		}
		t := Trouble{Seq: e.Seq, At: e.At}
		var message int64
		switch data := e.Data.(type) {
		case *thread.RetryRequested:
			settled[data.Message] = true
		case *thread.MessageFailed:
			t.Kind, t.Reason, message, t.Retry = "failed_send", data.Reason, data.Message, data.Message
			if data.To != "" {
				t.Text = "A message to " + data.To
			}
		case *thread.MessageDeferred:
			if view.Unsent(data.Message) {
				t.Kind, t.Reason, message = "delayed_send", data.Reason, data.Message
			}
		case *thread.ToolResult:
			if data.Unknown && e.Seq > view.Opened.ForkOf.Seq {
				t.Kind, t.Text, t.Reason = "unknown_outcome", data.Tool, data.Result
			}
		}
		if t.Kind == "" || settled[message] {
			continue
		}
		settled[message] = message != 0
		if queued := at[*thread.MessageQueued](events, message); queued != nil {
			if t.Text = cmp.Or(Wording(view.Opened.Conversation.Channel, queued.Message), t.Text); !retryable(queued) {
				t.Retry = 0
			}
		}
		t.Text, t.Reason = display.Line(t.Text, 160), display.Line(t.Reason, 300)
		all = append(all, t)
	}
	slices.Reverse(all)
	if e, outage := modelOutage(events); outage != nil && view.Status == thread.StatusRunning {
		all = append(all, Trouble{Seq: e.Seq, At: e.At, Kind: "model_failing", Text: display.Line(latest(view, events), 160), Reason: display.Line(outage.Reason, 300)})
	}
	if e, ended := cutShort(events); ended != nil && now.Sub(e.At) < troubleLasts {
		all = append(all, Trouble{Seq: e.Seq, At: e.At, Kind: "run_ended", Text: display.Line(latest(view, events), 160), Reason: whyEnded(ended)})
	}
	return all
}

// cutShort returns the end that the gateway put to the last run, unless the model or an operator has answered since.
func cutShort(events []thread.Event) (thread.Event, *thread.RunEnded) {
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *thread.ModelResponse, *thread.ModelDeferred, *thread.Stopped, *thread.OperatorMessage:
			return e, nil
		case *thread.RunEnded:
			return e, data
		}
	}
	return thread.Event{}, nil
}

// modelOutage returns the model's last failure, unless it has answered or the run has ended since.
func modelOutage(events []thread.Event) (thread.Event, *thread.ModelDeferred) {
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *thread.ModelResponse, *thread.RunEnded, *thread.Stopped, *thread.Summary, *thread.OperatorMessage:
			return e, nil
		case *thread.ModelDeferred:
			if !data.Overflow { // a summary cures that
				return e, data
			}
		}
	}
	return thread.Event{}, nil
}
