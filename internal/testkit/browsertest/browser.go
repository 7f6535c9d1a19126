package browsertest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/gateway/gateway/internal/testkit"
)

// shared is the browser of all the tests that [Run] runs.
var shared struct {
	sync.Mutex

	ctx  context.Context
	stop func()
}

// Run is for the TestMain of a package with browser tests. It closes the browser that they share.
func Run(m *testing.M) {
	m.Run()
	if shared.stop != nil {
		shared.stop()
	}
}

func browser(tb testing.TB) context.Context {
	tb.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.ctx == nil {
		shared.ctx, shared.stop = start(tb)
	}
	return shared.ctx
}

func start(tb testing.TB) (_ context.Context, stop func()) {
	tb.Helper()
	program := testkit.Program(tb, "chromium", "chromium-browser", "google-chrome")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.WindowSize(1600, 1000), chromedp.DisableGPU, chromedp.WSURLReadTimeout(testkit.Patience),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it won't start as root otherwise
	)
	ctx, kill := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	stop = func() { closeTab(); kill() }
	if err := chromedp.Do(ctx); err != nil {
		stop()
		tb.Fatalf("starting the browser: %v", err)
	}
	return ctx, stop
}
