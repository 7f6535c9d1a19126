package standin_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, text string) *standin.Script {
	t.Helper()
	script, err := standin.LoadScript(write(t, t.TempDir(), "demo.yaml", text))
	if err != nil {
		t.Fatal(err)
	}
	return script
}

func TestRules(t *testing.T) {
	script := load(t, "\ufeff"+`
rules:
  - {match: '^pay (?P<sum>\d+)', when: int(match.sum) > 100, say: Too much.}
  - {match: '^pay (?P<sum>\d+)', call: [{tool: pay, args: {sum: "{{ int(match.sum) }}", note: "for {{ match.sum }}"}}]}
  - {match: ^fly, call: [{tool: not_offered}]}
  - {match: ^fly, say: I can't.}
  - {match: ^hush}
  - {match: '^repeat (?P<it>.+)', say: "<{{ match.it }}>"}
  - {match: '^work out (?P<sum>.+)', say: "{{ fixed(calc(match.sum), 2) }}"}
  - {match: ^year, say: "{{ extract(text, 'in ([0-9]+)') }}"}
`)
	tools := []standin.Tool{{Name: "done"}, {Name: "pay", Parameters: json.RawMessage(`{"required": ["sum"], "properties": {"sum": {"type": "integer"}}}`)}}
	for text, want := range map[string]string{
		"pay 500":             "Too much.",
		"PAY 5":               `pay {"note":"for 5","sum":5}`,
		"fly":                 "I can't.",
		"hush":                "done {}",
		"repeat {{ 1 + 1 }}":  "<{{ 1 + 1 }}>",
		"work out (1 + 2)/4":  "0.75",
		"work out 1/0":        `Rule 7 of demo.yaml failed: "1/0" has no value`,
		"work out len(text)":  `Rule 7 of demo.yaml failed: "len(text)" is not arithmetic`,
		"year 3, in 1999":     "1999",
		"call pay":            `pay {"sum":1}`,
		`call pay {"sum": 7}`: `pay {"sum": 7}`,
		"what else?":          "I'm a stand-in",
	} {
		response := script.Respond(standin.Request{Messages: []standin.Message{{Role: "user", Text: text}}, Tools: tools})
		got := response.Text
		if len(response.Calls) > 0 {
			got = response.Calls[0].Name + " " + response.Calls[0].Arguments
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestToolAnswers(t *testing.T) {
	script := load(t, `
tools:
  double: {twice: "{{ args.n * 2 }}", of: ["n is {{ args.n }}"]}
  text: just words
  broken: '{{ fail("out of " + args.what) }}'
`)
	for tool, want := range map[string]string{"double": `{"of":["n is 2"],"twice":4}`, "text": "just words", "other": `{"ok":true}`} {
		if got, err := script.Tool(tool, map[string]any{"n": 2}); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", tool, got, err, want)
		}
	}
	if _, err := script.Tool("broken", map[string]any{"what": "tea"}); err == nil || err.Error() != "out of tea" {
		t.Errorf("a failing tool: %v", err)
	}
}

func TestMistakesInAScriptAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"about:\u00a0Hi\nrules: []":                "no-break space",
		"rule: []":                                 `unknown field "rule"`,
		"rules: [{}, {match: '('}]":                "rule 2: error parsing regexp",
		"rules: [{when: txet == ''}]":              "rule 1: unknown name txet",
		"rules: [{when: text}]":                    "rule 1: expected bool",
		"rules: [{say: hi, call: [{tool: t}]}]":    "both say and call",
		"rules: [{call: [{args: {a: 1}}]}]":        "rule 1: a call needs a tool",
		"tools: {t: '{{ 1 + }}'}":                  "tools.t: unexpected token",
		"suggestions: [{via: fax, text: hi}]":      "suggestion 1 needs",
		"visitors: [{name: Dana}]":                 "visitor 1 needs a key",
		"visitors: [{key: dana}, {key: dana}]":     "visitor 2 needs a key of its own",
		"visitors: [{key: dana, phone: +1415555}]": "visitor 1: write the phone in quotes",
	} {
		if _, err := standin.LoadScript(write(t, t.TempDir(), "demo.yaml", text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// The stand-in reads the gateway's prompts back, so this holds it to what the gateway really writes.
func TestScopeIsTheSameInBothRenderings(t *testing.T) {
	for _, rendering := range []string{"native", "xml"} {
		t.Run(rendering, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			write(t, dir, "demo.yaml", `
tools:
  stock: {tea: 3}
  order: {ordered: "{{ args.count }}"}
  broken: '{{ fail("no kettle") }}'
rules:
  - {match: ^who, say: "{{ from }}, {{ person }}, {{ channel }}, {{ cause }}, {{ results.stock.tea }}: {{ text }}"}
  - {match: ^order, call: [{tool: contact_human, args: {message: "How many?", wait: answer}}]}
  - {when: 'question == "How many?"', call: [{tool: order, args: {count: "{{ int(text) }}"}}]}
  - {after: order, say: "{{ tool }}: {{ args.count }} asked, {{ result.ordered }} ordered, {{ len(messages) }} messages"}
`)
			s := sandboxtest.Start(t, sandbox.Options{File: write(t, dir, "gateway.yaml", `
agents: {shop: {prompt: Help., context: `+rendering+`, tools: [stock, order, broken], prefetch: [stock]}}
tools:
  stock: {description: d, http: {url: "${TOOLS_URL}/stock"}}
  order: {description: d, http: {url: "${TOOLS_URL}/order"}, parameters: {type: object, properties: {count: {type: integer}}}}
  broken: {description: d, http: {url: "${TOOLS_URL}/broken"}}
`)})
			for _, step := range [][3]string{
				{"who <b> & \"I\"\nam", "rohit", "Rohit Rao, rohit, sms, message, 3: who <b> & \"I\"\nam"},
				{"order tea", "rohit", "How many?"},
				{"4", "rohit", "order: 4 asked, 4 ordered, 3 messages"},
				{"call broken", "rohit", "no kettle"},
				{"ask Priya by sms: Milk?", "priya", "Milk?"},
				{"well?", "rohit", "I'm still waiting"},
				{"never mind", "rohit", "I've withdrawn it."},
				{"remind me in 1 second to pour", "rohit", "Reminder: pour"},
			} {
				s.Text("rohit", step[0])
				s.AwaitText(step[1], step[2])
			}
		})
	}
}
