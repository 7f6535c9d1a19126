package email

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/thread"
)

// authority is a token endpoint whose refresh tokens are each good once.
type authority struct {
	mu       sync.Mutex
	lifetime int // seconds
	issued   int
	valid    map[string]bool
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	grant, refresh := r.FormValue("grant_type"), r.FormValue("refresh_token")
	granted := grant == "client_credentials" || grant == "refresh_token" && refresh == fmt.Sprint("refresh-", a.issued)
	if !granted || r.FormValue("client_secret") != "app-secret" || r.FormValue("scope") != "mail" {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(w, `{"error":"invalid_grant","error_description":"%s is no good"}`, refresh)
		return
	}
	a.issued++
	access := fmt.Sprint("access-", a.issued)
	a.valid[access] = true
	_ = json.NewEncoder(w).Encode(map[string]any{"access_token": access, "refresh_token": fmt.Sprint("refresh-", a.issued), "expires_in": a.lifetime})
}

func (a *authority) accepts(token string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.valid[token]
}

// revoke withdraws every access token, and counts those that were issued.
func (a *authority) revoke() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.valid)
	return a.issued
}

func oauthOffice(t *testing.T, lifetime int) (*office, *authority) {
	auth := &authority{lifetime: lifetime, valid: map[string]bool{}}
	server := httptest.NewServer(auth)
	t.Cleanup(server.Close)
	o := newOffice(t, fakemail.Options{AcceptToken: auth.accepts})
	o.cfg.OAuth2 = &config.OAuth2{TokenURL: server.URL, ClientID: "app", ClientSecret: "app-secret", RefreshToken: "refresh-0", Scopes: []string{"mail"}}
	return o, auth
}

func TestOAuth2SurvivesRevocationRotationAndRestart(t *testing.T) {
	o, auth := oauthOffice(t, 3600)
	in := o.start().hear(note(rohit, "Hello"))
	o.answer(in, "One")
	equal(t, "tokens for IMAP and SMTP together", auth.revoke(), 1)

	out := o.host.Queue(in.Opened.Conversation, thread.Message{Text: "Two"})
	_, err := o.running.Send(t.Context(), out)
	equal(t, "failure with a revoked token", failureKind(t, err), channels.Retry)
	o.send(out)

	auth.revoke()
	o.provider.SetDown(true)
	o.provider.SetDown(false)
	o.hear(note(rohit, "Read with a new token"))

	o.running.Stop()
	o.answer(o.start().hear(note(rohit, "The configured refresh token is long spent")), "Three")

	key, _ := newTokens(o.cfg.OAuth2, nil).vault()
	for _, secret := range []string{"refresh-", "access-", "app-secret"} {
		if strings.Contains(string(must(o.host.Values().Get(t.Context(), key)))+o.host.Log(), secret) {
			t.Errorf("%q is in the store or the log", secret)
		}
	}
}

func TestOAuth2TokenIsReplacedBeforeItExpires(t *testing.T) {
	o, auth := oauthOffice(t, 30)
	o.cfg.OAuth2.RefreshToken = "" // the client-credentials grant
	o.listenOnly().start()
	for want := 1; want <= 2; want++ {
		o.send(o.opening(sam, thread.Message{Text: "Hi"}))
		equal(t, "tokens", auth.revoke(), want)
	}
}
