package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
)

// progressBar draws on a terminal, and nowhere else. It erases the bar once all is done.
func progressBar(out io.Writer, unit string) func(done, total int) {
	const width = 30
	if file, ok := out.(*os.File); !ok || !isTerminal(file) {
		return func(int, int) {}
	}
	return func(done, total int) {
		full := width * done / max(total, 1)
		line := fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("#", full), strings.Repeat(".", width-full), done, total, unit)
		if done == total {
			line = strings.Repeat(" ", len(line)) + "\r"
		}
		fmt.Fprint(out, "\r", line)
	}
}
