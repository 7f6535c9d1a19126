package sms

import (
	"context"
	"strings"
	"sync"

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

func (a *adapter) deliver(ctx context.Context, in channels.Inbound) error {
	err := a.host.Deliver(ctx, in)
	if settled(err) {
		a.handled.add(in.Key)
	}
	return err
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

// recent is a set that forgets its oldest members. It only saves work: the host deduplicates whatever it forgets.
type recent struct {
	mu           sync.Mutex
	newer, older map[string]bool
}

const recentGeneration = 16 << 10

func (r *recent) add(sid string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.newer == nil || len(r.newer) >= recentGeneration {
		r.newer, r.older = map[string]bool{}, r.newer
	}
	r.newer[strings.Clone(sid)] = true // or it would keep its whole webhook alive
}

func (r *recent) has(sid string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.newer[sid] || r.older[sid]
}
