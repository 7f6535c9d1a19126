// Package texts holds every piece of built-in text that a model or a person reads, so that an agent can override it.
package texts

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Name is a text's key under an agent's `texts`.
type Name string

// Set is one agent's overrides. The zero value gives the built-in texts.
type Set map[string]string

// Get returns a text with its {placeholders} filled from pairs of name and value.
// Values are never searched for further placeholders.
func (s Set) Get(name Name, pairs ...string) string {
	text, ok := s[string(name)]
	if !ok {
		text = cmp.Or(prompts[name], notices[name])
	}
	if len(pairs) == 0 {
		return text
	}
	braced := slices.Clone(pairs)
	for i := 0; i < len(pairs); i += 2 {
		braced[i] = "{" + pairs[i] + "}"
	}
	return strings.NewReplacer(braced...).Replace(text)
}

// Defaults returns every built-in text.
func Defaults() map[Name]string {
	all := maps.Clone(prompts)
	maps.Copy(all, notices)
	return all
}
