package reducer

import (
	"time"

	"github.com/gateway/gateway/thread"
)

// Fork returns the events of a new thread that knows what another did, up to opened.ForkOf.
// It leaves out whatever reaches a person or another thread, and ends with a stop, which closes each open call.
func Fork(events []thread.Event, opened *thread.Opened, now time.Time) []thread.Event {
	through := opened.ForkOf.Seq
	copied := []thread.Event{{Seq: 1, At: now, Data: opened}}
	for _, e := range events {
		if e.Seq > through {
			break
		}
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			message := *data
			message.Command, message.Press, message.Route = "", nil, nil
			e.Data = &message
		case *thread.Summary:
			summary := *data
			summary.Open, summary.Pending = []int64{1}, nil
			e.Data = &summary
		case *thread.MessageQueued:
			if data.Contact != (thread.Ref{}) {
				continue
			}
		case *thread.MessageHandled, *thread.Trigger, *thread.ReminderDue, *thread.ModelResponse, *thread.Prefetched,
			*thread.ToolResult, *thread.Error, *thread.RunEnded, *thread.Stopped, *thread.OperatorMessage, *thread.MessageSent:
		default:
			continue
		}
		copied = append(copied, e)
	}
	return append(copied, thread.Event{Seq: through + 1, At: now, Data: &thread.Stopped{By: "fork"}})
}
