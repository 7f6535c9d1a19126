package reducer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/reducer/texts"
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
	switch id := callID(t.Seq+1, 0); {
	case text == "":
	case t.Opened.Home == nil:
		t.post(thread.MessageQueued{Message: thread.Message{Text: text}})
	default:
		recipients, err := t.homeRecipients(id, "")
		if err != nil {
			t.record(&thread.MessageFailed{To: t.home().To, Reason: err.Error()})
			return
		}
		t.keepQuietHours(recipients, requesters)
		t.record(&thread.ContactStarted{Call: id, Message: thread.Message{Text: text}, Asker: askerOf(requesters), Recipients: recipients})
	}
}

func (t *turn) homeRecipients(id, via string) ([]thread.Recipient, error) {
	home := t.home()
	if home.To == "" {
		return []thread.Recipient{{Name: home.Conversation.Peer, Ways: []thread.Conversation{home.Conversation}}}, nil
	}
	if recipients := t.recipientsOf(home.To, cmp.Or(via, home.Via), id, nil); len(recipients) > 0 {
		return recipients, nil
	}
	return nil, errors.New(t.Texts.Get(texts.ErrorUnreachable, "reason", "this run's contact has no address on any channel"))
}

func (t *turn) contactHuman(c *call, a intent.Contact) (err error) {
	started := &thread.ContactStarted{Call: c.ID, Message: thread.Message{Text: strings.TrimSpace(a.Message)}}
	if started.Message.Text == "" {
		return errors.New("message is empty")
	}
	if len(a.Choices) > 0 {
		started.Message.Choices = a.Choices
	} else if a.Wait == "confirmation" {
		started.Message.Choices = []string{t.Texts.Get(texts.SayYes), t.Texts.Get(texts.SayNo)}
	}
	if started.Recipients, err = t.addressees(c, a); err != nil {
		return err
	}
	if started.Recipients != nil {
		started.Asker = askerOf(c.requesters)
	}
	if !a.Urgent() {
		t.keepQuietHours(started.Recipients, c.requesters)
	}
	if a.Waits() {
		return t.ask(c, started, a.Timeout)
	}
	t.tell(c, started)
	return nil
}

// tell sends a message that waits for nothing.
func (t *turn) tell(c *call, started *thread.ContactStarted) {
	if started.Recipients == nil {
		t.post(thread.MessageQueued{Message: started.Message})
	} else {
		t.record(started)
	}
	result := t.Texts.Get(texts.ResultQueued)
	if i := slices.IndexFunc(started.Recipients, func(r thread.Recipient) bool { return !r.NotBefore.IsZero() }); i >= 0 {
		held := started.Recipients[i]
		result = t.Texts.Get(texts.ResultHeld, "who", held.Name, "until", c.localTime(held.NotBefore))
	}
	t.resolve(c, result)
}

// ask opens a question. Its call ends with the answer or the timeout.
func (t *turn) ask(c *call, started *thread.ContactStarted, timeout string) (err error) {
	wait, here := defaultTimeout, started.Recipients == nil
	if timeout != "" {
		if wait, err = schedule.Duration(timeout); err != nil {
			return fmt.Errorf("timeout: %w", err)
		}
	}
	// Someone who leaves a question unanswered for a day doesn't want to hear from the agent about it.
	started.Deadline, started.Lapses = t.now.Add(wait), timeout == "" && here
	if err := t.mayWake(c, started.Deadline); err != nil && !started.Lapses {
		return err
	}
	if !here {
		// Otherwise the model would take a question that was never sent for one that was ignored.
		if first := slices.MinFunc(started.Recipients, bySchedule).NotBefore; !first.Before(started.Deadline) {
			return errors.New(t.Texts.Get(texts.ErrorQuietHours, "until", c.localTime(first)))
		}
	}
	t.record(started)
	if here {
		t.post(thread.MessageQueued{Message: started.Message, Call: c.ID})
	}
	return nil
}

func bySchedule(a, b thread.Recipient) int { return a.NotBefore.Compare(b.NotBefore) }

func (c *call) localTime(at time.Time) string {
	return localTime(at, people.Zone(zoneOf(c.requesters)))
}

// addressees returns whom a contact_human call is for, or nil for the thread's own conversation.
func (t *turn) addressees(c *call, a intent.Contact) ([]thread.Recipient, error) {
	to, via := strings.TrimSpace(a.To), strings.ToLower(strings.TrimSpace(a.Via))
	home := t.home()
	var self string // the one person on whose behalf the agent acts, who can always be reached
	if len(c.requesters) == 1 {
		self = c.requesters[0].Person
	}
	switch {
	case via != "" && t.Channels[via] == nil:
		return nil, fmt.Errorf("via: there is no channel named %q", display.Clip(via, 40))
	case to != "":
	case via != "" && home.To == "" && via != home.Conversation.Channel:
		if to = self; to == "" {
			return nil, errors.New("via needs a person's name in `to`")
		}
	case t.Opened.Home == nil:
		return nil, nil
	default:
		return t.homeRecipients(c.ID, via)
	}

	members := t.People.Members(to)
	if !t.MayContact(c.requesters) && !slices.Equal(members, []string{self}) {
		return nil, errors.New("you may not contact other people for this requester; leave `to` out")
	}
	var recipients []thread.Recipient
	for _, key := range members {
		// Requesters and a trigger's contact are in the conversation already.
		if t.People.Lists(t.Agent.Contacts, key) || includes(c.requesters, thread.Sender{Person: key}) ||
			slices.Contains(t.People.Members(home.To), key) {
			recipients = append(recipients, t.recipientsOf(key, via, c.ID, nil)...)
		}
	}
	if len(recipients) == 0 {
		return nil, fmt.Errorf("to: %q is no person or group that you may contact", display.Clip(to, 60))
	}
	if own, way := t.Opened.Conversation, recipients[0].Ways[0]; len(recipients) == 1 && t.private() &&
		way.Peer == own.Peer && way.Channel == own.Channel {
		return nil, nil
	}
	return recipients, nil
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

// keepQuietHours holds each recipient's message until their quiet hours end, unless they asked for it themselves.
func (t *turn) keepQuietHours(recipients []thread.Recipient, requesters []thread.Sender) {
	for i, r := range recipients {
		if !includes(requesters, thread.Sender{Person: r.Person}) {
			recipients[i].NotBefore = t.People.QuietUntil(r.Person, t.now)
		}
	}
}

// askerOf names the humans among the requesters. Anyone outside the directory chose their own name,
// so their address goes beside it.
func askerOf(requesters []thread.Sender) string {
	var names []string
	for _, s := range requesters {
		name := display.Clip(strings.Join(strings.Fields(s.Name), " "), 60)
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
