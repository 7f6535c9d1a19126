package parse

import (
	"bytes"
	"io"
	"iter"
	"regexp"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

// maxPreamble is how far into a body a boundary is looked for that its header doesn't name.
const maxPreamble = 8 << 10

var (
	fieldLine = regexp.MustCompile(`^[!-9;-~]+ *:`)
	prose     = regexp.MustCompile(`^\s*\S{1,19} +\S`)
	firstPart = regexp.MustCompile(`(?im)^--([\w'()+,./:=?-]{1,200})[ \t]*\r?\ncontent-`)

	// leaves decodes the parts that hold no others, and keeps what it can of a damaged one.
	leaves = enmime.NewParser(
		enmime.MaxStoredPartErrors(1),
		enmime.MultipartWOBoundaryAsSinglePart(true),
		enmime.DisableCharacterDetection(true),
		enmime.SetReadPartErrorPolicy(func(*enmime.Part, error) bool { return true }),
		enmime.SetCustomParseMediaType(func(field string) (string, map[string]string, []string, error) {
			name, params := mediaType(field)
			delete(params, "boundary")
			// Told that all text is UTF-8, enmime leaves the bytes alone, for decodeText.
			params["charset"] = "utf-8"
			return name, params, nil, nil
		}),
	)
)

// tree builds the MIME tree of an entity that lies depth levels down. It splits multiparts itself, in place,
// because enmime limits neither their depth nor their headers, and reads every byte again at each level.
func (w *walker) tree(raw []byte, depth int) (*enmime.Part, error) {
	header, body := cutHeader(raw)
	if err := w.count(len(header), depth); err != nil {
		return nil, err
	}
	p := &enmime.Part{Header: readFields(header)}
	kind, params := mediaType(p.Header.Get("Content-Type"))
	p.ContentType = kind
	if strings.HasPrefix(kind, "multipart/") {
		for entity := range split(body, boundaryIn(body, params["boundary"])) {
			child, err := w.tree(entity, depth+1)
			if err != nil {
				return nil, err
			}
			p.AddChild(child)
		}
	}
	if p.FirstChild != nil {
		return p, nil
	}
	p.Content = body
	encoding := transferEncoding(p)
	if isMail(p) && encoding == "binary" {
		return p, nil // uncopied, or mails inside mails would each hold a copy of the innermost
	}
	entity := io.MultiReader(
		strings.NewReader("Content-Transfer-Encoding: "+encoding+"\r\n"), // the first field is the one that counts
		bytes.NewReader(header), strings.NewReader("\r\n"), bytes.NewReader(body),
	)
	if leaf, err := leaves.ReadParts(entity); err == nil {
		p.Content = leaf.Content
		p.FileName = leaf.FileName
		p.Disposition = leaf.Disposition
	}
	return p, nil
}

// transferEncoding allows for misspelt names, and for prose that claims to be base64.
func transferEncoding(p *enmime.Part) string {
	name := strings.ToLower(p.Header.Get("Content-Transfer-Encoding"))
	switch {
	case strings.Contains(name, "printable"):
		return "quoted-printable"
	case strings.Contains(name, "base64") && (!p.TextContent() || !prose.Match(p.Content[:min(len(p.Content), 200)])):
		return "base64"
	}
	return "binary"
}

// cutHeader splits an entity at its first empty line. Where a simple script has left that out,
// the body starts at the first line that is no header field.
func cutHeader(raw []byte) (header, body []byte) {
	at := 0
	stray := -1
	for line := range bytes.Lines(raw) {
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			body = raw[at+len(line):]
			if stray < 0 || len(bytes.TrimSpace(body)) > 0 {
				return raw[:at], body
			}
			break
		}
		if folded := at > 0 && (line[0] == ' ' || line[0] == '\t'); stray < 0 && !folded && !fieldLine.Match(line[:min(len(line), 200)]) {
			stray = at
		}
		at += len(line)
		if stray == 0 || at > maxHeader {
			break
		}
	}
	if stray >= 0 {
		at = stray
	}
	return raw[:at], raw[at:]
}

// boundaryIn gives the boundary that a body uses, which a broken header may misname or leave out.
func boundaryIn(body []byte, declared string) string {
	if declared != "" && bytes.Contains(body, []byte("--"+declared)) {
		return declared
	}
	if used := firstPart.FindSubmatch(body[:min(len(body), maxPreamble)]); used != nil {
		return string(used[1])
	}
	return ""
}

// split yields the parts of a multipart's body. It needs no closing delimiter, and reads on past one,
// since some mailers use one boundary at two levels.
func split(body []byte, boundary string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		delimiter := []byte("--" + boundary)
		start := -1 // of the part that is open
		for at := 0; boundary != ""; {
			found := bytes.Index(body[at:], delimiter)
			if found < 0 {
				break
			}
			before := bytes.TrimRight(body[:at+found], " \t")
			rest, _, _ := bytes.Cut(body[at+found+len(delimiter):], []byte("\n"))
			at = min(at+found+len(delimiter)+len(rest)+1, len(body))
			rest = bytes.TrimSpace(rest)
			if len(before) > 0 && before[len(before)-1] != '\n' || len(rest) > 0 && string(rest) != "--" {
				continue
			}
			if start >= 0 && !yield(trimLineEnd(body[start:len(before)])) {
				return
			}
			start = at
			if len(rest) > 0 {
				start = -1
			}
		}
		if start >= 0 && start < len(body) {
			yield(body[start:])
		}
	}
}

func trimLineEnd(data []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\n")), []byte("\r"))
}
