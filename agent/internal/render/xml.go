package render

import (
	"strings"

	"github.com/gateway/gateway/agent/internal/model"
)

// xml renders a transcript as one user message of elements with YAML-like bodies.
// Text can't forge an element because markup is escaped, nor a field because its lines are indented.
type xml struct{}

// Render implements Renderer.
func (xml) Render(t Transcript) []model.Message {
	if len(t.Items) == 0 {
		return nil
	}
	return []model.Message{xmlMessage(t)}
}

func xmlMessage(t Transcript) model.Message {
	message := model.Message{Role: model.RoleUser}
	var w xmlWriter
	for i := range t.Items {
		item := &t.Items[i]
		switch {
		case item.Kind != KindStep:
			w.element(string(item.Kind), item.Fields, "text", item.Text)
			message.Images = append(message.Images, item.Images...)
		case len(item.Step.Calls) == 0:
			w.element("intent", []Field{{"tool", "done"}}, "message", item.Step.Text)
		default:
			if item.Step.Text != "" {
				w.element("narration", nil, "text", item.Step.Text)
			}
			for _, call := range item.Step.Calls {
				w.element("intent", []Field{{"id", ownID(call, t.Items[i+1:])}, {"tool", call.Name}}, "arguments", call.Arguments)
			}
		}
	}
	message.Text = w.String()
	return message
}

// ownID returns the gateway's id for a call, which its result names and cancel takes, in place of the provider's.
func ownID(call model.Call, following []Item) string {
	for i := 0; i < len(following) && following[i].CallID != ""; i++ {
		if following[i].CallID == call.ID {
			return following[i].Field("id")
		}
	}
	return call.ID
}

type xmlWriter struct{ strings.Builder }

// lineBreaks are the characters that a reader might take for the end of a line.
const lineBreaks = "\n\r\v\f\u0085\u2028\u2029"

func (w *xmlWriter) element(name string, fields []Field, key, text string) {
	w.write("<", name, ">\n")
	for _, field := range fields {
		w.write(field.Name, ": ")
		w.escape(quoted(field.Value))
		w.write("\n")
	}
	if text != "" {
		if strings.ContainsAny(text, lineBreaks) {
			w.write(key, ": |\n  ")
		} else {
			w.write(key, ": ")
		}
		w.escape(text)
		w.write("\n")
	}
	w.write("</", name, ">\n")
}

func (w *xmlWriter) write(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

func (w *xmlWriter) escape(text string) {
	for i, r := range text {
		switch {
		case r == '<':
			w.WriteString("&lt;")
		case r == '>':
			w.WriteString("&gt;")
		case r == '&':
			w.WriteString("&amp;")
		case ' ' <= r && r <= '~', r == '\t':
			w.WriteByte(byte(r))
		case r == '\r' && strings.HasPrefix(text[i:], "\r\n"):
		case strings.ContainsRune(lineBreaks, r):
			w.WriteString("\n  ")
		case r < ' ', r == 0xfffe, r == 0xffff: // XML has no way to write these
			w.WriteRune('\ufffd')
		default:
			w.WriteRune(r)
		}
	}
}
