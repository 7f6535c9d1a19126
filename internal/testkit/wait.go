package testkit

import (
	"testing"
	"time"
)

// Patience is how long any one step of a test may take on a loaded machine.
const Patience = time.Minute

// Eventually waits until done reports true, and ends the test if that takes longer than [Patience].
// It is for state that gives no signal; where there is a channel, use [Receive].
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	deadline := time.Now().Add(Patience)
	for !done() {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for %s", what)
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// Receive returns the next value of a channel, and ends the test if none comes within [Patience].
func Receive[T any](tb testing.TB, what string, from <-chan T) T {
	tb.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(Patience):
		tb.Fatalf("timed out waiting for %s", what)
		panic("Fatalf returned")
	}
}
