package adaptertest

import (
	"context"
	"net/http"
	"net/http/httptest"
	"sync"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/testkit"
)

// Running is an adapter at work.
type Running struct {
	channels.Adapter
	// URL is where the adapter's routes are served, if it has any.
	URL string
	// Stop ends Run, and fails the test unless Run returns nil. The test's cleanup calls it too.
	Stop func()
}

// Start builds an adapter on this host, runs it, and serves its routes on loopback. Starting another on the same
// host is a restart, or a second replica.
func (h *Host) Start(factory channels.Factory) *Running {
	h.tb.Helper()
	adapter, err := factory(h)
	if err != nil {
		h.tb.Fatalf("build the adapter: %v", err)
	}
	mux := http.NewServeMux()
	if router, ok := adapter.(channels.Router); ok {
		for pattern, handler := range router.Routes() {
			mux.Handle(pattern, handler)
		}
	}
	server := httptest.NewServer(mux)

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- adapter.Run(ctx) }()

	stop := sync.OnceFunc(func() {
		defer server.Close()
		if len(ended) > 0 {
			h.tb.Error("Run returned before its context ended")
		}
		cancel()
		if err := testkit.Receive(h.tb, "Run to return", ended); err != nil {
			h.tb.Errorf("Run: %v", err)
		}
	})
	h.tb.Cleanup(stop)
	return &Running{Adapter: adapter, URL: server.URL, Stop: stop}
}

// WaitDeliveries returns the stored messages once there are at least n.
func (h *Host) WaitDeliveries(n int) []channels.Inbound {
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
