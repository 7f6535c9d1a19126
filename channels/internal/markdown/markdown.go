// Package markdown turns Markdown into plain text: a whole message, or those of its nodes that a channel can't format.
package markdown

import (
	"bytes"
	"cmp"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	table "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxIndent is the deepest nesting of lists and quotes that still shows. A phone is narrow.
const maxIndent = 6

// Strikethrough is left unparsed: without its tildes, struck text would read as if it were meant.
var parser = goldmark.New(goldmark.WithExtensions(extension.Linkify, extension.Table)).Parser()

// Plain turns Markdown into text that reads well without formatting.
func Plain(source string) string {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(source)
	source = strings.TrimPrefix(strings.ToValidUTF8(source, "\uFFFD"), "\ufeff")
	d := Document(source)
	// What is all markup, such as "***", was hardly meant as markup.
	return cmp.Or(strings.TrimSpace(d.blocks(parser.Parse(text.NewReader(d)), "\n\n", 0)), strings.TrimSpace(source))
}

// Document is the Markdown that nodes point into.
type Document []byte

// Children returns what write makes of each child of a node.
func Children(parent ast.Node, write func(ast.Node) string) []string {
	var written []string
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		written = append(written, write(node))
	}
	return written
}

// Join leaves out the empty blocks, and puts a separator between the others.
func Join(blocks []string, separator string) string {
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), separator)
}

func (d Document) blocks(parent ast.Node, separator string, depth int) string {
	write := func(node ast.Node) string { return strings.TrimRight(d.block(node, depth), " \n") }
	return Join(Children(parent, write), separator)
}

func (d Document) block(node ast.Node, depth int) string {
	switch node := node.(type) {
	case *ast.CodeBlock, *ast.FencedCodeBlock, *ast.HTMLBlock:
		return d.Verbatim(node)
	case *ast.Blockquote:
		return indent(d.blocks(node, "\n\n", depth+1), "> ", "> ", depth)
	case *ast.List:
		return d.list(node, depth)
	case *table.Table:
		return d.blocks(node, "\n", depth)
	case *table.TableHeader, *table.TableRow:
		return strings.Join(Children(node, d.Inlines), " | ")
	}
	return d.Inlines(node)
}

// Verbatim returns the lines of a block of code or HTML.
func (d Document) Verbatim(block ast.Node) string {
	lines := string(block.Lines().Value(d))
	if tags, ok := block.(*ast.HTMLBlock); ok && tags.HasClosure() {
		lines += string(tags.ClosureLine.Value(d))
	}
	return strings.TrimRight(lines, "\n")
}

func (d Document) list(list *ast.List, depth int) string {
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

// Inlines returns the text inside a node, without its formatting.
func (d Document) Inlines(parent ast.Node) string {
	return strings.Join(Children(parent, d.Inline), "")
}

// Inline returns the text of one inline node, without its formatting.
func (d Document) Inline(node ast.Node) string {
	switch node := node.(type) {
	case *ast.Text:
		words := string(node.Value(d))
		if !node.IsRaw() {
			words = Unescape(node.Value(d))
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
		return Labelled(d.Inlines(node), Unescape(node.Destination))
	case *ast.Image:
		return Labelled(d.Inlines(node), Unescape(node.Destination))
	case *ast.Emphasis:
		if before, ok := node.PreviousSibling().(*ast.Text); ok && d.endsInOperand(before) {
			stars := strings.Repeat("*", node.Level)
			return stars + d.Inlines(node) + stars
		}
	}
	return d.Inlines(node)
}

// endsInOperand tells the stars of 2*3*4 from emphasis, so that it doesn't become 234.
func (d Document) endsInOperand(node *ast.Text) bool {
	words := node.Value(d)
	if len(words) == 0 || node.SoftLineBreak() || node.HardLineBreak() {
		return false
	}
	last := words[len(words)-1]
	return last >= '0' && last <= '9' || last >= 'a' && last <= 'z' || last >= 'A' && last <= 'Z'
}

// Labelled writes a link as text.
func Labelled(label, target string) string {
	switch {
	case target == "" || target == "mailto:"+label || target == "tel:"+label:
		return label
	case label == "" || label == target:
		return target
	}
	return label + " (" + target + ")"
}

var escapes = regexp.MustCompile(`&#?\w+;|\\[[:punct:]]`)

// Unescape replaces backslash escapes and character references, in one pass so that neither makes the other.
func Unescape(words []byte) string {
	if !bytes.ContainsAny(words, `&\`) {
		return string(words)
	}
	return escapes.ReplaceAllStringFunc(string(words), func(match string) string {
		if match[0] == '\\' {
			return match[1:]
		}
		if _, named := util.LookUpHTML5EntityByName(match[1 : len(match)-1]); !named && match[1] != '#' {
			return match
		}
		return html.UnescapeString(match)
	})
}
