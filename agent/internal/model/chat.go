package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/gateway/gateway/thread"
)

// The places, other than reasoning_content, where chat servers put reasoning. It goes back where it came from.
const (
	inReasoning = "reasoning"
	inThinkTags = "think"
)

// noSignature is Gemini's stand-in for the thought signature of a call that it didn't make, such as a prefetch.
var noSignature = json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)

// chatMessage is a message with the fields that go-openai lacks.
type chatMessage struct {
	Role             string          `json:"role"`
	Content          string          `json:"content,omitempty"`
	ReasoningContent string          `json:"reasoning_content,omitempty"`
	Reasoning        string          `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	Extra            json.RawMessage `json:"extra_content,omitempty"`
	ToolCalls        []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID       string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	openai.ToolCall
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (e *endpoint) chat(ctx context.Context, x *exchange, r Request) (*thread.ModelResponse, error) {
	request := openai.ChatCompletionRequest{Model: e.Name, ReasoningEffort: e.ReasoningEffort}
	if e.MaxTokensField == "max_tokens" {
		request.MaxTokens = e.MaxOutputTokens //nolint:staticcheck // some local servers know no other field
	} else {
		request.MaxCompletionTokens = e.MaxOutputTokens
	}
	if e.Temperature != nil {
		request.Temperature = float32(*e.Temperature)
	}
	body, err := e.chatBody(request, r.Messages)
	if err != nil {
		return nil, err
	}
	x.body = withTools(body, r.Tools)
	if len(r.Tools) > 0 {
		request.Tools = []openai.Tool{{Type: openai.ToolTypeFunction}} // the library knows which models refuse any
	}
	completion, err := e.library(x).CreateChatCompletion(ctx, request)
	if err != nil {
		return nil, err
	}
	return e.readChat(completion, x.response)
}

// chatBody also keeps a temperature of 0, which the library leaves out.
func (e *endpoint) chatBody(request openai.ChatCompletionRequest, all []Message) ([]byte, error) {
	messages := make([]any, len(all))
	for i, m := range all {
		if e.Images && len(m.Images) > 0 {
			messages[i] = withImages(m)
		} else {
			messages[i] = e.chatMessage(m)
		}
	}
	return json.Marshal(struct {
		openai.ChatCompletionRequest
		Temperature *float64 `json:"temperature,omitempty"`
		Messages    []any    `json:"messages"`
	}{request, e.Temperature, messages})
}

func (e *endpoint) chatMessage(m Message) *chatMessage {
	reasoning, data := e.own(m)
	message := &chatMessage{
		Role: string(m.Role), Content: m.Text, ToolCallID: m.CallID, ReasoningDetails: data.ReasoningDetails, Extra: data.Extra,
	}
	switch data.ReasoningIn {
	case "":
		message.ReasoningContent = reasoning
		if reasoning == "" && len(m.Calls) > 0 && e.family("deepseek") {
			message.ReasoningContent = " " // it refuses a call with none, and a prefetch has none
		}
	case inReasoning:
		message.Reasoning = reasoning
	case inThinkTags:
		message.Content = "<think>\n" + reasoning + "\n</think>\n\n" + m.Text
	}
	if len(m.Calls) > 0 && data.CallExtras == nil && data.ReasoningDetails == nil && e.family("gemini") {
		data.CallExtras = []json.RawMessage{noSignature}
	}
	for i, call := range m.Calls {
		message.ToolCalls = append(message.ToolCalls, chatCall{ToolCall: openai.ToolCall{ID: call.ID, Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")}}})
		if i < len(data.CallExtras) {
			message.ToolCalls[i].Extra = present(data.CallExtras[i])
		}
	}
	return message
}

func withImages(m Message) openai.ChatCompletionMessage {
	message := openai.ChatCompletionMessage{Role: string(m.Role)}
	if m.Text != "" {
		message.MultiContent = []openai.ChatMessagePart{{Type: openai.ChatMessagePartTypeText, Text: m.Text}}
	}
	for _, image := range m.Images {
		message.MultiContent = append(message.MultiContent,
			openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: image.url()}})
	}
	return message
}

func (e *endpoint) family(name string) bool { return strings.Contains(strings.ToLower(e.Name), name) }

// withTools adds tools to an encoded request. Their schemas are JSON already, and the library would scan each three times,
// which was a tenth of a turn's CPU.
func withTools(body []byte, tools []Tool) []byte {
	if len(tools) == 0 {
		return body
	}
	size := len(body)
	for _, tool := range tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.schema()) + 100
	}
	out := append(append(make([]byte, 0, size), body[:len(body)-1]...), `,"tools":[`...)
	for _, tool := range tools {
		out = fastjson.AppendEscape(append(out, `{"type":"function","function":{"name":`...), tool.Name, fastjson.EscapeHTML)
		if tool.Description != "" {
			out = fastjson.AppendEscape(append(out, `,"description":`...), tool.Description, fastjson.EscapeHTML)
		}
		out = append(append(append(out, `,"parameters":`...), tool.schema()...), `}},`...)
	}
	return append(out[:len(out)-1], `]}`...)
}

func (e *endpoint) readChat(completion openai.ChatCompletionResponse, raw []byte) (*thread.ModelResponse, error) {
	// Routers report a provider's failure with status 200.
	if len(completion.Choices) == 0 || completion.Choices[0].FinishReason == "error" {
		return nil, errNoAnswer
	}
	choice := completion.Choices[0]
	response := &thread.ModelResponse{
		Text:      cmp.Or(choice.Message.Content, choice.Message.Refusal),
		Reasoning: choice.Message.ReasoningContent,
		CutOff:    choice.FinishReason == openai.FinishReasonLength,
		Usage:     chatUsage(completion.Usage),
	}
	for _, part := range choice.Message.MultiContent {
		response.Text += part.Text
	}
	for _, call := range choice.Message.ToolCalls {
		response.Intents = append(response.Intents,
			thread.Intent{ProviderID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}

	reasoning, data := readExtras(raw)
	if response.Reasoning == "" && reasoning != "" {
		response.Reasoning, data.ReasoningIn = reasoning, inReasoning
	}
	var thought string
	if thought, response.Text = splitThinking(response.Text); response.Reasoning == "" && thought != "" {
		response.Reasoning, data.ReasoningIn = thought, inThinkTags
	}
	if data.ReasoningIn == "" && data.ReasoningDetails == nil && data.Extra == nil && data.CallExtras == nil {
		return response, nil
	}
	var err error
	data.Model = e.Name
	response.Opaque, err = json.Marshal(data)
	return response, err
}

func chatUsage(u openai.Usage) thread.Usage {
	// Gemini counts thinking in the total alone.
	usage := thread.Usage{Input: u.PromptTokens, Output: u.CompletionTokens}
	if u.PromptTokens > 0 {
		usage.Output = max(usage.Output, u.TotalTokens-u.PromptTokens)
	}
	if u.PromptTokensDetails != nil {
		usage.Cached = u.PromptTokensDetails.CachedTokens
	}
	if u.CompletionTokensDetails != nil {
		usage.Reasoning = u.CompletionTokensDetails.ReasoningTokens
	}
	return usage
}

// readExtras reads what go-openai dropped from a completion. Most have nothing of the kind, and aren't parsed again.
func readExtras(raw []byte) (reasoning string, data opaque) {
	mentions := func(key string) bool { return bytes.Contains(raw, []byte(key)) }
	if !slices.ContainsFunc([]string{`"reasoning"`, `"reasoning_details"`, `"extra_content"`}, mentions) {
		return "", opaque{}
	}
	var completion struct {
		Choices []struct{ Message chatMessage }
	}
	// A field of an unexpected type is skipped, and the others are still read.
	_ = json.Unmarshal(raw, &completion)
	if len(completion.Choices) == 0 {
		return "", opaque{}
	}
	message := completion.Choices[0].Message
	data = opaque{ReasoningDetails: present(message.ReasoningDetails), Extra: present(message.Extra)}
	if slices.ContainsFunc(message.ToolCalls, func(call chatCall) bool { return present(call.Extra) != nil }) {
		for _, call := range message.ToolCalls {
			data.CallExtras = append(data.CallExtras, call.Extra)
		}
	}
	return message.Reasoning, data
}

// present returns nil for a JSON value that says nothing.
func present(value json.RawMessage) json.RawMessage {
	if text := string(value); text == "null" || text == "[]" || text == "{}" {
		return nil
	}
	return value
}

// splitThinking separates the answer from reasoning that a server left in <think> tags, which people must never see.
func splitThinking(text string) (thought, answer string) {
	const opening, closing = "<think>", "</think>"
	answer = strings.TrimSpace(text)
	// Some chat templates write the opening tag into the prompt. A tag inside a line is only being talked about.
	if before, after, found := strings.Cut(answer+"\n", closing+"\n"); found && !strings.Contains(before, opening) {
		return strings.TrimSpace(before), strings.TrimSpace(after)
	}
	var thoughts []string
	for strings.HasPrefix(answer, opening) {
		before, after, _ := strings.Cut(answer[len(opening):], closing)
		thoughts, answer = append(thoughts, before), strings.TrimSpace(after)
	}
	return strings.TrimSpace(strings.Join(thoughts, "\n")), answer
}
