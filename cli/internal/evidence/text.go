package evidence

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
)

// Indent makes text printable, and starts each of its lines with a prefix.
func Indent(prefix, text string) string {
	lines := strings.Split(display.Printable(strings.TrimRight(text, "\n")), "\n")
	for i, line := range lines {
		lines[i] = prefix + line
		if line == "" {
			lines[i] = strings.TrimRight(prefix, " ")
		}
	}
	return strings.Join(lines, "\n")
}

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
