package cli

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/thread"
)

// childDemo is `gateway demo` in a process of its own, which holds its store's file as any gateway would.
type childDemo struct {
	page, config string
	admin        admin.Client
	process      *exec.Cmd
}

func startChildDemo(t *testing.T, args ...string) *childDemo {
	t.Helper()
	d := &childDemo{process: gatewayProcess(t, append([]string{"demo", "--model", "stand-in", "--listen", "127.0.0.1:0"}, args...)...)}
	d.process.Stderr = t.Output()
	out, err := d.process.StdoutPipe()
	if err = errors.Join(err, d.process.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.stop)
	fields := map[string]*string{"Open": &d.page, "console": &d.admin.URL, "token": &d.admin.Token, "config": &d.config}
	for lines := bufio.NewScanner(out); d.config == ""; {
		if !lines.Scan() {
			t.Fatal("the demo ended before it printed its configuration")
		}
		if name, value, _ := strings.Cut(strings.TrimSpace(lines.Text()), " "); fields[name] != nil {
			*fields[name] = strings.TrimSpace(value)
		}
	}
	t.Setenv("GATEWAY_CONFIG", d.config)
	return d
}

func (d *childDemo) stop() {
	if d.process.ProcessState == nil {
		_, _ = d.process.Process.Signal(os.Interrupt), d.process.Wait()
	}
}

// act has a person do something on the demo's page.
func (d *childDemo) act(t *testing.T, action, who, text, on string) {
	t.Helper()
	body, _ := json.Marshal(map[string]string{"as": who, "text": text, "subject": "My order", "on": on})
	response, err := http.Post(d.page+"/api/"+action, "application/json", strings.NewReader(string(body)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		t.Fatalf("%s: %s", action, response.Status)
	}
}

// awaitSent waits until a message with a text has been sent, and returns its thread and the provider's id for it.
func (d *childDemo) awaitSent(t *testing.T, text string) (id, messageID string) {
	t.Helper()
	testkit.Eventually(t, "a message with "+text, func() bool {
		page, _ := d.admin.List(t.Context(), url.Values{})
		for _, listed := range page.Threads {
			detail, _ := d.admin.Get(t.Context(), listed.ID)
			for _, e := range detail.Events {
				sent, ok := e.Data.(*thread.MessageSent)
				if delivered, early := e.Data.(*thread.MessageDelivered); early { // a receipt can overtake the send's own answer
					sent, ok = (*thread.MessageSent)(delivered), true
				}
				if ok && strings.Contains(evidence.JSON(detail.Events[sent.Message-1]), text) {
					id = string(listed.ID)
					messageID = sent.ProviderID
					return true
				}
			}
		}
		return false
	})
	return id, messageID
}

// world returns everything that Slack, the mail server and Twilio hold.
func (d *childDemo) world(t *testing.T) string {
	t.Helper()
	response, err := http.Get(d.page + "/api/world")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	var line string
	for lines := bufio.NewReader(response.Body); err == nil && !strings.HasPrefix(line, "data: "); {
		line, err = lines.ReadString('\n')
	}
	var world struct {
		Slack        struct{ Messages []json.RawMessage }
		Mails, Texts []json.RawMessage
	}
	if err := json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &world); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%d in Slack, %d mails, %d texts", len(world.Slack.Messages), len(world.Mails), len(world.Texts))
}

