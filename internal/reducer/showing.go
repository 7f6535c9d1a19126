package reducer

import (
	"strings"

	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// show queues another thread's request for this conversation.
func (t *turn) show(r *incomingRequest) {
	message := r.asked.Message
	switch {
	case message.Card != nil:
		message.Card = t.cardFor(r)
	case r.asked.Asker != "":
		message.Text = t.Texts.Get(t.frameFor(r), "message", message.Text, "asker", literal(r.asked.Asker))
	}
	if err := t.queue(thread.MessageQueued{Message: message, Contact: r.asked.ID}); err != nil {
		t.report(r, &thread.ContactAnswered{Outcome: thread.OutcomeFailed, Text: err.Error()})
	}
}

// cardFor adds to a request's card what this channel needs to decide it.
func (t *turn) cardFor(r *incomingRequest) *thread.Card {
	card := *r.asked.Message.Card
	channel := t.channel()
	if !channel.Buttons && !channel.Topics {
		card.Code = t.newCode()
	}
	if r.asked.Link && channel.Topics {
		card.Link = strings.TrimRight(t.PublicURL, "/") + "/answer/" + string(t.ID) + "-" + t.Random()
	}
	return &card
}

// frameFor names the text that says whom a message is from, and what becomes of a reply.
func (t *turn) frameFor(r *incomingRequest) texts.Name {
	switch {
	case !r.asked.Question:
		return texts.SayOnBehalf
	case t.Opened.Conversation.Topic != "":
		return texts.SayQuestionInTopic
	}
	return texts.SayQuestion
}

// showNote shows a note on the message itself where that can be rewritten, and otherwise after it.
func (t *turn) showNote(r *incomingRequest, n note) {
	queued := thread.MessageQueued{Contact: r.asked.ID, Cause: n.seq, Message: thread.Message{Subject: r.asked.Message.Subject}}
	last := r.last()
	switch {
	case n.Closed && r.asked.Message.Card != nil:
		card := *r.asked.Message.Card
		card.Outcome = n.Text
		card.Code = r.code()
		queued.Card = &card
		if t.channel().Buttons {
			queued.Replaces = last.providerID
		}
	case n.Closed && t.channel().Buttons && len(last.Choices) > 0:
		queued.Text = last.Text + "\n\n" + n.Text
		queued.Replaces = last.providerID
	default:
		queued.Text = n.Text
		queued.OnlyFor = n.For
	}
	t.post(queued)
}

// Linked returns the card whose link matches, the seq of its message, and whether the link can still decide it.
// The seq is zero if there is no such card.
func (s *State) Linked(match func(link string) bool) (card thread.Card, message int64, open bool) {
	for _, r := range s.incoming.all {
		if last := r.last(); last != nil && last.Card != nil && match(last.Card.Link) {
			card = *r.asked.Message.Card
			card.Outcome = r.outcome
			return card, last.seq, r.awaitsPerson() && !r.hasReported(thread.OutcomeApproved, thread.OutcomeDenied)
		}
	}
	return thread.Card{}, 0, false
}
