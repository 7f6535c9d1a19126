package tools

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
)

// secrets are the parts of a tool's configuration that a server might echo.
type secrets struct {
	// credentials are hidden everywhere.
	credentials []string
	// settings are hidden only in errors and logs. Most are harmless, and hiding application/json would spoil a result.
	settings []string
}

var credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|sig|credential`)

// newSecrets takes a URL, which may be empty, and named values such as headers.
func newSecrets(address config.Secret, named ...map[string]config.Secret) secrets {
	var s secrets
	for _, values := range named {
		for name, value := range values {
			s.add(name, string(value))
			if _, token, ok := strings.Cut(string(value), " "); ok { // as in "Bearer TOKEN"
				s.add(name, token)
			}
			s.addPassword(string(value)) // as in DATABASE_URL
		}
	}
	s.addPassword(string(address))
	if parsed, err := url.Parse(string(address)); err == nil {
		for name, values := range parsed.Query() {
			s.add(name, values[0])
		}
		for segment := range strings.SplitSeq(parsed.Path, "/") {
			if len(segment) >= 16 { // many webhooks keep their key in the path
				s.add("", segment)
			}
		}
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	slices.SortFunc(s.credentials, longestFirst)
	slices.SortFunc(s.settings, longestFirst)
	return s
}

func (s *secrets) addPassword(address string) {
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		password, _ := parsed.User.Password()
		s.add("password", cmp.Or(password, parsed.User.Username()))
		s.add("password", base64.StdEncoding.EncodeToString([]byte(parsed.User.Username()+":"+password)))
	}
}

func (s *secrets) add(name, value string) {
	if value = strings.TrimSpace(value); len(value) < 6 { // hiding "1" or "true" would garble everything
		return
	}
	s.settings = append(s.settings, value, url.QueryEscape(value))
	if credentialName.MatchString(name) {
		s.credentials = append(s.credentials, value, url.QueryEscape(value))
	}
}

func (s secrets) hide(text string) string    { return without(text, s.credentials) }
func (s secrets) hideAll(text string) string { return without(text, s.settings) }

// describe returns an error as one short line, with no URL that was requested and no secret.
func (s secrets) describe(err error) string {
	text := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, request.Error(), request.Err.Error())
	}
	// Libraries sometimes flatten such an error into text.
	return brief(s.hideAll(requestedURL.ReplaceAllString(text, "")))
}

var requestedURL = regexp.MustCompile(`\b(Get|Post|Put|Patch|Delete) "https?://[^"]*": `)

func without(text string, values []string) string {
	for _, value := range values {
		text = strings.ReplaceAll(text, value, "[hidden]")
	}
	return text
}
