package reducer

import (
	"slices"
	"time"

	"github.com/gateway/gateway/thread"
)

// troubleLasts is how long a failed send or an unknown outcome asks for the operator's attention.
const troubleLasts = 7 * 24 * time.Hour

// Working reports whether the agent is in the middle of a run.
func (s *State) Working(now time.Time) bool {
	return s.paused == nil && (s.awaitsTool() || s.demand(now).wanted || slices.ContainsFunc(s.calls.all, func(c *call) bool {
		return !c.ended && !c.waiting() && c.child == ""
	}))
}

// Status says what the thread is doing.
func (s *State) Status(now time.Time) thread.Status {
	switch {
	case s.paused != nil:
		return thread.StatusPaused
	case s.Working(now) || !s.demand(now).later.IsZero() || len(s.unsent())+len(s.votes)+len(s.errands) > 0,
		slices.ContainsFunc(s.forwards.all, func(f *forward) bool { return !f.done }),
		slices.ContainsFunc(s.reaches.all, (*reach).hasNews), slices.ContainsFunc(s.hosted.all, s.owes):
		return thread.StatusRunning
	case len(s.Waits()) > 0 || slices.ContainsFunc(s.hosted.all, (*hosted).awaitsPerson):
		return thread.StatusWaiting
	case slices.ContainsFunc(s.calls.all, func(c *call) bool { return !c.ended }):
		return thread.StatusRunning // a sub-agent is at work
	}
	return thread.StatusIdle
}

// hasNews reports whether word has come back that no worker has acted on yet.
func (r *reach) hasNews() bool {
	if !r.open() {
		return false
	}
	awaited := false
	for _, to := range r.recipients {
		if to.outcome == thread.OutcomeFailed && (to.wantsRequest() || r.call == nil && !to.mourned) {
			return true
		}
		awaited = awaited || to.outcome != thread.OutcomeFailed && to.outcome != thread.OutcomeSkipped
	}
	return r.answer != nil || !awaited && len(r.recipients) > 0
}

// owes reports whether a request from another thread is yet to be shown, or reported on.
func (s *State) owes(h *hosted) bool {
	if h.last() == nil {
		return h.open() && (!h.Question || s.showing() == nil)
	}
	return h.open() && (h.failure() != nil || len(h.notes) > 0 || len(h.reported) == 0)
}

// Waits returns the events of the questions and approval requests that this thread is waiting on.
func (s *State) Waits() []thread.Event {
	var found []thread.Event
	for _, r := range s.reaches.all {
		if r.call != nil && r.open() {
			i, _ := slices.BinarySearchFunc(s.Events, r.seq, func(e thread.Event, seq int64) int { return int(e.Seq - seq) })
			found = append(found, s.Events[i])
		}
	}
	return found
}

// NeedsAttention reports whether an operator should be shown the thread.
func (s *State) NeedsAttention(now time.Time) bool {
	return s.paused != nil || len(s.Waits()) > 0 || now.Sub(s.trouble) < troubleLasts || len(s.run.outages) > 0 ||
		slices.ContainsFunc(s.unsent(), func(o *outgoing) bool { return !o.retryAt.IsZero() })
}

// Unfinished reports whether deleting the thread would lose something that is still to happen, or an opt-out.
func (s *State) Unfinished(now time.Time) bool {
	return s.Status(now) != thread.StatusIdle || s.optedOut || s.foreign ||
		slices.ContainsFunc(s.reminders.all, (*reminder).open) ||
		slices.ContainsFunc(s.reaches.all, (*reach).open) ||
		slices.ContainsFunc(s.hosted.all, (*hosted).open)
}

// Unsent reports whether a queued message has no outcome yet.
func (s *State) Unsent(message int64) bool {
	o := s.outbox.get(message)
	return o != nil && o.unsent()
}

// Requesters returns for whom the model would be asked now, or else for whom it was last asked.
func (s *State) Requesters(now time.Time) []thread.Sender {
	if requesters := s.demand(now).requesters; len(requesters) > 0 || s.run.last() == nil {
		return requesters
	}
	return s.run.last().requesters
}

// Trace returns the traceparent of the latest message.
func (s *State) Trace() string {
	if s.latest == nil {
		return ""
	}
	return s.latest.Trace
}
