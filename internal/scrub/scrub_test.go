package scrub

import (
	"log/slog"
	"strings"
	"testing"
)

func TestSecretsAreHiddenHoweverTheyAreSpelt(t *testing.T) {
	s, err := New([]string{`pass"word 1`, "xoxb-token", "xoxb-token-and-more", "short"}, []string{`\d{3}-\d{4}`})
	if err != nil {
		t.Fatal(err)
	}
	const text = `xoxb-token-and-more ?p=pass%22word+1 short 555-0100`
	if got := s.Secrets(text); got != "[redacted] ?p=[redacted] short 555-0100" {
		t.Errorf("Secrets gave %q", got)
	}
	if got := s.All(text); got != "[redacted] ?p=[redacted] short [redacted]" {
		t.Errorf("All gave %q", got)
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(s.Writer(&log), nil)).Error("failed", "error", `login as pass"word 1`)
	if !strings.Contains(log.String(), `"login as [redacted]"`) {
		t.Errorf("logged %s", &log)
	}
}
