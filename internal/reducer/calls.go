package reducer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// maxCalls bounds what one response can set off.
const maxCalls = 32

// call is one intent of a step.
type call struct {
	*step
	thread.Intent
	reach       *reach // its question or its approval request
	started     *thread.ToolStarted
	child       thread.ID
	interrupted bool
	stopped     bool
	stoppedBy   *trail
	ended       bool
}

func (c *call) running() bool { return c.started != nil && c.child == "" && !c.ended && !c.interrupted }

// waiting reports whether the call waits for a person.
func (c *call) waiting() bool { return !c.ended && c.reach != nil && !c.reach.granted() }

func (c *call) withdrawable() bool { return c.waiting() || !c.ended && c.child != "" }

func (s *State) applyStarted(e thread.Event, started *thread.ToolStarted) {
	if c := s.calls.get(started.Call); c != nil {
		c.started, c.child, c.interrupted = started, started.Child, false
		c.add(e.Seq)
	}
}

func (s *State) applyResult(e thread.Event, result *thread.ToolResult) {
	if result.Unknown {
		s.trouble = e.At
	}
	c := s.endCall(e, result.Call)
	if c == nil {
		return
	}
	c.achieved = c.achieved || c.started != nil
	c.done = c.done || c.Name == intent.Done
	if result.Quiet || c.stopped {
		return
	}
	w := wake{trail: c.trail, seq: e.Seq, requesters: c.requesters, fresh: c.reach != nil, timer: c.reach != nil && c.reach.expired}
	if c.reach == nil && c.child == "" {
		w.routine = c.step
	}
	s.wakes = append(s.wakes, w)
}

func (s *State) applyError(e thread.Event, failure *thread.Error) {
	if c := s.endCall(e, failure.Call); c != nil && !c.stopped {
		c.erred = true
		s.wakes = append(s.wakes, wake{trail: c.trail, seq: e.Seq, requesters: c.requesters})
	}
}

func (s *State) endCall(e thread.Event, id string) *call {
	c := s.calls.get(id)
	if c == nil || c.ended {
		return nil
	}
	c.ended, s.crashes = true, nil
	c.add(e.Seq)
	if r := c.reach; r != nil {
		r.over, r.expired = true, r.answer == nil && !r.granted() && !e.At.Before(r.deadline)
	}
	return c
}

func (t *turn) resolve(c *call, result string) {
	t.record(&thread.ToolResult{Call: c.ID, Tool: c.Name, Result: strings.TrimSpace(result)})
}

// drop ends a call without waking the model.
func (t *turn) drop(c *call, result string) {
	t.record(&thread.ToolResult{Call: c.ID, Tool: c.Name, Result: result, Quiet: true})
}

func (t *turn) fail(c *call, message string) {
	t.record(&thread.Error{Call: c.ID, Tool: c.Name, Message: message})
}

// dispatch checks each call of a new step, and carries it out or asks for its approval.
// This is stored with the step, so a call that is left with neither a result nor a request is cleared to run.
func (t *turn) dispatch(st *step) {
	offered := t.Offer(t.State, st.requesters)
	// done goes last, so that it knows what the other calls leave open.
	var first, last []*call
	for _, c := range st.calls {
		if c.Name == intent.Done {
			last = append(last, c)
		} else {
			first = append(first, c)
		}
	}
	for i, c := range append(first, last...) {
		tool, ok := find(offered, c.Name)
		if !ok {
			t.fail(c, t.Texts.Get(texts.ErrorUnknownTool, "tool", display.Clip(c.Name, 80)))
			continue
		}
		arguments, err := tool.Schema.Check(c.Arguments)
		switch {
		case i >= maxCalls:
			err = fmt.Errorf("one response may hold %d calls at most", maxCalls)
		case err != nil:
		case tool.Kind == Intent:
			err = t.carryOut(c, arguments)
		case tool.NeedsApproval != nil && tool.NeedsApproval(arguments):
			err = t.requestApproval(c, tool, arguments)
		}
		if err != nil {
			t.fail(c, err.Error())
		}
	}
}

func (t *turn) carryOut(c *call, arguments json.RawMessage) error {
	switch c.Name {
	case intent.ContactHuman:
		return with(t.contactHuman, c, arguments)
	case intent.ScheduleReminder:
		return with(t.scheduleReminder, c, arguments)
	case intent.Cancel:
		return with(t.cancel, c, arguments)
	}
	return with(t.done, c, arguments)
}

func with[A any](carryOut func(*call, A) error, c *call, arguments json.RawMessage) error {
	var decoded A
	if err := json.Unmarshal(arguments, &decoded); err != nil {
		return err
	}
	return carryOut(c, decoded)
}

func (t *turn) done(c *call, a intent.Finish) error {
	t.resolve(c, t.Texts.Get(texts.ResultDone))
	t.finish(strings.TrimSpace(a.Message), c.requesters)
	return nil
}

func (t *turn) cancel(c *call, a intent.Withdrawal) error {
	id := strings.TrimSpace(a.ID)
	if r := t.reminders.get(id); r != nil && r.open() {
		t.record(&thread.ReminderCancelled{Call: id})
	} else if target := t.calls.get(id); target != nil && target.withdrawable() {
		t.withdraw(target, t.Texts.Get(texts.ResultCancelled))
	} else {
		return errors.New("no reminder, question or approval request with that id is open")
	}
	t.resolve(c, t.Texts.Get(texts.ResultCancelled))
	return nil
}

// withdraw ends a call that isn't running, and tells whoever was working on it.
func (t *turn) withdraw(c *call, result string) {
	switch {
	case c.child != "":
		// By the same way as its task, so that the stop can't overtake it.
		t.forwardTo(t.childOf(c), &thread.Stopped{By: t.Name})
	case c.waiting() && c.reach.approval != nil:
		t.closeRequests(c.reach, t.Texts.Get(texts.SayCancelled))
	case c.waiting():
		t.closeRequests(c.reach, t.Texts.Get(texts.SayWithdrawn))
	}
	t.drop(c, result)
}

// withdrawStopped clears up after a stop. A tool that is running is left to finish, so that its outcome is known.
func (t *turn) withdrawStopped() {
	for _, c := range t.calls.all {
		switch {
		case !c.stopped || c.ended || c.running():
		case c.interrupted:
			t.outcomeUnknown(c, "the gateway stopped while it ran")
		default:
			t.withdraw(c, t.Texts.Get(texts.ResultStopped))
		}
	}
	if parent := t.Opened.Parent; parent != nil && t.marks.stop != nil && t.marks.parent == nil {
		t.forward(parent.Thread, &thread.Error{Call: parent.Call, Tool: parent.Tool, Message: t.Texts.Get(texts.ResultStopped)})
	}
}
