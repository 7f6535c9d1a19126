package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/gateway/gateway/thread"
)

// outputItem is an item of a response, with the fields that go-openai lacks.
type outputItem struct {
	openai.ResponseOutputItem
	EncryptedContent string `json:"encrypted_content,omitempty"`
	Phase            string `json:"phase,omitempty"`
}

func (e *endpoint) respond(ctx context.Context, x *exchange, r Request) (*thread.ModelResponse, error) {
	// The thread is the only record, so the provider stores nothing and hands its reasoning over instead.
	request := openai.CreateResponseRequest{Model: e.Name, Store: new(false), MaxOutputTokens: e.MaxOutputTokens}
	if !e.family("gpt-4") { // these don't reason, and have refused to be asked for it
		request.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	if e.Temperature != nil {
		request.Temperature = new(float32(*e.Temperature))
	}
	if e.ReasoningEffort != "" {
		request.Reasoning = &openai.ResponseReasoning{Effort: e.ReasoningEffort}
	}
	for _, t := range r.Tools {
		tool := openai.NewResponseFunctionTool(t.definition())
		tool.Parameters["strict"] = false // this API's default makes every optional argument required
		request.Tools = append(request.Tools, tool)
	}
	input := make([]any, 0, len(r.Messages))
	for _, m := range r.Messages {
		input = e.appendInput(input, m)
	}
	request.Input = input

	response, err := e.library(x).CreateResponse(ctx, request)
	if err != nil {
		return nil, err
	}
	return e.readResponse(response, x.response)
}

func (e *endpoint) appendInput(input []any, m Message) []any {
	switch {
	case m.Role == RoleTool:
		return append(input, openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: m.CallID, Output: m.Text})
	case m.Role == RoleAssistant:
		_, data := e.own(m)
		if items, ok := replay(data.Items, m.Calls); ok {
			return append(input, items...)
		}
		if m.Text != "" {
			input = append(input, openai.ResponseInputMessage{Role: string(m.Role), Content: m.Text})
		}
		for _, call := range m.Calls {
			input = append(input, callItem("", call))
		}
		return input
	case e.Images && len(m.Images) > 0:
		parts := []any{openai.ResponseInputText{Type: "input_text", Text: m.Text}}
		for _, image := range m.Images {
			parts = append(parts, openai.ResponseInputImage{Type: "input_image", Detail: "auto", ImageURL: image.url()})
		}
		return append(input, openai.ResponseInputMessage{Role: string(m.Role), Content: parts})
	}
	return append(input, openai.ResponseInputMessage{Role: string(m.Role), Content: m.Text})
}

func callItem(id string, call Call) openai.ResponseOutputItem {
	return openai.ResponseOutputItem{Type: "function_call", ID: id, CallID: call.ID, Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")}
}

// replay returns a response's stored items in their order. Calls come from the message, where they were made well formed.
func replay(stored []json.RawMessage, calls []Call) (items []any, ok bool) {
	for _, raw := range stored {
		var item struct{ Type, ID string }
		switch {
		case json.Unmarshal(raw, &item) != nil:
			return nil, false
		case item.Type != "function_call":
			items = append(items, raw)
		case len(calls) == 0:
			return nil, false
		default:
			items = append(items, callItem(item.ID, calls[0]))
			calls = calls[1:]
		}
	}
	return items, len(items) > 0 && len(calls) == 0
}

func (e *endpoint) readResponse(answer openai.CreateResponseResponse, raw []byte) (*thread.ModelResponse, error) {
	finished := answer.Status == openai.ResponseStatusCompleted || answer.Status == openai.ResponseStatusIncomplete
	if !finished && (answer.Status != "" || answer.Output == nil) {
		return nil, errNoAnswer
	}
	var body struct{ Output []json.RawMessage }
	if err := json.Unmarshal(raw, &body); err != nil {
		return nil, err
	}
	response := &thread.ModelResponse{CutOff: answer.Status == openai.ResponseStatusIncomplete, Usage: responseUsage(answer.Usage)}
	var said, commentary, thoughts []string
	worthKeeping := false
	replayable := true
	for i, rawItem := range body.Output {
		var item outputItem
		if err := json.Unmarshal(rawItem, &item); err != nil {
			return nil, err
		}
		switch item.Type {
		case "reasoning":
			thoughts = append(thoughts, item.texts()...)
			worthKeeping = true
			// Without its content, the server would look for a stored item and find none.
			replayable = replayable && (item.EncryptedContent != "" || len(item.Content) > 0)
		case "message":
			if item.Phase == "commentary" {
				commentary = append(commentary, strings.Join(item.texts(), ""))
			} else {
				said = append(said, strings.Join(item.texts(), ""))
			}
			worthKeeping = worthKeeping || item.Phase != ""
		case "function_call":
			response.Intents = append(response.Intents, thread.Intent{ProviderID: item.CallID, Name: item.Name, Arguments: item.Arguments})
			// The intent holds the call, so only its place and id are kept here. Strings always encode.
			body.Output[i], _ = json.Marshal(openai.ResponseOutputItem{Type: item.Type, ID: item.ID})
		}
	}
	if len(said) == 0 {
		said = commentary
	}
	thought, text := splitThinking(strings.Join(said, "\n\n"))
	response.Text = text
	response.Reasoning = cmp.Or(strings.Join(thoughts, "\n\n"), thought)
	if !worthKeeping || !replayable {
		return response, nil
	}
	var err error
	response.Opaque, err = json.Marshal(opaque{Model: e.Name, Items: body.Output})
	return response, err
}

func (item outputItem) texts() (texts []string) {
	for _, part := range item.Summary {
		texts = append(texts, part.Text)
	}
	for _, part := range item.Content {
		texts = append(texts, cmp.Or(part.Text, part.Refusal))
	}
	return texts
}

func responseUsage(u *openai.ResponseUsage) thread.Usage {
	if u == nil {
		return thread.Usage{}
	}
	usage := thread.Usage{Input: u.InputTokens, Output: u.OutputTokens}
	if u.InputTokensDetails != nil {
		usage.Cached = u.InputTokensDetails.CachedTokens
	}
	if u.OutputTokensDetails != nil {
		usage.Reasoning = u.OutputTokensDetails.ReasoningTokens
	}
	return usage
}
