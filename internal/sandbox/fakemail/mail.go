package fakemail

import (
	"bytes"
	"cmp"
	"net/mail"
	"strings"
	"time"

	"github.com/jhillyerd/enmime/v2"
)

// Mail is one mail as a mail client would show it. Its JSON is fit for a web page; every field is untrusted text.
type Mail struct {
	// Seq is its place among all mails, from 1.
	Seq int       `json:"seq"`
	At  time.Time `json:"at"`
	// FromAgent marks a mail that the gateway submitted.
	FromAgent bool `json:"from_agent"`
	// Repeat marks a mail whose Message-ID came before. Most mailboxes would not show it again.
	Repeat bool `json:"repeat,omitempty"`
	// ID is the Message-ID. No id here has its angle brackets.
	ID         string   `json:"id"`
	InReplyTo  string   `json:"in_reply_to,omitempty"`
	References []string `json:"references,omitempty"`
	// Root is the id of the first mail in its chain.
	Root     string   `json:"root"`
	From     string   `json:"from"`
	FromName string   `json:"from_name,omitempty"`
	To       []string `json:"to"`
	Cc       []string `json:"cc,omitempty"`
	ReplyTo  string   `json:"reply_to,omitempty"`
	// Recipients is the envelope of a mail from the agent: who really gets it.
	Recipients []string `json:"recipients,omitempty"`
	Subject    string   `json:"subject"`
	Text       string   `json:"text"`
	HTML       string   `json:"html,omitempty"`
	Raw        []byte   `json:"-"`
}

// Header returns the first header field of a name, undecoded.
func (m Mail) Header(name string) string {
	message, err := mail.ReadMessage(bytes.NewReader(m.Raw))
	if err != nil {
		return ""
	}
	return message.Header.Get(name)
}

// maxShown is how much of a mail is parsed for show. Raw and the mailbox have all of it.
const maxShown = 2 << 20

var parser = enmime.NewParser(enmime.DisableCharacterDetection(true))

// read makes what it can of a mail. One that is beyond reading has only Raw.
func read(raw []byte) Mail {
	envelope, err := parser.ReadEnvelope(bytes.NewReader(raw[:min(len(raw), maxShown)]))
	if err != nil {
		return Mail{Raw: raw}
	}
	addresses := func(field string) (list []string) {
		parsed, _ := envelope.AddressList(field)
		for _, address := range parsed {
			list = append(list, strings.ToLower(address.Address))
		}
		return list
	}
	ids := func(field string) []string {
		return strings.FieldsFunc(envelope.Root.Header.Get(field), func(r rune) bool { return strings.ContainsRune("<> \t", r) })
	}
	m := Mail{
		ID: first(ids("Message-Id")), InReplyTo: first(ids("In-Reply-To")), References: ids("References"),
		From: first(addresses("From")), To: addresses("To"), Cc: addresses("Cc"), ReplyTo: first(addresses("Reply-To")),
		Subject: envelope.GetHeader("Subject"), HTML: envelope.HTML, Raw: raw,
		Text: strings.TrimRight(strings.ReplaceAll(envelope.Text, "\r\n", "\n"), "\n"),
	}
	m.Root = cmp.Or(first(m.References), m.InReplyTo, m.ID)
	if from, _ := envelope.AddressList("From"); len(from) > 0 {
		m.FromName = from[0].Name
	}
	return m
}

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}
