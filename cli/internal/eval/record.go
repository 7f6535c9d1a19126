package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/token"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/thread"
)

// Record turns a thread, with those of its sub-agents, into a case that expects the same calls. Replies become notes,
// since a model rarely says a thing the same way twice. The warnings name what a case can't hold.
func Record(ctx context.Context, from evidence.Source, t evidence.Thread, hide *evidence.Redactor) (c *Case, warnings []string, err error) {
	opened := t.Opened
	if opened.Parent != nil {
		return nil, nil, fmt.Errorf("this is a sub-agent's thread; record its parent, %s", opened.Parent.Thread)
	}
	if opened.ForkOf.Thread != "" {
		return nil, nil, fmt.Errorf("this is a fork, and a case can't start midway; record %s, and edit its turns", opened.ForkOf.Thread)
	}
	entries, err := family(ctx, from, t)
	if err != nil {
		return nil, nil, err
	}
	r := recorder{
		c:    &Case{Description: "Recorded from thread " + string(t.ID) + ".", Tools: map[string]Results{}},
		hide: hide, opened: opened, arguments: map[callKey]string{}, running: map[callKey]bool{}, asked: map[callKey]string{},
	}
	for _, e := range entries {
		r.add(e)
	}
	r.endTurn()
	if len(r.c.Turns) == 0 || r.c.Agent == "" {
		return nil, nil, errors.New("the agent has not answered anything in this thread")
	}
	return r.c, r.warnings, nil
}

// YAML writes a case as [Load] reads it.
func (c *Case) YAML() ([]byte, error) {
	return yaml.MarshalWithOptions(c, yaml.IndentSequence(true), yaml.CustomMarshaler(func(text string) ([]byte, error) {
		if plainText.MatchString(text) && !token.IsNeedQuoted(text) {
			return []byte(text), nil
		}
		return []byte(evidence.JSON(text)), nil
	}))
}

// plainText is what surely needs no quotes. The library alone leaves some texts bare that it can't read back, such as "? x".
var plainText = regexp.MustCompile(`^\pL[\pL\pN _.,!?'@-]*$`)

// entry is an event of a thread or of one of its sub-agents.
type entry struct {
	thread.Event
	thread    thread.ID
	delegated bool
	step      []evidence.Call
	handled   thread.Handling
}

type callKey struct {
	thread thread.ID
	call   string
}

// family returns the events of a thread and its sub-agents, in the order of their happening.
func family(ctx context.Context, from evidence.Source, t evidence.Thread) ([]entry, error) {
	steps := map[int64][]evidence.Call{}
	handled := map[int64]thread.Handling{}
	for _, step := range t.Decisions() {
		steps[step.Seq] = step.Calls
	}
	for _, r := range t.Received {
		if r.Handled != nil {
			handled[r.Seq] = r.Handled.As
		}
	}
	var own, others []entry
	for _, call := range t.Calls {
		if call.Child == "" {
			continue
		}
		child, err := evidence.Read(ctx, from, call.Child)
		if err != nil {
			return nil, fmt.Errorf("read a sub-agent's %w", err)
		}
		entries, err := family(ctx, from, child)
		if err != nil {
			return nil, err
		}
		others = append(others, entries...)
	}
	for _, e := range t.Events {
		own = append(own, entry{e, t.ID, t.Opened.Parent != nil, steps[e.Seq], handled[e.Seq]})
	}
	// Clocks differ between replicas, so time only decides where a sub-agent's events go among the thread's own.
	slices.SortStableFunc(others, func(a, b entry) int { return a.At.Compare(b.At) })
	var all []entry
	for _, e := range own {
		for len(others) > 0 && others[0].At.Before(e.At) {
			all = append(all, others[0])
			others = others[1:]
		}
		all = append(all, e)
	}
	return append(all, others...), nil
}

