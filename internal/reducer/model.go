package reducer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/internal/remote"
	"github.com/gateway/gateway/thread"
)

const (
	maxSetAside  = 2
	maxOverflows = 3
	// tidyAfter is how many events a thread may gather, with no call of the model, before it is summarised anyway.
	tidyAfter = 1500
)

var modelBackoff = remote.Backoff{First: 500 * time.Millisecond, Longest: time.Minute}

// CallModel asks the model, or first has it summarise. Its outcome is [Responded], [Summarised] or [ModelFailed].
type CallModel struct {
	Through    int64
	Step       int
	Unattended int
	Requesters []thread.Sender
	// Shrink says that the last request was too long for the model.
	Shrink bool
	// Tidy asks only for a summary, of a thread that has grown long without the model.
	Tidy bool
}

// ModelSlot is the slot of [CallModel], the one effect that is cancelled once a plan no longer lists it.
const ModelSlot = "model"

// Slot implements [Effect].
func (CallModel) Slot() string { return ModelSlot }

func (r *run) effects(t *turn) []Effect {
	if !t.agentMayAct() {
		return nil
	}
	d := t.demand(t.now)
	t.due(d.later)
	if !d.wanted {
		if t.Seq-t.summary.Through > tidyAfter {
			return []Effect{CallModel{Through: t.Seq, Tidy: true}}
		}
		return nil
	}
	call := CallModel{Through: t.Seq, Step: 1, Unattended: d.unattended, Requesters: d.requesters}
	if !d.newRun {
		call.Step += len(r.steps)
	}
	if len(r.outages) > 0 {
		last := r.outages[len(r.outages)-1]
		if !t.due(last.RetryAt) {
			return nil
		}
		call.Shrink = last.Overflow && r.summarised < last.seq
	}
	return []Effect{call}
}

// Rewind returns a thread as the model would be shown it after the event at a seq, and on whose behalf.
// For a response, that is what the response answered. It reports whether there is such an event.
func Rewind(id thread.ID, events []thread.Event, seq int64, now time.Time) (*State, CallModel, bool) {
	e, ok := eventAt(events, seq)
	if response, answered := e.Data.(*thread.ModelResponse); answered {
		return Fold(id, upTo(events, response.Through)), CallModel{Requesters: response.Requesters}, true
	}
	s := Fold(id, upTo(events, seq))
	call := CallModel{Requesters: s.demand(now).requesters}
	if last := s.run.last(); last != nil && len(call.Requesters) == 0 {
		call.Requesters = last.requesters
	}
	return s, call, ok
}

func (t *turn) prefetch(requesters []thread.Sender) {
	if len(t.Agent.Prefetch) == 0 || t.run.prefetch != nil {
		return
	}
	offered := t.Offer(t.State, requesters)
	var intents []thread.Intent
	for _, name := range t.Agent.Prefetch {
		if _, ok := find(offered, name); ok {
			intents = append(intents, thread.Intent{ID: callID(t.Seq+1, len(intents)), Name: name, Arguments: "{}"})
		}
	}
	if len(intents) > 0 {
		t.record(&thread.Prefetched{Intents: intents, Through: t.Seq, Requesters: requesters})
		t.dispatch(t.run.prefetch)
	}
}

// Responded is the model's answer to a [CallModel].
type Responded struct {
	To       CallModel
	Response *thread.ModelResponse
}

func (o Responded) apply(t *turn) {
	// A copy, since the outcome is applied again if these events can't be stored.
	r := *o.Response
	r.Agent = t.Name
	r.Through = o.To.Through
	r.Step = o.To.Step
	r.Unattended = o.To.Unattended
	r.Requesters = o.To.Requesters
	r.Intents = slices.Clone(r.Intents)
	for i := range r.Intents {
		r.Intents[i].ID = callID(t.Seq+1, i)
	}
	overtaken := slices.ContainsFunc(t.inbox.messages, func(m *inbound) bool { return m.seq > r.Through && !m.NotBefore.After(t.now) })
	r.SetAside = !t.speaker.wantsAnswerTo(r.Through) || overtaken && len(t.run.setAside) < maxSetAside
	t.record(&r)

	switch text := strings.TrimSpace(r.Text); {
	case r.SetAside:
	case r.CutOff:
		t.record(&thread.Error{Message: t.Texts.Get(texts.ErrorCutOff)})
	case len(r.Intents) > 0:
		t.dispatch(t.run.last())
	case text == "":
		t.record(&thread.Error{Message: t.Texts.Get(texts.ErrorEmpty)})
	default:
		t.finish(text, r.Requesters)
	}
}

