package redistest

import "testing"

// Picked at random with no reservation, this many ports would all but surely hold a repeat.
func TestAFreePortIsGivenOutOnce(t *testing.T) {
	given := map[string]bool{}
	for range 400 {
		port := FreePort(t)
		if given[port] {
			t.Fatalf("port %s was given out twice", port)
		}
		given[port] = true
	}
}
