package reducer

import (
	"cmp"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// questionSeenAt returns the question from another thread that a message at this time answers, if any: one that its
// sender may have seen. That allows for a quick reply that is stored before the send's own outcome is, but not for a
// question that is stuck in the outbox. A summary must keep the event at grounds, or a later fold could judge otherwise.
func (s *State) questionSeenAt(at time.Time) (r *incomingRequest, grounds int64) {
	r = s.incoming.showing()
	if r == nil {
		return nil, 0
	}
	if last := r.last(); !last.sent {
		head := s.outbox.unsent()[0]
		if head != last || !last.unknown && last.retryAt.After(at) {
			return nil, head.seq
		}
	}
	return r, r.seq
}

// passAnswer hands a message to the thread whose question it answers, and reports whether it has dealt with the message.
// Only that one message crosses.
func (t *turn) passAnswer(m *inbound) bool {
	r := m.answers
	if m.Press != nil {
		r = t.incoming.pressed(m)
	}
	switch {
	case r == nil || !r.asked.Question:
		return false
	case !r.awaitsPerson() && m.Press != nil:
		t.tellSettled(m, r)
		return true
	case !r.awaitsPerson() || !r.isFor(m):
		return false
	}
	t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsAnswer, Contact: r.asked.ID})
	answer := &thread.ContactAnswered{Outcome: thread.OutcomeAnswered, From: m.From, Text: m.Text, Attachments: m.Attachments}
	if word, _ := firstWordLine(m.Text); word == "skip" && m.Press == nil {
		answer = &thread.ContactAnswered{Outcome: thread.OutcomeSkipped, From: m.From}
	}
	t.report(r, answer)
	t.removeButtons(r.last(), m.seq, m.HumanMessage)
	return true
}

// isFor reports whether a message's sender may answer: the person who was asked or, in a room, anyone admitted.
func (r *incomingRequest) isFor(m *inbound) bool {
	if r.asked.Person == "" {
		return !m.Guest
	}
	return r.asked.Person == m.From.Person
}

// removeButtons rewrites a question with the answer that it got in the message at seq.
func (t *turn) removeButtons(prompt *queuedMessage, seq int64, m *thread.HumanMessage) {
	if !t.channel().Buttons || len(prompt.Choices) == 0 || prompt.providerID == "" {
		return
	}
	answer := t.Texts.Get(texts.SayChosen, "who", literal(m.From.Label()), "answer", literal(display.Clip(cmp.Or(m.Text, "…"), 200)))
	t.post(thread.MessageQueued{Cause: seq, Replaces: prompt.providerID, Message: thread.Message{Text: prompt.Text + "\n\n" + answer}})
}

// removeButtonsLate does so for a question that was answered before its send had an outcome, and so an id to rewrite.
func (t *turn) removeButtonsLate(prompt *queuedMessage) {
	r := t.incoming.get(prompt.Contact)
	passedOn := r != nil && r.hasReported(thread.OutcomeAnswered, thread.OutcomeSkipped)
	if !passedOn && !t.questions.settled(prompt.seq) {
		return
	}
	for _, e := range t.Events {
		if m, ok := e.Data.(*thread.HumanMessage); ok && e.Seq > prompt.seq && m.Command == "" && (passedOn || !m.Guest) {
			t.removeButtons(prompt, e.Seq, m)
			return
		}
	}
}
