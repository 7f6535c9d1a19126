package sms

import (
	"bufio"
	"bytes"
	"cmp"
	"html"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
)

// maxIndent is the deepest nesting of lists and quotes that still shows. A phone is narrow.
const maxIndent = 6

// Strikethrough is left unparsed: without its tildes, struck text would read as if it were meant.
var markdown = goldmark.New(goldmark.WithExtensions(extension.Linkify, extension.Table)).Parser()

// plain turns Markdown into text that reads well without formatting.
func plain(source string) string {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(source)
	source = strings.TrimPrefix(strings.ToValidUTF8(source, "\uFFFD"), "\ufeff")
	d := document(source)
	// What is all markup, such as "***", was hardly meant as markup.
	return cmp.Or(strings.TrimSpace(d.blocks(markdown.Parse(text.NewReader(d)), "\n\n", 0)), strings.TrimSpace(source))
}

// document is the Markdown that nodes point into.
type document []byte

func (d document) blocks(parent ast.Node, separator string, depth int) string {
	var blocks []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if block := strings.TrimRight(d.block(node, depth), " \n"); block != "" {
			blocks = append(blocks, block)
		}
	}
	return strings.Join(blocks, separator)
}

func (d document) block(node ast.Node, depth int) string {
	switch node := node.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock:
		return string(node.Lines().Value(d))
	case *ast.HTMLBlock:
		if node.HasClosure() {
			return string(node.Lines().Value(d)) + string(node.ClosureLine.Value(d))
		}
		return string(node.Lines().Value(d))
	case *ast.Blockquote:
		return indent(d.blocks(node, "\n\n", depth+1), "> ", "> ", depth)
	case *ast.List:
		return d.list(node, depth)
	case *table.Table:
		return d.blocks(node, "\n", depth)
	case *table.TableHeader, *table.TableRow:
		var cells []string
		for cell := node.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, d.inlines(cell))
		}
		return strings.Join(cells, " | ")
	}
	return d.inlines(node)
}

func (d document) list(list *ast.List, depth int) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "- "
		if list.IsOrdered() {
			marker = strconv.Itoa(list.Start+len(items)) + string(list.Marker) + " "
		}
		items = append(items, indent(d.blocks(item, "\n", depth+1), marker, "  ", depth))
	}
	return strings.Join(items, "\n")
}

func indent(block, first, others string, depth int) string {
	if depth >= maxIndent {
		return block
	}
	return first + strings.ReplaceAll(block, "\n", "\n"+others)
}

func (d document) inlines(parent ast.Node) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		out.WriteString(d.inline(node))
	}
	return out.String()
}

func (d document) inline(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Text:
		words := string(node.Value(d))
		if !node.IsRaw() {
			words = unescape(node.Value(d))
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			return words + "\n"
		}
		return words
	case *ast.String:
		return string(node.Value)
	case *ast.RawHTML:
		if tag := string(node.Segments.Value(d)); strings.TrimRight(strings.ToLower(tag), " />") != "<br" {
			return tag
		}
		return "\n"
	case *ast.AutoLink:
		return string(node.Label(d))
	case *ast.Link:
		return labelled(d.inlines(node), unescape(node.Destination))
	case *ast.Image:
		return labelled(d.inlines(node), unescape(node.Destination))
	case *ast.Emphasis:
		if before, ok := node.PreviousSibling().(*ast.Text); ok && d.endsInOperand(before) {
			stars := strings.Repeat("*", node.Level)
			return stars + d.inlines(node) + stars
		}
	}
	return d.inlines(node)
}

// endsInOperand tells the stars of 2*3*4 from emphasis, so that it doesn't become 234.
func (d document) endsInOperand(node *ast.Text) bool {
	words := node.Value(d)
	if len(words) == 0 || node.SoftLineBreak() || node.HardLineBreak() {
		return false
	}
	last := words[len(words)-1]
	return last >= '0' && last <= '9' || last >= 'a' && last <= 'z' || last >= 'A' && last <= 'Z'
}

func labelled(label, target string) string {
	switch {
	case target == "" || target == "mailto:"+label || target == "tel:"+label:
		return label
	case label == "" || label == target:
		return target
	}
	return label + " (" + target + ")"
}

// unescape resolves backslashes and entities in one pass, which goldmark does only on the way to HTML.
func unescape(words []byte) string {
	if !bytes.ContainsAny(words, `\&`) {
		return string(words)
	}
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(words))
	markup.DefaultWriter.Write(w, words)
	_ = w.Flush() // a Builder can't fail
	return html.UnescapeString(escaped.String())
}