type recorder struct {
	c        *Case
	hide     *evidence.Redactor
	opened   thread.Opened
	warnings []string

	steps     []Step // of the latest turn
	arguments map[callKey]string
	running   map[callKey]bool
	// asked holds the tool of each open request for approval, and contact_human for a question in the conversation itself.
	asked map[callKey]string
}

func (r *recorder) warn(text string) {
	if !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

func (r *recorder) add(e entry) {
	switch data := e.Data.(type) {
	case *thread.HumanMessage:
		if !data.Guest && (e.handled == "" || data.Command == thread.CommandNew || data.Command == thread.CommandCancel) {
			r.message(data)
		}
	case *thread.Trigger:
		if turn := (Turn{Trigger: data.Name}); !e.delegated {
			if data.Body != "" {
				turn.Body = &Value{r.hide.JSON(data.Body)}
			}
			r.begin(turn)
		}
	case *thread.ReminderDue:
		r.begin(Turn{Remind: true})
	case *thread.ContactStarted:
		if len(data.Recipients) == 0 {
			r.asked[callKey{e.thread, data.Call}] = intent.ContactHuman
		}
	case *thread.ContactAnswered:
		if data.Outcome == thread.OutcomeAnswered || data.Outcome == thread.OutcomeSkipped {
			r.begin(Turn{From: nameOf(data.From), Answer: cmp.Or(r.hide.Text(data.Text), "skip")})
		}
	case *thread.ApprovalRequested:
		r.asked[callKey{e.thread, data.Call}] = data.Tool
		r.arguments[callKey{e.thread, data.Call}] = string(data.Arguments)
	case *thread.ApprovalDecided:
		r.vote(data, r.asked[callKey{e.thread, data.Call}])
	case *thread.Prefetched:
		r.intend(e.thread, data.Intents)
	case *thread.ModelResponse:
		r.intend(e.thread, data.Intents)
		if !data.SetAside {
			r.steps = append(r.steps, Step{Delegated: e.delegated, Calls: e.step})
		}
		if !e.delegated {
			r.c.Agent = data.Agent
		}
	case *thread.ToolStarted:
		r.running[callKey{e.thread, data.Call}] = data.Child == "" && !slices.Contains(intents, data.Tool)
	case *thread.ToolResult:
		r.result(callKey{e.thread, data.Call}, data.Tool, Result{Result: r.value(data.Result)})
	case *thread.Error:
		r.result(callKey{e.thread, data.Call}, data.Tool, Result{Error: r.hide.Text(data.Message)})
	case *thread.Stopped, *thread.OperatorMessage, *thread.RunEnded:
		r.warn("a case can't repeat the thread's " + data.Type() + " event")
	}
}

func nameOf(s thread.Sender) string { return cmp.Or(s.Person, s.Address) }

func (r *recorder) intend(id thread.ID, calls []thread.Intent) {
	for _, call := range calls {
		r.arguments[callKey{id, call.ID}] = call.Arguments
	}
}

func (r *recorder) message(m *thread.HumanMessage) {
	if len(m.Attachments)+len(m.Earlier) > 0 {
		r.warn("attachments, and messages from before the agent was brought in, are left out")
	}
	turn := Turn{From: nameOf(m.From), Subject: r.hide.Text(m.Subject), Say: cmp.Or(r.hide.Text(m.Text), "(no text)")}
	if m.Command != "" && m.Command != thread.CommandOptIn {
		turn.Say = "/" + string(m.Command)
	}
	if c := r.opened.Conversation; r.c.Via == "" {
		r.c.From = turn.From
		r.c.Via = m.Channel
		if !r.opened.Private && m.Channel == c.Channel && c.Channel != thread.ChannelAPI {
			r.c.In = c.Peer
		}
	}
	if m.Channel != r.c.Via {
		r.warn("messages that came by another channel than the first are left out")
		return
	}
	if turn.From == r.c.From {
		turn.From = ""
	}
	for _, tool := range r.asked {
		if tool == intent.ContactHuman && m.Command == "" {
			r.begin(Turn{From: turn.From, Answer: turn.Say})
			return
		}
	}
	// Messages that the agent answered together become one.
	if n := len(r.c.Turns); n > 0 && len(r.steps) == 0 && m.Command == "" {
		if last := &r.c.Turns[n-1]; last.Say != "" && last.Say[0] != '/' && last.From == turn.From {
			last.Say += "\n" + turn.Say
			return
		}
	}
	r.begin(turn)
}

func (r *recorder) vote(vote *thread.ApprovalDecided, tool string) {
	if vote.Refused != "" || tool == "" {
		return
	}
	turn := Turn{From: nameOf(vote.By), Deny: tool, Comment: r.hide.Text(vote.Comment)}
	if vote.Approved {
		turn.Approve = tool
		turn.Deny = ""
		if vote.Arguments != nil {
			turn.Args = r.value(string(vote.Arguments))
		}
	}
	r.begin(turn)
}

func (r *recorder) result(key callKey, tool string, result Result) {
	delete(r.asked, key)
	if r.running[key] {
		result.Args = r.pattern(r.arguments[key])
		r.c.Tools[tool] = append(r.c.Tools[tool], result)
	}
}

// value keeps a text as it is, unless it is JSON that would be written back the same.
func (r *recorder) value(text string) *Value {
	text = r.hide.JSON(text)
	if decoded, ok := evidence.Decode(text); ok && strings.ContainsAny(text[:1], "{[") && evidence.JSON(decoded) == text {
		return &Value{decoded}
	}
	return &Value{text}
}

func (r *recorder) pattern(arguments string) *Pattern {
	text := evidence.Canonical(r.hide.JSON(arguments))
	decoded, ok := evidence.Decode(text)
	switch {
	case !ok || text == "{}":
		return nil
	case strings.Contains(text, `"$`): // a key of its own could be taken for an operator
		decoded = map[string]any{"$is": decoded}
	}
	return &Pattern{Value{decoded}}
}

func (r *recorder) begin(turn Turn) {
	r.endTurn()
	if len(r.c.Turns) > 0 || turn.Say != "" || turn.Trigger != "" {
		r.c.Turns = append(r.c.Turns, turn)
	}
}

// endTurn makes the steps that followed the latest turn its expectations.
func (r *recorder) endTurn() {
	steps := r.steps
	r.steps = nil
	if len(r.c.Turns) == 0 || len(steps) == 0 {
		return
	}
	turn := &r.c.Turns[len(r.c.Turns)-1]
	turn.Expect.Steps = &Pattern{Value{map[string]any{"$max": len(steps)}}}
	if reply := replyOf(steps); reply != "" {
		turn.Note = "The agent said: " + r.hide.Text(reply)
		turn.Expect.Reply = &Pattern{Value{map[string]any{"$not": ""}}}
	}
	for _, call := range callsOf(steps) {
		wanted := Wanted{Tool: call.Tool, Args: r.pattern(call.Arguments)}
		switch speech := call.Speech(); {
		case call.Refused, !call.Acts() && !speech.Asks() && speech.To == "":
			continue
		case !call.Acts():
			arguments := map[string]any{}
			if speech.To != "" {
				arguments["to"] = speech.To
			}
			if speech.Asks() {
				arguments["wait"] = speech.Wait
			}
			wanted.Args = &Pattern{Value{arguments}}
		case slices.Contains(intents, call.Tool) || r.delegates(call):
			wanted.Args = nil // prose, times and ids, which differ from one trial to the next
		}
		turn.Expect.Calls = append(turn.Expect.Calls, wanted)
	}
}

// delegates reports whether a call has the form of one to another agent.
func (r *recorder) delegates(call evidence.Call) bool {
	decoded, _ := evidence.Decode(call.Arguments)
	arguments, _ := decoded.(map[string]any)
	return len(arguments) == 1 && arguments["task"] != nil && r.c.Tools[call.Tool] == nil
}
