package render

import (
	"cmp"
	"slices"

	"github.com/gateway/gateway/agent/internal/model"
)

// mended keeps a Go program's renderer from making a request that servers refuse, which would fail its thread for ever.
type mended struct {
	Renderer
	empty string // stands in for a result that the renderer left out
}

// Render gives each call exactly one result, right after it. Any other result becomes a user message.
func (m mended) Render(t Transcript) []model.Message {
	var messages, strays []model.Message
	var open []model.Call
	settle := func() {
		for _, call := range open {
			messages = append(messages, model.Message{Role: model.RoleTool, CallID: call.ID, Text: m.empty})
		}
		messages = append(messages, strays...)
		open = nil
		strays = nil
	}
	for _, message := range m.Renderer.Render(Transcript{slices.Clone(t.Items)}) {
		if message.Role != model.RoleTool {
			settle()
			if message.Text != "" || len(message.Calls) > 0 || len(message.Images) > 0 {
				messages = append(messages, message)
				open = slices.Clone(message.Calls)
			}
			continue
		}
		message.Text = cmp.Or(message.Text, m.empty)
		if i := slices.IndexFunc(open, func(call model.Call) bool { return call.ID == message.CallID }); i >= 0 {
			messages = append(messages, message)
			open = slices.Delete(open, i, i+1)
		} else {
			strays = append(strays, model.Message{Role: model.RoleUser, Text: message.Text})
		}
	}
	settle()
	return messages
}
