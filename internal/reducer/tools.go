package reducer

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// arguments are what the tool gets: after an approval, exactly what was approved.
func (c *call) arguments() json.RawMessage {
	switch {
	case c.reach != nil:
		return c.reach.approval.Arguments
	case strings.TrimSpace(c.Arguments) == "":
		return json.RawMessage("{}")
	}
	return json.RawMessage(c.Arguments)
}

// startTools records the start of each call that is cleared to run.
func (t *turn) startTools() {
	for _, c := range t.calls.all {
		if c.ended || c.stopped || c.waiting() || c.started != nil && !c.interrupted {
			continue
		}
		// Roles and tools can change in the days that an approval takes.
		tool, ok := find(t.Offer(t.State, c.requesters), c.Name)
		var err error
		switch {
		case c.interrupted && (!c.started.Idempotent || !ok):
			t.outcomeUnknown(c, "the gateway stopped while it ran")
		case !ok:
			err = errors.New(t.Texts.Get(texts.ErrorUnknownTool, "tool", c.Name))
		case tool.Kind == SubAgent:
			err = with(t.delegate, c, c.arguments())
		default:
			t.record(&thread.ToolStarted{Call: c.ID, Tool: c.Name, Idempotent: tool.Idempotent})
		}
		if err != nil {
			t.fail(c, err.Error())
		}
	}
}

func (t *turn) outcomeUnknown(c *call, reason string) {
	t.record(&thread.ToolResult{Call: c.ID, Tool: c.Name, Unknown: true, Result: t.Texts.Get(texts.ResultUnknown, "reason", reason)})
}

// delegate starts a sub-agent in a child thread, which forwards the call's result when it is done.
func (t *turn) delegate(c *call, a intent.Task) error {
	child := t.childOf(c)
	t.record(&thread.ToolStarted{Call: c.ID, Tool: c.Name, Child: child.Conversation.ID()})
	t.forwardTo(child, &thread.Trigger{
		Name: t.Name, Source: thread.ChannelAgent, Text: a.Task, Timezone: zoneOf(c.requesters), Requesters: c.requesters,
	})
	return nil
}

func (t *turn) childOf(c *call) thread.Opened {
	home := t.home()
	return thread.Opened{
		Conversation: thread.Conversation{Channel: thread.ChannelAgent, Account: string(t.ID), Peer: c.Name, Topic: c.ID},
		Agent:        c.Name,
		Home:         &home,
		Parent:       &thread.Parent{Thread: t.ID, Call: c.ID, Tool: c.Name, Depth: t.depth() + 1},
	}
}

func (t *turn) planTools() {
	for _, c := range t.calls.all {
		if c.running() {
			t.plan.Effects = append(t.plan.Effects, RunTool{Call: c.ID, Tool: c.Name, Arguments: c.arguments(), Requesters: c.requesters})
		}
	}
}

// ToolFinished is the end of a [RunTool].
type ToolFinished struct {
	Call   string
	Result string
	// Failure is set if the tool failed, and Unknown if it may have had its effect all the same.
	Failure string
	Unknown bool
}

func (o ToolFinished) apply(t *turn) {
	c := t.calls.get(o.Call)
	if c == nil || c.ended {
		return
	}
	var edited string
	if c.reach != nil && c.reach.approval.EditedBy.Address != "" {
		edited = t.Texts.Get(texts.ResultEdited, "who", c.reach.approval.EditedBy.Label(), "arguments", string(c.arguments())) + "\n"
	}
	switch {
	case o.Unknown:
		t.outcomeUnknown(c, o.Failure)
	case o.Failure != "":
		t.fail(c, edited+o.Failure)
	default:
		t.resolve(c, edited+o.Result)
	}
}
