package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Kind says what to do about a failed call.
type Kind string

// The kinds of failure.
const (
	Outage   Kind = "outage"   // ask again later
	Overflow Kind = "overflow" // ask again with less
	Rejected Kind = "rejected" // asking again won't help
)

// Cause says what went wrong, in few enough values to label a metric.
type Cause string

// The causes of failure.
const (
	CauseNetwork     Cause = "network"
	CauseTimeout     Cause = "timeout"
	CauseServer      Cause = "server"
	CauseResponse    Cause = "bad_response"
	CauseRateLimit   Cause = "rate_limit"
	CauseTooLong     Cause = "too_long"
	CauseQuota       Cause = "quota"
	CauseCredentials Cause = "credentials"
	CauseNotFound    Cause = "not_found"
	CauseRequest     Cause = "bad_request"
	causeStaleOpaque Cause = "stale_reasoning"
)

// Error is a failed call. Its text is short and holds no secret.
type Error struct {
	Kind  Kind
	Cause Cause
	// After is how long the server asked us to wait, if it did.
	After time.Duration
	// Model is the configured name of the model that failed.
	Model string
	// Status is the HTTP status, if a response came.
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// then joins a fallback's failure to those before it. The one that leaves most hope decides what the caller does.
func (e *Error) then(next *Error) *Error {
	if e == nil {
		return next
	}
	joined := *e
	if next.Kind == Overflow || (next.Kind == Outage && (e.Kind == Rejected || next.After < e.After)) {
		joined = *next
	}
	joined.Message = e.Message + "; " + next.Message
	return &joined
}

// Servers agree on no codes, so their words are matched too, in lower case.
var (
	overflowSigns = []string{
		"context_length_exceeded", "exceed_context_size_error", "maximum context length", "context window", "context size",
		"prompt is too long", "exceed context limit", "input token count", "maximum model length", "maximum prompt length",
		"input is too long", "reduce the length of the messages",
	}
	// Not "exceeded your current quota": Gemini says that of a rate limit.
	quotaSigns = []string{"insufficient_quota", "credit_balance", "credit balance", "spend_limit", "billing_hard_limit", "billing_not_active"}
	keySigns   = []string{"invalid_api_key", "api key not valid", "valid api key"}
	staleSigns = []string{"encrypted_content", "encrypted content", "thought signature", "thought_signature"}
)

// classify turns whatever went wrong in an exchange into an Error.
func (e *endpoint) classify(x *exchange, err error) *Error {
	failure := &Error{Model: e.name, Status: x.status}
	var detail string
	// A URL error's own text names the URL, which can hold a key.
	if urlError := (*url.Error)(nil); errors.As(err, &urlError) {
		err = urlError.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		failure.Kind, failure.Cause, detail = Outage, CauseTimeout, "no answer in time"
	case !x.asked:
		failure.Kind, failure.Cause, detail = Rejected, CauseRequest, err.Error()
	case errors.Is(err, errTooLarge):
		failure.Kind, failure.Cause, detail = Outage, CauseResponse, err.Error()
	case x.status == 0:
		failure.Kind, failure.Cause, detail = Outage, CauseNetwork, err.Error()
	default:
		problem := readProblem(x.response)
		failure.Kind, failure.Cause = problem.judge(x.status)
		failure.After = retryAfter(x.header, time.Now())
		if detail = problem.Message; detail == "" && x.status < http.StatusMultipleChoices {
			detail = "not an answer of this API: " + err.Error()
		}
		detail = fmt.Sprintf("HTTP %d: %s", x.status, cmp.Or(detail, http.StatusText(x.status)))
	}
	failure.Message = fmt.Sprintf("model %s: %s: %s", e.name, strings.ReplaceAll(string(failure.Cause), "_", " "), e.scrub(detail))
	return failure
}

// problem is the error in a response's body.
type problem struct {
	Message string
	Type    string
	Code    json.RawMessage // text, a number or null
}

// readProblem understands {"error": {...}}, {"error": "..."}, a bare {...}, and any of them in an array.
func readProblem(body []byte) problem {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var outer struct {
		problem
		Error   json.RawMessage
		Detail  string
		Choices []struct{ Error json.RawMessage }
	}
	// Whatever parts have the expected type are of use, so errors are passed over.
	_ = json.Unmarshal(body, &outer)
	if len(outer.Choices) > 0 && outer.Error == nil {
		outer.Error = outer.Choices[0].Error
	}
	p := outer.problem
	if json.Unmarshal(outer.Error, &p.Message) != nil {
		_ = json.Unmarshal(outer.Error, &p)
	}
	p.Message = cmp.Or(p.Message, outer.Detail)
	if text := bytes.TrimSpace(body); p.Message == "" && len(text) > 0 && !bytes.ContainsAny(text[:1], "<{[") {
		p.Message = string(text)
	}
	return p
}

func (p problem) judge(status int) (Kind, Cause) {
	text := strings.ToLower(p.Message + " " + p.Type + " " + string(p.Code))
	says := func(signs []string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
	}
	if code, err := strconv.Atoi(string(p.Code)); err == nil && status == http.StatusOK && code >= 400 && code < 600 {
		status = code
	}
	switch {
	case status == http.StatusPaymentRequired, says(quotaSigns):
		return Rejected, CauseQuota
	case status == http.StatusTooManyRequests && strings.Contains(text, "request too large"):
		return Overflow, CauseTooLong // larger than a whole minute's allowance, so waiting never helps
	case status == http.StatusTooManyRequests, strings.Contains(text, "rate_limit_exceeded") && status == http.StatusOK:
		return Outage, CauseRateLimit
	case status == http.StatusRequestEntityTooLarge, says(overflowSigns):
		return Overflow, CauseTooLong
	case status == http.StatusUnauthorized, status == http.StatusForbidden, says(keySigns):
		return Rejected, CauseCredentials
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooEarly:
		return Outage, CauseServer
	case status < http.StatusMultipleChoices:
		return Outage, CauseResponse
	case status < http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return Rejected, CauseNotFound
	case says(staleSigns):
		return Rejected, causeStaleOpaque
	}
	return Rejected, CauseRequest
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	const longest = 24 * time.Hour
	span := func(text string, unit time.Duration) time.Duration {
		if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
			return time.Duration(min(n*float64(unit), float64(longest)))
		}
		return 0
	}
	if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return min(max(at.Sub(now), 0), longest)
	}
	return cmp.Or(span(header.Get("Retry-After-Ms"), time.Millisecond), span(header.Get("Retry-After"), time.Second))
}

// keyLike matches keys that a server quotes back, whole or partly masked.
var keyLike = regexp.MustCompile(`\bsk-[\w*.-]{6,}|\S*\*{4,}\S*|(?i:bearer)\s+\S{8,}`)

// scrub makes a server's words one short line with no credentials in it.
func (e *endpoint) scrub(text string) string {
	const longest = 300
	secrets := []string{string(e.APIKey)}
	if base, err := url.Parse(e.BaseURL); err == nil {
		password, _ := base.User.Password()
		secrets = append(secrets, password)
		for _, values := range base.Query() {
			secrets = append(secrets, values...)
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 4 { // a shorter one is a stand-in for a server that needs none
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	text = keyLike.ReplaceAllString(text[:min(len(text), 16*longest)], "[redacted]")
	if text = strings.Join(strings.Fields(text), " "); len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
