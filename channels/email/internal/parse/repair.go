package parse

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

var (
	fieldLine = regexp.MustCompile(`^(?:[ \t]|[!-9;-~]+ *:)`)
	firstPart = regexp.MustCompile(`(?im)^--([\w'()+,./:=?-]{1,200})[ \t]*\r?\ncontent-`)
)

// asSent undoes what saving a mail to a file can do to it: a byte order mark, UTF-16, other line ends, an mbox line.
func asSent(raw []byte) []byte {
	if enc := wideEncoding(raw); enc != nil {
		raw = []byte(convert(raw, enc))
	}
	raw = bytes.TrimLeft(bytes.TrimPrefix(raw, []byte(byteOrderMark)), " \t\r\n")
	if first, rest, _ := bytes.Cut(raw, []byte("\n")); bytes.HasSuffix(first, []byte("\r\r")) {
		raw = bytes.ReplaceAll(raw, []byte("\r\r\n"), []byte("\r\n"))
	} else if len(rest) == 0 {
		raw = bytes.ReplaceAll(bytes.TrimRight(raw, "\r\n"), []byte("\r"), []byte("\n"))
	}
	if rest, ok := bytes.CutPrefix(raw, []byte("From ")); ok && !bytes.HasPrefix(bytes.TrimLeft(rest, " "), []byte(":")) {
		_, raw, _ = bytes.Cut(rest, []byte("\n"))
	}
	return raw
}

// withGap adds the empty line between header and body that simple scripts forget.
func withGap(raw []byte) []byte {
	if len(bytes.TrimSpace(bodyOf(raw))) > 0 {
		return raw
	}
	at := 0
	for line := range bytes.Lines(raw[:min(len(raw), maxHeader)]) {
		if at > 0 && !fieldLine.Match(line) && len(bytes.TrimSpace(line)) > 0 {
			return slices.Concat(raw[:at], []byte("\r\n"), raw[at:])
		}
		at += len(line)
	}
	return raw
}

// withBoundary gives a multipart the boundary that its body uses, if its header names another or none.
func withBoundary(raw []byte) []byte {
	kind, params := mediaType(readFields(raw).Get("Content-Type"))
	if !strings.HasPrefix(kind, "multipart/") || params["boundary"] != "" && bytes.Contains(raw, []byte("--"+params["boundary"])) {
		return raw
	}
	body := bodyOf(raw)
	used := firstPart.FindSubmatch(body[:min(len(body), sampleSize)])
	if used == nil {
		return raw
	}
	return slices.Concat([]byte("Content-Type: "+kind+`; boundary="`+string(used[1])+"\"\r\n"), raw)
}

// bodyOf gives what follows the first empty line.
func bodyOf(raw []byte) []byte {
	at := 0
	for line := range bytes.Lines(raw) {
		if at += len(line); len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
	}
	return raw[at:]
}
