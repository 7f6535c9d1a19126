package reducer

import (
	"slices"
	"time"

	"github.com/gateway/gateway/thread"
)

// incomingRequests is the part that shows, in this conversation, the messages, questions and cards of any thread's
// [outgoingRequests], and reports back on them.
type incomingRequests struct {
	list[thread.Ref, incomingRequest]
}

type incomingRequest struct {
	asked *thread.ContactRequested
	seq   int64
	// parts are the messages that show it.
	parts []*queuedMessage
	// reported is all that the asking thread has been told.
	reported []thread.Outcome
	notes    []note
	// closed says that the asking thread has settled the matter, and outcome how.
	closed  bool
	outcome string
}

// note is word from the asking thread that is yet to be passed on.
type note struct {
	*thread.ContactNoted
	seq int64
}

// last is the part that has the buttons or the code, or nil if the request hasn't been shown.
func (r *incomingRequest) last() *queuedMessage {
	if len(r.parts) == 0 {
		return nil
	}
	return r.parts[len(r.parts)-1]
}

func (r *incomingRequest) failure() *thread.MessageFailed {
	for _, m := range r.parts {
		if m.failure != nil {
			return m.failure
		}
	}
	return nil
}

func (r *incomingRequest) hasReported(outcomes ...thread.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o thread.Outcome) bool { return slices.Contains(r.reported, o) })
}

// asks reports whether it is a question or a card, and not a notice.
func (r *incomingRequest) asks() bool { return r.asked.Question || r.asked.Message.Card != nil }

// awaitsPerson reports whether it can still be answered.
func (r *incomingRequest) awaitsPerson() bool {
	return r.asks() && !r.closed && r.failure() == nil &&
		!r.hasReported(thread.OutcomeAnswered, thread.OutcomeSkipped, thread.OutcomeFailed)
}

// open reports whether anything may still have to be done for it.
func (r *incomingRequest) open() bool {
	switch {
	case r.hasReported(thread.OutcomeFailed):
		return false
	case r.failure() != nil:
		return !r.closed
	}
	return r.awaitsPerson() || len(r.notes) > 0 || !r.closed && len(r.reported) == 0
}

func (p *incomingRequests) fold(s *State, e thread.Event) {
	switch data := e.Data.(type) {
	case *thread.ContactRequested:
		// An id comes twice only if its thread was deleted. An answer to the first must not count for the second.
		if old := p.get(data.ID); old != nil {
			old.closed = true
			old.notes = nil
		}
		p.put(data.ID, &incomingRequest{asked: data, seq: e.Seq})
	case *thread.ContactNoted:
		if r := p.get(data.Contact); r != nil {
			s.join(r.seq, e.Seq)
			r.foldNote(note{data, e.Seq})
		}
	case *thread.MessageQueued:
		if r := p.get(data.Contact); r != nil {
			s.join(r.seq, e.Seq)
			if data.Cause == 0 {
				r.parts = append(r.parts, s.outbox.get(e.Seq))
			}
			r.notes = slices.DeleteFunc(r.notes, func(n note) bool { return n.seq == data.Cause })
		}
	case *thread.ForwardQueued:
		answer, ok := data.Event.Data.(*thread.ContactAnswered)
		if !ok {
			return
		}
		if r := p.get(answer.Contact); r != nil {
			s.join(r.seq, e.Seq)
			r.reported = append(r.reported, answer.Outcome)
		}
	}
}

func (r *incomingRequest) foldNote(n note) {
	if n.Closed {
		r.closed = true
		r.outcome = n.Text
	}
	if n.Text != "" && len(r.parts) > 0 && !r.hasReported(thread.OutcomeSkipped) {
		r.notes = append(r.notes, n)
	}
}

func (p *incomingRequests) advance(t *turn) {
	for _, r := range p.all {
		if !r.open() {
			continue
		}
		// An approver who opts out is asked elsewhere, if there is anywhere else and they haven't voted.
		movesOn := r.asked.Question || r.asked.Fallback && !r.hasReported(thread.OutcomeApproved)
		switch {
		case r.failure() != nil:
			t.report(r, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: r.failure().Reason})
		case r.last() == nil:
			if p.mayShow(r) {
				t.show(r)
			}
		case t.OptedOut() && r.awaitsPerson() && movesOn:
			t.report(r, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: reasonOptedOut})
		case r.last().sent:
			if len(r.reported) == 0 && !r.closed {
				t.report(r, &thread.ContactAnswered{Outcome: thread.OutcomeSent})
			}
			for len(r.notes) > 0 {
				t.showNote(r, r.notes[0])
			}
		}
	}
}

func (p *incomingRequests) activity(*State, time.Time) activity {
	most := idle
	for _, r := range p.all {
		shown := r.last() != nil
		switch {
		case !r.open():
		case !shown && p.mayShow(r), shown && (r.failure() != nil || len(r.notes) > 0 || len(r.reported) == 0):
			return busy
		case r.awaitsPerson():
			most = waiting
		default:
			most = max(most, dormant)
		}
	}
	return most
}

func (p *incomingRequests) keep(*State) (seqs []int64) {
	for i, r := range p.all {
		if r.open() || i >= len(p.all)-settledKept {
			seqs = append(seqs, r.seq)
		}
	}
	return seqs
}

// showing returns the one question that the next message answers.
func (p *incomingRequests) showing() *incomingRequest {
	for _, r := range p.all {
		if r.asked.Question && len(r.parts) > 0 && r.awaitsPerson() {
			return r
		}
	}
	return nil
}

// mayShow holds a question back while another is showing.
func (p *incomingRequests) mayShow(r *incomingRequest) bool {
	return !r.asked.Question || p.showing() == nil
}

// pressed returns the request whose button was pressed. It goes by the message and not by the request's id,
// which comes again if the asking thread is deleted and starts anew.
func (p *incomingRequests) pressed(m *inbound) *incomingRequest {
	for _, r := range p.all {
		if slices.ContainsFunc(r.parts, func(part *queuedMessage) bool { return part.seq == m.Press.Message }) {
			return r
		}
	}
	return nil
}

// report tells the asking thread what became of its request.
func (t *turn) report(r *incomingRequest, answer *thread.ContactAnswered) {
	answer.Contact = r.asked.ID
	answer.Reply = t.ID
	t.forward(r.asked.ID.Thread, answer)
}
