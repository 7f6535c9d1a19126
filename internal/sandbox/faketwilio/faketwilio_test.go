package faketwilio

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

// The API is tested through the real adapter, in channels/sms. Here is what that can't see.

const phone = "+14155550123"

func start(t *testing.T) *Server {
	s, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func gateway(t *testing.T) (server *httptest.Server, calls *atomic.Int32) {
	calls = new(atomic.Int32)
	server = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(server.Close)
	return server, calls
}

func TestWebhooksAreSharedAmongLiveTargets(t *testing.T) {
	s := start(t)
	first, toFirst := gateway(t)
	second, toSecond := gateway(t)
	s.SetGateway("https://gateway.example/", first.URL, second.URL)
	for i := range 8 {
		if i == 4 {
			first.Close()
		}
		if _, err := s.Text(t.Context(), phone, "hello"); err != nil {
			t.Fatal(err)
		}
	}
	if toFirst.Load() != 2 || toSecond.Load() != 6 {
		t.Errorf("the targets got %d and %d", toFirst.Load(), toSecond.Load())
	}
}

func TestOnlyTheGatewayIsCalled(t *testing.T) {
	s := start(t)
	ours, _ := gateway(t)
	other, calls := gateway(t)
	s.SetGateway(ours.URL)
	if err := s.Post(t.Context(), other.URL+"/twilio/status", url.Values{}); err == nil || calls.Load() > 0 {
		t.Errorf("another server got %d calls: %v", calls.Load(), err)
	}
}

func TestWatchersSeeTheLog(t *testing.T) {
	s := start(t)
	var seen []string
	stop := s.Watch(func(m Message) { seen = append(seen, m.SID) })
	for _, body := range []string{"yes", "STOP", "yes"} {
		s.Record(time.Time{}, phone, body)
	}
	stop()
	s.Record(time.Time{}, phone, "unseen")

	var logged []string
	var automatic []bool
	for _, m := range s.Messages()[:5] {
		logged = append(logged, m.SID)
		automatic = append(automatic, m.Automatic)
	}
	if !slices.Equal(seen, logged) || !slices.Equal(automatic, []bool{false, false, true, false, true}) {
		t.Errorf("saw %v of %+v", seen, s.Messages())
	}
}
