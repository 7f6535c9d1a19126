package fakemail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/mail"
	"github.com/emersion/go-smtp"
)

// Draft is a mail that a person is about to send.
type Draft struct {
	From, FromName string
	// To is the agent if left empty.
	To, Cc        []string
	Subject, Text string
	Files         []File
	// ID is made up if left empty. Sending one ID twice is a redelivery.
	ID         string
	InReplyTo  string
	References []string
	// Header holds further fields.
	Header map[string]string
	// Forged makes the provider report that From failed DMARC.
	Forged bool
}

// File is an attachment.
type File struct {
	Name, MediaType string
	Content         []byte
}

// Reply drafts an answer as a mail client would: to Reply-To, threaded, and with the mail quoted below the text.
func (m Mail) Reply(from, text string) Draft {
	quoted := "> " + strings.ReplaceAll(m.Text, "\n", "\n> ")
	d := Draft{
		From: from, To: []string{cmp.Or(m.ReplyTo, m.From)}, Subject: "Re: " + strings.TrimPrefix(m.Subject, "Re: "),
		InReplyTo: m.ID, References: append(slices.Clone(m.References), m.ID),
		Text: fmt.Sprintf("%s\n\nOn %s %s <%s> wrote:\n%s\n",
			text, m.At.Format("Mon, Jan 2, 2006 at 3:04 PM"), cmp.Or(m.FromName, m.From), m.From, quoted),
	}
	if strings.EqualFold(m.From, from) { // a follow-up to one's own mail
		d.To = slices.Clone(m.To)
	}
	return d
}

// ReplyAll is Reply with a copy to everyone else on the mail.
func (m Mail) ReplyAll(from, text string) Draft {
	d := m.Reply(from, text)
	d.Cc = slices.DeleteFunc(slices.Concat(m.To, m.Cc), func(address string) bool {
		return strings.EqualFold(address, from) || slices.Contains(d.To, address)
	})
	return d
}

// Send puts a person's mail in the agent's mailbox.
func (s *Server) Send(d Draft) (Mail, error) {
	raw, err := s.Compose(d)
	if err != nil {
		return Mail{}, err
	}
	verdict := "pass"
	if d.Forged {
		verdict = "fail"
	}
	domain := strings.ToLower(d.From[strings.LastIndexByte(d.From, '@')+1:])
	results := fmt.Sprintf("Authentication-Results: %s; dmarc=%s header.from=%s\r\n", AuthservID, verdict, domain)
	return s.Deliver(append([]byte(results), raw...)), nil
}

// Deliver puts any bytes in the agent's mailbox, just as they are: with no verdict on their sender.
func (s *Server) Deliver(raw []byte) Mail {
	m := s.record(read(raw)) // first, so that no answer is recorded before it
	s.inbox.add(raw)
	return m
}

// SendDirect hands a person's mail to the gateway's SMTP listener at addr. A refusal is a *smtp.SMTPError.
func (s *Server) SendDirect(ctx context.Context, addr string, d Draft) (Mail, error) {
	raw, err := s.Compose(d)
	if err != nil {
		return Mail{}, err
	}
	m := s.record(read(raw))
	return m, DeliverDirect(ctx, addr, d.From, first(m.To), raw)
}

// DeliverDirect hands any bytes to the SMTP listener at addr, under the envelope given.
func DeliverDirect(ctx context.Context, addr, from, to string, raw []byte) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	return smtp.NewClient(conn).SendMail(from, []string{to}, bytes.NewReader(raw))
}

// Compose writes a draft out without sending it.
func (s *Server) Compose(d Draft) ([]byte, error) {
	if _, err := mail.ParseAddress(d.From); err != nil {
		return nil, fmt.Errorf("the sender %q: %w", d.From, err)
	}
	if len(d.To) == 0 {
		d.To = []string{agentAddress}
	}
	var header mail.Header
	header.SetAddressList("From", []*mail.Address{{Name: d.FromName, Address: d.From}})
	header.SetAddressList("To", addressList(d.To))
	header.SetAddressList("Cc", addressList(d.Cc))
	header.SetSubject(d.Subject)
	header.SetDate(time.Now())
	header.SetMessageID(cmp.Or(d.ID, newID()))
	header.SetMsgIDList("In-Reply-To", strings.Fields(d.InReplyTo))
	header.SetMsgIDList("References", d.References)
	for name, value := range d.Header {
		header.Set(name, value)
	}
	var raw bytes.Buffer
	err := writeBody(&raw, header, d)
	return raw.Bytes(), err
}

func writeBody(raw io.Writer, header mail.Header, d Draft) error {
	const plain = "text/plain; charset=utf-8"
	fill := func(content []byte) func(io.WriteCloser, error) error {
		return func(part io.WriteCloser, err error) error {
			if err != nil {
				return err
			}
			_, err = part.Write(content)
			return cmp.Or(err, part.Close())
		}
	}
	if len(d.Files) == 0 {
		header.Set("Content-Type", plain)
		return fill([]byte(d.Text))(mail.CreateSingleInlineWriter(raw, header))
	}
	parts, err := mail.CreateWriter(raw, header)
	if err != nil {
		return err
	}
	var text mail.InlineHeader
	text.Set("Content-Type", plain)
	if err := fill([]byte(d.Text))(parts.CreateSingleInline(text)); err != nil {
		return err
	}
	for _, file := range d.Files {
		var attachment mail.AttachmentHeader
		attachment.Set("Content-Type", cmp.Or(file.MediaType, "application/octet-stream"))
		attachment.SetFilename(file.Name)
		if err := fill(file.Content)(parts.CreateAttachment(attachment)); err != nil {
			return err
		}
	}
	return parts.Close()
}

func addressList(addresses []string) []*mail.Address {
	list := make([]*mail.Address, len(addresses))
	for i, address := range addresses {
		list[i] = &mail.Address{Address: address}
	}
	return list
}

func newID() string { return strings.ToLower(rand.Text()) + "@sandbox.test" }
