package demo_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/gateway/gateway/cli/internal/demo"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit/browsertest"
)

// tab is the demo's page, as a visitor uses it.
type tab struct {
	*browsertest.Page

	t *testing.T
}

func open(t *testing.T, d *demo.Demo) tab {
	t.Helper()
	p := tab{browsertest.Open(t, d.URL), t}
	p.See("#slack .empty", "#general")
	browsertest.Eval[bool](p.Page, `addEventListener("securitypolicyviolation", (e) => { throw new Error("refused " + e.blockedURI) }), true`)
	return p
}

func (p tab) become(name string) {
	p.t.Helper()
	p.Click(".person", name)
	p.See(".person:has(:checked)", name)
}

// write pastes a text and presses Enter, since each key would cost the browser a frame.
func (p tab) write(pane, text string) {
	p.t.Helper()
	box := "#" + pane + " textarea"
	p.Until(fmt.Sprintf(`(e => !e.disabled && (e.focus(), document.execCommand("insertText", false, %q)))(document.querySelector(%q))`, text, box))
	p.Type(box, "\r")
}

func (p tab) lacks(selector, text string) {
	p.t.Helper()
	if browsertest.Eval[bool](p.Page, fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.checkVisibility() && e.textContent.includes(%q))`, selector, text)) {
		p.t.Errorf("the page shows %s with %q", selector, text)
	}
}

func (p tab) resize(width, height int64) {
	p.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height))
	p.Until(fmt.Sprintf("innerWidth === %d", width))
	if browsertest.Eval[bool](p.Page, "document.documentElement.scrollWidth > innerWidth") {
		p.t.Errorf("at %d pixels, the page scrolls sideways", width)
	}
}

func (p tab) shoot(name string) {
	p.t.Helper()
	p.Until("document.getAnimations().every((a) => a.effect.getTiming().iterations === Infinity)")
	p.Screenshot(name)
}

func TestPage(t *testing.T) {
	d := start(t, demo.Options{})
	p := open(t, d)
	p.resize(1520, 912)
	p.See("#guide", "Stand-in model")
	p.shoot("empty")
	// One browser serves them all, and each starts where the last left off.
	for _, scene := range []func(tab, *demo.Demo){
		talkOnEachChannel, approveADeploy, chooseEditAndDeny, answerAnOldThread, askSomeoneElse, writeMarkup, beAStranger, useAPhone, outliveTheDemo,
	} {
		scene(p, d)
	}
}

func talkOnEachChannel(p tab, _ *demo.Demo) {
	p.Type("#email .subject", "Releases\r")
	p.write("email", "What are the latest releases?")
	p.See(".letter", "Fixes the checkout timeout")
	p.write("email", "Thanks!")
	p.See(".chain:only-child .letter", "You're welcome.")
	p.See("#events .tl-agent", "You're welcome.")

	p.Click(".suggestions button", "How is prod?")
	p.See(".sms.received", "12 of 12 instances healthy")
	p.write("sms", "remind me in 10 minutes to check the graphs")
	p.See(".sms.received", "I'll remind you")

	p.write("slack", "hello")
	p.See(".replies .post", "Hello, Rohit.")
}

func approveADeploy(p tab, d *demo.Demo) {
	p.write("slack", "deploy v1.4.2 to prod")
	p.See(".thread:only-child .approval", "Approval needed: deploy")
	p.See("#events .badge", "waiting")
	p.See("#events .tl-request", "Approval of deploy")
	p.shoot("demo")
	p.Click(".approval button", "Approve")
	p.See(".ephemeral", "Only visible to you")
	if calls := d.Box.Tools.Calls("deploy"); len(calls) != 0 {
		p.t.Fatalf("deployed before ops approved: %v", calls)
	}
	p.become("Priya")
	p.lacks(".ephemeral", "")
	p.lacks(".letter, .sms", "")
	p.Type(".approval button.primary", "\r")
	p.See(".approval", "Approved by Priya Shah")
	p.See(".post strong", "v1.4.2")
	p.See("#events .tl-agent", "is live on prod")
	p.lacks(".approval button", "")
	if calls := d.Box.Tools.Calls("deploy"); len(calls) != 1 || calls[0].Args["version"] != "v1.4.2" {
		p.t.Errorf("deploys: %v", calls)
	}
}

func chooseEditAndDeny(p tab, d *demo.Demo) {
	p.become("Rohit")
	p.write("slack", "ship something")
	p.Click(".buttons button", "v1.4.1")
	p.See(".approval.warn", "v1.4.1")
	p.become("Sam")
	p.Click(".approval button", "Edit")
	p.Click("dialog button", "Cancel")
	p.Until(`!document.querySelector("dialog")`)
	p.Click(".approval button", "Edit")
	edit := func(arguments string) {
		p.See("dialog textarea", "")
		browsertest.Eval[string](p.Page, fmt.Sprintf(`document.querySelector("dialog textarea").value = %q`, arguments))
		p.Click("dialog button.primary", "")
	}
	edit(`{"version": `)
	p.See("dialog .notice", "JSON")
	p.shoot("modal")
	edit(`{"version": "v1.4.0", "env": "prod"}`)
	p.See(".post", "v1.4.0 is live on prod")

	p.Click(".suggestions button", "deploy v1.4.2 to prod")
	p.See(".approval.warn", "v1.4.2")
	p.become("Sam")
	p.Click(".approval button", "Deny with reason")
	p.Type("dialog textarea", "Not during the sale")
	p.Click("dialog button.primary", "")
	p.See(".post", "Not run: Sam Okafor denied it")
	p.See("#events .tl-bubble", "Not during the sale")
	if calls := d.Box.Tools.Calls("deploy"); len(calls) != 2 {
		p.t.Errorf("deploys: %v", calls)
	}
}

func answerAnOldThread(p tab, _ *demo.Demo) {
	p.Click(".thread:first-child button", "Reply in thread")
	p.write("slack", "thanks")
	p.See(".thread:first-child .post", "You're welcome.")
	p.Until(`(({x, y}) => document.elementFromPoint(x + 50, y + 30)?.closest(".post")?.textContent.includes("You're welcome."))(
		[...document.querySelectorAll(".thread:first-child .post")].at(-1).getBoundingClientRect())`)
	p.Type("#slack textarea", kb.Escape+"/agent help\r")
	p.See(".ephemeral code", "/agent <message>")
}

func askSomeoneElse(p tab, _ *demo.Demo) {
	p.Click(".suggestions button", "ask Priya")
	p.See(".rooms [aria-pressed=true]", "DM")
	p.See(".person:has(.count)", "Priya")
	p.See("#events .tl-request", "Question to Priya")
	p.Click("#theme", "")
	p.shoot("dark")
	p.Click("#theme", "")
	p.Click("#sms .nudges button", "Priya has a new text")
	p.See(".sms.received", "Can I deploy during the sale?")
	p.lacks(".post", "ask Priya")
	p.write("sms", "After six, please")
	p.Click("#slack .nudges button", "Rohit has a Slack message")
	p.See(".post", "After six, please")
}

func writeMarkup(p tab, d *demo.Demo) {
	d.Box.Model.Set(standin.Echo)
	defer d.Box.Model.Set(d.Box.Script.Respond)
	const markup = `a <img src=x> & <!channel>`
	for pane, selector := range map[string]string{"slack": ".post", "email": ".letter", "sms": ".sms"} {
		p.write(pane, markup+" https://example.com/"+pane)
		p.See(selector+":has(.dead-link):is(.received, :has(.agent))", markup)
		p.See("#events .tl-human", markup+" https://example.com/"+pane)
	}
	if browsertest.Eval[bool](p.Page, `!!document.querySelector("main img, main a[href^=http]")`) {
		p.t.Error("a message became an image or a link")
	}
}

func beAStranger(p tab, _ *demo.Demo) {
	p.become("Stranger")
	p.write("sms", "deploy v1.4.2 to staging")
	p.See("#events > .notice", "took nothing from Stranger by SMS")
	p.shoot("stranger")
	p.lacks(".sms.received", "")
}

func useAPhone(p tab, _ *demo.Demo) {
	p.become("Rohit")
	p.Click(".rooms button", "#general")
	p.resize(1280, 680)
	p.shoot("laptop")
	p.resize(900, 800)
	p.shoot("tablet")
	p.resize(390, 800)
	p.lacks("#email, #sms, #events", "")
	p.shoot("narrow")
	p.Click(".suggestions button", "How is prod?")
	p.See(".sms.sent", "How is prod?")
	p.lacks("#slack", "")
	p.shoot("narrow-phone")
	p.Click("#tabs button", "Thread")
	p.See("#events .tl-agent", "Prod is fine")
	p.shoot("narrow-thread")
}

func outliveTheDemo(p tab, d *demo.Demo) {
	p.Click("#console", "")
	if token := browsertest.Eval[string](p.Page, `document.querySelector("dialog input").value`); token != d.Box.Gateway.Token() {
		p.t.Errorf("the console's token is shown as %q", token)
	}
	p.Click("dialog button", "Cancel")
	if err := d.Close(); err != nil {
		p.t.Error(err)
	}
	p.See("#offline", "The demo doesn't answer")
}

func TestExamplesOnThePage(t *testing.T) {
	support := start(t, demo.Options{Config: example("support")})
	p := open(t, support)
	p.See(".person:has(:checked)", "Dana")
	p.Click(".suggestions button", "Order 1042 arrived broken")
	p.Click(".nudges button", "Omar has a new text")
	p.See(".sms.received", "Can we send another?")
	p.write("sms", "None left in stock, refund it")
	p.See(".approval", "None left in stock")
	p.See(".rooms [aria-pressed=true]", "#refunds")
	p.Click("#restart", "")
	p.See("#toasts", "started again")
	p.become("Maya")
	p.Click(".approval button", "Approve")
	p.Click(".nudges button", "Dana has new mail")
	p.See(".letter", "we have refunded $48.00")
	p.See("#events .tl-agent", "we have refunded $48.00")
	p.shoot("support")
	story := browsertest.Eval[string](p.Page, `document.querySelector("#events ol").innerText`)
	for _, name := range []string{"Dana Weiss", "Omar Haddad", "Approved by Maya Lind"} {
		if !strings.Contains(story, name) {
			t.Errorf("the thread lacks %q:\n%s", name, story)
		}
	}

	p.Do(chromedp.Navigate(start(t, demo.Options{Config: example("howdy")}).URL))
	p.Click(".suggestions button", "Fire morning")
	p.See(".sms.received", "Shall I move Design review")
	p.write("sms", "yes")
	p.See(".sms.received", "Design review now starts at 15:30")
	p.shoot("howdy")

	p.Do(chromedp.Navigate(start(t, demo.Options{Config: example("deploybot")}).URL))
	p.Click(".suggestions button", "deploy the latest backend")
	p.See("#events .tl-step", "Prefetch")
	p.become("Priya")
	p.Click(".approval button", "Approve")
	p.See(".post", "v1.2.3 is in production")

	own := start(t, demo.Options{Config: write(t, "gateway.yaml", ownConfig)})
	p.Do(chromedp.Navigate(own.URL))
	p.Click(".suggestions button", "call restock")
	p.Until(`document.activeElement.value?.startsWith("call restock")`)
	p.shoot("own")
	if n := own.Box.Model.Count(); n != 0 {
		t.Errorf("a made-up suggestion was sent unseen: the model was asked %d times", n)
	}
	p.Click(".suggestions button", "Fire outage")
	p.Type("dialog textarea", "disk full")
	p.Click("dialog button", "Fire")
	p.See("#events pre", "disk full")
	p.See(".sms.received", "A trigger woke me")
	p.write("email", "call close_shop")
	p.See(".letter a[href*='/answer/']", "personal page")
	p.shoot("link")
	p.write("email", "yes")
	p.See(".letter", `close_shop answered: {"ok":true}`)

	t.Setenv("OPENAI_BASE_URL", own.Box.Model.URL())
	t.Setenv("OPENAI_MODEL", "local-1")
	p.Do(chromedp.Navigate(start(t, demo.Options{}).URL))
	p.See("#guide", "Answers come from local-1")
	p.lacks("#guide", "Stand-in")
}
