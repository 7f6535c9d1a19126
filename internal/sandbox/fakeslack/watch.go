package fakeslack

// Watch calls see with each new or rewritten message, anyone's, until stop is called. The call is made before the
// sender is answered, with no lock held. Calls for different senders may be concurrent.
func (s *Server) Watch(see func(Message)) (stop func()) {
	return s.watchers.Add(func(m *Message) {
		if m != nil {
			see(*m)
		}
	})
}

// OnChange is like Watch, for any change to the snapshot's messages, modals or indicators.
func (s *Server) OnChange(changed func()) (stop func()) {
	return s.watchers.Add(func(*Message) { changed() })
}