func TestEvidenceCommands(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows can't send signals")
	}
	examples, _ := filepath.Abs("../examples")
	inEmptyDir(t)
	t.Setenv("TOOLS_URL", "")
	if err := os.CopyFS("examples", os.DirFS(examples)); err != nil {
		t.Fatal(err)
	}

	d := startChildDemo(t, "--config", "examples/support/gateway.yaml", "--store", "file:kept.db")
	d.act(t, "mail", "dana", "Order 1042 arrived broken. Can you help?", "")
	d.awaitSent(t, "Can we send another?")
	d.act(t, "sms", "omar", "None left in stock", "")
	_, card := d.awaitSent(t, `"card":`)
	d.act(t, "click", "maya", "Approve", strings.TrimPrefix(card, "C0REFUNDS:"))
	id, _ := d.awaitSent(t, "we have refunded $48.00")
	d.act(t, "sms", "maya", "Where is order 9999?", "")
	d.awaitSent(t, "I can't find order 9999")
	const label = evidence.StandInNotice
	before, stored := d.world(t), wantExit(t, "export --format markdown "+id, 0)

	// Each command first waits to see whether the file comes free, so these run side by side.
	var readers sync.WaitGroup
	beside := func(name string, test func(*testing.T)) { readers.Go(func() { t.Run(name, test) }) }
	beside("context", func(t *testing.T) {
		wantExit(t, "context "+id[:6], 0, "── system prompt You answer customers", "── tool definitions", "Order 1042 arrived broken", "→ refund", "tool results 3", label)
		var first evidence.Context
		_ = json.Unmarshal([]byte(wantExit(t, "context --json --at 3 "+id, 0)), &first)
		raw := wantExit(t, "context --raw --at 3 "+id, 0, label)
		// The stand-in counts a token for each four bytes that it really got.
		if first.Usage == nil || first.Usage.Input != len(raw)/4+1 || first.Bytes != len(raw) || strings.Contains(raw, "glass teapot") {
			t.Errorf("got %+v, and the request\n%s", first, raw)
		}
		wantExit(t, "context --at 999 "+id, exitMisuse, "has no such event")
		wantExit(t, "context zz", exitFailed, `no thread's id starts with "zz"`)
		wantExit(t, "context 000000000000000000000000", exitFailed, "no such thread")
	})

	beside("record and eval", func(t *testing.T) {
		recorded := wantExit(t, "eval record "+id, 0, "from: dana@example.org", "approve: refund", label)
		saveFile(t, "case.yaml", recorded)
		wantExit(t, "eval case.yaml --repeat 2", 0, "ok case 2/2 100% 4", label)
		saveFile(t, "case.yaml", strings.ReplaceAll(recorded, `"amount": 48`, `"amount": 20`))
		wantExit(t, "eval case.yaml --junit report.xml", exitFailed, "args.amount: want 20, got 48", "FAIL case 0/1")
		if junit, _ := os.ReadFile("report.xml"); !strings.Contains(string(junit), `tests="1" failures="1"`) {
			t.Errorf("report.xml holds\n%s", junit)
		}
		wantExit(t, "eval case.yaml --json", exitFailed, `"stand_in": true`, `"pass_rate": 0`)
		wantExit(t, "eval case.yaml --model cheap", exitMisuse, "choose from default, stand-in")
		wantExit(t, "eval --junit case.yaml examples", exitMisuse, "would overwrite case.yaml")
		saveFile(t, "case.yaml", "turns:\n  - say: hi\n    expect: {never: [refunds]}")
		wantExit(t, "eval case.yaml", exitMisuse, `case.yaml:3: "refunds" is not a tool`)
	})

	beside("replay", func(t *testing.T) {
		wantExit(t, "replay --since 1h --exit-code", 0, "6 decisions: 6 same", label)
		script, _ := os.ReadFile("examples/support/demo.yaml")
		saveFile(t, "examples/support/demo.yaml", strings.Replace(string(script), "look_up_order.price }}", "look_up_order.price / 2 }}", 1))
		changed := "replay " + id + " --config examples/support/gateway.yaml --model stand-in"
		wantExit(t, changed, 0, `- refund {"amount":48,`, `+ refund {"amount":24,`, "4 decisions: 3 same, 0 reworded, 1 different")
		wantExit(t, changed+" --exit-code --json", exitFailed, `"verdict": "different"`)
		wantExit(t, "replay", exitMisuse, "name the threads")
	})

	beside("export", func(t *testing.T) {
		lines := wantExit(t, "export --person dana@example.org --anonymize --redact R-\\d+", 0, `"tool_calls"`, "Exported 1 thread.", label)
		for _, private := range []string{"Dana", "dana@", "Omar", "R-1042", "9999"} {
			if strings.Contains(lines, private) || !json.Valid([]byte(lines)) {
				t.Errorf("want one line of JSON without %q, got\n%s", private, lines)
			}
		}
		wantExit(t, "export --format markdown --tool refund", 0, "# Thread "+id, "**Approved by Maya Lind · slack**", label)
		wantExit(t, "export --clean --channel sms", exitFailed, "nothing to export")
		wantExit(t, "export --format csv", exitMisuse, "use jsonl or markdown")
	})

	beside("stats", func(t *testing.T) {
		wantExit(t, "stats", 0, "look_up_order 2 0 1 0", "time to approval", "1 approved, 0 denied", label)
		wantExit(t, "stats --json --until 2001-01-01", 0, `"threads": 0`)
		wantExit(t, "stats --since yesterday", exitMisuse, "give an age")
	})

	readers.Wait()
	t.Run("nothing was sent or stored", func(t *testing.T) {
		if after := d.world(t); after != before {
			t.Errorf("there were %s, and now there are %s", before, after)
		}
		if after := wantExit(t, "export --format markdown "+id, 0); after != stored {
			t.Errorf("the thread was\n%s\nand is now\n%s", stored, after)
		}
	})

	t.Run("memories that only the running gateway can read", func(t *testing.T) {
		saveFile(t, "examples/howdy/demo.yaml", "rules: [{call: [{tool: remember, args: {fact: '{{ text }}'}}]}, {after: remember, say: Noted.}]")
		howdy := startChildDemo(t, "--config", "examples/howdy/gateway.yaml")
		howdy.act(t, "sms", "rohit", "I like oolong", "")
		id, _ := howdy.awaitSent(t, "Noted.")
		wantExit(t, "context "+id, 0, "⟦memory⟧", "── tool definitions", "→ remember", "the running gateway built this request")
		wantExit(t, "replay "+id, 0, "warning: memories and the content of attachments are left out")
	})

	t.Run("a store that can't be read", func(t *testing.T) {
		wantExit(t, "stats --store file:kept.db", exitFailed, "a running gateway holds the store")
		wantExit(t, "stats --store file:none.db", exitFailed, "there is no store at")
		text, _ := os.ReadFile(d.config)
		saveFile(t, "stale.yaml", strings.ReplaceAll(string(text), d.admin.Token, "another-token-of-some-length"))
		wantExit(t, "stats --config stale.yaml", exitFailed, "check that admin.listen and admin.token")
	})

	t.Run("after the demo, with no key", func(t *testing.T) {
		d.stop()
		t.Setenv("GATEWAY_CONFIG", "")
		wantExit(t, "stats --store file:kept.db", 0, "1 approved", label)
		wantExit(t, "context --sizes --config examples/support/gateway.yaml --store file:kept.db "+id, 0, "tool results 3", label)
		wantExit(t, "eval examples/flights", exitMisuse, "gateway.yaml:6: models.default.api_key", "--model stand-in")
		wantExit(t, "eval examples --model stand-in", exitMisuse, "the cases belong to both")
		wantExit(t, "eval examples/revenue --ablate --model stand-in", 0, "revenue full 3 4 0 no yes yes -", "5 of 5 arms", label)
	})
}
