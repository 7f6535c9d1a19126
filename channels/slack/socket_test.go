package slack

import (
	"bufio"
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/internal/testkit"

	"github.com/gorilla/websocket"

	"github.com/gateway/gateway/internal/sandbox/fakeslack"
)

// heard says something until the adapter takes it.
func (w *world) heard(text string) {
	w.Helper()
	message, err := w.slack.Say(w.Context(), fakeslack.Post{User: priya, Text: text})
	testkit.Eventually(w.T, "the message to be acknowledged", func() bool { return err == nil || w.slack.Redeliver(w.Context(), message.TS) == nil })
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
	testkit.Eventually(t, "a second socket", func() bool { return w.slack.Sockets() == 2 })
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
	testkit.Eventually(w, "the silence to be reported", func() bool { return strings.Contains(w.host.Log(), "the connection was lost") })
	w.heard("again")
}

// piped is the server's side of a request that came by a pipe.
type piped struct {
	http.ResponseWriter
	conn net.Conn
}

func (p piped) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return p.conn, bufio.NewReadWriter(bufio.NewReader(p.conn), bufio.NewWriter(p.conn)), nil
}

// A pipe and a simulated clock make every pong punctual, however loaded the machine is.
func TestQuietSocketIsAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		defer theirs.Close()
		go func() {
			request, err := http.ReadRequest(bufio.NewReader(theirs))
			if err != nil {
				return // the dial fails too
			}
			if slack, err := new(websocket.Upgrader).Upgrade(piped{httptest.NewRecorder(), theirs}, request, nil); err == nil {
				_, _, _ = slack.ReadMessage() // answers pings, and says nothing else
			}
		}()
		dialer := websocket.Dialer{NetDial: func(string, string) (net.Conn, error) { return ours, nil }}
		conn, response, err := dialer.Dial("ws://slack.invalid", nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()

		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err = (&socket{adapter: &adapter{timing: defaultTiming}, conn: conn}).serve(ctx)
		if ctx.Err() == nil {
			t.Errorf("a socket that answers pings was dropped: %v", err)
		}
	})
}
