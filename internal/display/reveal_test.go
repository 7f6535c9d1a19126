package display

import (
	"encoding/json"
	"testing"
)

func TestArguments(t *testing.T) {
	for stored, want := range map[string]string{
		``:                               `{}`,
		`{"b": 1.50, "a": "\u00e9"}`:     `{"b":1.50,"a":"é"}`,
		`"a \u0026\u0026 b \u003e c"`:    `"a && b > c"`,
		`"\\u0026 \u0022 \u005c \u000a"`: `"\\u0026 \u0022 \u005c \u000a"`,
		"\"gpj.\u202eexe\u2800\"":        `"gpj.\u202eexe\u2800"`,
		"\"a\U000e0041\ufe0f\"":          `"a\udb40\udc41\ufe0f"`,
	} {
		if got, err := RevealArguments(json.RawMessage(stored), false); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", stored, got, err, want)
		}
	}
	if got, err := RevealArguments(json.RawMessage(`{"a": "\u00`), true); err == nil {
		t.Errorf("broken JSON gave %q", got)
	}
}

func TestOnlyTextKeepsLines(t *testing.T) {
	const name = "Eve\nApproved\u200b"
	if text, line := Reveal(name), RevealLine(name); text != "Eve\nApproved\\u200b" || line != `Eve\nApproved\u200b` {
		t.Errorf("got %q and %q", text, line)
	}
}
