package evidence

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"

	openai "github.com/sashabaranov/go-openai"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/thread"
)

// example is one line of a chat fine-tuning file.
type example struct {
	Messages []chatMessage `json:"messages"`
	Tools    []chatTool    `json:"tools,omitempty"`
}

type chatMessage struct {
	Role    string            `json:"role"`
	Content string            `json:"content,omitempty"`
	Calls   []openai.ToolCall `json:"tool_calls,omitempty"`
	CallID  string            `json:"tool_call_id,omitempty"`
	// Weight is 0 on an assistant message that is only context: a prefetch, a refused call, or one that another line teaches.
	Weight *int `json:"weight,omitempty"`
}

// chatTool is openai.Tool, whose own encoder would escape HTML in a schema.
type chatTool struct {
	Type     string                    `json:"type"`
	Function openai.FunctionDefinition `json:"function"`
}

// WriteExamples writes a thread in chat fine-tuning format, and returns how many lines that took. Each decision stands
// after the context that the agent gives it. Decisions share a line for as long as each request continues the last.
func WriteExamples(ctx context.Context, out io.Writer, agents *agent.Service, hide *Redactor, t Thread) (lines int, err error) {
	var last agent.Prompt
	var answer *thread.ModelResponse
	var taught []int // the places of the line's decisions among its messages
	flush := func() error {
		if answer == nil {
			return nil
		}
		lines++
		_, err := fmt.Fprintln(out, JSON(newExample(last, answer, taught, hide)))
		return err
	}
	for _, step := range t.Decisions() {
		if len(step.Calls) == 0 || slices.ContainsFunc(step.Calls, func(c Call) bool { return c.Refused }) {
			continue
		}
		prompt, err := agents.Prompt(ctx, t.ID, t.Events, step.Seq)
		if err != nil {
			return lines, fmt.Errorf("thread %s: %w", t.ID, err)
		}
		if !continues(last, prompt) {
			if err := flush(); err != nil {
				return lines, err
			}
			taught = nil
		}
		last = prompt
		answer = step.Response
		taught = append(taught, len(prompt.Request.Messages))
	}
	err = flush()
	return lines, err
}

func continues(before, after agent.Prompt) bool {
	old := before.Request.Messages
	now := after.Request.Messages
	return len(now) > len(old) && now[len(old)].Role == agent.RoleAssistant &&
		reflect.DeepEqual(old, now[:len(old)]) && reflect.DeepEqual(before.Request.Tools, after.Request.Tools)
}

func newExample(prompt agent.Prompt, answer *thread.ModelResponse, taught []int, hide *Redactor) (e example) {
	call := func(id, name, arguments string) openai.ToolCall {
		function := openai.FunctionCall{Name: name, Arguments: hide.JSON(cmp.Or(arguments, "{}"))}
		return openai.ToolCall{ID: id, Type: openai.ToolTypeFunction, Function: function}
	}
	for i, m := range prompt.Request.Messages {
		message := chatMessage{Role: string(m.Role), Content: hide.JSON(m.Text), CallID: m.CallID}
		for _, c := range m.Calls {
			message.Calls = append(message.Calls, call(c.ID, c.Name, c.Arguments))
		}
		if m.Role == agent.RoleAssistant && !slices.Contains(taught, i) {
			message.Weight = new(0)
		}
		e.Messages = append(e.Messages, message)
	}
	final := chatMessage{Role: "assistant", Content: hide.Text(answer.Text)}
	for _, intent := range answer.Intents {
		final.Calls = append(final.Calls, call(intent.ID, intent.Name, intent.Arguments))
	}
	e.Messages = append(e.Messages, final)
	for _, offered := range prompt.Request.Tools {
		function := openai.FunctionDefinition{Name: offered.Name, Description: hide.Text(offered.Description), Parameters: offered.Parameters}
		if hidden := json.RawMessage(hide.JSON(string(offered.Parameters))); json.Valid(hidden) {
			function.Parameters = hidden
		}
		e.Tools = append(e.Tools, chatTool{Type: "function", Function: function})
	}
	return e
}
