package sandbox

import "testing"

func TestAPortStaysReservedUntilItsSandboxCloses(t *testing.T) {
	var first, second Sandbox
	defer second.Close()
	address, _, err := first.reserveAddresses()
	if err != nil {
		t.Fatal(err)
	}
	if second.reserve(address) == nil {
		t.Error("two sandboxes have one port, on which no gateway listens yet")
	}
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if err := second.reserve(address); err != nil {
		t.Errorf("the port was not given back: %v", err)
	}
}
