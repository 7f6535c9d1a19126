package evidence

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// Printable keeps what people, tools and models wrote from steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Indent makes text printable, and starts each of its lines with a prefix.
func Indent(prefix, text string) string {
	lines := strings.Split(Printable(strings.TrimRight(text, "\n")), "\n")
	for i, line := range lines {
		if lines[i] = prefix + line; line == "" {
			lines[i] = strings.TrimRight(prefix, " ")
		}
	}
	return strings.Join(lines, "\n")
}

// Clip shortens text to a number of characters.
func Clip(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

// NewTable aligns columns that tabs separate.
func NewTable(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// WriteNotice ends a report that a stand-in had a part in.
func WriteNotice(out io.Writer, standIn bool) {
	if standIn {
		fmt.Fprintf(out, "\n%s\n", StandInNotice)
	}
}

// Number shows at most one decimal.
func Number(value float64) string { return JSON(math.Round(value*10) / 10) }

// Seconds shows a duration to the millisecond, or to the second if it is long.
func Seconds(value float64) string {
	d := time.Duration(value * float64(time.Second))
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}

// Counted writes a number with its noun, which takes an s in the plural.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
