package evidence

import (
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/thread"
)

// Filter chooses threads. Its zero value takes them all.
type Filter struct {
	Agent, Channel, Person, Tool string
	// Since and Until bound the time of a thread's last event.
	Since, Until time.Time
	// Clean leaves out threads with an error, a limit, a stop, a denial or a failed send.
	Clean bool
}

// Takes reports whether a thread passes.
func (f Filter) Takes(t Thread) bool {
	last := t.Events[len(t.Events)-1].At
	if last.Before(f.Since) || !f.Until.IsZero() && !last.Before(f.Until) {
		return false
	}
	var agents, senders, tools []string
	for _, e := range t.Events {
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			senders = append(senders, data.From.Person, data.From.Address)
		case *thread.ModelResponse:
			agents = append(agents, data.Agent)
			for _, intent := range data.Intents {
				tools = append(tools, intent.Name)
			}
		}
		if f.Clean && wentWrong(e) {
			return false
		}
	}
	return among(f.Agent, agents...) && among(f.Channel, t.Opened().Conversation.Channel) && among(f.Person, senders...) && among(f.Tool, tools...)
}

func among(wanted string, all ...string) bool {
	return wanted == "" || slices.ContainsFunc(all, func(each string) bool { return strings.EqualFold(each, strings.TrimSpace(wanted)) })
}

func wentWrong(e thread.Event) bool {
	switch data := e.Data.(type) {
	case *thread.Error, *thread.RunEnded, *thread.Stopped, *thread.MessageFailed:
		return true
	case *thread.ToolResult:
		return data.Unknown
	case *thread.HumanMessage:
		return data.Command == thread.CommandCancel
	case *thread.ApprovalDecided:
		return !data.Approved && data.Refused == ""
	}
	return false
}
