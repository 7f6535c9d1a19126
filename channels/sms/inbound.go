package sms

import (
	"strings"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/thread"
)

// inbound normalises a message, whether a webhook or a listing brought it.
func (a *adapter) inbound(m record, media []thread.Attachment) channels.Inbound {
	in := channels.Inbound{Opened: a.conversation(m.to, m.from), Key: m.sid, Message: thread.HumanMessage{
		From:        thread.Sender{Address: bare(m.from)},
		Text:        strings.ToValidUTF8(m.body, "\uFFFD"),
		Attachments: media,
		Command:     keyword(m.body),
	}}
	if m.service != "" && m.service == a.config.MessagingServiceSID {
		in.Message.Route = map[string]string{routeFrom: m.to}
	}
	return in
}

// keyword recognises the words that Twilio itself acts on and answers. Like Twilio, it wants the word alone: were we
// to take "Stop!" as well, the agent would fall silent with no confirmation to say why.
func keyword(text string) thread.Command {
	switch strings.ToUpper(strings.TrimSpace(text)) {
	case "STOP", "STOPALL", "UNSUBSCRIBE", "CANCEL", "END", "QUIT", "REVOKE", "OPTOUT":
		return thread.CommandOptOut
	case "START", "UNSTOP", "YES":
		return thread.CommandOptIn
	case "HELP", "INFO":
		return thread.CommandHelp
	}
	return ""
}

func isConsent(command thread.Command) bool {
	return command == thread.CommandOptOut || command == thread.CommandOptIn
}
