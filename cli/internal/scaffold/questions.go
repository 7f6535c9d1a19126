package scaffold

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

const (
	openAI      = "https://api.openai.com/v1"
	openAIModel = "gpt-6-sol"
)

// Answers are what a deployment is made from. None is a secret: those go straight into .env.
type Answers struct {
	Name, Channels                            string
	BaseURL, Model                            string
	PublicURL                                 string
	EmailAddress, IMAP, SMTP                  string
	SMSFrom                                   string
	YourName, YourSlack, YourEmail, YourPhone string
}

// Question is one answer's prompt and flag.
type Question struct {
	Flag, Text string
	Answer     *string

	// channel is the one without which the question is not asked.
	channel string
	// fallback gives the default, and required says whether there must be an answer. Both go by earlier answers.
	fallback func() string
	required func() bool
}

// Questions returns the questions that fill a, in order.
func (a *Answers) Questions() []Question {
	always := func() bool { return true }
	fixed := func(text string) func() string { return func() string { return text } }
	return []Question{
		{Flag: "name", Text: "The agent's name", Answer: &a.Name, fallback: fixed("Assistant")},
		{Flag: "channels", Text: "Channels: any of slack, email and sms, or none", Answer: &a.Channels, fallback: fixed("slack")},
		{Flag: "base-url", Text: "URL of an OpenAI-compatible server", Answer: &a.BaseURL, fallback: fixed(openAI)},
		{Flag: "model", Text: "The model's name", Answer: &a.Model, fallback: a.defaultModel, required: always},
		{
			Flag: "public-url", Text: "Public URL of the gateway (SMS needs one; Slack can do without)", Answer: &a.PublicURL,
			required: func() bool { return a.Has("sms") },
		},
		{Flag: "email-address", Text: "The agent's mail address", Answer: &a.EmailAddress, channel: "email", required: always},
		{Flag: "imap", Text: "IMAP server", Answer: &a.IMAP, channel: "email", fallback: a.mailHost("imap.", ":993")},
		{Flag: "smtp", Text: "SMTP server", Answer: &a.SMTP, channel: "email", fallback: a.mailHost("smtp.", ":587")},
		{Flag: "sms-from", Text: "The agent's Twilio number", Answer: &a.SMSFrom, channel: "sms", required: always},
		{Flag: "your-name", Text: "Your name", Answer: &a.YourName},
		{Flag: "your-slack", Text: "Your Slack member id, to approve actions", Answer: &a.YourSlack, channel: "slack"},
		{Flag: "your-email", Text: "Your mail address, to be admitted", Answer: &a.YourEmail, channel: "email"},
		{Flag: "your-phone", Text: "Your phone number, to be admitted", Answer: &a.YourPhone, channel: "sms"},
	}
}

func (a *Answers) defaultModel() string {
	if a.IsOpenAI() {
		return openAIModel
	}
	return ""
}

func (a *Answers) mailHost(prefix, port string) func() string {
	return func() string { return prefix + a.EmailAddress[strings.LastIndex(a.EmailAddress, "@")+1:] + port }
}

// IsOpenAI reports whether the model is on OpenAI's own server.
func (a *Answers) IsOpenAI() bool {
	return strings.EqualFold(strings.TrimRight(a.BaseURL, "/"), openAI)
}

var word = regexp.MustCompile(`\pL+`)

func (a *Answers) channels() []string {
	return slices.DeleteFunc(word.FindAllString(strings.ToLower(a.Channels), -1), func(w string) bool { return w == "and" || w == "none" })
}

// Has reports whether a channel was chosen.
func (a *Answers) Has(channel string) bool { return slices.Contains(a.channels(), channel) }

// YourKey is the first person's key under people.
func (a *Answers) YourKey() string {
	if first := word.FindString(strings.ToLower(a.YourName)); first != "" {
		return first
	}
	return "me"
}

// Complete fills in the answers that are missing, by asking on in and out. With a nil in, it takes the defaults.
func (a *Answers) Complete(in io.Reader, out io.Writer) error {
	var lines *bufio.Scanner
	if in != nil {
		lines = bufio.NewScanner(in)
	}
	for _, q := range a.Questions() {
		if q.channel != "" && !a.Has(q.channel) {
			continue
		}
		*q.Answer = strings.TrimSpace(*q.Answer)
		for ask := *q.Answer == ""; ; ask = true {
			if ask {
				if err := q.ask(lines, out); err != nil {
					return err
				}
			}
			err := a.judge(q)
			if err == nil {
				break
			}
			if lines == nil {
				return fmt.Errorf("--%s: %w", q.Flag, err)
			}
			fmt.Fprintf(out, "  %v\n", err)
		}
	}
	return nil
}

func (q Question) ask(lines *bufio.Scanner, out io.Writer) error {
	hint := ""
	if *q.Answer = ""; q.fallback != nil {
		*q.Answer = q.fallback()
	}
	if lines == nil {
		return nil
	}
	if *q.Answer != "" {
		hint = " [" + *q.Answer + "]"
	} else if q.required == nil || !q.required() {
		hint = " [skip]"
	}
	fmt.Fprintf(out, "%s%s: ", q.Text, hint)
	if !lines.Scan() {
		return errors.New("the input ended before the last answer, so nothing was written; pass --yes to take the defaults")
	}
	if typed := strings.TrimSpace(lines.Text()); typed != "" {
		*q.Answer = typed
	}
	return nil
}

func (a *Answers) judge(q Question) error {
	if *q.Answer == "" && q.required != nil && q.required() {
		return errors.New("this needs an answer")
	}
	for _, channel := range a.channels() {
		if q.Answer == &a.Channels && !slices.Contains([]string{"slack", "email", "sms"}, channel) {
			return fmt.Errorf("%q is not a channel; choose from slack, email and sms", channel)
		}
	}
	return nil
}
