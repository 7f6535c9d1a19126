package parse

import (
	"strings"
	"testing"
)

func TestAttributions(t *testing.T) {
	for text, want := range map[string]certainty{
		"On 3 March 2026, Ada <ada@example.org> wrote:":    certain,
		"Ada <ada@example.org> wrote:":                     certain,
		"On 3 March 2026 at 9:14, Ada wrote:":              certain,
		"2026-03-03 9:14 GMT+01:00 Ada <ada@example.org>:": certain,
		"On 3 March 2026 at 9:14, our lawyer wrote:":       likely,
		"--- Ada <ada@example.org> wrote ---":              likely,
		"On 3 March 2026, Ada wrote:":                      likely,
		"2026/3/3 Ada <ada@example.org>":                   likely,
		"3.3.2026 Ada <ada@example.org> idatzi du:":        likely,
		"3.3.2026 9:14, Ada idatzi du:":                    likely,
		"Ada <ada@example.org>:":                           likely,
		"Ada wrote:":                                       possible,
		"On 3 March 2026 I wrote to your office.":          unlike,
		"Here is what she wrote:":                          unlike,
		"3 March 2026 at 9:14 suits me":                    unlike,
		"Please send it to these people:":                  unlike,
	} {
		if got := judgeAttribution(text); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}

func TestHeaderBlocks(t *testing.T) {
	for _, c := range []struct {
		text           string
		alone, inTitle int
	}{
		{"Nork: ada@example.org / Noiz: 3.3.2026 9:14 / Nori: Bo / Gaia: Keys", 0, 4},
		{"From: Ada / Sent: Tuesday / To: Bo / Subject: Keys /  / Note: found", 4, 4},
		{"From: Ada / To: bo@example.org / Subject: Keys / From: Bo", 3, 3},
		{"From: ada@example.org / Sent: 3 March 2026 9:14", 2, 2},
		{"From: ada@example.org / To: Bo", 0, 2},
		{"From: London / To: Paris / Date: 3 March 2026 9:14", 0, 3},
		{"From: 9:00 / To: 10:00 / Date: Tuesday / Subject: Keys", 0, 0},
		{"To: Bo / Subject: Keys", 0, 0},
	} {
		lines := splitLines(strings.ReplaceAll(c.text, " / ", "\n"))
		if alone, inTitle := headerBlock(lines, false), headerBlock(lines, true); alone != c.alone || inTitle != c.inTitle {
			t.Errorf("%s: got %d lines, and %d under a title", c.text, alone, inTitle)
		}
	}
}
