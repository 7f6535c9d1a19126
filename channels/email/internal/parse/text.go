package parse

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\x00", "")

const byteOrderMark = "\uFEFF"

// decodeText converts text to valid UTF-8 as a browser would, given the label of its charset.
func decodeText(data []byte, label string) string {
	if label == "" && utf8.Valid(data) {
		label = "utf-8" // the library would judge by the first kilobyte alone
	}
	encoding, _, _ := charset.DetermineEncoding(data, `text/plain; charset="`+label+`"`)
	text, _ := encoding.NewDecoder().Bytes(data) // it replaces what it can't read
	return strings.TrimPrefix(strings.ToValidUTF8(string(text), "\uFFFD"), byteOrderMark)
}

// paragraphs joins the texts that are not empty, with an empty line between them.
func paragraphs(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// trimBlank drops the empty lines around a text, but not the indentation of its first line.
func trimBlank(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	indent := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:indent], '\n')+1:]
}

// unflow joins the lines that the sender's client wrapped (RFC 3676).
func unflow(text string, deleteSpace bool) string {
	var out strings.Builder
	flowing := false
	lastDepth := 0
	for line := range strings.SplitSeq(text, "\n") {
		body := strings.TrimLeft(line, ">")
		depth := len(line) - len(body)
		body = strings.TrimPrefix(body, " ")
		signature := body == "-- "
		if !flowing || depth != lastDepth || signature || body == "" {
			out.WriteByte('\n')
			out.WriteString(line[:depth])
			if depth > 0 && body != "" {
				out.WriteByte(' ')
			}
		}
		flowing = strings.HasSuffix(body, " ") && !signature && strings.TrimSpace(body) != ""
		lastDepth = depth
		if flowing && deleteSpace {
			body = body[:len(body)-1]
		}
		out.WriteString(body)
	}
	return out.String()[1:]
}
