// Package testkit holds what tests share: ways to wait, and to find and start the programs that some of them need.
package testkit

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the first of the named programs that is on PATH.
// With none, it skips the test, or fails it where GATEWAY_TEST_NO_SKIP is set, as in CI.
func Program(tb testing.TB, names ...string) string {
	tb.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("GATEWAY_TEST_NO_SKIP") != "" {
		tb.Fatalf("this test needs %s on PATH, and skipping is forbidden", names[0])
	}
	tb.Skipf("needs %s on PATH", names[0])
	return ""
}
