package demo

import (
	"embed"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"time"

	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/faketwilio"
	"github.com/gateway/gateway/internal/sandbox/local"
	"github.com/gateway/gateway/internal/server/admin/ui"
)

//go:embed page
var page embed.FS

func (d *Demo) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", ui.Files(page, "page", "/"))
	mux.Handle("GET /ui/", ui.Handler())
	mux.HandleFunc("GET /api/setup", func(w http.ResponseWriter, _ *http.Request) { local.Answer(w, http.StatusOK, d.setup) })
	mux.HandleFunc("GET /api/world", d.streamWorld)
	for name, act := range d.actions() {
		mux.Handle("POST /api/"+name, d.serveAction(act))
	}
	// The admin API takes no requests from another origin, so the page reads it through here.
	admin := d.adminProxy()
	for _, path := range []string{"/v1/threads", "/v1/threads/{id}", "/v1/threads/{id}/timeline", "/v1/attention"} {
		mux.Handle("GET "+path, admin)
	}
	return guard(mux)
}

// guard keeps other sites out, since the page has no login and can run a user's real tools.
func guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A site that points its own name at 127.0.0.1 is same-origin with itself.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "the demo answers only as localhost or 127.0.0.1", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func (d *Demo) adminProxy() http.Handler {
	target := &url.URL{Scheme: "http", Host: d.Box.Config.Admin.Listen}
	token := d.Box.Gateway.Token()
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Header.Set("Authorization", "Bearer "+token)
		},
		// A pool would keep connections that never carried a request, and a gateway that stops waits for those.
		Transport: &http.Transport{DisableKeepAlives: true},
		// Requests fail during a restart, and the page asks again.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
	}
}

// world is all that anyone can see on the three channels.
type world struct {
	Run   string               `json:"run"`
	Slack fakeslack.Snapshot   `json:"slack"`
	Mails []fakemail.Mail      `json:"mails"`
	Texts []faketwilio.Message `json:"texts"`
}

// frame is the least time between two copies of the world, so that a burst of changes costs one.
const frame = 30 * time.Millisecond

// streamWorld sends the whole world as a server-sent event, at first and after each change.
func (d *Demo) streamWorld(w http.ResponseWriter, r *http.Request) {
	changed, stop := d.Box.Changes()
	defer stop()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		text, err := json.Marshal(world{d.setup.Run, d.Box.Slack.Snapshot(), d.Box.Mail.Mails(), d.Box.Twilio.Messages()})
		if err == nil {
			_, err = fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", text)
		}
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
			time.Sleep(frame)
		case <-r.Context().Done():
			return
		}
	}
}
