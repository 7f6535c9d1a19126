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
		switch {
		case f.Problem == "":
			tally.Passed++
			fmt.Fprintf(w, "ok    %s\n", oneLine(f.Check))
			continue
		case f.Warning:
			tally.Warnings++
			fmt.Fprint(w, "warn")
		default:
			tally.Failures++
			fmt.Fprint(w, "FAIL")
		}
		fmt.Fprintf(w, "  %s: %s\n      Fix: %s\n", oneLine(f.Check), oneLine(f.Problem), oneLine(f.Fix))
	}
	return tally
}

// oneLine keeps what a server said from breaking the layout or steering the terminal.
func oneLine(text string) string {
	return display.Printable(display.Line(text, math.MaxInt))
}
