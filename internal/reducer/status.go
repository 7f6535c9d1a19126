package reducer

import (
	"slices"
	"time"

	"github.com/gateway/gateway/thread"
)

// activity is how busy a part is. A thread is as busy as the greatest of its parts'.
type activity int

const (
	idle      activity = iota
	dormant            // nothing is under way, but deleting the thread would lose something
	delegated          // a sub-agent is at work
	waiting            // for a person
	busy               // a worker has something to do
	paused
)

func (s *State) activity(now time.Time) activity {
	most := idle
	for _, p := range s.parts() {
		most = max(most, p.activity(s, now))
	}
	return most
}

// Status says what the thread is doing.
func (s *State) Status(now time.Time) thread.Status {
	switch s.activity(now) {
	case paused:
		return thread.StatusPaused
	case busy, delegated:
		return thread.StatusRunning
	case waiting:
		return thread.StatusWaiting
	default:
		return thread.StatusIdle
	}
}

// Unfinished reports whether deleting the thread would lose something that is still to happen, or an opt-out.
func (s *State) Unfinished(now time.Time) bool { return s.activity(now) != idle }

// Working reports whether the agent is in the middle of a run.
func (s *State) Working(now time.Time) bool {
	return s.Speaker() == Agent && (s.calls.activity(s, now) == busy || s.demand(now).wanted)
}

// NeedsAttention reports whether an operator should be shown the thread.
func (s *State) NeedsAttention(now time.Time) bool {
	return s.Speaker() != Agent ||
		slices.ContainsFunc(s.calls.all, (*call).awaitsPerson) ||
		now.Sub(s.health.lastTrouble) < TroubleLasts ||
		len(s.run.outages) > 0 ||
		slices.ContainsFunc(s.outbox.unsent(), (*queuedMessage).deferred)
}
