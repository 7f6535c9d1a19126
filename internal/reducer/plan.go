package reducer

import (
	"crypto/sha256"
	"encoding/json"
	"strconv"
	"time"

	"github.com/gateway/gateway/channels"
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

// Effect is work that reaches outside the thread.
type Effect interface {
	// Slot names the place that the effect runs in. A slot holds one effect at a time.
	Slot() string
}

// Outcome is what came of an effect.
type Outcome interface{ apply(*turn) }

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

// RunTool runs a tool whose start is recorded. Its outcome is [ToolFinished].
type RunTool struct {
	Call, Tool string
	Arguments  json.RawMessage
	Requesters []thread.Sender
}

// Slot implements [Effect].
func (r RunTool) Slot() string { return "tool:" + r.Call }

// Send makes one attempt at the head of the outbox. Its outcome is [SendFinished].
type Send struct {
	channels.Outbound
	// Messages are the queued messages that it stands for.
	Messages []int64
	// Check says that an earlier attempt may have got through.
	Check bool
}

// Slot implements [Effect]. There is one, so sends keep their order.
func (Send) Slot() string { return "send" }

// Forward appends an event to another thread. Its outcome is [ForwardFinished].
type Forward struct {
	*thread.ForwardQueued
	Seq int64
}

// Slot implements [Effect]. Forwards to one peer share one, so they keep their order.
func (f Forward) Slot() string {
	if f.To != "" {
		return "forward:" + string(f.To)
	}
	return "forward:" + f.Open.Conversation.Channel + ":" + f.Open.Conversation.Peer
}

// maxPasses is far more than the longest chain of decisions that one moment can bring.
const maxPasses = 1000

// turn is one call of Next.
type turn struct {
	*State
	*Policy
	now  time.Time
	plan Plan

	saidWaiting string
}

// Next decides what follows from the state and the outcomes. It folds the plan's events into s as it goes,
// so s must be folded anew if they can't be stored.
func Next(s *State, p *Policy, now time.Time, outcomes ...Outcome) Plan {
	t := &turn{State: s, Policy: p, now: now}
	// First, so that a response is judged only against the messages that were meant for the model.
	t.routeMessages()
	for _, outcome := range outcomes {
		outcome.apply(t)
	}
	held := t.heldBack()
	for pass, before := 0, int64(-1); before != s.Seq; pass++ {
		if pass == maxPasses {
			panic("the reducer doesn't settle") // which pauses this thread, where looping on would take the replica's memory
		}
		before = s.Seq
		t.withdrawStopped()
		t.routeMessages()
		t.countVotes()
		t.advanceReaches()
		t.host()
		t.runErrands()
		t.failUnsendable()
		t.fireReminders()
		if !held && s.paused == nil {
			t.startTools()
			t.prepareRun()
		}
	}
	if !held {
		t.planModel()
		t.planTools()
		t.planSend()
		t.planForwards()
	}
	return t.plan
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

const (
	crashesBeforeBackoff = 3
	crashesBeforePause   = 6
)

// heldBack reports whether no effect may start. A thread whose workers keep dying may be what kills them,
// so it is slowed down, and then paused.
func (t *turn) heldBack() bool {
	n := len(t.crashes)
	switch {
	case t.Draining:
		t.plan.Wake = t.now
		return true
	case t.foreign:
		t.pause("the thread holds an event that this version can't read")
		return true
	case n >= crashesBeforePause:
		t.pause(strconv.Itoa(n) + " workers in a row stopped before they made progress")
		return true
	}
	return n >= crashesBeforeBackoff && !t.due(t.crashes[n-1].At.Add(crashBackoff(t.ID, n)))
}

// crashBackoff doubles from between one and five seconds. It differs by thread, or all that shared a process with
// the culprit would start again with it, die with it each time, and be paused with it.
func crashBackoff(id thread.ID, crashes int) time.Duration {
	chance := sha256.Sum256(append([]byte(id), byte(crashes)))[0]
	return (time.Second + time.Duration(chance)*16*time.Millisecond) << (crashes - crashesBeforeBackoff)
}

func (t *turn) pause(reason string) {
	if t.paused == nil {
		t.record(&thread.Paused{By: "gateway", Reason: reason})
	}
}

// backoff doubles from half a second up to a ceiling.
func backoff(attempts int, ceiling time.Duration) time.Duration {
	return min(500*time.Millisecond<<min(attempts, 20), ceiling)
}
