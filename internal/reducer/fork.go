package reducer

import (
	"slices"
	"time"

	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/thread"
)

// ByFork is who stops a fork where its copy ends.
const ByFork = "fork"

// Fork returns the events of a new thread that knows what another did, up to opened.ForkOf.
// It leaves out whatever would reach a person, a tool or another thread, and ends with a stop, which closes each open call.
func Fork(events []thread.Event, opened *thread.Opened, now time.Time) []thread.Event {
	through := opened.ForkOf.Seq
	events = upTo(events, through)
	source := Fold(opened.ForkOf.Thread, events)
	copied := []thread.Event{{Seq: 1, At: now, Data: opened}}
	for _, e := range events {
		e.Data = source.forFork(e.Data, copied)
		if e.Data != nil {
			copied = append(copied, e)
		}
	}
	return append(copied, thread.Event{Seq: through + 1, At: now, Data: &thread.Stopped{By: ByFork}})
}

// forFork returns what a fork keeps of an event, or nil. earlier is what it has kept so far.
func (s *State) forFork(data thread.Data, earlier []thread.Event) thread.Data {
	// How a call went is history once it has ended. Before that, it would have the fork carry the call on.
	ifEnded := func(id string) thread.Data {
		if c := s.calls.get(id); c != nil && c.phase == Ended {
			return data
		}
		return nil
	}
	switch data := data.(type) {
	case *thread.HumanMessage:
		message := *data
		message.Command = ""
		message.Press = nil
		message.Route = nil
		return &message
	case *thread.Summary:
		summary := *data
		summary.Open = slices.DeleteFunc(slices.Clone(data.Open), func(seq int64) bool {
			_, kept := eventAt(earlier, seq)
			return !kept
		})
		summary.Pending = slices.DeleteFunc(slices.Clone(data.Pending), func(call thread.Intent) bool {
			return call.Name == intent.ScheduleReminder
		})
		return &summary
	case *thread.MessageQueued:
		if data.Contact == (thread.Ref{}) {
			return data
		}
	case *thread.MessageFailed:
		if _, kept := eventAt(earlier, data.Message); kept {
			return &thread.MessageFailed{Message: data.Message, Reason: data.Reason} // without the opt-out
		}
	case *thread.ToolStarted:
		return ifEnded(data.Call)
	case *thread.ApprovalRequested:
		return ifEnded(data.Call)
	case *thread.ApprovalDecided:
		return ifEnded(data.Call)
	case *thread.MessageHandled, *thread.Trigger, *thread.ReminderDue, *thread.ModelResponse, *thread.Prefetched,
		*thread.ToolResult, *thread.Error, *thread.RunEnded, *thread.Stopped, *thread.OperatorMessage,
		*thread.MessageSent, *thread.MessageDelivered:
		return data
	}
	return nil
}
