package render

import (
	"slices"

	"github.com/gateway/gateway/agent/internal/model"
)

// Source is what a request is rendered from. A changed copy gives a changed request, whatever the renderer and the API.
type Source struct {
	System string
	Items  []Item
	Tools  []model.Tool

	builder  *Builder
	renderer Renderer
	room     int // the size that the items may take
}

// Request renders the items, and trims them if they don't fit.
func (s Source) Request() model.Request {
	messages := s.renderer.Render(Transcript{s.Items})
	return s.request(messages, sizeOf(messages))
}

// request is Request for items that have been rendered and measured already.
func (s Source) request(messages []model.Message, size int) model.Request {
	if size > s.room {
		messages = s.builder.fit(s.renderer, s.Items, s.room)
	}
	system := []model.Message{{Role: model.RoleSystem, Text: s.System}}
	return model.Request{Messages: slices.Concat(system, messages), Tools: s.Tools, Source: s}
}

// fixedSize measures a request that has no conversation.
func fixedSize(system string, tools []model.Tool) int {
	return model.Request{Messages: []model.Message{{Role: model.RoleSystem, Text: system}}, Tools: tools}.Size()
}
