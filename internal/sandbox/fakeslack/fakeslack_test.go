package fakeslack_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/slackevents"
	"github.com/slack-go/slack/socketmode"

	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/testkit"
)

// These tests use slack-go's own client and parsers, so that the adapter and the fake can't share a misreading.

func start(t *testing.T, options fakeslack.Options) (*fakeslack.Server, *slack.Client) {
	options.Patience = time.Minute
	server, err := fakeslack.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	settings := server.Config()
	return server, slack.New(string(settings.BotToken), slack.OptionAPIURL(settings.APIURL), slack.OptionAppLevelToken(string(settings.AppToken)))
}

func text(words string) slack.MsgOption { return slack.MsgOptionText(words, false) }

func section(words string) slack.Block {
	return slack.NewSectionBlock(slack.NewTextBlockObject(slack.MarkdownType, words, false, false), nil, nil)
}

func buttons(labels ...string) slack.Block {
	var elements []slack.BlockElement
	for _, label := range labels {
		elements = append(elements, slack.NewButtonBlockElement(label, "value", slack.NewTextBlockObject(slack.PlainTextType, label, false, false)))
	}
	return slack.NewActionBlock("row", elements...)
}

func TestRefusals(t *testing.T) {
	_, api := start(t, fakeslack.Options{})
	full := section(strings.Repeat("é", 3000))
	for _, c := range []struct {
		channel string
		content slack.MsgOption
		want    string
	}{
		{"C0NONE", text("hi"), "channel_not_found"},
		{fakeslack.General, text(" "), "no_text"},
		{fakeslack.General, slack.MsgOptionBlocks(section(strings.Repeat("x", 3001))), "invalid_blocks"},
		{fakeslack.General, slack.MsgOptionBlocks(buttons(strings.Repeat("x", 76))), "invalid_blocks"},
		{fakeslack.General, slack.MsgOptionBlocks(buttons("same", "same")), "invalid_blocks"},
		{fakeslack.General, slack.MsgOptionBlocks(slices.Repeat([]slack.Block{section("x")}, 51)...), "invalid_blocks"},
		{fakeslack.General, slack.MsgOptionBlocks(full, full, full, full, full), "msg_blocks_too_long"},
	} {
		if _, _, err := api.PostMessage(c.channel, c.content); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestWatchSeesPostsAndUpdates(t *testing.T) {
	server, api := start(t, fakeslack.Options{Lenient: true})
	seen := make(chan fakeslack.Message, 10)
	stop := server.Watch(func(m fakeslack.Message) { seen <- m })
	channel, ts, err := api.PostMessage("U0NEW", text("<!channel>"), slack.MsgOptionBlocks(section("a &lt; b @here"), buttons("Go")))
	if err != nil {
		t.Fatal(err)
	}
	if m := <-seen; channel != fakeslack.DM("U0NEW") || m.Shown != "a < b @here" || len(m.Notifies) != 2 || !m.Unfurls {
		t.Errorf("the post is %+v", m)
	}
	for want, option := range []slack.MsgOption{slack.MsgOptionBlocks(), text("done")} {
		if _, _, _, err := api.UpdateMessage(channel, ts, text("done"), slack.MsgOptionBlocks(buttons("Go"))); err != nil {
			t.Fatal(err)
		}
		if _, _, _, err := api.UpdateMessage(channel, ts, text("done"), option); err != nil {
			t.Fatal(err)
		}
		<-seen
		if m := <-seen; len(m.Buttons) != want {
			t.Errorf("blocks stay unless others are given, but got %+v", m)
		}
	}
	stop()
	if _, _, err := api.PostMessage(channel, text("unseen")); err != nil || len(seen) > 0 {
		t.Errorf("after stop: %v, and %d messages seen", err, len(seen))
	}
}

func TestFaults(t *testing.T) {
	server, api := start(t, fakeslack.Options{})
	send := func() error {
		_, _, err := api.PostMessage(fakeslack.General, text("hi"))
		return err
	}
	server.RateLimit(1, 1500*time.Millisecond)
	if limited, ok := errors.AsType[*slack.RateLimitedError](send()); !ok || limited.RetryAfter != 2*time.Second {
		t.Errorf("the rate limit gave %v", limited)
	}
	server.LoseAnswers(1)
	if lost, next := send(), send(); lost == nil || next != nil || len(server.Snapshot().Messages) != 2 {
		t.Errorf("a lost answer gave %v, and the next send %v", lost, next)
	}
	server.SetDown(true)
	if status, _ := errors.AsType[slack.StatusCodeError](send()); status.Code != http.StatusServiceUnavailable {
		t.Errorf("an outage gave %v", status)
	}
}

func TestEventsAreSignedTwinnedAndRetried(t *testing.T) {
	server, _ := start(t, fakeslack.Options{Retries: []time.Duration{0}})
	var mu sync.Mutex
	var taken []string
	replica := func(name string) string {
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			verifier, err := slack.NewSecretsVerifier(r.Header, string(server.Config().SigningSecret))
			if err != nil {
				t.Error(err)
				return
			}
			body, _ := io.ReadAll(io.TeeReader(r.Body, &verifier))
			event, err := slackevents.ParseEvent(body, slackevents.OptionNoVerifyToken())
			if err := errors.Join(err, verifier.Ensure()); err != nil {
				t.Error(err)
			}
			if name == "broken" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			mu.Lock()
			defer mu.Unlock()
			taken = append(taken, event.InnerEvent.Type+" retry "+r.Header.Get("X-Slack-Retry-Num"))
		}))
		t.Cleanup(gateway.Close)
		return gateway.URL
	}
	post := fakeslack.Post{User: "U0PRIYA", Channel: fakeslack.General, Text: "@agent a < b, p@agent.example"}
	server.SetGateway(replica("working"), replica("broken"))
	m, err := server.Say(t.Context(), post)
	mu.Lock()
	slices.Sort(taken)
	if err != nil || m.Text != "<@U0AGENT> a &lt; b, p@agent.example" || !slices.Equal(taken, []string{"app_mention retry 1", "message retry 1"}) {
		t.Errorf("%q gave %v and the events %q", m.Text, err, taken)
	}
	mu.Unlock()
	server.SetGateway(replica("broken"))
	if _, err := server.Say(t.Context(), post); err == nil {
		t.Error("an event that was never acknowledged gave no error")
	}
}

func TestSocketMode(t *testing.T) {
	server, api := start(t, fakeslack.Options{Socket: true, Quiet: true})
	client := socketmode.New(api)
	go func() { _ = client.RunContext(t.Context()) }() // it ends with the test
	testkit.Eventually(t, "the app's socket", func() bool { return server.Sockets() > 0 })
	_, ts, err := api.PostMessage(fakeslack.General, slack.MsgOptionBlocks(buttons("Go")))
	if err != nil {
		t.Fatal(err)
	}
	clicked := make(chan error, 1)
	go func() { clicked <- server.Click(t.Context(), "U0SAM", ts, "Go") }()
	var got slack.InteractionCallback
	for {
		select {
		case event := <-client.Events:
			if click, ok := event.Data.(slack.InteractionCallback); ok {
				got = click
				if err := client.Ack(*event.Request); err != nil {
					t.Fatal(err)
				}
			}
		case err := <-clicked:
			if err != nil || got.User.ID != "U0SAM" || got.Container.MessageTs != ts || got.ActionCallback.BlockActions[0].Value != "value" {
				t.Errorf("the click gave %v, and arrived as %+v", err, got)
			}
			return
		}
	}
}
