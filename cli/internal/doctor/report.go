package doctor

import (
	"fmt"
	"io"
	"iter"
	"math"

	"github.com/gateway/gateway/internal/diagnosis"
	"github.com/gateway/gateway/internal/display"
)

// Tally counts findings.
type Tally struct{ Passed, Warnings, Failures int }

func (t Tally) String() string {
	return fmt.Sprintf("%d ok, %d to look at, %d failed", t.Passed, t.Warnings, t.Failures)
}

// Report prints each finding as it comes.
func Report(w io.Writer, all iter.Seq[diagnosis.Finding]) (tally Tally) {
	for f := range all {
		verdict, count := "FAIL", &tally.Failures
		switch {
		case f.Problem == "":
			verdict, count = "ok", &tally.Passed
		case f.Warning:
			verdict, count = "warn", &tally.Warnings
		}
		*count++
		if fmt.Fprintf(w, "%-4s  %s", verdict, oneLine(f.Check)); f.Problem != "" {
			fmt.Fprintf(w, ": %s\n      Fix: %s", oneLine(f.Problem), oneLine(f.Fix))
		}
		fmt.Fprintln(w)
	}
	return tally
}

// oneLine keeps what a server said from breaking the layout or steering the terminal.
func oneLine(text string) string {
	return display.Printable(display.Line(text, math.MaxInt))
}
