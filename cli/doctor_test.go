package cli

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

// The path that docs/start.md gives someone with a Slack workspace and an API key.
func TestFromInitToTheFirstReply(t *testing.T) {
	inEmptyDir(t)
	box, err := sandbox.Start(sandbox.Options{Slack: fakeslack.Options{Socket: true}, Model: func(r standin.Request) standin.Response {
		if r.Offers("ping") && len(r.Messages) == 1 {
			return standin.Do("ping", standin.Args{"word": "hello"})
		}
		return standin.Say("At your service.")
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	slack := box.Slack.Config()
	t.Setenv("SLACK_API_URL", slack.APIURL)
	t.Setenv("GATEWAY_LISTEN", box.Config.Listen)
	t.Setenv("GATEWAY_ADMIN_LISTEN", box.Config.Admin.Listen)

	wantExit(t, "init --yes --model stand-in --base-url "+box.Model.URL(), 0)
	wantExit(t, "doctor", exitMisuse, "SLACK_BOT_TOKEN is empty")
	blank, err := os.ReadFile(".env")
	if err != nil {
		t.Fatal(err)
	}
	fillIn := func(botToken string) {
		saveFile(t, ".env", strings.NewReplacer(
			"SLACK_BOT_TOKEN=", "SLACK_BOT_TOKEN="+botToken, "SLACK_APP_TOKEN=", "SLACK_APP_TOKEN="+string(slack.AppToken),
		).Replace(string(blank)))
	}
	fillIn("xoxb-mistyped")
	wantExit(t, "doctor", exitFailed, "FAIL  Slack bot token", "Fix: ", "1 failed")
	fillIn(string(slack.BotToken))
	wantExit(t, "doctor", 0, "0 to look at, 0 failed")

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	replied := make(chan string, 1)
	box.Slack.Watch(func(m fakeslack.Message) {
		if m.FromApp() {
			replied <- m.Shown
		}
	})
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer stop()
		if status, out := runCommandLine(ctx, "serve"); status != 0 {
			t.Errorf("serve: exit status %d; it printed\n%s", status, out)
		}
	}()
	defer func() { stop(); <-served }()
	testkit.Eventually(t, "a socket", func() bool { return box.Slack.Sockets() > 0 || ctx.Err() != nil })
	if _, err := box.Slack.Say(ctx, fakeslack.Post{User: "U0NEWCOMER", Text: "Hello?"}); err != nil {
		t.Fatal(err)
	}
	select {
	case reply := <-replied:
		if reply != "At your service." {
			t.Errorf("the reply is %q", reply)
		}
	case <-ctx.Done():
		t.Fatal("no reply came")
	}
	wantExit(t, "doctor", 0, "a running gateway has it open")
}
