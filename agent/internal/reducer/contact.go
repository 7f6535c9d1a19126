package reducer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/agent/internal/intent"
	"github.com/gateway/gateway/agent/internal/texts"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/schedule"
	"github.com/gateway/gateway/thread"
)

const defaultTimeout = 24 * time.Hour

// home is where messages without `to` go.
func (s *State) home() thread.Home {
	if s.Opened.Home != nil {
		return *s.Opened.Home
	}
	return thread.Home{Conversation: s.Opened.Conversation, Private: s.Opened.Private}
}

// say tells the thread's origin something.
func (t *turn) say(text string, requesters []thread.Sender) {
	if text == "" {
		return
	}
	if t.Opened.Home == nil {
		t.post(thread.MessageQueued{Message: thread.Message{Text: text}})
		return
	}
	id := callID(t.Seq+1, 0)
	t.record(&thread.ContactStarted{
		Call: id, Message: thread.Message{Text: text}, Asker: askerOf(requesters), Recipients: t.homeRecipients(id, false),
	})
}

func (t *turn) homeRecipients(id string, urgent bool) []thread.Recipient {
	home := t.home()
	if home.To == "" {
		return []thread.Recipient{{Name: home.Conversation.Peer, Ways: []thread.Conversation{home.Conversation}}}
	}
	return t.keepQuietHours(t.recipientsOf(home.To, home.Via, id, nil), urgent)
}

func (t *turn) contactHuman(c *call, a intent.Contact) error {
	started := &thread.ContactStarted{Call: c.ID, Message: thread.Message{Text: strings.TrimSpace(a.Message)}}
	if started.Message.Text == "" {
		return errors.New("message is empty")
	}
	if len(a.Choices) > 0 {
		started.Message.Choices = a.Choices
	} else if a.Wait == "confirmation" {
		started.Message.Choices = []string{t.Texts.Get(texts.SayYes), t.Texts.Get(texts.SayNo)}
	}
	var err error
	if started.Recipients, err = t.addressees(c, a); err != nil {
		return err
	}
	if a.Waits() {
		timeout := defaultTimeout
		if a.Timeout != "" {
			if timeout, err = schedule.Duration(a.Timeout); err != nil {
				return fmt.Errorf("timeout: %w", err)
			}
		}
		// Someone who leaves a question unanswered for a day doesn't want to hear from the agent about it.
		started.Deadline, started.Lapses = t.now.Add(timeout), a.Timeout == "" && started.Recipients == nil
	}

	result := t.Texts.Get(texts.ResultQueued)
	switch {
	case started.Recipients != nil:
		started.Asker = askerOf(c.requesters)
		t.record(started)
		if i := slices.IndexFunc(started.Recipients, func(r thread.Recipient) bool { return !r.NotBefore.IsZero() }); i >= 0 {
			held := started.Recipients[i]
			result = t.Texts.Get(texts.ResultHeld, "who", held.Name, "until", localTime(held.NotBefore, people.Zone(zoneOf(c.requesters))))
		}
	case a.Waits():
		t.record(started)
		t.post(thread.MessageQueued{Message: started.Message, Call: c.ID})
	default:
		t.post(thread.MessageQueued{Message: started.Message})
	}
	if !a.Waits() {
		t.resolve(c, result)
	}
	return nil
}

// addressees returns whom a contact_human call is for, or nil for the thread's own conversation.
func (t *turn) addressees(c *call, a intent.Contact) ([]thread.Recipient, error) {
	to, via := strings.TrimSpace(a.To), strings.ToLower(strings.TrimSpace(a.Via))
	home := t.home()
	switch {
	case via != "" && t.Channels[via] == nil:
		return nil, fmt.Errorf("via: there is no channel named %q", clip(via, 40))
	case to != "":
	case via != "" && home.To != "":
		return t.keepQuietHours(t.recipientsOf(home.To, via, c.ID, nil), a.Urgent()), nil
	case via != "" && via != home.Conversation.Channel:
		if len(c.requesters) != 1 || c.requesters[0].Person == "" {
			return nil, errors.New("via needs a person's name in `to`")
		}
		to = c.requesters[0].Person
	case t.Opened.Home == nil:
		return nil, nil
	default:
		if recipients := t.homeRecipients(c.ID, a.Urgent()); len(recipients) > 0 {
			return recipients, nil
		}
		return nil, errors.New(t.Texts.Get(texts.ErrorUnreachable, "reason", "this run's contact has no address on any channel"))
	}

	if !t.MayContact(c.requesters) {
		return nil, errors.New("you may not contact other people for this requester; leave `to` out")
	}
	var recipients []thread.Recipient
	for _, key := range t.People.Members(to) {
		// People can always be reached on their own behalf, and so can a trigger's contact.
		if t.People.Lists(t.Agent.Contacts, key) || includes(c.requesters, thread.Sender{Person: key}) ||
			slices.Contains(t.People.Members(home.To), key) {
			recipients = append(recipients, t.recipientsOf(key, via, c.ID, nil)...)
		}
	}
	if len(recipients) == 0 {
		return nil, fmt.Errorf("to: %q is no person or group that you may contact", clip(to, 60))
	}
	if own, way := t.Opened.Conversation, recipients[0].Ways[0]; len(recipients) == 1 && t.Opened.Private &&
		way.Peer == own.Peer && way.Channel == own.Channel {
		return nil, nil
	}
	return t.keepQuietHours(recipients, a.Urgent()), nil
}

// recipientsOf resolves a person, a group or slack:CHANNEL. If accept is set, it chooses among a person's identities.
// The conversations name no account: the adapter completes them.
func (t *turn) recipientsOf(to, via, id string, accept func(thread.Sender) bool) []thread.Recipient {
	topic := string(t.ID) + "-" + id
	if channel, place, ok := strings.Cut(to, ":"); ok {
		return []thread.Recipient{{Name: place, Ways: []thread.Conversation{{Channel: channel, Peer: place, Topic: topic}}}}
	}
	var found []thread.Recipient
	for _, key := range t.People.Members(to) {
		r := thread.Recipient{Person: key, Name: t.People.Name(key)}
		for _, as := range t.People.Identities(key, via) {
			if t.Channels[as.Channel] != nil && (accept == nil || accept(as)) {
				r.Ways = append(r.Ways, thread.Conversation{Channel: as.Channel, Peer: as.Address, Topic: topic})
			}
		}
		if len(r.Ways) > 0 {
			found = append(found, r)
		}
	}
	return found
}

func (t *turn) keepQuietHours(recipients []thread.Recipient, urgent bool) []thread.Recipient {
	for i, r := range recipients {
		if !urgent {
			recipients[i].NotBefore = t.People.QuietUntil(r.Person, t.now)
		}
	}
	return recipients
}

// askerOf names the humans among the requesters. Anyone outside the directory chose their own name,
// so their address goes beside it.
func askerOf(requesters []thread.Sender) string {
	var names []string
	for _, s := range requesters {
		name := clip(strings.Join(strings.Fields(s.Name), " "), 60)
		switch {
		case people.IsOperator(s):
		case s.Unverified:
			names = append(names, s.Address+" (unverified)")
		case s.Person != "" || s.Workspace || name == "":
			names = append(names, cmp.Or(name, s.Address))
		default:
			names = append(names, name+" ("+s.Address+")")
		}
	}
	return strings.Join(names, ", ")
}

var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", `*`, `\*`, `_`, `\_`, `[`, `\[`, `]`, `\]`, `<`, `\<`, `~`, `\~`,
)

// literal keeps text from being read as Markdown.
func literal(text string) string { return markdownEscapes.Replace(text) }
