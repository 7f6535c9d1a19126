//go:build unix

package load

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// These tests keep one conversation's trouble going until the others have been answered. So an answer that waited
// behind the trouble never comes, however fast the machine.

// modelSlots is few, so that a little trouble could fill them.
const modelSlots = 8

// street is one replica with the default limits. Its model echoes, except where a message says "trouble".
type street struct {
	tb      testing.TB
	box     *sandbox.Sandbox
	replica *replica
	threads *store.Store
	heard   *tally
	people  int
}

func newStreet(tb testing.TB, trouble func(standin.Request)) *street {
	s := &street{tb: tb, heard: newTally()}
	s.box = startSandbox(tb, sandbox.Options{YAML: echoYAML, StoreURL: redistest.URL(tb), Lease: lease / 2})
	s.box.Model.Set(func(request standin.Request) standin.Response {
		text := request.Last().Text
		text = text[strings.LastIndex(text, "\n")+1:] // a mail's subject comes first
		if strings.Contains(text, "trouble") {
			trouble(request)
		}
		return standin.Say("echo: " + text)
	})
	changeModel(s.box, func(m *config.Model) { m.MaxConcurrent = modelSlots })
	watch(s.box, func(d delivery) { s.heard.locked(func() { s.heard.see(d.to, strings.TrimSpace(d.text)) }) })
	s.threads = openStore(tb, s.box)
	s.replica = startReplicas(tb, s.box, 1)[0]
	return s
}

// write has someone new send a message.
func (s *street) write(channel, text string) *person {
	s.tb.Helper()
	s.people++
	p := newPerson(s.box, channel, s.people)
	s.say(p, text)
	return p
}

func (s *street) say(p *person, text string) {
	s.tb.Helper()
	_, err := p.say(s.tb.Context(), text)
	must(s.tb, err)
}

func (s *street) echoes(p *person, text string) (n int) {
	s.heard.locked(func() { n = len(s.heard.seen[due{p.address, "echo: " + text}]) })
	return n
}

func (s *street) awaitEcho(p *person, text string) {
	s.tb.Helper()
	testkit.Eventually(s.tb, fmt.Sprintf("the answer to %s's %q", p.address, text), func() bool { return s.echoes(p, text) > 0 })
}

func (s *street) othersAreAnswered(channels ...string) {
	s.tb.Helper()
	for _, channel := range channels {
		s.awaitEcho(s.write(channel, "hello"), "hello")
	}
}

// stored returns the events of one type, in all threads.
func stored[T thread.Data](s *street) (found []T) {
	s.tb.Helper()
	page, err := s.threads.List(s.tb.Context(), store.Query{Limit: 500})
	must(s.tb, err)
	for _, listed := range page.Threads {
		events, err := s.threads.Events(s.tb.Context(), listed.ID, 0, 0)
		must(s.tb, err)
		for _, event := range events {
			if data, ok := event.Data.(T); ok {
				found = append(found, data)
			}
		}
	}
	return found
}

func TestAFloodingSenderHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	s := newStreet(t, func(request standin.Request) {
		calls.Add(1)
		<-request.Context().Done()
	})
	const flood = 300
	for range flood { // each mention opens a thread of its own
		_, err := s.box.Slack.Say(t.Context(), fakeslack.Post{User: "U0FLOOD", Channel: fakeslack.General, Text: "trouble", Mention: true})
		must(t, err)
	}
	share := int64(s.box.Config.Limits.CallsPerSender)
	testkit.Eventually(t, "the flood to reach the model", func() bool { return calls.Load() >= share })
	if n := len(stored[*thread.HumanMessage](s)); n >= flood {
		t.Errorf("all %d messages were stored; want those past limits.max_delay refused", n)
	}
	s.othersAreAnswered(allChannels...)
}

func TestAPoisonThreadIsPausedAndNoOther(t *testing.T) {
	t.Parallel()
	poisoned := make(chan struct{}, 100)
	s := newStreet(t, func(request standin.Request) {
		poisoned <- struct{}{}
		<-request.Context().Done()
	})
	s.write(thread.ChannelSlack, "trouble")
	// Whichever process works on that thread dies, and is started again as a supervisor would.
	testkit.Eventually(t, "the thread to be paused", func() bool {
		if len(poisoned) > 0 {
			<-poisoned
			s.replica.kill()
			s.replica.start()
			s.othersAreAnswered(thread.ChannelSlack, thread.ChannelSMS)
		}
		return len(stored[*thread.Paused](s)) > 0
	})
	s.othersAreAnswered(allChannels...)
	testkit.Eventually(t, "that thread alone to be flagged for the operator", func() bool {
		page, err := s.threads.List(t.Context(), store.Query{Flagged: true})
		return err == nil && len(page.Threads) == 1
	})
	if len(poisoned) > 0 {
		t.Error("the paused thread was worked on again")
	}
}

func TestAHangingModelCallHoldsUpNobodyElse(t *testing.T) {
	t.Parallel()
	began, ended := make(chan struct{}, 100), make(chan struct{}, 100)
	s := newStreet(t, func(request standin.Request) {
		began <- struct{}{}
		<-request.Context().Done()
		ended <- struct{}{}
	})
	var last *person
	for i := range modelSlots - 1 {
		last = s.write(allChannels[i%len(allChannels)], "trouble")
		testkit.Receive(t, "a call to hang", began)
	}
	s.othersAreAnswered(allChannels...)

	s.say(last, "/cancel")
	testkit.Receive(t, "the cancelled call to be dropped", ended)
	s.say(last, "hello")
	s.awaitEcho(last, "hello")
}

func TestADeadProviderHoldsUpNoOtherChannel(t *testing.T) {
	t.Parallel()
	for _, dead := range allChannels {
		t.Run(dead, func(t *testing.T) {
			t.Parallel()
			setDown := func(s *street, down bool) {
				map[string]func(bool){
					thread.ChannelSlack: s.box.Slack.SetDown, thread.ChannelEmail: s.box.Mail.SetDown, thread.ChannelSMS: s.box.Twilio.SetDown,
				}[dead](down)
			}
			// The provider dies between delivering the messages and taking their answers.
			arrived, died := make(chan struct{}, 100), make(chan struct{})
			s := newStreet(t, func(request standin.Request) {
				arrived <- struct{}{}
				select {
				case <-died:
				case <-request.Context().Done():
				}
			})
			var waiting []*person
			for range modelSlots {
				waiting = append(waiting, s.write(dead, "trouble"))
				testkit.Receive(t, "a message to reach the model", arrived)
			}
			setDown(s, true)
			close(died)
			testkit.Eventually(t, "the sends to fail", func() bool { return len(stored[*thread.MessageDeferred](s)) >= len(waiting) })
			s.othersAreAnswered(slices.DeleteFunc(slices.Clone(allChannels), func(channel string) bool { return channel == dead })...)

			setDown(s, false)
			for _, p := range waiting {
				s.awaitEcho(p, "trouble")
			}
			s.replica.stop()
			for _, p := range waiting {
				if n := s.echoes(p, "trouble"); n != 1 {
					t.Errorf("%s got the delayed answer %d times", p.address, n)
				}
			}
		})
	}
}
