package slack

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox/fakeslack"
)

// heard says something until the adapter takes it.
func (w *world) heard(text string) {
	w.Helper()
	message, err := w.slack.Say(w.Context(), fakeslack.Post{User: priya, Text: text})
	eventually(w.T, "the message to be acknowledged", func() bool { return err == nil || w.slack.Redeliver(w.Context(), message.TS) == nil })
}

func TestSocketRidesOutAnOutage(t *testing.T) {
	w := newWorld(t, fakeslack.Options{Socket: true}, patient)
	if routes := w.adapter.Routes(); len(routes) > 0 {
		t.Errorf("without a signing secret there are the routes %v", routes)
	}
	w.heard("before")
	w.slack.SetDown(true)
	w.slack.DropSockets()
	_ = w.host.WaitHealth("socket", false)
	w.slack.Fail("apps.connections.open", "invalid_auth", 2)
	w.slack.SetDown(false)
	_ = w.host.WaitHealth("socket", true)
	w.heard("after")
	w.last(2)
}

func TestSocketIsReplacedBeforeItIsClosed(t *testing.T) {
	w := newWorld(t, fakeslack.Options{Socket: true}, patient)
	before := w.host.Log()
	w.slack.RefreshSockets()
	eventually(t, "a second socket", func() bool { return w.slack.Sockets() == 2 })
	for range 2 { // one by each
		w.say(fakeslack.Post{User: priya, Text: "hello"})
	}
	if after := w.host.Log(); after != before {
		t.Errorf("a planned change of socket was reported: %s", after)
	}
}

func TestSilentSocketIsDead(t *testing.T) {
	quick := patient
	quick.ping = 20 * time.Millisecond
	w := newWorld(t, fakeslack.Options{Socket: true, Patience: time.Second}, quick)
	w.slack.MuteSockets()
	w.host.Wait("the silence to be reported", func() bool { return strings.Contains(w.host.Log(), "the connection was lost") })
	w.heard("again")
}

func TestQuietSocketIsAlive(t *testing.T) {
	// On a loaded machine a pong can be late, so a failure is tried again with longer waits.
	waits := patient
	for waits.ping = 30 * time.Millisecond; waits.ping < 5*time.Second; waits.ping *= 5 {
		w := newWorld(t, fakeslack.Options{Socket: true}, waits)
		time.Sleep(8 * waits.ping)
		if w.slack.Calls("apps.connections.open") == 1 {
			return
		}
		w.running.Stop()
	}
	t.Error("a socket that answers pings was dropped")
}
