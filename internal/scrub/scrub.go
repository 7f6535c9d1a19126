// Package scrub hides secrets, and configured patterns, in text.
package scrub

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	mask = "[redacted]"
	// Hiding anything shorter would garble ordinary words, and give the secret away by the gaps.
	shortestSecret = 8
)

// Scrubber is safe for concurrent use.
type Scrubber struct {
	secrets  []string
	patterns []*regexp.Regexp
}

// New returns a scrubber for the secrets, also as JSON and URLs spell them, and for the regular expressions.
func New(secrets, patterns []string) (*Scrubber, error) {
	s := &Scrubber{}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			quoted, _ := json.Marshal(secret)
			s.secrets = append(s.secrets, secret, string(quoted[1:len(quoted)-1]), url.QueryEscape(secret))
		}
	}
	// Longest first, so that a secret that holds another goes whole.
	slices.SortFunc(s.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.secrets = slices.Compact(s.secrets)
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		s.patterns = append(s.patterns, compiled)
	}
	return s, nil
}

// Secrets hides the secrets.
func (s *Scrubber) Secrets(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, mask)
	}
	return text
}

// All hides the secrets and whatever the patterns match.
func (s *Scrubber) All(text string) string {
	text = s.Secrets(text)
	for _, pattern := range s.patterns {
		text = pattern.ReplaceAllLiteralString(text, mask)
	}
	return text
}

// Writer hides the secrets in each write, so it suits a logger, which writes whole lines.
func (s *Scrubber) Writer(w io.Writer) io.Writer { return writer{s, w} }

type writer struct {
	*Scrubber
	to io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.Secrets(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
