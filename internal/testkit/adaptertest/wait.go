package adaptertest

import (
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/testkit"
)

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
	testkit.Eventually(h.tb, "the health of "+part, func() (reported bool) {
		defer h.locked()()
		problem, reported = h.health[part]
		return reported && (problem == nil) == well
	})
	return problem
}

func waitFor[T any](h *Host, what string, n int, list func() []T) []T {
	h.tb.Helper()
	testkit.Eventually(h.tb, what, func() bool { return len(list()) >= n })
	return list()
}
