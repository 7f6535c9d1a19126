package eval

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/thread"
)

// rerecord plays a case, records the thread that it started, and checks that the recording leads to the same steps.
func rerecord(t *testing.T, runner *Runner, c *Case) (path, text string) {
	t.Helper()
	w, err := newWorld(t.Context(), runner.safe, c, http.DefaultTransport)
	if err != nil {
		t.Fatal(err)
	}
	defer w.close()
	var first Trial
	if err := w.run(t.Context(), &first); err != nil || first.Failures != nil {
		t.Fatal(err, first.Failures)
	}
	threads, _ := w.threads(t.Context())
	origin := slices.IndexFunc(threads, func(t evidence.Thread) bool {
		return t.ID == w.origin.Conversation.ID() || t.Opened.Conversation.Channel == thread.ChannelTrigger
	})
	hide, _ := evidence.NewRedactor(runner.safe.Config, nil, false)
	recorded, warnings, err := Record(t.Context(), evidence.Stored{Store: w.Store}, threads[origin], hide)
	if err != nil || warnings != nil {
		t.Fatal(err, warnings)
	}
	written, err := recorded.YAML()
	if err != nil {
		t.Fatal(err)
	}
	path = writeCase(t, string(written))
	report, shown := play(t, runnerOf(t, runner.safe.Config, path), Options{})
	if again := report.Outcomes[0].Trials[0]; !report.OK || evidence.JSON(again.Steps) != evidence.JSON(first.Steps) {
		t.Fatalf("the recording\n%s\ngave\n%s\n%v\nwant\n%v", written, shown, again.Steps, first.Steps)
	}
	return path, string(written)
}

func TestARecordingOfEveryExamplePlaysTheSame(t *testing.T) {
	for _, name := range []string{"support", "howdy", "deploybot", "flights"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(examples, name)
			runner := runnerOf(t, exampleOnStandIn(t, dir), dir)
			for _, c := range runner.cases {
				rerecord(t, runner, c)
			}
		})
	}
}

func TestARecordingFailsOnceTheModelChanges(t *testing.T) {
	t.Parallel()
	model := startModel(t, inTurn(standin.Do("stock", tea), howMany, standin.Do("order", twoTeas), finished))
	cfg := shopWith(t, model.URL())
	runner := runnerOf(t, cfg, writeCase(t, ordering))
	path, _ := rerecord(t, runner, runner.cases[0])
	model.Set(inTurn(standin.Do("stock", tea), howMany, standin.Do("order", standin.Args{"item": "jam", "count": 2}), finished))
	if report, text := play(t, runnerOf(t, cfg, path), Options{}); report.OK || !strings.Contains(text, `args.item: want "tea", got "jam"`) {
		t.Errorf("got\n%s", text)
	}
}

func TestARecordingKeepsAwkwardTextAsText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"a\n---\nturns: []", "# no: [comment", "null", "~", "0x10", "2026-03-02", "*star", "- a\n  b\t'c' \"d\" \\n", "é 🙂 \x1b[0m\u2028x", "x\n\n  y", "? x", "{\"b\": 1.0, \"$a\": 2}", "<<", "a: b\r\nc",
	} {
		t.Run(text, func(t *testing.T) {
			t.Parallel()
			model := startModel(t, func(r standin.Request) standin.Response {
				if last := r.Last(); last.Kind == standin.KindMessage {
					return standin.Do("stock", standin.Args{"item": last.Text})
				}
				return standin.Echo(r)
			})
			runner := runnerOf(t, shopWith(t, model.URL()), writeCase(t, "turns: [{say: hi}]\nexpect: {steps: 2}"))
			c := runner.cases[0]
			c.Turns[0].Say, c.Tools = text, map[string]Results{"stock": {{Result: &Value{text}}}}
			rerecord(t, runner, c)
		})
	}
}

func TestARecordingHoldsASubAgentsCallsAndApprovals(t *testing.T) {
	t.Parallel()
	model := startModel(t, func(r standin.Request) standin.Response {
		if r.Offers("clerk") {
			return inTurn(standin.Do("clerk", standin.Args{"task": "refund the tea"}), finished)(r)
		}
		return inTurn(standin.Do("refund", twoTeas), standin.Say("Refunded."))(r)
	})
	cfg := shopWith(t, model.URL())
	clerk, boss := cfg.Agents["shop"], cfg.Agents["shop"]
	boss.Tools = config.Strings{"clerk"}
	cfg.Agents["shop"], cfg.Agents["clerk"] = boss, clerk
	runner := runnerOf(t, cfg, writeCase(t, refunding+"expect: {calls: [clerk, refund], reply: {$contains: on their way}}"))
	if _, text := rerecord(t, runner, runner.cases[0]); !strings.Contains(text, "approve: refund") || !strings.Contains(text, "refunded one") {
		t.Errorf("got\n%s", text)
	}
}

func TestAThreadWithNoBeginningOfItsOwnIsNotRecorded(t *testing.T) {
	for want, opened := range map[string]*thread.Opened{
		"record 5f0c2a":    {ForkOf: thread.Ref{Thread: "5f0c2a", Seq: 1}},
		"has not answered": {},
	} {
		story := evidence.NewThread("", []thread.Event{{Seq: 1, Data: opened}})
		if _, _, err := Record(t.Context(), nil, story, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARecordingHoldsAnEditAndAToolsError(t *testing.T) {
	t.Parallel()
	model := startModel(t, inTurn(standin.Do("refund", twoTeas), finished))
	const edited = `from: rohit
tools: {refund: {error: the till is shut}}
turns: [{say: Refund my tea}, {approve: refund, args: {item: tea, count: 1}}]`
	runner := runnerOf(t, shopWith(t, model.URL()), writeCase(t, edited))
	path, text := rerecord(t, runner, runner.cases[0])
	results := runnerOf(t, runner.safe.Config, path).cases[0].Tools["refund"]
	if len(results) != 1 || results[0].Args.Text() != `{"count":1,"item":"tea"}` || !strings.HasSuffix(results[0].Error, "the till is shut") {
		t.Errorf("got\n%s", text)
	}
}
