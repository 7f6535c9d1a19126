package evidence

import (
	"slices"
	"strings"
	"time"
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
	if t.Updated.Before(f.Since) || !f.Until.IsZero() && !t.Updated.Before(f.Until) || f.Clean && t.Flawed {
		return false
	}
	var agents, senders, tools []string
	for _, r := range t.Received {
		senders = append(senders, r.From.Person, r.From.Address)
	}
	for _, step := range t.Steps {
		if step.Response != nil {
			agents = append(agents, step.Response.Agent)
		}
	}
	for _, call := range t.Calls {
		tools = append(tools, call.Name)
	}
	return among(f.Agent, agents...) && among(f.Channel, t.Opened.Conversation.Channel) && among(f.Person, senders...) && among(f.Tool, tools...)
}

func among(wanted string, all ...string) bool {
	return wanted == "" || slices.ContainsFunc(all, func(each string) bool { return strings.EqualFold(each, strings.TrimSpace(wanted)) })
}
