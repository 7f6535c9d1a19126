package faketwilio

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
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
	s.turn++
	publicURL, targets, turn := s.publicURL, s.targets, s.turn
	s.mu.Unlock()

	path, ours := strings.CutPrefix(address, publicURL+"/")
	if !ours || publicURL == "" {
		return fmt.Errorf("the webhook %q is not on the gateway", address)
	}
	for i := range targets {
		target := strings.TrimRight(targets[(turn+i)%len(targets)], "/")
		var answered bool
		if answered, err = s.call(ctx, target+"/"+path, form, Sign(s.token, address, form)); answered {
			break
		}
	}
	return err
}

func (s *Server) call(ctx context.Context, target string, form url.Values, signature string) (answered bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, strings.NewReader(form.Encode()))
	if err != nil {
		return false, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("X-Twilio-Signature", signature)
	response, err := s.client.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 4096))
	switch contentType := response.Header.Get("Content-Type"); {
	case response.StatusCode >= http.StatusMultipleChoices:
		return true, fmt.Errorf("the gateway answered %d: %s", response.StatusCode, strings.TrimSpace(string(body)))
	case len(body) > 0 && !strings.Contains(contentType, "xml"):
		return true, fmt.Errorf("the gateway answered with %s, not TwiML", contentType)
	}
	return true, err
}

// report sends a message's status callbacks in the background, in no set order.
func (s *Server) report(e *entry, callback string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if callback == "" || s.faults.noCallbacks || s.ctx.Err() != nil {
		return
	}
	statuses := []string{"sent", e.Status}
	if mathrand.N(2) == 0 {
		slices.Reverse(statuses)
	}
	s.work.Go(func() {
		s.callbacks <- struct{}{}
		defer func() { <-s.callbacks }()
		for _, status := range statuses {
			form := s.form(e, status)
			form.Set("MessageStatus", status)
			if status == "undelivered" {
				form.Set("ErrorCode", strconv.Itoa(e.ErrorCode))
			}
			_ = s.Post(s.ctx, callback, form) // Twilio doesn't promise that a callback arrives
		}
	})
}
