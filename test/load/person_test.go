//go:build unix

package load

import (
	"context"
	"fmt"
	"strings"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/faketwilio"
	"github.com/gateway/gateway/thread"
)

var allChannels = []string{thread.ChannelSlack, thread.ChannelEmail, thread.ChannelSMS}

// person holds one conversation with the agent: a Slack DM, a chain of mails, or texts.
type person struct {
	box              *sandbox.Sandbox
	channel, address string
	firstMail        string
}

func newPerson(box *sandbox.Sandbox, channel string, n int) *person {
	return &person{box: box, channel: channel, address: addressOf(channel, n)}
}

func addressOf(channel string, n int) string {
	switch channel {
	case thread.ChannelSlack:
		return fmt.Sprintf("U%07d", n)
	case thread.ChannelEmail:
		return fmt.Sprintf("person%d@example.com", n)
	}
	return fmt.Sprintf("+1415%07d", 6000000+n)
}

// say sends a message. An error means that the gateway didn't acknowledge it. again has the provider deliver it once more.
func (p *person) say(ctx context.Context, text string) (again func() error, err error) {
	switch p.channel {
	case thread.ChannelSlack:
		m, err := p.box.Slack.Say(ctx, fakeslack.Post{User: p.address, Text: text})
		return func() error { return p.box.Slack.Redeliver(ctx, m.TS) }, err
	case thread.ChannelSMS:
		m, err := p.box.Twilio.Text(ctx, p.address, text)
		return func() error { return p.box.Twilio.Deliver(ctx, m.SID) }, err
	}
	draft := fakemail.Draft{From: p.address, Subject: "Errands", Text: text}
	if p.firstMail != "" {
		draft.Subject, draft.InReplyTo, draft.References = "Re: Errands", p.firstMail, []string{p.firstMail}
	}
	m, err := p.box.Mail.Send(draft)
	if p.firstMail == "" {
		p.firstMail = m.ID
	}
	return func() error { p.box.Mail.Deliver(m.Raw); return nil }, err
}

// delivery is a message that a provider has taken from the gateway.
type delivery struct {
	channel, to, text string
	// One of these has the rest, unless it is a text.
	slack fakeslack.Message
	mail  fakemail.Mail
}

// watch calls see with each delivery, before the provider answers the gateway.
func watch(box *sandbox.Sandbox, see func(delivery)) {
	box.Slack.Watch(func(m fakeslack.Message) {
		if m.FromApp() {
			see(delivery{channel: thread.ChannelSlack, to: strings.TrimPrefix(m.Channel, "D"), text: m.Shown, slack: m})
		}
	})
	box.Mail.Watch(func(m fakemail.Mail) {
		if m.FromAgent {
			see(delivery{channel: thread.ChannelEmail, to: strings.Join(m.Recipients, ","), text: m.Text, mail: m})
		}
	})
	box.Twilio.Watch(func(m faketwilio.Message) {
		if !m.Inbound {
			see(delivery{channel: thread.ChannelSMS, to: m.Phone, text: m.Body})
		}
	})
}
