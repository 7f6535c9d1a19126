package admin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// explain answers "why didn't the agent reply?" in a sentence, or returns nothing if it did.
func explain(t Thread, events []thread.Event, view agent.View, now time.Time) string {
	switch t.Status {
	case thread.StatusPaused:
		return whyPaused(events)
	case thread.StatusWaiting:
		return whyWaiting(t.Waits)
	case thread.StatusRunning:
		return whyRunning(events, view, now)
	case thread.StatusIdle:
	}
	return whyIdle(events)
}

func whyPaused(events []thread.Event) string {
	why := "Paused"
	if _, pause := last[*thread.Paused](events, nil); pause != nil {
		if pause.By != "" {
			why += " by " + pause.By
		}
		if pause.Reason != "" {
			why += " (" + cause(pause.Reason) + ")"
		}
	}
	return why + ". The agent answers nothing until it is resumed."
}

func whyWaiting(waits []Wait) string {
	if len(waits) == 0 {
		return "Waiting for an answer to another thread's request."
	}
	var all []string
	for _, w := range waits {
		who := cmp.Or(either(w.Who), "someone in the conversation")
		if w.Kind == "approval" {
			all = append(all, who+" to approve "+w.Tool)
		} else {
			all = append(all, who+" to answer a question")
		}
	}
	return "Waiting for " + strings.Join(slices.Compact(all), ", and for ") + "."
}

func whyRunning(events []thread.Event, view agent.View, now time.Time) string {
	if _, send := last(events, func(d *thread.MessageDeferred) bool { return view.Unsent(d.Message) }); send != nil {
		return "A message hasn't gone out, and is being retried: " + cause(send.Reason) + "."
	}
	if _, outage := modelOutage(events); outage != nil {
		return "The model failed, and will be asked again: " + cause(outage.Reason) + "."
	}
	ended := map[string]bool{}
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			if data.NotBefore.After(now) {
				return "A message is held back, since its sender passed limits.messages_per_minute."
			}
		case *thread.ToolResult:
			ended[data.Call] = true
		case *thread.Error:
			ended[data.Call] = true
		case *thread.ToolStarted:
			if !ended[data.Call] {
				return "Waiting for the result of " + data.Tool + "."
			}
		}
	}
	return "The agent is at work."
}

// whyIdle looks back as far as the last thing that called for an answer.
func whyIdle(events []thread.Event) string {
	spoke, why := false, ""
	handled := map[int64]*thread.MessageHandled{}
	for _, e := range slices.Backward(events) {
		switch data := e.Data.(type) {
		case *thread.RetryRequested, *thread.OperatorMessage:
			return why
		case *thread.MessageFailed:
			why = cmp.Or(why, "A message could not be sent: "+cause(data.Reason)+".")
		case *thread.RunEnded:
			why = cmp.Or(why, whyEnded(data))
		case *thread.Stopped:
			if data.By == "fork" {
				return why
			}
			why = cmp.Or(why, "Stopped by "+cmp.Or(data.By, "an operator")+".")
		case *thread.MessageQueued, *thread.ContactStarted:
			spoke = true
		case *thread.MessageHandled:
			handled[data.Message] = data
		case *thread.HumanMessage, *thread.Trigger, *thread.ReminderDue:
			if h := handled[e.Seq]; h != nil {
				return cmp.Or(why, whyHandled(h))
			}
			if !spoke {
				return cmp.Or(why, "The model ended its run without a message.")
			}
			return why
		}
	}
	return why
}

func whyEnded(ended *thread.RunEnded) string {
	why := fmt.Sprintf("The run reached its limit on %s", ended.Limit)
	switch ended.Limit {
	case "model":
		why = "The run ended because the model failed"
	case "budget":
		why = "The run ended because a daily budget is spent"
	}
	if ended.Detail != "" {
		why += ": " + cause(ended.Detail)
	}
	return why + "."
}

func whyHandled(h *thread.MessageHandled) string {
	switch h.As {
	case thread.AsAnswer:
		return "The last message was passed on, as the answer to another thread's question."
	case thread.AsBadCode:
		return "The last message had an approval code that matches no open request."
	case thread.AsIgnored:
		return "The last message was ignored: " + cause(h.Reason) + "."
	case thread.AsDecision, thread.AsCommand: // neither is talk that wants an answer
	}
	return ""
}

// cause fits a reason into a sentence.
func cause(reason string) string { return strings.TrimSuffix(display.Line(reason, 300), ".") }
