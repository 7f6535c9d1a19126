package adaptertest

import (
	"time"

	"github.com/gateway/gateway/channels"
)

// Wait blocks until ready holds, and fails the test if it never does. It asks again whenever the adapter has used
// the host, so ready must depend on the host alone, and only read it through its recorders.
func (h *Host) Wait(what string, ready func() bool) {
	h.tb.Helper()
	timeout := time.After(Patience)
	for {
		changed := read(h, func() chan struct{} { return h.changed })
		if ready() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			h.tb.Fatalf("gave up waiting for %s; ignored: %v", what, h.Ignored())
		}
	}
}

// WaitDeliveries returns the stored messages once there are at least n.
func (h *Host) WaitDeliveries(n int) []Delivery {
	h.tb.Helper()
	return waitFor(h, "deliveries", n, h.Deliveries)
}

// WaitReceipts returns the receipts once there are at least n.
func (h *Host) WaitReceipts(n int) []channels.Receipt {
	h.tb.Helper()
	return waitFor(h, "receipts", n, h.Receipts)
}

// WaitIgnored returns what was dropped or refused once there are at least n.
func (h *Host) WaitIgnored(n int) []Ignored {
	h.tb.Helper()
	return waitFor(h, "ignored messages", n, h.Ignored)
}

// WaitHealth returns once the adapter reports that a part is well, or that it is not. It returns the problem.
func (h *Host) WaitHealth(part string, well bool) (problem error) {
	h.tb.Helper()
	h.Wait("the health of "+part, func() (reported bool) {
		reported, problem = h.Problem(part)
		return reported && (problem == nil) == well
	})
	return problem
}

func waitFor[T any](h *Host, what string, n int, list func() []T) []T {
	h.tb.Helper()
	h.Wait(what, func() bool { return len(list()) >= n })
	return list()
}
