package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
)

// Part is one of the five parts of a model's context.
type Part string

// The parts of a context.
const (
	PartSystem    Part = "system prompt"
	PartTools     Part = "tool definitions"
	PartUser      Part = "user messages"
	PartAssistant Part = "assistant messages"
	PartResults   Part = "tool results"
)

// Parts lists them in the order in which they are shown.
var Parts = []Part{PartSystem, PartTools, PartUser, PartAssistant, PartResults}

// Piece is one message, item, XML element or tool definition of a request.
type Piece struct {
	Part Part
	// Text is what it says. For a result, that is the result alone, without the header that names its call.
	Text string
	// Shown is all of it, for people to read.
	Shown string
	// Bytes is how much of the request it takes.
	Bytes int
	// Reasoning says that it holds a model's reasoning, readable or not.
	Reasoning bool
}

// wireItem has the fields of a Chat Completions message, and of a Responses input item.
type wireItem struct {
	Type, Role, Name, Arguments string
	Content, Output, Summary    wireText
	Reasoning                   string
	ReasoningContent            string          `json:"reasoning_content"`
	ReasoningDetails            json.RawMessage `json:"reasoning_details"`
	Extra                       json.RawMessage `json:"extra_content"`
	Calls                       []struct {
		Function struct{ Name, Arguments string }
		Extra    json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

// wireText is a string, or a list of parts.
type wireText string

func (t *wireText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if strings.Contains(part.Type, "image") {
			part.Text = "\n(an image)"
		}
		*t += wireText(part.Text)
	}
	return err
}

// Split cuts the body of a request into pieces. It reads both APIs and both built-in renderings.
func Split(body []byte) ([]Piece, error) {
	var request struct{ Messages, Input, Tools []json.RawMessage }
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, fmt.Errorf("read the model's request: %w", err)
	}
	var pieces, tools []Piece
	for _, tool := range request.Tools {
		tools = append(tools, toolPiece(tool))
	}
	for _, raw := range slices.Concat(request.Messages, request.Input) {
		var item wireItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return nil, fmt.Errorf("read the model's request: %w", err)
		}
		pieces = append(pieces, item.pieces(len(raw))...)
	}
	// Tools are a field of their own. They are shown between the system prompt and the conversation.
	at := min(1, len(pieces))
	return slices.Insert(pieces, at, tools...), nil
}

func toolPiece(raw json.RawMessage) Piece {
	type definition struct {
		Name, Description string
		Parameters        json.RawMessage
	}
	var tool struct {
		definition
		Function *definition
	}
	_ = json.Unmarshal(raw, &tool) // what can't be read is still counted
	d := cmp.Or(tool.Function, &tool.definition)
	return Piece{Part: PartTools, Text: string(raw), Shown: d.Name + ": " + d.Description + "\n" + string(d.Parameters), Bytes: len(raw)}
}

func (item wireItem) pieces(size int) []Piece {
	text := string(cmp.Or(item.Content, item.Output))
	p := Piece{Part: PartAssistant, Text: text, Shown: text, Bytes: size}
	switch {
	case item.Role == "system" || item.Role == "developer":
		p.Part = PartSystem
	case item.Role == "tool" || item.Type == "function_call_output":
		p.Part = PartResults
	case item.Role == "user":
		return userPieces(p)
	case item.Type == "reasoning":
		p.Reasoning, p.Shown = true, "(reasoning) "+cmp.Or(text, string(item.Summary), "encrypted")
	case item.Type == "function_call":
		p.Shown = "→ " + item.Name + " " + item.Arguments
	default:
		thought := strings.TrimSpace(item.ReasoningContent + item.Reasoning)
		if p.Reasoning = thought != "" || item.ReasoningDetails != nil || item.Extra != nil || strings.HasPrefix(text, "<think>"); thought != "" {
			p.Shown = "(reasoning) " + thought + "\n" + text
		}
		for _, call := range item.Calls {
			p.Shown = strings.TrimSpace(p.Shown) + "\n→ " + call.Function.Name + " " + call.Function.Arguments
			p.Reasoning = p.Reasoning || call.Extra != nil
		}
		p.Shown = strings.TrimSpace(p.Shown)
	}
	return []Piece{p}
}

// The renderings escape these marks wherever someone else wrote them.
var (
	// LateResult matches a native user message that brings the result of a call that had waited: its header, and its text.
	LateResult = regexp.MustCompile(`(?s)\A(⟦(?:intent_result|error) \| id: [^⟧]*⟧\n)(.*)\z`)
	// Element matches one event of the XML rendering: its name, its fields, and its text, if it has any.
	Element = regexp.MustCompile(`<(\w+)>\n((?:[^<\n]*\n)*?)(?:text: ([^<]*)\n)?</\w+>\n`)
)

// Elements returns the matches of [Element] in a user message, or nil unless the message is the XML rendering.
func Elements(text string) [][]string {
	if !strings.HasPrefix(text, "<") {
		return nil
	}
	return Element.FindAllStringSubmatch(text, -1)
}

// PartOf says which part a match of [Element] belongs to.
func PartOf(element []string) Part {
	switch name := element[1]; {
	case name == "intent" || name == "narration":
		return PartAssistant
	case name == "intent_result" || name == "error" && strings.HasPrefix(element[2], "id: "):
		return PartResults
	}
	return PartUser
}

// userPieces looks into a user message, since a late result is one, and so is the whole of the XML rendering.
func userPieces(whole Piece) []Piece {
	whole.Part = PartUser
	if late := LateResult.FindStringSubmatch(whole.Text); late != nil {
		whole.Part, whole.Text = PartResults, late[2]
	}
	elements := Elements(whole.Shown)
	if elements == nil {
		return []Piece{whole}
	}
	pieces := make([]Piece, len(elements))
	for i, element := range elements {
		quoted, _ := json.Marshal(element[0]) // a string always can be
		pieces[i] = Piece{Part: PartOf(element), Text: html.UnescapeString(element[3]), Shown: element[0], Bytes: len(quoted) - len(`""`)}
	}
	return pieces
}
