package parse

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

// walker turns a MIME tree into text and files. Its counts run across attached mails.
type walker struct {
	parts, tags           int
	headers, bodies, text int  // in bytes
	report                bool // the mail is automatic, so the mail that it returns is left unopened
}

// content is what a part and those below it hold.
type content struct {
	text     string
	attached string // the text of attached mails
	files    []File
	plain    bool // some of text was sent as plain text
}

// htmlNotice matches the plain alternative that only points at the HTML one.
var htmlNotice = regexp.MustCompile(`(?i)^.{0,120}(?:(?:view|read|display|see) this (?:e-?mail|message).{0,60}html|html.{0,60}to (?:view|read|display|see) this|(?:does not|doesn't|cannot) (?:support|display) html).{0,120}$`)

func (w *walker) walk(p *enmime.Part, depth int) (content, error) {
	switch {
	case p.FirstChild != nil:
		return w.multipart(p, depth)
	case isMail(p) && !w.report:
		return w.attachedMail(p, depth)
	case isBody(p):
		return w.body(p)
	case len(p.Content) == 0 && p.FileName == "", isSignature(p):
		return content{}, nil
	}
	return content{files: []File{file(p)}}, nil
}

func (w *walker) multipart(p *enmime.Part, depth int) (content, error) {
	var (
		all             content
		texts, attached []string
	)
	for child := p.FirstChild; child != nil; child = child.NextSibling {
		c, err := w.walk(child, depth+1)
		if err != nil {
			return content{}, err
		}
		all.files = append(all.files, c.files...)
		attached = append(attached, c.attached)
		switch {
		case c.text == "":
		case p.ContentType != "multipart/alternative":
			texts = append(texts, c.text)
			all.plain = all.plain || c.plain
		case texts == nil, c.plain && !all.plain && !isNotice(c.text), isNotice(texts[0]):
			texts = []string{c.text}
			all.plain = c.plain
		}
	}
	all.text = paragraphs(texts...)
	all.attached = paragraphs(attached...)
	return all, nil
}

func isNotice(text string) bool { return len(text) < 400 && htmlNotice.MatchString(OneLine(text)) }

func (w *walker) body(p *enmime.Part) (content, error) {
	isHTML := p.ContentType == "text/html"
	if err := w.countBody(p.Content, isHTML); err != nil {
		return content{}, err
	}
	_, params := mediaType(p.Header.Get("Content-Type"))
	text := lineEnds.Replace(decodeText(p.Content, params["charset"]))
	if isHTML {
		text = markdown(text)
	} else if strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	w.text += len(text)
	// Each alternative may reach the limit.
	if len(text) > maxText || w.text > 2*maxText {
		return content{}, errTextSize
	}
	return content{text: trimBlank(text), plain: !isHTML}, nil
}

// attachedMail shows a mail that was forwarded as an attachment the way that a client shows one forwarded inline.
func (w *walker) attachedMail(p *enmime.Part, depth int) (content, error) {
	raw := asSent(p.Content)
	if header, _ := cutHeader(raw); len(header) == 0 {
		return content{files: []File{file(p)}}, nil
	}
	root, err := w.tree(raw, depth+1)
	if err != nil {
		return content{}, err
	}
	c, err := w.walk(root, depth+1)
	if err != nil {
		return content{}, err
	}
	heading := "---------- Forwarded message ----------"
	for _, field := range []string{"From", "Date", "Subject", "To", "Cc"} {
		if value := headerText(root.Header.Get(field)); value != "" {
			heading += "\n" + field + ": " + value
		}
	}
	return content{attached: paragraphs(heading, c.text, c.attached), files: c.files}, nil
}

func isMail(p *enmime.Part) bool {
	inDigest := p.ContentType == "" && p.Parent != nil && p.Parent.ContentType == "multipart/digest"
	return inDigest || p.ContentType == "message/rfc822" || p.ContentType == "message/global"
}

// isBody reports whether a part is text to read, not a file. A message that is nothing but text has it as its body.
func isBody(p *enmime.Part) bool {
	kind := p.ContentType
	text := slices.Contains([]string{"text/plain", "text/html", "text/enriched", "text/markdown"}, kind) ||
		!strings.Contains(kind, "/") || strings.HasPrefix(kind, "multipart/")
	if p.Disposition == "attachment" {
		return text && p.Parent == nil && p.FileName == ""
	}
	return text && (p.FileName == "" || p.Parent == nil)
}

func isSignature(p *enmime.Part) bool {
	return p.Parent != nil && p.Parent.ContentType == "multipart/signed" && strings.HasSuffix(p.ContentType, "-signature")
}

func file(p *enmime.Part) File {
	f := File{Name: path.Base("/" + strings.ReplaceAll(OneLine(p.FileName), `\`, "/")), MediaType: p.ContentType, Content: p.Content}
	if f.Name == "/" || f.Name == "." || f.Name == ".." {
		f.Name = "attachment"
	}
	if f.MediaType == "application/octet-stream" || !strings.Contains(f.MediaType, "/") {
		f.MediaType, _ = mediaType(cmp.Or(mime.TypeByExtension(path.Ext(f.Name)), http.DetectContentType(f.Content)))
	}
	if strings.HasPrefix(f.MediaType, "text/") && len(f.Content) <= maxText {
		_, params := mediaType(p.Header.Get("Content-Type"))
		// Spreadsheets are sometimes labelled as text, and must not be converted.
		if text := decodeText(f.Content, params["charset"]); !strings.Contains(text, "\x00") {
			f.Content = []byte(text)
		}
	}
	return f
}
