package adaptertest

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/thread"
)

var cases = []struct {
	name string
	run  func(*bench)
}{
	{"round trip", roundTrip},
	{"we write first", weWriteFirst},
	{"duplicates are stored once", duplicates},
	{"a forgery is not the person", forgery},
	{"a stranger is not stored", stranger},
	{"store down is not acknowledged", storeDown},
	{"throttling is retried", throttling},
	{"rejection is permanent", rejection},
	{"unknown outcome is checked", unknownOutcome},
	{"a cancelled send is not permanent", cancelledSend},
	{"long text arrives whole", longText},
	{"choices are shown", choices},
	{"cards show all arguments", cards},
	{"a huge card is whole or refused", hugeCard},
	{"hostile text stays text", hostileText},
	{"run stops cleanly", func(b *bench) { b.adapter.Stop() }},
}

func roundTrip(b *bench) {
	in := b.hear("Grüße, 世界 🙂: is 1 < 2 & 3 > 2?")
	if from := in.Message.From; from.Address != b.Address || from.Unverified {
		b.Errorf("the sender is %+v, want the verified address %s", from, b.Address)
	}
	if got := in.Opened.Conversation.Channel; got != b.Channel {
		b.Errorf("the conversation's channel is %q, want %q", got, b.Channel)
	}
	sent := b.say(in.Opened.Conversation, thread.Message{Text: "Ja, 世界 🙂: 1 < 2 & 3 > 2"})
	b.inOrder(sent.Text, "Ja, 世界 🙂: 1 < 2 & 3 > 2")
	if sent.ID != b.known[0] {
		b.Errorf("Send returned the id %q, but the provider's is %q", b.known[0], sent.ID)
	}
}

func weWriteFirst(b *bench) {
	open := func() thread.Opened {
		opened, err := b.adapter.Open(b.Context(), b.Address, "topic")
		if err != nil {
			b.Fatalf("Open: %v", err)
		}
		return opened
	}
	opened := open()
	if again := open(); !reflect.DeepEqual(opened, again) {
		b.Errorf("Open gave %+v, and then %+v", opened, again)
	}
	b.inOrder(b.say(opened.Conversation, thread.Message{Subject: "News", Text: "It is done"}).Text, "It is done")
	if b.adapter.Traits().Topics {
		return // a new message is a new conversation there
	}
	if got := b.conversation(); got != opened.Conversation {
		b.Errorf("Open gave %+v, but the reply landed in %+v", opened.Conversation, got)
	}
}

func duplicates(b *bench) {
	deliver := b.Write("once")
	for attempt := range 3 {
		if !deliver() && !b.Pulls {
			b.Errorf("delivery %d was not acknowledged", attempt+1)
		}
	}
	b.hear("later")
	if n := len(b.stored("once")); n != 1 {
		b.Fatalf("one message was stored %d times", n)
	}
	b.Write("once")()
	testkit.Eventually(b, "a new message with the same text", func() bool { return len(b.stored("once")) == 2 })
}

func forgery(b *bench) {
	if b.Forge != nil {
		b.Forge("forged")
	}
	b.hear("genuine")
	for _, d := range b.stored("forged") {
		if !d.Message.From.Unverified {
			b.Errorf("a forgery was stored as verified: %+v", d.Message)
		}
	}
}

func stranger(b *bench) {
	b.host.SetAdmits(func(thread.Sender) bool { return false })
	b.Write("let me in")()
	b.host.WaitIgnored(1)
	b.host.SetAdmits(func(thread.Sender) bool { return true })
	b.hear("the refusal blocks nothing")
}

func storeDown(b *bench) {
	b.conversation()
	deliver := b.Write("keep me")
	b.host.SetDown(true)
	if deliver() && !b.Pulls {
		b.Error("a message that wasn't stored was acknowledged")
	}
	testkit.Eventually(b, "an attempt to store", func() bool { return b.host.Failures() > 0 })
	b.host.SetDown(false)
	if !b.Pulls && !deliver() {
		b.Error("the provider's second attempt was not acknowledged")
	}
	b.hear("later")
	b.await("keep me")
	if len(b.stored("keep me")) != 1 {
		b.Error("the message was stored more than once")
	}
}

func throttling(b *bench) {
	out := b.short(b.conversation(), "patience")
	if after := b.fail(out, RateLimit, channels.Retry); after != b.RetryAfter {
		b.Errorf("the wait is %v, but the provider asked for %v", after, b.RetryAfter)
	}
	b.wantSent(0)
	b.send(out)
	b.wantSent(1)
}

