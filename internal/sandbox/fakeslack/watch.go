package fakeslack

import "slices"

type watcher struct {
	message func(Message)
	change  func()
}

// Watch calls see with each new or rewritten message, anyone's, until stop is called. The call is made before the
// sender is answered, with no lock held. Calls for different senders may be concurrent.
func (s *Server) Watch(see func(Message)) (stop func()) { return s.watch(&watcher{message: see}) }

// OnChange is like Watch, for any change to the snapshot's messages, modals or indicators.
func (s *Server) OnChange(changed func()) (stop func()) { return s.watch(&watcher{change: changed}) }

func (s *Server) watch(w *watcher) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watchers = append(slices.Clip(s.watchers), w)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.watchers = slices.DeleteFunc(slices.Clone(s.watchers), func(other *watcher) bool { return other == w })
	}
}

// notify tells the watchers of a change, and of its message if it has one. The caller must not hold the mutex.
func (s *Server) notify(m *Message) {
	s.mu.Lock()
	watchers := s.watchers
	s.mu.Unlock()
	for _, w := range watchers {
		if w.change != nil {
			w.change()
		} else if m != nil {
			w.message(*m)
		}
	}
}
