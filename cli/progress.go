package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// progressBar draws on a terminal, and nowhere else. The function that it returns second erases the bar.
func progressBar(out io.Writer, unit string) (draw func(done, total int), erase func()) {
	const width = 30
	if file, ok := out.(*os.File); !ok || !isTerminal(file) {
		return func(int, int) {}, func() {}
	}
	var line string
	draw = func(done, total int) {
		full := width * done / max(total, 1)
		line = fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("#", full), strings.Repeat(".", width-full), done, total, unit)
		fmt.Fprint(out, "\r", line)
	}
	return draw, func() { fmt.Fprint(out, "\r", strings.Repeat(" ", len(line)), "\r") }
}