func rejection(b *bench) {
	b.fail(b.short(b.conversation(), "never"), Reject, channels.Permanent)
	b.wantSent(0)
}

func unknownOutcome(b *bench) {
	conversation := b.conversation()
	b.send(b.short(conversation, "the same words"))
	out := b.short(conversation, "the same words")

	checker, checks := b.adapter.Adapter.(channels.Checker)
	if !checks {
		// All that is left is to repeat it under the same id, by which the recipient can tell.
		b.fail(out, LoseAnswer, channels.Unknown)
		first := b.wantSent(2)[1].ID
		if again := b.send(out); again != first {
			b.Errorf("the repeat has the id %q, and the first attempt had %q", again, first)
		}
		return
	}
	if id, err := checker.Check(b.Context(), out); id != "" || err != nil {
		b.Fatalf("Check of a message that was never sent gave %q and %v", id, err)
	}
	b.fail(out, LoseAnswer, channels.Unknown)
	want := b.wantSent(2)[1].ID
	if id, err := checker.Check(b.Context(), out); id != want || err != nil {
		b.Errorf("Check gave %q and %v, want %q", id, err, want)
	}
}

func cancelledSend(b *bench) {
	out := b.short(b.conversation(), "shutting down")
	ctx, cancel := context.WithCancel(b.Context())
	cancel()
	_, err := b.adapter.Send(ctx, out)
	if err == nil {
		b.Fatal("Send ignored its context")
	}
	if classified(err).Kind == channels.Permanent {
		b.Errorf("a shutdown would lose the message: %v", err)
	}
}

func longText(b *bench) {
	var text strings.Builder
	words := make([]string, 700)
	for i := range words {
		words[i] = fmt.Sprintf("wörd%04d", i)
		text.WriteString(words[i] + " ")
		if i%90 == 89 {
			text.WriteString("\n\n")
		}
	}
	b.inOrder(b.say(b.conversation(), thread.Message{Text: text.String()}).Text, words...)
}

func choices(b *bench) {
	sent := b.say(b.conversation(), thread.Message{Text: "Which one?", Choices: []string{"staging", "production"}})
	b.inOrder(sent.Text, "Which one?", "staging", "production")
}

func card(arguments string) thread.Message {
	return thread.Message{Card: &thread.Card{
		Tool: "deploy_service", Arguments: json.RawMessage(arguments), Requester: "Priya", Code: "K7QD",
	}}
}

func cards(b *bench) {
	sent := b.say(b.conversation(), card(`{"env":"prod","replicas":12345678901234567890,"force":true,
		"note":"**not bold** _as_is_ “quoted” — [a](b)","target":{"regions":["eu-west-1","ap-south-1"]}}`))
	for _, want := range []string{
		"deploy_service", "Priya", "env", "prod", "replicas", "12345678901234567890", "force", "true",
		"**not bold** _as_is_ “quoted” — [a](b)", "target", "regions", "eu-west-1", "ap-south-1",
	} {
		b.inOrder(sent.Text, want)
	}
}

func hugeCard(b *bench) {
	words := make([]string, 1500)
	for i := range words {
		words[i] = fmt.Sprintf("line%04d", i)
	}
	message := card(`{"script":"` + strings.Join(words, " ") + `","zone":"last-argument"}`)
	if _, err := b.adapter.Split(message); err != nil {
		return // refusing hides nothing
	}
	// A part may end anywhere, even within a word, so some words may be cut; a truncated card loses far more.
	text := b.say(b.conversation(), message).Text
	missing := 0
	for _, word := range words {
		if !strings.Contains(text, word) {
			missing++
		}
	}
	if missing > 10 {
		b.Errorf("%d words of an argument are hidden", missing)
	}
	b.inOrder(text, words[len(words)-1], "last-argument")
}

func hostileText(b *bench) {
	conversation := b.conversation()
	arguments, err := json.Marshal(map[string]string{"text": Hostile})
	if err != nil {
		b.Fatal(err)
	}
	for _, message := range []thread.Message{{Subject: Hostile, Text: Hostile}, card(string(arguments))} {
		sent := b.say(conversation, message)
		b.inOrder(sent.Text, "alpha", "beta", "gamma", "delta", "omega")
		for _, live := range b.Live {
			if strings.Contains(sent.Raw, live) {
				b.Errorf("%q is live in:\n%s", live, sent.Raw)
			}
		}
	}
}
