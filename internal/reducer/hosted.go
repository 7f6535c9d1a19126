package reducer

import (
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// hosted is a message, a question or a card that this conversation shows for a [reach] in some thread.
type hosted struct {
	*trail
	*thread.ContactRequested
	parts    []*outgoing
	reported []thread.Outcome
	notes    []note
	closed   bool
	outcome  string
}

// note is word from the asking thread that is yet to be passed on.
type note struct {
	*thread.ContactNoted
	seq int64
}

func (h *hosted) queued(o *outgoing) {
	if o.Cause == 0 {
		h.parts = append(h.parts, o)
	}
	h.notes = slices.DeleteFunc(h.notes, func(n note) bool { return n.seq == o.Cause })
}

// last is the part that has the buttons or the code.
func (h *hosted) last() *outgoing {
	if len(h.parts) == 0 {
		return nil
	}
	return h.parts[len(h.parts)-1]
}

func (h *hosted) failure() *thread.MessageFailed {
	for _, o := range h.parts {
		if o.failure != nil {
			return o.failure
		}
	}
	return nil
}

func (h *hosted) has(outcomes ...thread.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o thread.Outcome) bool { return slices.Contains(h.reported, o) })
}

// awaitsPerson reports whether it is a question or a card that can still be answered.
func (h *hosted) awaitsPerson() bool {
	return (h.Question || h.Message.Card != nil) && !h.closed && h.failure() == nil &&
		!h.has(thread.OutcomeAnswered, thread.OutcomeSkipped, thread.OutcomeFailed)
}

// open reports whether anything may still have to be done for it.
func (h *hosted) open() bool {
	if h.failure() != nil || h.has(thread.OutcomeFailed) {
		return !h.closed && !h.has(thread.OutcomeFailed)
	}
	return h.awaitsPerson() || len(h.notes) > 0 || !h.closed && len(h.reported) == 0
}

// answeredAt returns the question that a message at this time answers, if any: one that its sender may have seen.
// That allows for a quick reply that is stored before the send's own outcome is, but not for a question that is
// stuck in the outbox. The trail is what the verdict rests on.
func (s *State) answeredAt(at time.Time) (*hosted, *trail) {
	h := s.showing()
	if h == nil {
		return nil, nil
	}
	if last := h.last(); !last.sent {
		if head := s.unsent()[0]; head != last || !last.unknown && last.retryAt.After(at) {
			return nil, head.trail
		}
	}
	return h, h.trail
}

func (s *State) applyRequested(e thread.Event, requested *thread.ContactRequested) {
	// An id comes twice only if its thread was deleted. An answer to the first must not count for the second.
	if old := s.hosted.get(requested.ID); old != nil {
		old.closed, old.notes = true, nil
	}
	s.hosted.put(requested.ID, &hosted{trail: newTrail(e.Seq), ContactRequested: requested})
}

func (s *State) applyNote(e thread.Event, noted *thread.ContactNoted) {
	h := s.hosted.get(noted.Contact)
	if h == nil {
		return
	}
	h.add(e.Seq)
	if noted.Closed {
		h.closed, h.outcome = true, noted.Text
	}
	if noted.Text != "" && len(h.parts) > 0 && !h.has(thread.OutcomeSkipped) {
		h.notes = append(h.notes, note{noted, e.Seq})
	}
}

// showing returns the one question that the next message answers.
func (s *State) showing() *hosted {
	for _, h := range s.hosted.all {
		if h.Question && len(h.parts) > 0 && h.awaitsPerson() {
			return h
		}
	}
	return nil
}

func (t *turn) host() {
	for _, h := range t.hosted.all {
		if !h.open() {
			continue
		}
		switch last, failure := h.last(), h.failure(); {
		case failure != nil:
			t.report(h, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: failure.Reason})
		case last == nil:
			if !h.Question || t.showing() == nil {
				t.show(h)
			}
		case t.optedOut && h.awaitsPerson() && (h.Question || h.Fallback && !h.has(thread.OutcomeApproved)):
			t.report(h, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: reasonOptedOut})
		case last.sent:
			if len(h.reported) == 0 && !h.closed {
				t.report(h, &thread.ContactAnswered{Outcome: thread.OutcomeSent})
			}
			for len(h.notes) > 0 {
				t.passOn(h, h.notes[0])
			}
		}
	}
}

func (t *turn) report(h *hosted, answer *thread.ContactAnswered) {
	answer.Contact, answer.Reply = h.ID, t.ID
	t.forward(h.ID.Thread, answer)
}

func (t *turn) show(h *hosted) {
	message, traits := h.Message, t.traits()
	frame := texts.SayOnBehalf
	switch {
	case h.Question && t.Opened.Conversation.Topic != "":
		frame = texts.SayQuestionInTopic
	case h.Question:
		frame = texts.SayQuestion
	}
	if message.Card != nil {
		card := *message.Card
		if !traits.Buttons && !traits.Topics {
			card.Code = t.newCode()
		}
		if h.Link && traits.Topics {
			card.Link = strings.TrimRight(t.PublicURL, "/") + "/answer/" + string(t.ID) + "-" + t.Random()
		}
		message.Card = &card
	} else if h.Asker != "" {
		message.Text = t.Texts.Get(frame, "message", message.Text, "asker", literal(h.Asker))
	}
	if err := t.queue(thread.MessageQueued{Message: message, Contact: h.ID}); err != nil {
		t.report(h, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: err.Error()})
	}
}

// passOn shows a note: on the message itself where that can be rewritten, and otherwise after it.
func (t *turn) passOn(h *hosted, n note) {
	queued := thread.MessageQueued{Contact: h.ID, Cause: n.seq, Message: thread.Message{Subject: h.Message.Subject}}
	last := h.last()
	switch {
	case n.Closed && h.Message.Card != nil:
		card := *h.Message.Card
		card.Outcome, card.Code = n.Text, h.code()
		queued.Card = &card
		if t.traits().Buttons {
			queued.Replaces = last.providerID
		}
	case n.Closed && t.traits().Buttons && len(last.Choices) > 0:
		queued.Text, queued.Replaces = last.Text+"\n\n"+n.Text, last.providerID
	default:
		queued.Text, queued.OnlyFor = n.Text, n.For
	}
	t.post(queued)
}

// Linked returns the card whose link matches, and whether the link can still decide it.
func (s *State) Linked(match func(link string) bool) (card thread.Card, message int64, open bool) {
	for _, h := range s.hosted.all {
		if last := h.last(); last != nil && last.Card != nil && match(last.Card.Link) {
			card = *h.Message.Card
			card.Outcome = h.outcome
			return card, last.seq, h.awaitsPerson() && !h.has(thread.OutcomeApproved, thread.OutcomeDenied)
		}
	}
	return thread.Card{}, 0, false
}
