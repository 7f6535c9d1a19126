package faketwilio

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/sandbox/local"
)

// Sign returns the X-Twilio-Signature of a form posted to a URL.
func Sign(token, address string, form url.Values) string {
	mac := hmac.New(sha1.New, []byte(token))
	mac.Write([]byte(address))
	for _, name := range slices.Sorted(maps.Keys(form)) {
		for _, value := range slices.Compact(slices.Sorted(slices.Values(form[name]))) {
			mac.Write([]byte(name + value))
		}
	}
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Post signs a form and sends it to an address below the gateway's public URL. A target that can't be reached is
// passed over for the next, but an answer is final: the retries that a URL's fragment asks for are not made.
func (s *Server) Post(ctx context.Context, address string, form url.Values) (err error) {
	address, _, _ = strings.Cut(address, "#")
	s.mu.Lock()
	publicURL := s.publicURL
	targets := s.targets
	s.mu.Unlock()
	path, ours := strings.CutPrefix(address, publicURL+"/")
	if !ours || publicURL == "" {
		return fmt.Errorf("the webhook %q is not on the gateway", address)
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Twilio-Signature": {Sign(s.token, address, form)}}
	turn := int(s.turn.Add(1))
	var reply local.Reply
	for i := range targets {
		target := strings.TrimRight(targets[(turn+i)%len(targets)], "/")
		reply, err = local.Call(ctx, s.client, http.MethodPost, target+"/"+path, header, form.Encode())
		if reply.Response != nil {
			break
		}
	}
	if err != nil {
		return err
	}
	switch contentType := reply.Header.Get("Content-Type"); {
	case reply.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("the gateway answered %d: %s", reply.StatusCode, bytes.TrimSpace(reply.Content))
	case len(reply.Content) > 0 && !strings.Contains(contentType, "xml"):
		return fmt.Errorf("the gateway answered with %s, not TwiML", contentType)
	}
	return nil
}

// report sends a message's status callbacks in the background, in no set order.
func (s *Server) report(m *Message, callback string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if callback == "" || s.faults.noCallbacks || s.ctx.Err() != nil {
		return
	}
	statuses := []string{"sent", m.Status}
	if mathrand.N(2) == 0 {
		slices.Reverse(statuses)
	}
	s.work.Go(func() {
		s.callbacks <- struct{}{}
		defer func() { <-s.callbacks }()
		for _, status := range statuses {
			form := s.form(m, status)
			form.Set("MessageStatus", status)
			if status == "undelivered" {
				form.Set("ErrorCode", strconv.Itoa(m.ErrorCode))
			}
			_ = s.Post(s.ctx, callback, form) // Twilio doesn't promise that a callback arrives
		}
	})
}
