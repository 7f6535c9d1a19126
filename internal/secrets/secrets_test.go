package secrets

import (
	"log/slog"
	"strings"
	"testing"
)

func TestSecretsAreHiddenHoweverTheyAreSpelt(t *testing.T) {
	s := New(`pass"word 1`, "xoxb-token", "xoxb-token-and-more", "hunter2", "p4ss", "abc")
	for text, want := range map[string]string{
		"xoxb-token-and-more":     "[redacted]",
		"?p=pass%22word+1":        "?p=[redacted]",
		"AUTH LOGIN aHVudGVyMg==": "AUTH LOGIN [redacted]",
		"hunter2 or p4ss":         "[redacted] or [redacted]",
		"abc 555-0100":            "abc 555-0100",
	} {
		if got := s.Hide(text); got != want {
			t.Errorf("Hide(%q) = %q, want %q", text, got, want)
		}
	}
	var log strings.Builder
	slog.New(slog.NewJSONHandler(s.Writer(&log), nil)).Error("failed", "error", `login as pass"word 1`)
	if !strings.Contains(log.String(), `"login as [redacted]"`) {
		t.Errorf("logged %s", &log)
	}
}

func TestPatternsWidenOnlyTheNewScrubber(t *testing.T) {
	narrow := New("hunter2")
	wide, err := narrow.WithPatterns(`\d{3}-\d{4}`)
	if err != nil {
		t.Fatal(err)
	}
	const text = "hunter2 555-0100"
	if got := wide.Hide(text); got != "[redacted] [redacted]" {
		t.Errorf("with the pattern: %q", got)
	}
	if got := narrow.Hide(text); got != "[redacted] 555-0100" {
		t.Errorf("without it: %q", got)
	}
}
