package reducer

import (
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/thread"
)

// run is the latest stretch of work, from a wake-up until the agent is done or waits.
type run struct {
	steps []*step
	over  bool // the gateway or a person ended it

	// These lead up to the next step.
	prefetch   *step
	setAside   []int64
	outages    []thread.Event
	summarised int64
}

// step is one response, or one prefetch, with all that came of its calls.
type step struct {
	*trail
	calls      []*call
	requesters []thread.Sender
	tokens     int
	unattended int  // see [thread.ModelResponse]
	done       bool // the model ended its turn
	waited     bool // one of its calls waited for a person
	erred      bool
	achieved   bool // one of its tools gave a result
}

// wake is news for the model, other than a human message.
type wake struct {
	*trail
	seq        int64
	requesters []thread.Sender
	// fresh news comes from a person or a timer. It can start a run; the rest only carry one on.
	fresh bool
	// timer marks fresh news that the agent arranged for itself, and could arrange again without end.
	timer bool
	// routine is the step of an ordinary result, which is no reason to wake a model that is done or waiting.
	routine *step
}

func (w wake) urgent() bool { return w.routine == nil || !w.routine.done && !w.routine.waited }

func (s *State) newStep(e thread.Event, intents []thread.Intent, requesters []thread.Sender) *step {
	st := &step{trail: newTrail(e.Seq), requesters: requesters}
	for _, in := range intents {
		c := &call{step: st, Intent: in}
		st.calls = append(st.calls, c)
		s.calls.put(in.ID, c)
	}
	return st
}

func (s *State) applyResponse(e thread.Event, r *thread.ModelResponse) {
	s.crashes, s.run.outages = nil, nil
	if r.SetAside {
		s.run.setAside = append(s.run.setAside, e.Seq)
		return
	}
	intents := r.Intents
	if r.CutOff {
		intents = nil
	}
	st := s.newStep(e, intents, r.Requesters)
	st.tokens, st.unattended, st.done = r.Usage.Tokens(), r.Unattended, len(intents) == 0
	if r.CutOff || len(intents) == 0 && strings.TrimSpace(r.Text) == "" {
		st.done, st.erred = false, true
		s.wakes = append(s.wakes, wake{trail: st.trail, seq: e.Seq, requesters: r.Requesters})
	}
	earlier := s.run.steps
	if r.Step <= 1 {
		earlier = nil
	}
	s.run = run{steps: append(earlier, st), over: r.Step > 1 && s.run.over}
	s.see(r.Through, st.trail)
}

func (s *State) applyEnded(e thread.Event, ended *thread.RunEnded) {
	s.marks.ended = newTrail(e.Seq)
	s.endRun()
	s.wakes = slices.DeleteFunc(s.wakes, func(w wake) bool { return !w.fresh })
	s.see(ended.Through, s.marks.ended)
}

func (s *State) endRun() { s.run = run{steps: s.run.steps, over: true} }

// see drops the news up to through, which has had its answer.
func (s *State) see(through int64, by *trail) {
	if through >= s.seen {
		s.seen, s.marks.seen = through, by
	}
	s.inbox = slices.DeleteFunc(s.inbox, func(m *inbound) bool { return m.seq <= through })
	s.wakes = slices.DeleteFunc(s.wakes, func(w wake) bool { return w.seq <= through })
}

// dismiss lets earlier messages rest. They stay in the inbox, since one of them may be a vote that still needs routing.
func (s *State) dismiss(seq int64) {
	s.dismissed = seq
	for _, m := range s.inbox {
		m.dismissed = true
	}
}

func (s *State) stop(by *trail, seq int64) {
	s.marks.stop, s.wakes = by, nil
	s.dismiss(seq)
	s.endRun()
	for _, c := range s.calls.all {
		if !c.ended && !c.stopped {
			c.stopped = true
			c.add(seq)
			c.stoppedBy = by
		}
	}
}

// demand is what the model is wanted for.
type demand struct {
	wanted     bool
	newRun     bool
	unattended int
	requesters []thread.Sender
	later      time.Time // when a delayed message is due
}

// demand says whether the model should be asked now, and on whose behalf.
func (s *State) demand(now time.Time) demand {
	var d demand
	var fresh, message, attended bool
	for _, m := range s.inbox {
		if m.dismissed {
			continue
		}
		// The model sees a delayed message whenever it runs, so its sender is a requester either way.
		d.requesters = union(d.requesters, m.From)
		if m.NotBefore.After(now) {
			d.later = earliest(d.later, m.NotBefore)
		} else {
			message = true
		}
	}
	for _, w := range s.wakes {
		if w.urgent() {
			d.wanted, fresh, attended = true, fresh || w.fresh, attended || w.fresh && !w.timer
			d.requesters = union(d.requesters, w.requesters...)
		}
	}
	// A sub-agent can take days, so it holds up the run, but not the answer to a message.
	d.wanted = !s.awaitsTool() && (message || d.wanted && (fresh || !s.awaitsChild()))

	last := s.run.last()
	d.newRun = last == nil || s.run.over || (last.done || last.waited) && (fresh || message)
	if !d.newRun {
		d.requesters = union(d.requesters, last.requesters...)
	}
	if last != nil && !message && !attended {
		if d.unattended = last.unattended; d.newRun {
			d.unattended++
		}
	}
	return d
}

func (r *run) last() *step {
	if len(r.steps) == 0 {
		return nil
	}
	return r.steps[len(r.steps)-1]
}

// awaitsTool reports whether a tool that needed no approval has yet to finish.
func (s *State) awaitsTool() bool {
	return slices.ContainsFunc(s.calls.all, func(c *call) bool {
		return !c.ended && !c.stopped && c.reach == nil && c.child == ""
	})
}

func (s *State) awaitsChild() bool {
	last := s.run.last()
	return last != nil && slices.ContainsFunc(last.calls, func(c *call) bool { return !c.ended && c.child != "" })
}

// errorsInARow counts the latest steps that brought nothing but errors.
func (r *run) errorsInARow() (n int) {
	for _, st := range slices.Backward(r.steps) {
		if !st.erred || st.achieved {
			break
		}
		n++
	}
	return n
}

func (r *run) tokens() (n int) {
	for _, st := range r.steps {
		n += st.tokens
	}
	return n
}

// union adds the senders that the list lacks.
func union(list []thread.Sender, more ...thread.Sender) []thread.Sender {
	for _, s := range more {
		if !includes(list, s) {
			list = append(list, s)
		}
	}
	return list
}

func includes(list []thread.Sender, s thread.Sender) bool {
	return slices.ContainsFunc(list, func(other thread.Sender) bool { return other.Key() == s.Key() })
}

// earliest treats the zero time as never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