// finish delivers a turn's last words: to the parent of a sub-agent, and otherwise to the thread's origin.
func (t *turn) finish(text string, requesters []thread.Sender) {
	parent := t.Opened.Parent
	switch {
	case parent == nil:
		t.tellHome(text, requesters)
	case !slices.ContainsFunc(t.calls.all, (*call).outlastsRun):
		result := cmp.Or(text, t.Texts.Get(texts.ResultDone))
		t.forward(parent.Thread, &thread.ToolResult{Call: parent.Call, Tool: parent.Tool, Result: result})
	}
}

// Trouble is the kind of a failed [CallModel].
type Trouble int

// The kinds of trouble.
const (
	Outage     Trouble = iota // worth another try
	Overflow                  // the request was too long
	Rejected                  // no use trying again
	OverBudget                // the model wasn't asked
)

// ModelFailed is a [CallModel] that brought no response.
type ModelFailed struct {
	To      CallModel
	Trouble Trouble
	Reason  string
	After   time.Duration
}

func (o ModelFailed) apply(t *turn) {
	if !t.speaker.wantsAnswerTo(o.To.Through) {
		return
	}
	since := t.now
	overflows := 0
	for _, earlier := range t.run.outages {
		since = earliest(since, earlier.at)
		if earlier.Overflow {
			overflows++
		}
	}
	retryAt := t.now.Add(max(o.After, modelBackoff.After(len(t.run.outages))))
	switch {
	case o.Trouble == OverBudget:
		t.endRun(thread.RunEnded{Limit: thread.LimitBudget, Detail: o.Reason, Through: o.To.Through}, o.To.Requesters)
	case o.Trouble == Overflow && overflows < maxOverflows:
		t.record(&thread.ModelDeferred{Reason: o.Reason, RetryAt: t.now, Overflow: true})
	case o.Trouble == Outage && retryAt.Sub(since) <= time.Duration(t.Limits.ModelOutage):
		t.record(&thread.ModelDeferred{Reason: o.Reason, RetryAt: retryAt})
	default:
		t.endRun(thread.RunEnded{Limit: thread.LimitModel, Detail: o.Reason, Through: o.To.Through}, o.To.Requesters)
	}
}

// ModelOutage returns the model's last failure and its reason, if the model is yet to be asked again.
// A request that was merely too long doesn't count, since a summary cures that.
func (s *State) ModelOutage() (e thread.Event, reason string) {
	for _, o := range slices.Backward(s.run.outages) {
		if !o.Overflow && o.seq > s.speaker.dismissed() {
			return thread.Event{Seq: o.seq, At: o.at}, o.Reason
		}
	}
	return thread.Event{}, ""
}

var farewells = map[string]texts.Name{
	thread.LimitSteps:  texts.SayTooManySteps,
	thread.LimitErrors: texts.SayTooManyErrors,
	thread.LimitTokens: texts.SayTooManyTokens,
	thread.LimitBudget: texts.SayOverBudget,
	thread.LimitModel:  texts.SayModelDown,
}

// endRun ends the run at a limit, and tells whoever is waiting for it.
func (t *turn) endRun(ended thread.RunEnded, requesters []thread.Sender) {
	t.record(&ended)
	farewell := t.Texts.Get(farewells[ended.Limit])
	if t.Opened.Parent == nil {
		t.tellHome(farewell, requesters)
		return
	}
	// The parent is told that this failed, so nothing may be approved and run afterwards.
	for _, c := range t.calls.all {
		if c.withdrawable() {
			t.withdraw(c, t.Texts.Get(texts.ResultStopped))
		}
	}
	t.failParent(farewell)
}
