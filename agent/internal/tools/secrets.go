package tools

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/secrets"
)

// scrubbers hide the parts of a tool's configuration that a server might echo.
type scrubbers struct {
	// results hides credentials.
	results *secrets.Scrubber
	// errors also hides the other settings. Most are harmless, and hiding application/json would spoil a result.
	errors *secrets.Scrubber
}

// credentialName is wider than the configuration's own rule, since it applies only to what this tool's server says.
var credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|sig|credential`)

// newScrubbers takes the configuration's secrets, a URL, which may be empty, and named values such as headers.
func newScrubbers(known []string, address config.Secret, named ...map[string]config.Secret) scrubbers {
	credentials := slices.Clone(known)
	var settings []string
	add := func(name, value string) {
		value = strings.TrimSpace(value)
		switch {
		case len(value) < 6: // hiding "1" or "true" would garble everything
		case credentialName.MatchString(name):
			credentials = append(credentials, value)
		default:
			settings = append(settings, value)
		}
	}
	for _, values := range named {
		for name, value := range values {
			_, token, _ := strings.Cut(string(value), " ") // as in "Bearer TOKEN"
			add(name, string(value))
			add(name, token)
			add("password", basicAuth(string(value))) // as in DATABASE_URL
		}
	}
	add("password", basicAuth(string(address)))
	if parsed, err := url.Parse(string(address)); err == nil {
		for name, values := range parsed.Query() {
			add(name, values[0])
		}
		for segment := range strings.SplitSeq(parsed.Path, "/") {
			if len(segment) >= 16 { // many webhooks keep their key in the path
				add("", segment)
			}
		}
	}
	return scrubbers{results: secrets.New(credentials...), errors: secrets.New(slices.Concat(credentials, settings)...)}
}

// basicAuth returns a URL's user and password as an Authorization header joins them, or "" if it has none.
func basicAuth(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return ""
	}
	password, _ := parsed.User.Password()
	return parsed.User.Username() + ":" + password
}

// describe returns an error as one short line, with no URL that was requested and no secret.
func (s scrubbers) describe(err error) string {
	text := err.Error()
	if request, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, request.Error(), request.Err.Error())
	}
	// Libraries sometimes flatten such an error into text.
	return brief(s.errors.Hide(requestedURL.ReplaceAllString(text, "")))
}

var requestedURL = regexp.MustCompile(`\b(Get|Post|Put|Patch|Delete) "https?://[^"]*": `)
