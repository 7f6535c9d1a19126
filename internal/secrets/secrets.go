// Package secrets hides credentials, and configured patterns, in text.
package secrets

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	// Mask stands in the place of what was hidden.
	Mask = "[redacted]"
	// Hiding anything shorter would garble ordinary words, and give the secret away by the gaps.
	shortest = 4
)

// Scrubber hides a fixed set of secrets. It is safe for concurrent use.
type Scrubber struct {
	spellings []string
	patterns  []*regexp.Regexp
}

// New returns a scrubber for the values, also as JSON, URLs and base64 spell them.
func New(values ...string) *Scrubber {
	var spellings []string
	for _, value := range values {
		if len(value) < shortest {
			continue
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		spellings = append(spellings,
			value,
			string(quoted[1:len(quoted)-1]),
			url.QueryEscape(value),
			base64.StdEncoding.EncodeToString([]byte(value)),
		)
	}
	// Longest first, so that a secret that holds another goes whole.
	slices.SortFunc(spellings, func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	return &Scrubber{spellings: slices.Compact(spellings)}
}

// WithPatterns returns a scrubber that also hides whatever the regular expressions match.
func (s *Scrubber) WithPatterns(patterns ...string) (*Scrubber, error) {
	wider := &Scrubber{spellings: s.spellings, patterns: slices.Clone(s.patterns)}
	for _, pattern := range patterns {
		compiled, err := regexp.Compile(pattern)
		if err != nil {
			return nil, err
		}
		wider.patterns = append(wider.patterns, compiled)
	}
	return wider, nil
}

// Hide returns the text with each secret replaced by [Mask].
func (s *Scrubber) Hide(text string) string {
	for _, spelling := range s.spellings {
		text = strings.ReplaceAll(text, spelling, Mask)
	}
	for _, pattern := range s.patterns {
		text = pattern.ReplaceAllLiteralString(text, Mask)
	}
	return text
}

// Writer hides the secrets in each write, so it suits a logger, which writes whole lines.
func (s *Scrubber) Writer(to io.Writer) io.Writer { return writer{scrubber: s, to: to} }

type writer struct {
	scrubber *Scrubber
	to       io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.scrubber.Hide(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
