package slack

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"github.com/gateway/gateway/channels/internal/markdown"
)

const (
	// maxLink keeps a link well inside one part of a message. A longer one is written out as text.
	maxLink = 1200
	// maxNesting is where lists and quotes stop being indented further.
	maxNesting = 8
	// zeroWidth parts characters that Slack would read together as formatting.
	zeroWidth = "\u200b"
)

var (
	markdownParser = goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
	// linkable are the only targets put in angle brackets, where "!channel" or "@U123" would notify people.
	linkable = regexp.MustCompile(`^(?i:https?://|mailto:|tel:)[^\s\x00-\x1f]+$`)
)

// toMrkdwn rewrites Markdown in Slack's own format. Nothing in the result can mention anyone.
func toMrkdwn(source string) string {
	source = strings.Trim(strings.ReplaceAll(strings.ToValidUTF8(source, "\ufffd"), "\r\n", "\n"), "\n\ufeff")
	if isProse(source) {
		return strings.TrimSpace(source)
	}
	w := mrkdwnWriter{source: markdown.Document(source)}
	written := strings.TrimSpace(w.blocks(markdownParser.Parse(text.NewReader(w.source)), "\n\n"))
	if written == "" { // all of it was markup, such as a link's definition
		return literal(strings.TrimSpace(source))
	}
	return written
}

// isProse spots the common message that has no markup, and so needn't be parsed.
func isProse(source string) bool {
	return !strings.ContainsAny(source, "\n\r\t\\`*_~[<>&#@") && !strings.Contains(source, "://") &&
		!strings.HasPrefix(source, "-") && !strings.HasPrefix(source, "+") && !strings.HasPrefix(source, " ")
}

// literal escapes text, and keeps it from opening or closing a code block.
func literal(text string) string {
	text = escape(text)
	for strings.Contains(text, fence) {
		text = strings.ReplaceAll(text, fence, "``"+zeroWidth+"`")
	}
	return text
}

type mrkdwnWriter struct {
	source  markdown.Document
	nesting int
	// open holds the formatting marks in force, which Slack can't nest in themselves.
	open string
}

func (w mrkdwnWriter) blocks(parent ast.Node, separator string) string {
	return markdown.Join(markdown.Children(parent, w.block), separator)
}

func (w mrkdwnWriter) block(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Heading:
		return w.marked(node, "*")
	case *ast.ThematicBreak:
		return "──────────"
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return codeBlock(literal(w.source.Verbatim(node)))
	case *ast.HTMLBlock:
		return literal(w.source.Verbatim(node))
	case *ast.Blockquote:
		w.nesting++
		if w.nesting > maxNesting {
			return w.blocks(node, "\n")
		}
		return prefixed(w.blocks(node, "\n\n"), "&gt; ", "&gt; ")
	case *ast.List:
		return w.list(node)
	case *gfm.Table:
		return w.table(node)
	}
	return w.inlines(node)
}

func (w mrkdwnWriter) list(list *ast.List) string {
	indent := "    "
	w.nesting++
	if w.nesting > maxNesting {
		indent = ""
	}
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(list.Start+len(items)) + ". "
		}
		items = append(items, prefixed(w.blocks(item, "\n"), marker, indent))
	}
	return strings.Join(items, "\n")
}

// table lines up the cells in a code block, since mrkdwn has no tables.
func (w mrkdwnWriter) table(table *gfm.Table) string {
	const maxPadding = 40
	width := func(cell string) int { return utf8.RuneCountInString(Unescape(cell)) }
	var rows [][]string
	widths := map[int]int{}
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := markdown.Children(row, w.bare)
		for i, cell := range cells {
			widths[i] = max(widths[i], min(width(cell), maxPadding))
		}
		rows = append(rows, cells)
	}
	var lines strings.Builder
	for _, cells := range rows {
		for i := range cells {
			cells[i] += strings.Repeat(" ", max(0, widths[i]-width(cells[i])))
		}
		lines.WriteString(strings.TrimRight(strings.Join(cells, " | "), " ") + "\n")
	}
	return codeBlock(lines.String())
}

func codeBlock(escaped string) string {
	if strings.TrimSpace(escaped) == "" {
		return ""
	}
	return fence + "\n" + strings.TrimRight(escaped, "\n") + "\n" + fence
}

// prefixed starts the lines of a list item or a quote, except those of code blocks, which Slack can't indent.
func prefixed(block, first, others string) string {
	lines := strings.Split(block, "\n")
	if lines[0] == fence {
		lines = append([]string{""}, lines...)
	}
	inCode := false
	prefix := first
	for i, line := range lines {
		if line == fence {
			inCode = !inCode
		} else if !inCode {
			lines[i] = prefix + line
			prefix = others
		}
	}
	return strings.Join(lines, "\n")
}

func (w mrkdwnWriter) inlines(parent ast.Node) string {
	var written strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		piece := w.inline(node)
		if strings.HasPrefix(piece, "`") && strings.HasSuffix(written.String(), "`") {
			written.WriteString(zeroWidth)
		}
		written.WriteString(piece)
	}
	return written.String()
}

func (w mrkdwnWriter) inline(node ast.Node) string {
	switch node := node.(type) {
	case *ast.RawHTML:
		return literal(string(node.Segments.Value(w.source)))
	case *ast.CodeSpan:
		code := w.bare(node)
		if strings.Contains(code, "`") {
			return code
		}
		return "`" + code + "`"
	case *ast.Emphasis:
		if node.Level == 1 {
			return w.marked(node, "_")
		}
		return w.marked(node, "*")
	case *gfm.Strikethrough:
		return w.marked(node, "~")
	case *gfm.TaskCheckBox:
		if node.IsChecked {
			return "☑ "
		}
		return "☐ "
	case *ast.Link:
		return w.link(markdown.Unescape(node.Destination), w.bare(node))
	case *ast.Image:
		return w.link(markdown.Unescape(node.Destination), w.bare(node))
	case *ast.AutoLink:
		label := literal(string(node.Label(w.source)))
		target := string(node.URL(w.source))
		if node.AutoLinkType == ast.AutoLinkEmail {
			target = "mailto:" + target
		}
		if !linkable.MatchString(target) {
			return label
		}
		return w.link(target, label)
	}
	return literal(w.source.Inline(node))
}

// marked puts a formatting mark around each line, as Slack's marks don't span lines.
func (w mrkdwnWriter) marked(node ast.Node, mark string) string {
	if strings.Contains(w.open, mark) {
		return w.inlines(node)
	}
	w.open += mark
	lines := strings.Split(w.inlines(node), "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = mark + line + mark
		}
	}
	return strings.Join(lines, "\n")
}

// bare writes the inside of a link, a code span or a table's cell, which can have neither formatting nor several lines.
func (w mrkdwnWriter) bare(node ast.Node) string {
	return literal(strings.ReplaceAll(w.source.Inlines(node), "\n", " "))
}

// link takes a label that is already escaped.
func (w mrkdwnWriter) link(target, label string) string {
	written := literal(target)
	address := escape(strings.NewReplacer("|", "%7C", "`", "%60").Replace(target))
	canLink := linkable.MatchString(target) && len(address)+len(label) <= maxLink
	switch {
	case canLink && (label == "" || label == written):
		return "<" + address + ">"
	case canLink:
		return "<" + address + "|" + label + ">"
	}
	return markdown.Labelled(label, written)
}
