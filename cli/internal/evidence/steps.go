package evidence

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

// The intents with which a model talks rather than acts.
const (
	Done         = "done"
	ContactHuman = "contact_human"
)

// Thread is a thread's events, all that are still stored.
type Thread struct {
	ID     thread.ID
	Events []thread.Event
}

// Opened returns how the thread began.
func (t Thread) Opened() thread.Opened {
	if len(t.Events) > 0 {
		if opened, ok := t.Events[0].Data.(*thread.Opened); ok {
			return *opened
		}
	}
	return thread.Opened{}
}

// UnknownAgent names an agent that answered in the thread and that a configuration lacks, if there is one.
func (t Thread) UnknownAgent(cfg *config.Config) string {
	for _, step := range t.Steps() {
		if _, known := cfg.Agents[step.Response.Agent]; !known {
			return step.Response.Agent
		}
	}
	return ""
}

// DrawsOnStore reports whether the thread's requests may hold more than its events do: memories, or attachments.
func (t Thread) DrawsOnStore(cfg *config.Config) bool {
	return slices.ContainsFunc(t.Events, func(e thread.Event) bool {
		switch data := e.Data.(type) {
		case *thread.HumanMessage:
			return len(data.Attachments) > 0
		case *thread.ModelResponse:
			return cfg.Agents[data.Agent].Memory && t.Opened().Private
		}
		return false
	})
}

// Step is one decision of a model that was acted on.
type Step struct {
	thread.Event
	Response *thread.ModelResponse
	Calls    []Call
}

// Call is one intent, and what came of it.
type Call struct {
	Tool string `json:"tool"`
	// Arguments is JSON with its keys in order, or else the text that the model wrote.
	Arguments string `json:"arguments"`
	// Failure is the error that ended it, if one did.
	Failure string `json:"failure,omitempty"`
	// Refused says that it failed before anything ran, as an unknown tool or bad arguments do.
	Refused bool `json:"refused,omitempty"`
	// Repeated marks an action that its run has already taken, with the same arguments.
	Repeated bool `json:"repeated,omitempty"`
}

func (c Call) String() string { return c.Tool + " " + c.Arguments }

// Acts reports whether the call does something other than talk.
func (c Call) Acts() bool { return c.Tool != Done && c.Tool != ContactHuman }

// Speech is what a call says to people.
type Speech struct {
	Message string `json:"message"`
	Wait    string `json:"wait"`
	To      string `json:"to"`
}

// Asks reports whether it waits for an answer.
func (s Speech) Asks() bool { return s.Wait != "" && s.Wait != "none" }

// Speech is empty for a call that says nothing.
func (c Call) Speech() (s Speech) {
	if !c.Acts() && !c.Refused {
		_ = json.Unmarshal([]byte(c.Arguments), &s) // arguments that can't be read say nothing
	}
	return s
}

// Calls returns a response's intents. Plain text counts as done, as it does in the loop.
func Calls(r *thread.ModelResponse) (calls []Call) {
	if r.CutOff {
		return nil
	}
	for _, intent := range r.Intents {
		calls = append(calls, Call{Tool: intent.Name, Arguments: Canonical(intent.Arguments)})
	}
	if text := strings.TrimSpace(r.Text); calls == nil && text != "" {
		calls = []Call{{Tool: Done, Arguments: JSON(map[string]string{"message": text})}}
	}
	return calls
}

// Steps returns a thread's decisions, oldest first. A fork's are only those made since it forked.
func (t Thread) Steps() (steps []Step) {
	failures, started := map[string]string{}, map[string]bool{}
	for _, e := range t.Events {
		switch data := e.Data.(type) {
		case *thread.Error:
			failures[data.Call] = data.Message
		case *thread.ToolStarted:
			started[data.Call] = true
		case *thread.ContactStarted:
			started[data.Call] = true
		case *thread.ApprovalRequested:
			started[data.Call] = true
		}
	}
	taken := map[string]bool{}
	for _, e := range t.own() {
		r, ok := e.Data.(*thread.ModelResponse)
		if !ok || r.SetAside {
			continue
		}
		if r.Step <= 1 {
			clear(taken)
		}
		calls := Calls(r)
		for i := range min(len(calls), len(r.Intents)) {
			c, id := &calls[i], r.Intents[i].ID
			c.Failure, c.Repeated = failures[id], c.Acts() && taken[c.String()]
			c.Refused, taken[c.String()] = c.Failure != "" && !started[id], true
		}
		steps = append(steps, Step{e, r, calls})
	}
	return steps
}

// own returns the events that happened in this thread, without those that a fork copied.
func (t Thread) own() []thread.Event { return t.After(t.Opened().ForkOf.Seq) }

// After returns the events that follow a seq.
func (t Thread) After(seq int64) []thread.Event {
	i, _ := slices.BinarySearchFunc(t.Events, seq+1, func(e thread.Event, seq int64) int { return cmp.Compare(e.Seq, seq) })
	return t.Events[i:]
}
