package parse

import (
	"bytes"
	"fmt"
	"slices"
)

// MaxSize is the size of the largest message that Read accepts, in bytes.
const MaxSize = 30 << 20

const (
	maxHeader     = 256 << 10 // of the message or of any one part
	maxHeaders    = 2 << 20   // of all parts together
	maxParts      = 1000
	maxContainers = 200 // the parts that hold other parts
	maxDepth      = 20  // multiparts and attached mails inside each other
	maxFiles      = 200
	maxFileSize   = 25 << 20
	maxMarkup     = 10 << 20 // one body before decoding, with any pictures that its HTML embeds
	maxText       = 2 << 20
)

var (
	errTooLarge     = fmt.Errorf("the message is larger than %d MiB", MaxSize>>20)
	errHeaderSize   = fmt.Errorf("a header of the message is larger than %d KiB", maxHeader>>10)
	errHeadersSize  = fmt.Errorf("the headers of the message's parts are larger than %d MiB", maxHeaders>>20)
	errTooManyParts = fmt.Errorf("the message has more than %d MIME parts or %d multiparts", maxParts, maxContainers)
	errTooDeep      = fmt.Errorf("the message's MIME parts are nested more than %d deep", maxDepth)
	errTooManyFiles = fmt.Errorf("the message has more than %d attachments", maxFiles)
	errFileSize     = fmt.Errorf("an attachment is larger than %d MiB", maxFileSize>>20)
	errTextSize     = fmt.Errorf("the message's text is longer than %d MiB; send it as an attachment", maxText>>20)
)

// checkShape refuses outsized structure in one pass over the lines, before the MIME parser spends
// time or memory on it. The message lies depth levels inside another.
func (w *walker) checkShape(raw []byte, depth int) error {
	var (
		open         [][]byte // the delimiters of the multiparts around this line
		at, headerAt int
		parts        int
		inHeader     = true
	)
	for line := range bytes.Lines(raw) {
		at += len(line)
		switch {
		case inHeader && at-headerAt > maxHeader:
			return errHeaderSize
		case inHeader && len(bytes.TrimRight(line, "\r\n")) == 0:
			inHeader = false
			if w.headers += at - headerAt; w.headers > maxHeaders {
				return errHeadersSize
			}
			if boundary := boundaryOf(raw[headerAt:at]); boundary != "" {
				open = append(open, []byte("--"+boundary))
			}
			if depth+len(open) > maxDepth {
				return errTooDeep
			}
		case bytes.HasPrefix(line, []byte("--")):
			line, closes := bytes.TrimSpace(line), false
			level := slices.IndexFunc(open, func(d []byte) bool { return bytes.Equal(line, d) })
			if inner, ok := bytes.CutSuffix(line, []byte("--")); ok && level < 0 {
				level, closes = slices.IndexFunc(open, func(d []byte) bool { return bytes.Equal(inner, d) }), true
			}
			if level < 0 {
				continue
			}
			if closes {
				open, inHeader = open[:level], false
				continue
			}
			open, inHeader, headerAt = open[:level+1], true, at
			if parts++; parts > maxParts {
				return errTooManyParts
			}
		}
	}
	return nil
}

func boundaryOf(header []byte) string {
	_, params := mediaType(readFields(header).Get("Content-Type"))
	return params["boundary"]
}

func checkContent(m *Mail) error {
	switch {
	case len(m.Text) > maxText:
		return errTextSize
	case len(m.Files) > maxFiles:
		return errTooManyFiles
	case slices.ContainsFunc(m.Files, func(f File) bool { return len(f.Content) > maxFileSize }):
		return errFileSize
	}
	return nil
}
