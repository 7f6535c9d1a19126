package fakeslack

import (
	"slices"
	"time"
)

var allScopes = []string{
	"app_mentions:read", "assistant:write", "channels:history", "channels:read", "chat:write", "commands", "files:read",
	"groups:history", "im:history", "im:write", "mpim:history", "reactions:write", "users:read",
}

// faults is guarded by the server's mutex.
type faults struct {
	down       bool
	rateLimits int
	retryAfter time.Duration
	lostSends  int
	failures   map[string]failure // by method
	scopes     []string
	calls      map[string]int
}

type failure struct {
	code  string
	times int
}

func newFaults() faults {
	return faults{failures: map[string]failure{}, scopes: allScopes, calls: map[string]int{}}
}

func (s *Server) inject(change func(*faults)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.faults)
}

// SetDown makes the Web API answer 503, or work again. Events still go out.
func (s *Server) SetDown(down bool) { s.inject(func(f *faults) { f.down = down }) }

// RateLimit answers the next sends (the chat methods) with 429. Retry-After is in whole seconds, rounded up.
func (s *Server) RateLimit(sends int, retryAfter time.Duration) {
	s.inject(func(f *faults) {
		f.rateLimits = sends
		f.retryAfter = retryAfter
	})
}

// LoseAnswers carries out the next sends, and then hangs up without answering.
func (s *Server) LoseAnswers(sends int) { s.inject(func(f *faults) { f.lostSends = sends }) }

// Fail refuses the next calls of a method with one of Slack's error codes.
func (s *Server) Fail(method, code string, times int) {
	s.inject(func(f *faults) { f.failures[method] = failure{code, times} })
}

// WithholdScopes leaves the bot token with every scope but these.
func (s *Server) WithholdScopes(scopes ...string) {
	left := slices.DeleteFunc(slices.Clone(allScopes), func(scope string) bool { return slices.Contains(scopes, scope) })
	s.inject(func(f *faults) { f.scopes = left })
}

// Calls returns how often each method has been called, whatever the outcome.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}
