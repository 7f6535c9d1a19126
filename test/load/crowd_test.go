//go:build unix

package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/thread"
)

const (
	// talkers write at any one time, and each leaves after so many messages. None waits for an answer.
	talkers, messagesEach = 12, 20
	// lag is how long a provider or a tool takes to answer what it has already done. Faults in that gap are the hard ones.
	lag = 25 * time.Millisecond

	waitNotice = "That needs approval"
)

// The deck's length shares no factor with talkers or channels, so every errand meets every channel.
var deck = []string{
	chat, charge, deploy + "_slack", chat, remind, lookup, chat, deploy + "_email", charge, chat, remind, deploy + "_sms", chat,
	charge, lookup, chat, chat,
}

// crowd plays the people who write, the people who approve, and the tools, and keeps the tally of what they see.
type crowd struct {
	*tally
	box     *sandbox.Sandbox
	ctx     context.Context
	talking sync.WaitGroup
	talkers [talkers]talker
	written int
}

type talker struct {
	*person
	// spoke is closed when their last message has been delivered.
	spoke chan struct{}
}

func newCrowd(tb testing.TB, box *sandbox.Sandbox) *crowd {
	c := &crowd{tally: newTally(), box: box, ctx: tb.Context()}
	tb.Cleanup(c.talking.Wait)
	watch(box, func(d delivery) {
		c.locked(func() { c.read(d) })
		if d.channel != thread.ChannelSMS { // the local Twilio takes one message at a time
			time.Sleep(lag)
		} else {
			time.Sleep(lag / 5)
		}
	})
	for name := range box.Config.Tools {
		box.Tools.Handle(name, c.runTool)
	}
	return c
}

// write has the next person send their next message. It returns at once.
func (c *crowd) write() {
	n := c.written
	c.written++
	seat, turn := n%talkers, n/talkers
	t := &c.talkers[seat]
	if turn%messagesEach == 0 {
		t.person = newPerson(c.box, allChannels[seat%len(allChannels)], n)
	}
	e := &errand{id: fmt.Sprint("m", n), kind: deck[n%len(deck)], from: t.address, place: turn%messagesEach + 1, deny: n/len(deck)%3 == 1}
	e.deny = e.deny && strings.HasPrefix(e.kind, deploy)
	c.locked(func() { c.expect(e) })
	if n%500 == 0 {
		c.box.Slack.LoseAnswers(1)
		c.box.Twilio.LoseAnswers(1)
		c.box.Mail.Inject(fakemail.LoseAnswer, 1)
	}

	who, before, spoke := t.person, t.spoke, make(chan struct{})
	t.spoke = spoke
	c.talking.Go(func() {
		if before != nil {
			<-before
		}
		again, err := who.say(c.ctx, e.kind+" "+e.id)
		c.locked(func() { e.unacknowledged = err != nil && who.channel == thread.ChannelSMS })
		close(spoke)
		if err == nil && n%11 == 0 {
			time.Sleep(rand.N(4 * lag))
			_ = again() // the first delivery was acknowledged
		}
	})
}

func (c *crowd) expect(e *errand) {
	c.errands[e.id] = e
	c.wanted[due{e.from, got + " " + e.id}]++
	if e.kind != chat {
		c.wanted[due{e.from, "end " + e.id}]++
	}
	if channel, ok := strings.CutPrefix(e.kind, deploy+"_"); ok {
		c.wanted[due{addressOf(channel, approver), "card " + e.id}]++
	}
}

func (c *crowd) runTool(_ context.Context, call sandbox.ToolCall) (string, error) {
	id := fmt.Sprint(call.Args["id"])
	c.locked(func() {
		e := c.errands[id]
		if e == nil || e.kind != call.Name {
			c.see(call.Name, id)
			return
		}
		e.keys = append(e.keys, call.Key)
		e.unapproved = e.unapproved || strings.HasPrefix(e.kind, deploy) && !e.approved
	})
	time.Sleep(4 * lag)
	return did + " " + id, nil
}

// read puts a delivery in the tally, whose mutex is held.
func (c *crowd) read(d delivery) {
	c.sent++
	switch {
	case d.mail.Repeat:
		// A mailbox shows only the first, so anything that only this one holds counts as lost.
		c.sameID++
		return
	case d.to == addressOf(d.channel, approver):
		c.readAsApprover(d)
		return
	}
	notices, statements := strings.Count(d.text, waitNotice), statement.FindAllStringSubmatch(d.text, -1)
	if notices+len(statements) == 0 {
		c.see(d.to, d.text)
	}
	for range notices {
		c.see(d.to, waitNotice)
	}
	for _, s := range statements {
		switch word, e := s[1], c.errands[s[2]]; {
		case e == nil:
			c.see(d.to, s[0])
		case word == asked:
			if c.wanted[due{d.to, s[0]}] = 1; c.see(d.to, s[0]) {
				c.wanted[due{d.to, waitNotice}]++
			}
		case word != got:
			c.see(d.to, "end "+e.id)
			e.ending = word
		case c.see(d.to, s[0]):
			c.order[d.to] = append(c.order[d.to], e)
		}
	}
}

var (
	approvalCode = regexp.MustCompile(`\b[A-Z]{2}\d{3}\b`)
	refusal      = regexp.MustCompile(`^(You aren't one of those|That request is no longer open)`)
	outcomeLine  = regexp.MustCompile(`(Approved|Denied) by`)
)

func (c *crowd) readAsApprover(d delivery) {
	id := messageID.FindString(d.text)
	// By text, the news of a decision names the card only by its code.
	outcome := "outcome " + id
	if d.channel == thread.ChannelSMS {
		outcome = "outcome " + approvalCode.FindString(d.text)
	}
	switch e := c.errands[id]; {
	case d.channel == thread.ChannelSlack && refusal.MatchString(d.text): // a failed click may or may not have been stored
	case d.slack.Updates > 0 && len(c.seen[due{d.to, outcome}]) > 0: // a second rewrite shows nothing new
	case outcomeLine.MatchString(d.text):
		c.see(d.to, outcome)
	case e == nil:
		c.see(d.to, d.text)
	case c.see(d.to, "card "+id):
		c.wanted[due{d.to, outcome}]++
		c.talking.Go(func() { c.decide(e, d) })
	}
}

func (c *crowd) decide(e *errand, card delivery) {
	if card.channel == thread.ChannelSlack {
		_ = c.box.Slack.ClickOn(c.ctx, addressOf(card.channel, approver-1), card.slack, "Approve") // someone who may not
	}
	time.Sleep(rand.N(20 * lag))
	word, label := "yes", "Approve"
	if e.deny {
		word, label = "no", "Deny"
	}
	c.locked(func() { e.approved = !e.deny })
	// A mail or a text that fails here is found in the mailbox or the log, or else counts as lost.
	switch card.channel {
	case thread.ChannelEmail:
		_, _ = c.box.Mail.Send(card.mail.Reply(card.to, word))
	case thread.ChannelSMS:
		_, _ = c.box.Twilio.Text(c.ctx, card.to, word+" "+approvalCode.FindString(card.text))
	default:
		// Slack shows that a click failed, and leaves it to the person to press again.
		for c.box.Slack.ClickOn(c.ctx, card.to, card.slack, label) != nil && c.ctx.Err() == nil {
			time.Sleep(10 * lag)
		}
	}
}
