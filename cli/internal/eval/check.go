package eval

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

// intents are the calls that the loop itself carries out.
var intents = []string{intent.ContactHuman, intent.Done, "schedule_reminder", "cancel", "remember", "forget"}

// expectation is an Expect with its place. Its turn counts from 1, and is 0 for the whole case's.
type expectation struct {
	Expect
	turn int
	key  string
}

func (c *Case) expectations() []expectation {
	all := []expectation{{c.Expect, 0, "expect"}}
	for i, turn := range c.Turns {
		all = append(all, expectation{turn.Expect, i + 1, itemKey("turns", i) + ".expect"})
	}
	return all
}

// eachWanted visits every call, and every group of calls, with its key.
func (e expectation) eachWanted(visit func(key string, w Wanted)) {
	var walk func(key string, list []Wanted)
	walk = func(key string, list []Wanted) {
		for i, w := range list {
			visit(itemKey(key, i), w)
			walk(itemKey(key, i)+".together", w.Together)
		}
	}
	walk(e.key+".calls", e.Calls)
	walk(e.key+".never", e.Never)
}

// prepare checks what can be checked without a configuration, and reads the scripts.
func (c *Case) prepare() error {
	p := &problems{c: c}
	if len(c.Turns) == 0 {
		p.add("turns", "a case needs turns, such as turns: [{say: Hello}]")
		return p.err()
	}
	expects := false
	for i, turn := range c.Turns {
		p.checkTurn(i, turn)
		expects = expects || turn.Say == "" && turn.Trigger == "" // the others fail if nothing waits for them
	}
	for _, e := range c.expectations() {
		p.checkExpectation(e)
		expects = expects || len(e.Calls)+len(e.Never) > 0 || cmp.Or(e.Asks, e.Reply, e.Steps, e.ToolCalls) != nil
	}
	if !expects {
		p.add("", "the case expects nothing, so it could never fail; add expect")
	}
	for _, tool := range slices.Sorted(maps.Keys(c.Tools)) {
		for i := range c.Tools[tool] {
			key := itemKey("tools."+tool, i)
			if c.lines[key] == 0 { // one entry, with no list around it
				key = "tools." + tool
			}
			p.prepareResult(key, &c.Tools[tool][i])
		}
	}
	return p.err()
}

func (p *problems) checkTurn(i int, turn Turn) {
	key := itemKey("turns", i)
	switch {
	case countTrue(turn.Say != "", turn.Answer != "", turn.Approve != "", turn.Deny != "", turn.Trigger != "", turn.Remind) != 1:
		p.add(key, "a turn needs exactly one of say, answer, approve, deny, trigger and remind")
	case i == 0 && turn.Say == "" && turn.Trigger == "":
		p.add(key, "the first turn must be say or trigger")
	case turn.Args != nil && turn.Approve == "":
		p.add(key+".args", "args is an approver's edit, so it goes with approve; expected arguments go under expect.calls")
	case turn.Body != nil && turn.Trigger == "":
		p.add(key+".body", "body goes with trigger")
	case turn.Comment != "" && turn.Approve+turn.Deny == "":
		p.add(key+".comment", "comment goes with approve or deny; for a remark of your own, use note")
	}
}

func (p *problems) checkExpectation(e expectation) {
	const text, count = "text in quotes, or operators such as {$contains: refund}", "a whole number, or operators such as {$max: 3}"
	checkScalar[string](p, e.key+".asks", e.Asks, text)
	checkScalar[string](p, e.key+".reply", e.Reply, text)
	checkScalar[int64](p, e.key+".steps", e.Steps, count)
	checkScalar[int64](p, e.key+".tool_calls", e.ToolCalls, count)
	e.eachWanted(func(key string, w Wanted) {
		switch group := len(w.Together) > 0; {
		case group && (w.Tool != "" || w.Args != nil):
			p.add(key, "together stands alone; move tool and args into its list")
		case group && strings.Contains(key, ".together"):
			p.add(key, "together can't hold another together")
		case !group && w.Tool == "":
			p.add(key, "an expected call needs a tool")
		}
		p.checkPattern(key+".args", w.Args)
	})
}

// checkScalar refuses a pattern that no value of type T could match.
func checkScalar[T string | int64](p *problems, key string, pattern *Pattern, want string) {
	if pattern == nil {
		return
	}
	_, fits := pattern.json.(T)
	if object, ok := pattern.json.(map[string]any); ok {
		fits = !slices.ContainsFunc(slices.Collect(maps.Keys(object)), func(key string) bool { return !isOperator(key) })
	}
	if !fits {
		p.add(key, "%s takes %s", key[strings.LastIndex(key, ".")+1:], want)
	}
	p.checkPattern(key, pattern)
}

func (p *problems) checkPattern(key string, pattern *Pattern) {
	if pattern != nil {
		if err := checkPattern(pattern.json); err != nil {
			p.add(key, "%v", err)
		}
	}
}

func (p *problems) prepareResult(key string, r *Result) {
	p.checkPattern(key+".args", r.Args)
	if countTrue(r.Result != nil, r.Error != "", r.Script != "") != 1 {
		p.add(key, "a tool's entry needs exactly one of result, error and script")
	}
	path := r.Script
	if path == "" {
		return
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(p.c.File), path)
	}
	_, err := os.Stat(path) // LoadScript takes a missing file for an empty one
	if err == nil {
		r.script, err = standin.LoadScript(path)
	}
	if err != nil {
		p.add(key+".script", "script: %v", err)
	}
}

// vet finds the names in a case that the configuration lacks. Such a name under `never` would pass for ever.
func (c *Case) vet(cfg *config.Config) error {
	p := &problems{c: c}
	directory := people.New(cfg.People)
	agents := slices.Sorted(maps.Keys(cfg.Agents))
	tools := slices.Sorted(maps.Keys(cfg.Tools))
	p.among("agent", c.Agent, "an agent", agents)
	for i, turn := range c.Turns {
		key := itemKey("turns", i)
		who := turn.From
		whoKey := key + ".from"
		var via string
		if turn.Say != "" {
			via = c.Via
			if who == "" {
				who = c.From
				whoKey = "from"
			}
		}
		switch from, err := identify(directory, channelsOf(cfg), who, via); {
		case err != nil:
			p.add(whoKey, "%v", err)
			return p.err() // every other turn would say the same
		case i == 0 && turn.Say != "" && len(agents) > 1 && cmp.Or(c.Agent, cfg.Channels.Routing(from.Channel).Agent) == "":
			p.add("", "say which agent the case is for, with agent; choose from %s", strings.Join(agents, ", "))
		}
		p.among(key+".trigger", turn.Trigger, "a trigger", slices.Sorted(maps.Keys(cfg.Triggers)))
		p.among(key, turn.Approve+turn.Deny, "a tool", slices.Concat(tools, agents))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		p.among("tools."+name, name, "a tool", tools)
	}
	for _, e := range c.expectations() {
		e.eachWanted(func(key string, w Wanted) {
			p.among(key, w.Tool, "a tool, an agent or an intent", slices.Concat(tools, agents, intents))
		})
	}
	return p.err()
}

func (p *problems) among(key, name, what string, known []string) {
	switch {
	case name == "" || slices.Contains(known, name):
	case len(known) == 0:
		p.add(key, "%q is not %s; the configuration has none", name, what)
	default:
		p.add(key, "%q is not %s; choose from %s", name, what, display.Clip(strings.Join(known, ", "), 300))
	}
}

func countTrue(facts ...bool) int { return countFunc(facts, func(fact bool) bool { return fact }) }
