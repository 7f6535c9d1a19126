package reducer

import (
	"time"

	"github.com/gateway/gateway/thread"
)

// Plan is what a thread needs.
type Plan struct {
	// Events must be stored before any of the effects starts.
	Events []thread.Event
	// Effects are all that should be under way, those that already are included.
	Effects []Effect
	// Wake is when to ask again if nothing else happens. Zero means never.
	Wake time.Time
}

// Effect is work that reaches outside the thread: a [CallModel], [RunTool], [Send] or [Forward].
type Effect interface {
	// Slot names the place that the effect runs in. A slot holds one effect at a time.
	Slot() string
}

// Outcome is what came of an effect.
type Outcome interface{ apply(*turn) }

// maxPasses is far more than the longest chain of decisions that one moment can bring.
const maxPasses = 1000

// turn is one call of Next.
type turn struct {
	*State
	*Policy
	now  time.Time
	plan Plan

	// heldBack says that no effect may start.
	heldBack bool
	// saidWaiting is the last notice that a call waits for approval, so that the calls of one response share it.
	saidWaiting string
}

// Next decides what follows from the state and the outcomes. It folds the plan's events into s as it goes,
// so s must be folded anew if they can't be stored.
func Next(s *State, p *Policy, now time.Time, outcomes ...Outcome) Plan {
	t := &turn{State: s, Policy: p, now: now}
	// First, so that a response is judged only against the messages that were meant for the model.
	t.inbox.advance(t)
	for _, outcome := range outcomes {
		outcome.apply(t)
	}
	t.heldBack = t.mustHoldBack()
	t.settle()
	for _, p := range s.parts() {
		if a, ok := p.(actor); ok && !t.heldBack {
			t.plan.Effects = append(t.plan.Effects, a.effects(t)...)
		}
	}
	return t.plan
}

// settle advances the parts until none has anything to record.
func (t *turn) settle() {
	for range maxPasses {
		before := t.Seq
		for _, p := range t.parts() {
			p.advance(t)
		}
		if t.Seq == before {
			return
		}
	}
	panic("the reducer doesn't settle") // which pauses this thread, where looping on would take the replica's memory
}

// record adds an event to the plan and to the state, and returns its seq.
func (t *turn) record(data thread.Data) int64 {
	e := thread.Event{Seq: t.Seq + 1, At: t.now, Data: data}
	t.plan.Events = append(t.plan.Events, e)
	t.Apply(e)
	return e.Seq
}

// due reports whether a time has come, and if not, has the thread woken when it does.
func (t *turn) due(at time.Time) bool {
	if at.After(t.now) {
		t.plan.Wake = earliest(t.plan.Wake, at)
		return false
	}
	return true
}

// agentMayAct reports whether a run or a tool may start now.
func (t *turn) agentMayAct() bool { return !t.heldBack && t.Speaker() == Agent }
