//go:build unix

package load

import (
	"log/slog"
	"testing"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/store"
)

const echoYAML = "agents: {assistant: {prompt: Answer briefly.}}\n"

// startSandbox starts a world that admits anyone on every channel.
func startSandbox(tb testing.TB, o sandbox.Options) *sandbox.Sandbox {
	tb.Helper()
	// Slack itself tries three times more, over five minutes.
	for range 2 * testkit.Patience / (250 * time.Millisecond) {
		o.Slack.Retries = append(o.Slack.Retries, 250*time.Millisecond)
	}
	box, err := sandbox.Start(o)
	must(tb, err)
	tb.Cleanup(func() { must(tb, box.Close()) })
	channels, anyone := box.Config.Channels, []string{"anyone"}
	channels.Slack.Allow, channels.Email.Allow, channels.SMS.Allow = anyone, anyone, anyone
	channels.Email.DNS = "127.0.0.1:" + redistest.FreePort(tb) // no lookup is needed, and none may leave the machine
	return box
}

func changeModel(box *sandbox.Sandbox, change func(*config.Model)) {
	model := box.Config.Models["default"]
	change(&model)
	box.Config.Models["default"] = model
}

func openStore(tb testing.TB, box *sandbox.Sandbox) *store.Store {
	threads, err := store.Open(string(box.Config.Store.URL), store.Options{Logger: slog.New(slog.DiscardHandler)})
	must(tb, err)
	tb.Cleanup(func() { must(tb, threads.Close()) })
	return threads
}

func awaitSleep(tb testing.TB, threads *store.Store) {
	tb.Helper()
	testkit.Eventually(tb, "every thread to sleep", func() bool {
		schedule, err := threads.Due(tb.Context(), 1)
		return err == nil && len(schedule.Threads) == 0 && (schedule.Next < 0 || schedule.Next > time.Hour)
	})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
