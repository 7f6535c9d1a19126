package adaptertest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/thread"
)

// Driver puts one adapter and its fake provider under the shared cases. It plays one person, in private.
type Driver struct {
	// Channel is the channel's name, and Address the person's, as in [thread.Sender].
	Channel, Address string
	// Factory builds the adapter, pointed at the fake provider.
	Factory channels.Factory
	// Secrets must appear in no error, log line or stored message.
	Secrets []string
	// Connect is called once the adapter runs. It tells the provider where the webhooks are, or waits until the
	// adapter is ready to receive. It may be nil.
	Connect func(*Host, *Running)

	// Write composes a message from the person. Each call of deliver makes the provider hand over that same message,
	// and says whether the adapter acknowledged it.
	Write func(text string) (deliver func() (acknowledged bool))
	// Pulls marks an adapter that fetches its messages, so that there is no acknowledgement to see. What deliver
	// returns is then not used, and a message that met a store outage must arrive without being delivered again.
	Pulls bool
	// Forge hands over a message in the person's name that fails verification, and returns once the adapter has
	// dealt with it. It is nil where only the provider can reach the adapter, as on a socket.
	Forge func(text string)

	// Sent returns what the provider has taken for the person, oldest first.
	Sent func() []Sent
	// Inject makes the next send meet a fault.
	Inject func(Fault)
	// RetryAfter is the wait that the provider asks for with [RateLimit], if it names one.
	RetryAfter time.Duration
	// Live lists what [Sent.Raw] must never hold after a send of [Hostile], such as "<!channel>" or "<script>".
	Live []string
}

// Sent is a message as the provider has it.
type Sent struct {
	// ID is what Send returned for it.
	ID string
	// Text is all that the person sees, with the channel's escaping undone.
	Text string
	// Raw is whatever the provider or the person's client interprets: markup, HTML, headers.
	Raw string
}

// Fault is a way in which a send goes wrong.
type Fault int

// The faults that every provider has.
const (
	// RateLimit refuses the message for now.
	RateLimit Fault = iota + 1
	// LoseAnswer takes the message, and hangs up without saying so.
	LoseAnswer
	// Reject refuses the message for good.
	Reject
)

// Hostile is Markdown that tries to be more than text on each channel. Its words alpha to omega must all arrive.
const Hostile = "alpha <!channel> <!here> <@U0EVERYONE> beta <script>alert(1)</script> <img src=x onerror=alert(1)> " +
	"gamma &To=%2B15550000000&Body=x\r\nBcc: eve@evil.example\r\n.\r\ndelta </Message></Response> omega"

// Run puts an adapter through the cases that all must pass. newDriver is called for each, and starts a new provider.
func Run(t *testing.T, newDriver func(t *testing.T) Driver) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			b := &bench{T: t, Driver: newDriver(t)}
			b.host = NewHost(t, b.Channel)
			b.adapter = b.host.Start(b.Factory)
			if b.Connect != nil {
				b.Connect(b.host, b.adapter)
			}
			c.run(b)
			b.adapter.Stop()
			b.keepsSecrets("the log", b.host.Log())
			b.keepsSecrets("what was stored", fmt.Sprint(b.host.Deliveries(), b.host.Ignored(), b.host.Receipts()))
		})
	}
}

// bench is one case's adapter, host and provider.
type bench struct {
	*testing.T
	Driver
	host    *Host
	adapter *Running
	known   []string
}

func (b *bench) keepsSecrets(where, text string) {
	b.Helper()
	for _, secret := range b.Secrets {
		if strings.Contains(text, secret) {
			b.Errorf("%s holds a secret: %s", where, text)
		}
	}
}

// hear has the person write, and returns the message as stored.
func (b *bench) hear(text string) channels.Inbound {
	b.Helper()
	if !b.Write(text)() && !b.Pulls {
		b.Fatalf("%q was not acknowledged", text)
	}
	return b.await(text)
}

func (b *bench) await(text string) channels.Inbound {
	b.Helper()
	testkit.Eventually(b, fmt.Sprintf("the message %q", text), func() bool { return len(b.stored(text)) > 0 })
	return b.stored(text)[0]
}

func (b *bench) stored(text string) (found []channels.Inbound) {
	for _, d := range b.host.Deliveries() {
		if strings.TrimSpace(d.Message.Text) == text {
			found = append(found, d)
		}
	}
	return found
}

// conversation returns one that the person has started.
func (b *bench) conversation() thread.Conversation {
	b.Helper()
	return b.hear("hello").Opened.Conversation
}

func (b *bench) split(message thread.Message) []thread.Message {
	b.Helper()
	parts, err := b.adapter.Split(message)
	if err != nil || len(parts) == 0 {
		b.Fatalf("Split gave %d parts and the error %v", len(parts), err)
	}
	return parts
}

func (b *bench) queue(conversation thread.Conversation, part thread.Message) channels.Outbound {
	out := b.host.Queue(conversation, part)
	out.Known = b.known
	return out
}

// short queues a text that is one part on every channel.
func (b *bench) short(conversation thread.Conversation, text string) channels.Outbound {
	b.Helper()
	return b.queue(conversation, b.split(thread.Message{Text: text})[0])
}

func (b *bench) send(out channels.Outbound) (providerID string) {
	b.Helper()
	id, err := b.adapter.Send(b.Context(), out)
	if err != nil || id == "" {
		b.Fatalf("Send gave the id %q and the error %v", id, err)
	}
	b.known = append(b.known, id)
	return id
}

// say sends a whole message as the loop would, and returns all of its parts as the provider has them.
func (b *bench) say(conversation thread.Conversation, message thread.Message) (all Sent) {
	b.Helper()
	before := len(b.Sent())
	parts := b.split(message)
	for _, part := range parts {
		b.send(b.queue(conversation, part))
	}
	for _, sent := range b.wantSent(before + len(parts))[before:] {
		all = Sent{ID: sent.ID, Text: all.Text + sent.Text + "\n", Raw: all.Raw + sent.Raw + "\n"}
	}
	return all
}

func (b *bench) wantSent(n int) []Sent {
	b.Helper()
	sent := b.Sent()
	if len(sent) != n {
		b.Fatalf("the provider has %d messages, want %d: %v", len(sent), n, sent)
	}
	return sent
}

// fail sends into a fault, and checks how the adapter classifies it. It returns the wait asked for.
func (b *bench) fail(out channels.Outbound, fault Fault, want channels.Failure) (after time.Duration) {
	b.Helper()
	b.Inject(fault)
	_, err := b.adapter.Send(b.Context(), out)
	if err == nil {
		b.Fatal("Send succeeded in spite of the fault")
	}
	b.keepsSecrets("the error", err.Error())
	failure := classified(err)
	if failure.Kind != want {
		b.Fatalf("the failure %q is of kind %d, want %d", err, failure.Kind, want)
	}
	return failure.After
}

// classified reads an error as the loop does.
func classified(err error) *channels.SendError {
	if failure, ok := errors.AsType[*channels.SendError](err); ok {
		return failure
	}
	return &channels.SendError{Kind: channels.Unknown, Err: err}
}

// inOrder checks that text shows each of the words, one after the other.
func (b *bench) inOrder(text string, words ...string) {
	b.Helper()
	rest := text
	for _, word := range words {
		_, after, found := strings.Cut(rest, word)
		if !found {
			b.Fatalf("%q is missing or out of order in:\n%s", word, text)
		}
		rest = after
	}
}
