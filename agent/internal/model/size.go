package model

// No tokenizer fits every server, so requests are measured by size: their bytes as JSON, with digits counted twice
// because they make short tokens. English prose has about four bytes to a token, and code, JSON and Chinese about three.
const (
	// SizePerToken turns a size into tokens.
	SizePerToken = 3
	// ImageSize is what one image counts for, since servers scale pictures down.
	ImageSize = 1600 * SizePerToken

	requestFrame = 256
	messageFrame = 64
	callFrame    = 80
	toolFrame    = 96
)

var byteSizes = func() (sizes [256]uint8) {
	for b := range sizes {
		switch {
		case b == '\n', b == '\r', b == '\t', b == '"', b == '\\', '0' <= b && b <= '9':
			sizes[b] = 2
		case b < ' ', b == '<', b == '>', b == '&':
			sizes[b] = 6
		default:
			sizes[b] = 1
		}
	}
	return sizes
}()

// MaxByteSize is the most that one byte of text counts for.
const MaxByteSize = 6

// TextSize measures text.
func TextSize[T ~string | ~[]byte](text T) int {
	size := 0
	for i := range len(text) {
		size += int(byteSizes[text[i]])
	}
	return size
}

// Size measures a message.
func (m Message) Size() int {
	size := messageFrame + TextSize(m.Text) + TextSize(m.Reasoning) + len(m.CallID) + len(m.Opaque) + len(m.Images)*ImageSize
	for _, call := range m.Calls {
		size += callFrame + len(call.ID) + len(call.Name) + TextSize(call.Arguments)
	}
	return size
}

// Size measures a request, tools included.
func (r Request) Size() int {
	size := requestFrame
	for i := range r.Messages {
		size += r.Messages[i].Size()
	}
	for _, tool := range r.Tools {
		size += toolFrame + len(tool.Name) + TextSize(tool.Description) + TextSize(tool.schema())
	}
	return size
}
