package reducer

import "github.com/gateway/gateway/thread"

// Waits returns the events of the questions and approval requests that this thread is waiting on.
func (s *State) Waits() (found []thread.Event) {
	for _, r := range s.outgoing.all {
		if r.asker != nil && r.open() {
			e, _ := eventAt(s.Events, r.seq)
			found = append(found, e)
		}
	}
	return found
}

// Unsent reports whether a queued message has no outcome yet.
func (s *State) Unsent(message int64) bool {
	m := s.outbox.get(message)
	return m != nil && m.unsent()
}
