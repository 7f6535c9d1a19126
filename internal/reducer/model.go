package reducer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

const (
	maxSetAside  = 2
	maxOverflows = 3
	// tidyAfter is how many events a thread may gather, with no call of the model, before it is summarised anyway.
	tidyAfter = 1500
)

// The limits that end a run, as [thread.RunEnded] names them.
const (
	limitSteps  = "steps"
	limitErrors = "errors"
	limitTokens = "tokens"
	limitBudget = "budget"
	limitModel  = "model"
)

var farewells = map[string]texts.Name{
	limitSteps: texts.SayTooManySteps, limitErrors: texts.SayTooManyErrors, limitTokens: texts.SayTooManyTokens,
	limitBudget: texts.SayOverBudget, limitModel: texts.SayModelDown,
}

// prepareRun does what must come before the model is asked: it prefetches for a new run, and ends one past its limits.
func (t *turn) prepareRun() {
	switch d := t.demand(t.now); {
	case !d.wanted:
	case d.newRun:
		t.prefetch(d.requesters)
	case t.run.errorsInARow() >= t.Agent.MaxErrors:
		t.end(limitErrors, "", t.seen, d.requesters)
	case len(t.run.steps) >= t.Agent.MaxSteps:
		t.end(limitSteps, "", t.seen, d.requesters)
	case t.Agent.MaxTokens > 0 && t.run.tokens() >= t.Agent.MaxTokens:
		t.end(limitTokens, "", t.seen, d.requesters)
	}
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

// callID names a call after the event that holds it, which makes it unique in the thread.
func callID(seq int64, index int) string {
	return "c" + strconv.FormatInt(seq, 10) + "_" + strconv.Itoa(index+1)
}

// end ends the run at a limit, and tells whoever is waiting for it.
func (t *turn) end(limit, detail string, through int64, requesters []thread.Sender) {
	t.record(&thread.RunEnded{Limit: limit, Detail: detail, Through: through})
	farewell := t.Texts.Get(farewells[limit])
	if parent := t.Opened.Parent; parent != nil {
		// The parent is told that this failed, so nothing may be approved and run afterwards.
		for _, c := range t.calls.all {
			if c.withdrawable() {
				t.withdraw(c, t.Texts.Get(texts.ResultStopped))
			}
		}
		t.forward(parent.Thread, &thread.Error{Call: parent.Call, Tool: parent.Tool, Message: farewell})
		return
	}
	t.say(farewell, requesters)
}

func (t *turn) planModel() {
	if t.paused != nil {
		return
	}
	d := t.demand(t.now)
	t.due(d.later)
	if !d.wanted {
		if t.Seq-t.summary.Through > tidyAfter {
			t.plan.Effects = append(t.plan.Effects, CallModel{Through: t.Seq, Tidy: true})
		}
		return
	}
	call := CallModel{Through: t.Seq, Step: 1, Unattended: d.unattended, Requesters: d.requesters}
	if !d.newRun {
		call.Step += len(t.run.steps)
	}
	if n := len(t.run.outages); n > 0 {
		last := t.run.outages[n-1]
		deferred := last.Data.(*thread.ModelDeferred)
		if !t.due(deferred.RetryAt) {
			return
		}
		call.Shrink = deferred.Overflow && t.run.summarised < last.Seq
	}
	t.plan.Effects = append(t.plan.Effects, call)
}

// Responded is the model's answer to a [CallModel].
type Responded struct {
	To       CallModel
	Response *thread.ModelResponse
}

func (o Responded) apply(t *turn) {
	// A copy, since the outcome is applied again if these events can't be stored.
	r := *o.Response
	r.Agent, r.Through, r.Step, r.Unattended, r.Requesters = t.Name, o.To.Through, o.To.Step, o.To.Unattended, o.To.Requesters
	r.Intents = slices.Clone(r.Intents)
	for i := range r.Intents {
		r.Intents[i].ID = callID(t.Seq+1, i)
	}
	overtaken := slices.ContainsFunc(t.inbox, func(m *inbound) bool { return m.seq > r.Through && !m.NotBefore.After(t.now) })
	r.SetAside = t.paused != nil || t.dismissed > r.Through || overtaken && len(t.run.setAside) < maxSetAside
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
		t.say(text, requesters)
	case !slices.ContainsFunc(t.calls.all, func(c *call) bool { return !c.ended && (c.reach != nil || c.child != "") }):
		if text == "" {
			text = t.Texts.Get(texts.ResultDone)
		}
		t.forward(parent.Thread, &thread.ToolResult{Call: parent.Call, Tool: parent.Tool, Result: text})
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
	if t.paused != nil || t.dismissed > o.To.Through {
		return
	}
	since, overflows := t.now, 0
	for _, e := range t.run.outages {
		since = earliest(since, e.At)
		if e.Data.(*thread.ModelDeferred).Overflow {
			overflows++
		}
	}
	retryAt := t.now.Add(max(o.After, backoff(len(t.run.outages), time.Minute)))
	switch {
	case o.Trouble == OverBudget:
		t.end(limitBudget, o.Reason, o.To.Through, o.To.Requesters)
	case o.Trouble == Overflow && overflows < maxOverflows:
		t.record(&thread.ModelDeferred{Reason: o.Reason, RetryAt: t.now, Overflow: true})
	case o.Trouble == Outage && retryAt.Sub(since) <= time.Duration(t.Limits.ModelOutage):
		t.record(&thread.ModelDeferred{Reason: o.Reason, RetryAt: retryAt})
	default:
		t.end(limitModel, o.Reason, o.To.Through, o.To.Requesters)
	}
}
