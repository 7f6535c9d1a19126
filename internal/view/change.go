package view

import (
	"log/slog"
	"time"

	"github.com/gateway/gateway/internal/reducer"
	"github.com/gateway/gateway/thread"
)

// Change is what one new event means to whoever counts or logs. It is for the loop's own path, so it needs no [View].
// It holds nothing that anyone wrote.
type Change struct {
	// Counter is empty if the event counts as nothing. Label says which of its kind it is.
	Counter Counter
	Label   string
	// Channel is the thread's, for [Sends].
	Channel string
	// Replied says that it is the agent's first reply to a message, and After how long that took.
	Replied bool
	After   time.Duration

	// Name, Level and Details make its line in the log.
	Name    string
	Level   slog.Level
	Details []slog.Attr
}

// Counter is something that is counted.
type Counter string

// The counters, each with its label.
const (
	Arrivals        Counter = "arrivals"  // the channel, or a trigger's source
	Sends           Counter = "sends"     // sent, deferred or failed
	Receipts        Counter = "receipts"  // sent, delivered or failed
	Votes           Counter = "approvals" // requested, approved, denied or refused
	LimitsReached   Counter = "limits"    // the limit
	UnknownOutcomes Counter = "unknown outcomes"
	WorkersLost     Counter = "workers lost"
	Halts           Counter = "halts" // threads that the gateway itself paused
)

// Arrival describes an event that came from outside its thread.
func Arrival(data thread.Data) Change {
	c := change(data)
	switch c.Counter {
	case Sends:
		c.Counter = Receipts
	case UnknownOutcomes, Halts:
		c.Counter = "" // a worker counts its own
	}
	return c
}

// Decision describes an event that a worker stored. The state may be nil for one that says nothing of a send.
func Decision(state *reducer.State, e thread.Event) Change {
	c := change(e.Data)
	if c.Counter == Sends {
		c.Channel = state.Opened.Conversation.Channel
	}
	if sent, ok := e.Data.(*thread.MessageSent); ok {
		asked := state.Answers(sent.Message)
		c.Replied = !asked.IsZero()
		c.After = e.At.Sub(asked)
	}
	return c
}

func change(data thread.Data) Change {
	c := Change{Name: data.Type(), Level: slog.LevelDebug}
	count := func(counter Counter, label string) {
		c.Counter = counter
		c.Label = label
	}
	log := func(level slog.Level, details ...slog.Attr) {
		c.Level = level
		c.Details = details
	}
	switch data := data.(type) {
	case *thread.HumanMessage:
		count(Arrivals, data.Channel)
	case *thread.Trigger:
		count(Arrivals, data.Source)
	case *thread.MessageSent:
		count(Sends, "sent")
		log(slog.LevelInfo)
	case *thread.MessageDelivered:
		count(Sends, "delivered")
	case *thread.MessageDeferred:
		count(Sends, "deferred")
		log(slog.LevelWarn, slog.String("reason", data.Reason))
	case *thread.MessageFailed:
		if data.Message != 0 { // else it is news of a failure in another thread, which has counted it
			count(Sends, "failed")
			log(slog.LevelError, slog.String("reason", data.Reason))
		}
	case *thread.ToolStarted:
		log(slog.LevelInfo, slog.String("tool", data.Tool))
	case *thread.ToolResult:
		if data.Unknown {
			count(UnknownOutcomes, "")
			log(slog.LevelWarn, slog.String("tool", data.Tool), slog.String("outcome", "unknown"))
		}
	case *thread.ApprovalRequested:
		count(Votes, "requested")
		log(slog.LevelInfo, slog.String("tool", data.Tool))
	case *thread.ApprovalDecided:
		count(Votes, verdict(data))
		log(slog.LevelInfo, slog.String("by", data.By.Key()), slog.Bool("approved", data.Approved), slog.Bool("counted", data.Refused == ""))
	case *thread.ModelDeferred:
		log(slog.LevelWarn, slog.String("reason", data.Reason))
	case *thread.RunEnded:
		count(LimitsReached, data.Limit)
		log(slog.LevelWarn, slog.String("limit", data.Limit), slog.String("detail", data.Detail))
	case *thread.Interrupted:
		log(slog.LevelWarn)
		if !data.Graceful {
			count(WorkersLost, "")
		}
	case *thread.Paused:
		log(slog.LevelInfo)
		if data.By == reducer.ByGateway {
			count(Halts, "")
			log(slog.LevelError, slog.String("reason", data.Reason))
		}
	case *thread.Resumed, *thread.Stopped:
		log(slog.LevelInfo)
	}
	return c
}

func verdict(vote *thread.ApprovalDecided) string {
	switch {
	case vote.Refused != "":
		return "refused"
	case vote.Approved:
		return "approved"
	}
	return "denied"
}
