package view

import (
	"strings"

	"github.com/gateway/gateway/thread"
)

// watchRequests follows what the thread asks of people, and what other threads ask through it.
func (b *Builder) watchRequests(data thread.Data) {
	v := &b.view
	switch data := data.(type) {
	case *thread.ApprovalRequested:
		r := &Request{Call: data.Call, Tool: data.Tool, Arguments: data.Arguments, Who: data.By, Quorum: data.Quorum, Deadline: data.Deadline}
		r.PutTo = b.noteAsked(data.Recipients)
		v.Approvals = b.addRequest(v.Approvals, r)
	case *thread.ApprovalDecided:
		b.watchVote(data)
	case *thread.ContactStarted:
		b.watchContact(data)
	case *thread.ContactAnswered:
		b.watchAnswer(data)
	case *thread.ContactRequested:
		shown := &Shown{ContactRequested: data}
		b.shown[data.ID] = shown
		v.Shown = append(v.Shown, shown)
	case *thread.Forwarded:
		if data.Failure != "" {
			b.note(Entry{Icon: "alert", Tone: Bad, Title: "Could not reach another thread", Note: data.Failure})
		} else {
			v.Reached = append(v.Reached, data.To)
		}
	}
}

// noteAsked returns the recipients' names.
func (b *Builder) noteAsked(recipients []thread.Recipient) (names []string) {
	b.view.Asked = append(b.view.Asked, recipients...)
	for _, to := range recipients {
		names = append(names, to.Name)
	}
	return names
}

// addRequest appends a request to a list, unless its call is not among the events, and so is settled.
func (b *Builder) addRequest(list []*Request, r *Request) []*Request {
	c := b.calls[r.Call]
	if c == nil {
		return list
	}
	r.Place = b.place
	r.Since = b.place.At
	r.State = Waiting
	if c.request != nil {
		r.Since = c.request.Since
		b.settle(c.request, Edited)
	}
	c.request = r
	b.follow(c)
	if len(r.Who) > 0 || r.Tool != "" { // a question to this conversation is shown by its message
		b.show(r)
	}
	return append(list, r)
}

// settle gives a request its outcome, unless it has one or is nil.
func (b *Builder) settle(r *Request, outcome State) {
	if r != nil && r.State == Waiting {
		r.State = outcome
		r.Settled = b.place.At
	}
}

func (b *Builder) watchVote(vote *thread.ApprovalDecided) {
	who := vote.By.Label()
	e := Entry{Icon: "check", Tone: Good, Title: by("Approved", who), Channel: vote.By.Channel, Text: vote.Comment, Note: vote.Refused}
	denies := vote.Refused == "" && !vote.Approved
	switch {
	case vote.Refused != "":
		e.Icon = "stop"
		e.Tone = Warn
		e.Title = "A vote by " + who + " didn't count"
	case denies:
		e.Icon = "stop"
		e.Tone = Bad
		e.Title = by("Denied", who)
		b.view.Flawed = true
	case vote.Arguments != nil:
		e.Title = by("Edited", who)
	}
	b.note(e)
	b.view.Worked = b.place.At
	b.view.Votes = append(b.view.Votes, Vote{b.place, vote})

	c := b.calls[vote.Call]
	if c == nil {
		return
	}
	if denies {
		b.settle(c.request, Denied)
	}
	b.follow(c)
}

func (b *Builder) watchContact(contact *thread.ContactStarted) {
	b.answer()
	names := b.noteAsked(contact.Recipients)
	if contact.Deadline.IsZero() {
		title := "Message to " + strings.Join(names, ", ")
		b.note(Entry{Kind: KindRequest, Icon: "chat", Title: title, Text: contact.Message.Text, Chips: contact.Message.Choices})
		return
	}
	r := &Request{Call: contact.Call, Message: contact.Message, Who: names, PutTo: names, Deadline: contact.Deadline}
	b.view.Questions = b.addRequest(b.view.Questions, r)
}

func (b *Builder) watchAnswer(answer *thread.ContactAnswered) {
	if answer.From.Address == "" {
		return // it is only word of a delivery
	}
	b.view.Answered = append(b.view.Answered, answer.From)
	if answer.Outcome == thread.OutcomeAnswered || answer.Outcome == thread.OutcomeSkipped {
		b.note(Entry{
			Kind:    KindPerson,
			Icon:    "person",
			Tone:    Info,
			Title:   answer.From.Label(),
			Channel: answer.From.Channel,
			Facts:   []string{string(answer.Outcome)},
			Text:    answer.Text,
			Chips:   attachmentChips(answer.Attachments),
			Link:    &Link{answer.Reply, "in this thread"},
		})
	}
}
