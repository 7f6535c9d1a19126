package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	openai "github.com/sashabaranov/go-openai"
)

// Request is one call to the model.
type Request struct {
	Messages []Message
	Tools    []Tool
	// Body is the request as it was sent.
	Body []byte

	ctx context.Context
}

// Message is one turn. Its Role is system, user, assistant or tool.
type Message struct {
	Role, Text string
	Calls      []Call
	// CallID names the call that a tool message answers.
	CallID string
}

// Call is a tool call. In a response, the server makes up an ID that is left empty.
type Call struct {
	ID, Name string
	// Arguments is JSON, unless a test wants otherwise.
	Arguments string
}

// Tool is a tool that the model is offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Context ends when the caller hangs up or the server closes. A Func that blocks must heed it.
func (r Request) Context() context.Context {
	if r.ctx == nil {
		return context.Background()
	}
	return r.ctx
}

// Offers reports whether the model may call a tool.
func (r Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t Tool) bool { return t.Name == name })
}

// WantsSummary reports whether this is a request for a summary, the only kind that has no tools.
func (r Request) WantsSummary() bool { return len(r.Tools) == 0 }

func parseRequest(body []byte) (Request, error) {
	var wire struct {
		Model    string
		Stream   bool
		Messages []struct {
			Role       string
			Content    content
			ToolCallID string            `json:"tool_call_id"`
			ToolCalls  []openai.ToolCall `json:"tool_calls"`
		}
		Tools []struct{ Function Tool }
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return Request{}, fmt.Errorf("the body is not a chat completion request: %w", err)
	}
	switch {
	case wire.Model == "":
		return Request{}, errors.New("model is required")
	case wire.Stream:
		return Request{}, errors.New("the stand-in doesn't stream")
	}
	r := Request{Body: body, Messages: make([]Message, len(wire.Messages))}
	for i, m := range wire.Messages {
		r.Messages[i] = Message{Role: m.Role, Text: m.Content.text, CallID: m.ToolCallID}
		if !m.Content.given && len(m.ToolCalls) == 0 {
			return Request{}, fmt.Errorf("messages[%d] has neither content nor tool_calls", i)
		}
		for _, call := range m.ToolCalls {
			r.Messages[i].Calls = append(r.Messages[i].Calls, Call{call.ID, call.Function.Name, call.Function.Arguments})
		}
	}
	for i, tool := range wire.Tools {
		if !toolName.MatchString(tool.Function.Name) {
			return Request{}, fmt.Errorf("the name of tools[%d] doesn't match %s", i, toolName)
		}
		r.Tools = append(r.Tools, tool.Function)
	}
	return r, checkHistory(r.Messages)
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// content is a string, or a list of parts of which only the text is kept.
type content struct {
	text  string
	given bool
}

func (c *content) UnmarshalJSON(data []byte) error {
	c.given = string(data) != "null"
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
	}
	return err
}

// checkHistory holds a request to OpenAI's rule: each call has exactly one result, before anything else is said.
func checkHistory(messages []Message) error {
	if len(messages) == 0 {
		return errors.New("messages is empty")
	}
	var open []string
	for i, m := range messages {
		switch {
		case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, m.Role):
			return fmt.Errorf("messages[%d] has the unknown role %q", i, m.Role)
		case m.Role == "tool":
			at := slices.Index(open, m.CallID)
			if at < 0 {
				return fmt.Errorf("messages[%d] answers %q, which is no open call of the message before it", i, m.CallID)
			}
			open = slices.Delete(open, at, at+1)
		case len(open) > 0:
			return fmt.Errorf("messages[%d] comes before the results of the calls %q", i, open)
		}
		for _, call := range m.Calls {
			if m.Role != "assistant" || call.ID == "" || slices.Contains(open, call.ID) || !toolName.MatchString(call.Name) {
				return fmt.Errorf("messages[%d] has a call that isn't the assistant's, or lacks a valid name or an id of its own", i)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %q have no results", open)
	}
	return nil
}
