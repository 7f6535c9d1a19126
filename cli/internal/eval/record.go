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
	"github.com/gateway/gateway/internal/view"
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
	r := recorder{
		c:    &Case{Description: "Recorded from thread " + string(t.ID) + ".", Tools: map[string]Results{}},
		hide: hide,
	}
	entries, err := r.gather(ctx, from, t)
	if err != nil {
		return nil, nil, err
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

type recorder struct {
	c        *Case
	hide     *evidence.Redactor
	warnings []string

	subAgents []string
	steps     []Step // of the latest turn
}

// entry is an event of a thread or of one of its sub-agents.
type entry struct {
	thread.Event
	in evidence.Thread
	// calls are those of a model's response.
	calls []evidence.Call
}

// gather records what the tools gave in a thread and its sub-agents, and returns their events in the order of their happening.
func (r *recorder) gather(ctx context.Context, from evidence.Source, t evidence.Thread) (all []entry, err error) {
	var others []entry
	for _, call := range t.Calls {
		if call.Child == "" {
			r.result(t, call)
			continue
		}
		r.subAgents = append(r.subAgents, call.Name)
		child, err := from.Read(ctx, call.Child)
		if err != nil {
			return nil, fmt.Errorf("read a sub-agent's %w", err)
		}
		entries, err := r.gather(ctx, from, child)
		if err != nil {
			return nil, err
		}
		others = append(others, entries...)
	}
	calls := map[int64][]evidence.Call{}
	for _, step := range t.Decisions() {
		calls[step.Seq] = step.Calls
	}
	// Clocks differ between replicas, so time only decides where a sub-agent's events go among the thread's own.
	slices.SortStableFunc(others, func(a, b entry) int { return a.At.Compare(b.At) })
	for _, e := range t.Events {
		for len(others) > 0 && others[0].At.Before(e.At) {
			all = append(all, others[0])
			others = others[1:]
		}
		all = append(all, entry{Event: e, in: t, calls: calls[e.Seq]})
	}
	return append(all, others...), nil
}

// result adds what came of a call to the case's tools, if one of them ran.
func (r *recorder) result(t evidence.Thread, call *view.Call) {
	if call.Started.IsZero() || call.Ended.Seq == 0 || slices.Contains(intents, call.Name) {
		return
	}
	result := Result{Args: r.pattern(call.Arguments)}
	if approval := lastApproval(t, call.ID); approval != nil {
		result.Args = r.pattern(string(approval.Arguments)) // an approver may have edited them
	}
	if call.State == view.Failed {
		result.Error = r.hide.Text(call.Result)
	} else {
		result.Result = r.value(call.Result)
	}
	r.c.Tools[call.Name] = append(r.c.Tools[call.Name], result)
}

// lastApproval returns nil for a call that needed none.
func lastApproval(t evidence.Thread, call string) *view.Request {
	for _, approval := range slices.Backward(t.Approvals) {
		if approval.Call == call {
			return approval
		}
	}
	return nil
}

func (r *recorder) warn(text string) {
	if !slices.Contains(r.warnings, text) {
		r.warnings = append(r.warnings, text)
	}
}

func (r *recorder) add(e entry) {
	delegated := e.in.Opened.Parent != nil
	switch data := e.Data.(type) {
	case *thread.HumanMessage:
		handled := slices.ContainsFunc(e.in.Received, func(m *view.Received) bool { return m.Seq == e.Seq && m.Handled != nil })
		if !data.Guest && (!handled || data.Command == thread.CommandNew || data.Command == thread.CommandCancel) {
			r.message(e, data)
		}
	case *thread.Trigger:
		if turn := (Turn{Trigger: data.Name}); !delegated {
			if data.Body != "" {
				turn.Body = &Value{r.hide.JSON(data.Body)}
			}
			r.begin(turn)
		}
	case *thread.ReminderDue:
		r.begin(Turn{Remind: true})
	case *thread.ContactAnswered:
		if data.Outcome == thread.OutcomeAnswered || data.Outcome == thread.OutcomeSkipped {
			r.begin(Turn{From: nameOf(data.From), Answer: cmp.Or(r.hide.Text(data.Text), "skip")})
		}
	case *thread.ApprovalDecided:
		if approval := lastApproval(e.in, data.Call); approval != nil && data.Refused == "" {
			r.vote(data, approval.Tool)
		}
	case *thread.ModelResponse:
		if !data.SetAside {
			r.steps = append(r.steps, Step{Delegated: delegated, Calls: e.calls})
		}
		if !delegated {
			r.c.Agent = data.Agent
		}
	case *thread.Stopped, *thread.OperatorMessage, *thread.RunEnded:
		r.warn("a case can't repeat the thread's " + data.Type() + " event")
	}
}

func nameOf(s thread.Sender) string { return cmp.Or(s.Person, s.Address) }

func (r *recorder) message(e entry, m *thread.HumanMessage) {
	if len(m.Attachments)+len(m.Earlier) > 0 {
		r.warn("attachments, and messages from before the agent was brought in, are left out")
	}
	turn := Turn{From: nameOf(m.From), Subject: r.hide.Text(m.Subject), Say: cmp.Or(r.hide.Text(m.Text), "(no text)")}
	if m.Command != "" && m.Command != thread.CommandOptIn {
		turn.Say = "/" + string(m.Command)
	}
	if c := e.in.Opened.Conversation; r.c.Via == "" {
		r.c.From = turn.From
		r.c.Via = m.Channel
		if !e.in.Opened.Private && m.Channel == c.Channel && c.Channel != thread.ChannelAPI {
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
	if m.Command == "" && awaitsAnswer(e) {
		r.begin(Turn{From: turn.From, Answer: turn.Say})
		return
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

// awaitsAnswer reports whether a question to the thread's own conversation was open at an event.
func awaitsAnswer(e entry) bool {
	return slices.ContainsFunc(e.in.Questions, func(q *view.Request) bool {
		endedBefore := func(c *view.Call) bool { return c.ID == q.Call && c.Ended.Seq != 0 && c.Ended.Seq < e.Seq }
		return len(q.Who) == 0 && q.Seq < e.Seq && !slices.ContainsFunc(e.in.Calls, endedBefore)
	})
}

func (r *recorder) vote(vote *thread.ApprovalDecided, tool string) {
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
		case call.Refused, !call.Acts() && !speech.Waits() && speech.To == "":
			continue
		case !call.Acts():
			arguments := map[string]any{}
			if speech.To != "" {
				arguments["to"] = speech.To
			}
			if speech.Waits() {
				arguments["wait"] = speech.Wait
			}
			wanted.Args = &Pattern{Value{arguments}}
		case slices.Contains(intents, call.Tool) || slices.Contains(r.subAgents, call.Tool):
			wanted.Args = nil // prose, times and ids, which differ from one trial to the next
		}
		turn.Expect.Calls = append(turn.Expect.Calls, wanted)
	}
}
