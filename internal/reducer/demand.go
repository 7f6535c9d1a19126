package reducer

import (
	"slices"
	"time"

	"github.com/gateway/gateway/thread"
)

// demand says whether the model should be asked now, and on whose behalf.
type demand struct {
	wanted     bool
	newRun     bool
	unattended int
	requesters []thread.Sender
	later      time.Time // when a delayed message is due
}

// news is what the model has yet to see.
type news struct {
	due   bool // some of it calls for a step
	fresh bool // some of it can start a run
	// attended says that some of it isn't of the agent's own arranging.
	attended bool
	from     []thread.Sender
	later    time.Time
}

func (s *State) demand(now time.Time) demand {
	n := s.news(now)
	last := s.run.last()
	d := demand{requesters: n.from, later: n.later}
	switch {
	case s.calls.awaitTool():
	case s.run.awaitsSubAgent():
		// It can take days, so it holds up the run, but not the answer to a message or a timer.
		d.wanted = n.fresh
	default:
		d.wanted = n.due
	}
	d.newRun = last == nil || s.run.over || last.rests() && n.fresh
	if !d.newRun {
		d.requesters = union(d.requesters, last.requesters...)
	}
	if last != nil && !n.attended {
		d.unattended = last.unattended
		if d.newRun {
			d.unattended++
		}
	}
	return d
}

func (s *State) news(now time.Time) news {
	var n news
	for _, m := range s.inbox.messages {
		if s.dismissed(m) {
			continue
		}
		// The model sees a delayed message whenever it runs, so its sender is a requester either way.
		n.from = union(n.from, m.From)
		if m.NotBefore.After(now) {
			n.later = earliest(n.later, m.NotBefore)
			continue
		}
		n.due = true
		n.fresh = true
		n.attended = true
	}
	for _, w := range s.run.wakes {
		if w.routine != nil && w.routine.rests() {
			continue
		}
		n.from = union(n.from, w.requesters...)
		n.due = true
		n.fresh = n.fresh || w.fresh
		n.attended = n.attended || w.fresh && !w.timer
	}
	return n
}

func (r *run) awaitsSubAgent() bool {
	last := r.last()
	return last != nil && slices.ContainsFunc(last.calls, func(c *call) bool { return c.phase == Delegated })
}

// Delayed reports whether a message is held back by its sender's rate.
func (s *State) Delayed(now time.Time) bool { return !s.news(now).later.IsZero() }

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
