package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
)

// pageInput is something that a person does on the page. Each action reads the fields that it needs.
type pageInput struct {
	As string `json:"as"`
	// Text is a message, a button's label or a webhook's body.
	Text    string `json:"text"`
	Subject string `json:"subject"`
	// Channel is a Slack channel, and empty for the person's DM.
	Channel string `json:"channel"`
	Mention bool   `json:"mention"`
	// On is the Slack message or the mail that is answered or pressed, or the trigger that is fired.
	On     string   `json:"on"`
	Values []string `json:"values"`
}

type action func(context.Context, persona, pageInput) error

func (d *Demo) actions() map[string]action {
	slack := d.Box.Slack
	return map[string]action{
		"slack": d.say,
		"mail":  d.mail,
		"sms":   d.text,
		"click": func(ctx context.Context, p persona, in pageInput) error {
			return slack.Click(ctx, p.Slack, in.On, in.Text)
		},
		"submit": func(ctx context.Context, p persona, in pageInput) error {
			_, err := slack.Submit(ctx, p.Slack, in.Values...) // an objection shows in the modal
			return err
		},
		"dismiss": func(_ context.Context, p persona, _ pageInput) error {
			slack.CloseModal(p.Slack)
			return nil
		},
		"trigger": func(ctx context.Context, _ persona, in pageInput) error { return d.Box.Fire(ctx, in.On, in.Text) },
		"restart": func(ctx context.Context, _ persona, _ pageInput) error { return d.restart(ctx) },
	}
}

func (d *Demo) serveAction(act action) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var in pageInput
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in)
		who := slices.IndexFunc(d.setup.People, func(p persona) bool { return p.Key == in.As })
		switch {
		case err != nil:
			err = fmt.Errorf("reading the request: %w", err)
		case who < 0:
			err = fmt.Errorf("there is nobody called %q", in.As)
		default:
			err = act(r.Context(), d.setup.People[who], in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func canWrite(p persona, address, kind string, in pageInput) error {
	switch {
	case address == "":
		return fmt.Errorf("%s has no %s", p.Name, kind)
	case strings.TrimSpace(in.Text) == "":
		return errors.New("the message is empty")
	}
	return nil
}

func (d *Demo) say(ctx context.Context, p persona, in pageInput) error {
	err := canWrite(p, p.Slack, "Slack account", in)
	if err != nil {
		return err
	}
	if command, rest, _ := strings.Cut(in.Text, " "); command == "/agent" {
		_, err = d.Box.Slack.Slash(ctx, p.Slack, in.Channel, rest)
	} else {
		_, err = d.Box.Slack.Say(ctx, fakeslack.Post{User: p.Slack, Channel: in.Channel, Thread: in.On, Text: in.Text, Mention: in.Mention})
	}
	return err
}

func (d *Demo) mail(_ context.Context, p persona, in pageInput) error {
	if err := canWrite(p, p.Email, "mail address", in); err != nil {
		return err
	}
	draft := fakemail.Draft{From: p.Email, Subject: in.Subject, Text: in.Text}
	if in.On != "" {
		mail, ok := d.Box.Mail.Find(in.On)
		if !ok {
			return errors.New("there is no such mail to answer")
		}
		draft = mail.Reply(p.Email, in.Text)
	}
	draft.FromName = p.Name
	_, err := d.Box.Mail.Send(draft)
	return err
}

func (d *Demo) text(ctx context.Context, p persona, in pageInput) error {
	if err := canWrite(p, p.Phone, "phone", in); err != nil {
		return err
	}
	_, err := d.Box.Twilio.Text(ctx, p.Phone, in.Text)
	return err
}
