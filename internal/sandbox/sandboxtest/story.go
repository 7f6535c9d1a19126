// Package sandboxtest plays stories on a sandbox: people say things, and wait for what the agent sends them.
package sandboxtest

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/faketwilio"
	"github.com/gateway/gateway/internal/testkit"
)

// Story is a sandbox with its gateway running. A step that fails ends the test.
type Story struct {
	*sandbox.Sandbox

	tb testing.TB
}

// Start starts a story, after letting prepare change the sandbox. The test fails if any model request is malformed.
func Start(tb testing.TB, o sandbox.Options, prepare ...func(*sandbox.Sandbox)) *Story {
	tb.Helper()
	box, err := sandbox.Start(o)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := box.Close(); err != nil {
			tb.Error(err)
		}
		for _, err := range box.Model.Refusals() {
			tb.Errorf("a malformed model request: %v", err)
		}
	})
	s := &Story{box, tb}
	box.Gateway.Options = []gateway.Option{gateway.WithLogger(slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))}
	for _, change := range prepare {
		change(box)
	}
	s.Restart()
	return s
}

// Restart stops the gateway and starts it again.
func (s *Story) Restart() {
	s.tb.Helper()
	ctx, cancel := context.WithTimeout(s.tb.Context(), testkit.Patience)
	defer cancel()
	s.must(s.Gateway.Restart(ctx))
}

// Mention has a person mention the agent in the general channel.
func (s *Story) Mention(person, text string) {
	s.tb.Helper()
	s.Post(person, fakeslack.Post{Channel: fakeslack.General, Text: text, Mention: true})
}

// Post has a person write in Slack.
func (s *Story) Post(person string, post fakeslack.Post) {
	s.tb.Helper()
	post.User = s.member(person)
	_, err := s.Slack.Say(s.tb.Context(), post)
	s.must(err)
}

// Click has a person press a button.
func (s *Story) Click(person string, on fakeslack.Message, label string) {
	s.tb.Helper()
	s.must(s.Slack.Click(s.tb.Context(), s.member(person), on.TS, label))
}

// Text has a person send a text message.
func (s *Story) Text(person, text string) {
	s.tb.Helper()
	_, err := s.Twilio.Text(s.tb.Context(), s.phone(person), text)
	s.must(err)
}

// Send sends a mail.
func (s *Story) Send(draft fakemail.Draft) fakemail.Mail {
	s.tb.Helper()
	mail, err := s.Mail.Send(draft)
	s.must(err)
	return mail
}

// AwaitSlack returns the first message from the agent, anywhere in Slack, that shows a text.
func (s *Story) AwaitSlack(text string) fakeslack.Message {
	s.tb.Helper()
	return await(s, text, func() []fakeslack.Message { return s.Slack.Snapshot().Messages },
		func(m fakeslack.Message) (string, bool) { return m.Shown, m.FromApp() })
}

// AwaitText returns the first text message to a person that holds a text.
func (s *Story) AwaitText(person, text string) faketwilio.Message {
	s.tb.Helper()
	phone := s.phone(person)
	return await(s, text, s.Twilio.Messages,
		func(m faketwilio.Message) (string, bool) { return m.Body, !m.Inbound && m.Phone == phone })
}

// AwaitMail returns the first mail to an address that holds a text.
func (s *Story) AwaitMail(address, text string) fakemail.Mail {
	s.tb.Helper()
	return await(s, text, s.Mail.Mails,
		func(m fakemail.Mail) (string, bool) { return m.Text, slices.Contains(m.Recipients, address) })
}

func await[M any](s *Story, want string, list func() []M, read func(M) (text string, counts bool)) M {
	s.tb.Helper()
	changed, stop := s.Changes()
	defer stop()
	deadline := time.After(testkit.Patience)
	for {
		var seen []string
		for _, message := range list() {
			text, counts := read(message)
			if counts && strings.Contains(text, want) {
				return message
			}
			seen = append(seen, text)
		}
		select {
		case <-changed:
		case <-deadline:
			s.tb.Fatalf("nothing came with %q; the channel has %q", want, seen)
		}
	}
}

func (s *Story) member(person string) string {
	s.tb.Helper()
	id := s.Config.People[person].Slack
	if id == "" {
		s.tb.Fatalf("nobody under people is called %q and is in Slack", person)
	}
	return id
}

// phone also takes a stranger's number.
func (s *Story) phone(person string) string {
	s.tb.Helper()
	number := cmp.Or(s.Config.People[person].Phone, person)
	if !strings.HasPrefix(number, "+") {
		s.tb.Fatalf("nobody under people is called %q and has a phone", person)
	}
	return number
}

func (s *Story) must(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
