package render

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/gateway/gateway/agent/internal/model"
)

// native renders a transcript as roles and tool calls. Each input has a header line in brackets that nothing else can hold.
type native struct{}

// brackets spells out the header's brackets, and their look-alikes, wherever someone else wrote them.
var brackets = strings.NewReplacer("⟦", `\u27e6`, "⟧", `\u27e7`, "〚", `\u301a`, "〛", `\u301b`)

func defuse(text string) string {
	// The first bytes of the brackets are quicker to look for than the brackets.
	if strings.IndexByte(text, 0xe2) < 0 && strings.IndexByte(text, 0xe3) < 0 {
		return text
	}
	return brackets.Replace(text)
}

// Render implements Renderer.
func (native) Render(t Transcript) []model.Message {
	messages := make([]model.Message, 0, len(t.Items))
	for i := 0; i < len(t.Items); {
		item := &t.Items[i]
		next := i + 1
		switch {
		case item.Kind == KindStep:
			messages = append(messages, item.Step)
		case item.CallID != "":
			messages = append(messages, model.Message{Role: model.RoleTool, CallID: item.CallID, Text: defuse(item.Text)})
		default:
			// Quotes and attachments share their message's turn.
			for next < len(t.Items) && (t.Items[next-1].Kind == KindEarlierMessage || t.Items[next].Kind == KindAttachment) {
				next++
			}
			messages = append(messages, userMessage(t.Items[i:next]))
		}
		i = next
	}
	return messages
}

func userMessage(items []Item) model.Message {
	message := model.Message{Role: model.RoleUser}
	var text strings.Builder
	text.Grow(len(items[0].Text) + 128)
	for i := range items {
		item := &items[i]
		if i > 0 {
			text.WriteString("\n\n")
		}
		text.WriteString("⟦")
		separator := ""
		if item.Kind != KindHumanMessage {
			text.WriteString(string(item.Kind))
			separator = " | "
		}
		for _, field := range item.Fields {
			text.WriteString(separator)
			text.WriteString(field.Name)
			text.WriteString(": ")
			text.WriteString(defuse(quoted(field.Value)))
			separator = " | "
		}
		text.WriteString("⟧")
		if item.Text != "" {
			text.WriteByte('\n')
			text.WriteString(defuse(item.Text))
		}
		message.Images = append(message.Images, item.Images...)
	}
	message.Text = text.String()
	return message
}

// quoted puts quotes round a value that could otherwise be read as further fields.
func quoted(value string) string {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(" -:/_.@+'", r)
	}
	if strings.Contains(value, ": ") || strings.ContainsFunc(value, odd) {
		return strconv.Quote(value)
	}
	return value
}
