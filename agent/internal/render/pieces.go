package render

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/gateway/gateway/agent/internal/model"
)

// The parts of a request, as people are shown them.
const (
	partSystem    = "system prompt"
	partTools     = "tool definitions"
	partUser      = "user messages"
	partAssistant = "assistant messages"
	partResults   = "tool results"
)

// Parts lists the values of [Piece.Part].
var Parts = []string{partSystem, partTools, partUser, partAssistant, partResults}

// Piece is one message, XML element or tool definition of a request.
type Piece struct {
	Part string `json:"part"`
	// Text is all of it, for people to read.
	Text string `json:"text"`
	// Bytes is how much of the encoded request it takes.
	Bytes int `json:"bytes"`
}

// Pieces cuts up a request to the named model, with its tools after the system prompt.
func Pieces(client *model.Client, name string, r model.Request) (pieces []Piece) {
	for i, m := range r.Messages {
		if elements := xmlElement.FindAllString(m.Text, -1); m.Role == model.RoleUser && elements != nil && strings.Join(elements, "") == m.Text {
			for _, element := range elements {
				quoted, _ := json.Marshal(element) // a string always encodes
				pieces = append(pieces, Piece{partOf(model.RoleUser, element), element, len(quoted) - len(`""`)})
			}
		} else {
			pieces = append(pieces, Piece{partOf(m.Role, m.Text), spell(m, name), client.Bytes(name, model.Request{Messages: []model.Message{m}})})
		}
		if i > 0 {
			continue
		}
		for _, tool := range r.Tools {
			text := tool.Name + ": " + tool.Description + "\n" + string(tool.Parameters)
			pieces = append(pieces, Piece{partTools, text, client.Bytes(name, model.Request{Tools: []model.Tool{tool}})})
		}
	}
	return pieces
}

// Both renderings escape these marks wherever someone else wrote them.
var (
	xmlElement  = regexp.MustCompile(`<\w+>\n[^<]*</\w+>\n`)
	stepStart   = regexp.MustCompile(`^<(intent|narration)>\n`)
	resultStart = regexp.MustCompile(`^(⟦(intent_result|error) \| |<(intent_result|error)>\n)id: `)
)

// partOf looks into a user message, since a late result is one, and so is all of the XML rendering.
func partOf(role model.Role, text string) string {
	switch {
	case role == model.RoleSystem:
		return partSystem
	case role == model.RoleAssistant, role == model.RoleUser && stepStart.MatchString(text):
		return partAssistant
	case role == model.RoleTool, resultStart.MatchString(text):
		return partResults
	}
	return partUser
}

// spell writes out all that the named model is sent of a message.
func spell(m model.Message, name string) string {
	text := m.Text + strings.Repeat("\n(an image)", len(m.Images))
	if m.Model == name && (m.Reasoning != "" || len(m.Opaque) > 0) {
		text = "(reasoning) " + cmp.Or(strings.TrimSpace(m.Reasoning), "not readable") + "\n" + text
	}
	for _, call := range m.Calls {
		text = strings.TrimSpace(text) + "\n→ " + call.Name + " " + call.Arguments
	}
	return strings.TrimSpace(text)
}
