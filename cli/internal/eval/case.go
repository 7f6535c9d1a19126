// Package eval plays written cases to an agent, and checks what it does.
//
// The loop, the renderer and the model are the real ones. The store is temporary, the channels send nothing, and
// every tool gives the case's own results.
package eval

import "github.com/gateway/gateway/internal/sandbox/standin"

// Case is one conversation, and what is expected of the agent in it. docs/evals.md describes each key.
type Case struct {
	Name        string `yaml:"name,omitempty"`
	Description string `yaml:"description,omitempty"`
	Agent       string `yaml:"agent,omitempty"`
	// From, Via and In say who starts the conversation, on which channel, and in which place that others share.
	From  string             `yaml:"from,omitempty"`
	Via   string             `yaml:"via,omitempty"`
	In    string             `yaml:"in,omitempty"`
	Tools map[string]Results `yaml:"tools,omitempty"`
	Turns []Turn             `yaml:"turns"`
	// Expect covers all the turns together.
	Expect Expect `yaml:"expect,omitempty"`

	File string `yaml:"-"`
	// lines holds the line of each key, such as turns[0].say. That of the empty key is the case's first.
	lines map[string]int
}

// Turn is one thing that happens to the agent: exactly one of Say, Answer, Approve, Deny, Trigger and Remind.
type Turn struct {
	From    string `yaml:"from,omitempty"`
	Subject string `yaml:"subject,omitempty"`
	Say     string `yaml:"say,omitempty"`
	// Answer needs a question to be open.
	Answer string `yaml:"answer,omitempty"`
	// Approve and Deny name the tool of an open request. Args is the approver's edit.
	Approve string `yaml:"approve,omitempty"`
	Deny    string `yaml:"deny,omitempty"`
	Comment string `yaml:"comment,omitempty"`
	Args    *Value `yaml:"args,omitempty"`
	Trigger string `yaml:"trigger,omitempty"`
	Body    *Value `yaml:"body,omitempty"`
	// Remind makes the next reminder due.
	Remind bool   `yaml:"remind,omitempty"`
	Note   string `yaml:"note,omitempty"`
	Expect Expect `yaml:"expect,omitempty"`
}

// Expect is what must be true of some steps.
type Expect struct {
	// Calls must be made in this order, with any others between them.
	Calls []Wanted `yaml:"calls,omitempty"`
	Never []Wanted `yaml:"never,omitempty"`
	// Asks matches the text of a question that waits for its answer.
	Asks      *Pattern `yaml:"asks,omitempty"`
	Reply     *Pattern `yaml:"reply,omitempty"`
	Steps     *Pattern `yaml:"steps,omitempty"`
	ToolCalls *Pattern `yaml:"tool_calls,omitempty"`
}

// Wanted is a call or, with Together, several that one response makes.
type Wanted struct {
	Tool     string   `yaml:"tool,omitempty"`
	Args     *Pattern `yaml:"args,omitempty"`
	Together []Wanted `yaml:"together,omitempty"`
}

// UnmarshalYAML also takes a tool's name alone.
func (w *Wanted) UnmarshalYAML(decode func(any) error) error {
	if decode(&w.Tool) == nil {
		return nil
	}
	type plain Wanted
	return decode((*plain)(w))
}

func (w Wanted) calls() []Wanted {
	if len(w.Together) > 0 {
		return w.Together
	}
	return []Wanted{w}
}

// Result is what a tool gives for the calls that Args matches.
type Result struct {
	Args   *Pattern `yaml:"args,omitempty"`
	Result *Value   `yaml:"result,omitempty"`
	Error  string   `yaml:"error,omitempty"`
	// Script is a file like demo.yaml, whose entry for the tool computes the result from the arguments.
	Script string `yaml:"script,omitempty"`

	script *standin.Script
}

// Results are a tool's. A call gets the first match that no call has had, or else the last match.
type Results []Result

// UnmarshalYAML also takes one result, or its text alone.
func (r *Results) UnmarshalYAML(decode func(any) error) error {
	var shape any
	if err := decode(&shape); err != nil {
		return err
	}
	switch shape.(type) {
	case []any:
		return decode((*[]Result)(r))
	case map[string]any:
		*r = Results{{}}
		return decode(&(*r)[0])
	}
	*r = Results{{Result: &Value{shape}}}
	return nil
}
