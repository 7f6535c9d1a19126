// Package browsertest drives headless Chromium for the tests of web pages.
package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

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
	if shared.ctx != nil {
		return shared.ctx
	}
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
	shared.stop = func() {
		closeTab()
		kill()
	}
	if err := chromedp.Do(ctx); err != nil {
		shared.stop()
		tb.Fatalf("starting the browser: %v", err)
	}
	shared.ctx = ctx
	return ctx
}

// Page is a tab with cookies and storage of its own. A step that fails ends the test, and so does an uncaught exception.
type Page struct {
	// Context is for chromedp.Do and chromedp.Run.
	Context context.Context

	tb testing.TB
}

// Open opens a tab at a URL, and closes it when the test ends. Without a browser installed, it skips the test.
// The package's TestMain must call [Run].
func Open(tb testing.TB, url string) *Page {
	tb.Helper()
	ctx, closeTab := chromedp.NewContext(browser(tb), chromedp.WithNewBrowserContext(), chromedp.WithListener(func(event any) {
		if thrown, ok := event.(*runtime.EventExceptionThrown); ok {
			tb.Errorf("the page threw: %v", thrown.ExceptionDetails)
		}
	}))
	tb.Cleanup(closeTab)
	// The tab lives as long as the context of its first step, so that one has no deadline.
	if err := chromedp.Do(ctx); err != nil {
		tb.Fatalf("opening a tab: %v", err)
	}
	p := &Page{ctx, tb}
	p.Do(chromedp.Navigate(url))
	return p
}

// Do runs chromedp's steps.
func (p *Page) Do(steps ...chromedp.Action[chromedp.Void]) {
	p.tb.Helper()
	run(p, "a step", chromedp.Steps(steps...))
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](p *Page, expression string) T {
	p.tb.Helper()
	return run(p, expression, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// navigated matches the browser's ways of saying that the document went away under a step.
var navigated = regexp.MustCompile(`Cannot find context|context was destroyed|target navigated`)

// Until waits for a JavaScript expression to be truthy, in this document or one that takes its place.
func (p *Page) Until(expression string) {
	p.tb.Helper()
	run(p, expression, chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for {
			holds, err := chromedp.Evaluate[bool]("!!("+expression+")")(ctx, target)
			if holds || err != nil && !navigated.MatchString(err.Error()) {
				return err
			}
			time.Sleep(20 * time.Millisecond)
		}
	}))
}

// See waits for a visible element that matches a CSS selector and holds a text.
func (p *Page) See(selector, text string) {
	p.tb.Helper()
	p.Until(last(selector, text))
}

// Click waits for such an element and clicks it, or the last if there are several.
func (p *Page) Click(selector, text string) {
	p.tb.Helper()
	// Finding and clicking in one step leaves the page no moment to redraw between them.
	p.Until("(e => e && !e.disabled && (e.click(), true))(" + last(selector, text) + ")")
}

// Type presses keys in the element that a CSS selector names. "\r" is Enter.
func (p *Page) Type(selector, keys string) {
	p.tb.Helper()
	run(p, "typing in "+selector, chromedp.Steps(chromedp.Focus(chromedp.CSS(selector), chromedp.NodeVisible), press(keys)))
}

// press sends each character with its keydown, as a keyboard does, so that a page which prevents the one gets neither.
func press(keys string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		for _, key := range keys {
			events := kb.Encode(key)
			down := *events[0]
			down.Text = events[1].Text
			for _, event := range []input.DispatchKeyEventParams{down, *events[len(events)-1]} {
				if _, err := cdp.Call(ctx, target, input.DispatchKeyEvent, event); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Screenshot saves NAME.png in the directory that GATEWAY_TEST_SCREENSHOTS names, if that is set.
func (p *Page) Screenshot(name string) {
	p.tb.Helper()
	if dir := os.Getenv("GATEWAY_TEST_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+".png"), run(p, "a screenshot", chromedp.CaptureScreenshot()), 0o600); err != nil {
			p.tb.Fatal(err)
		}
	}
}

func last(selector, text string) string {
	pair, _ := json.Marshal([]string{selector, text}) // strings always encode
	return fmt.Sprintf(`(([s, t]) => [...document.querySelectorAll(s)].findLast(e => e.checkVisibility() && e.textContent.includes(t)))(%s)`, pair)
}

func run[T any](p *Page, what string, action chromedp.Action[T]) T {
	p.tb.Helper()
	ctx, cancel := context.WithTimeout(p.Context, testkit.Patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		ctx, cancel := context.WithTimeout(p.Context, testkit.Patience)
		defer cancel()
		shown, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText")) // only to explain the failure
		p.tb.Fatalf("%s: %v\nThe page shows:\n%s", what, err, shown)
	}
	return result
}
