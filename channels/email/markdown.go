package email

import (
	"reflect"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

const codeStyle = "background:#f4f4f5;color:#18181b;padding:12px;white-space:pre-wrap;overflow-wrap:anywhere"

// markdown has no parsers for HTML, so tags in a message stay text.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), reflect.TypeOf(parser.NewHTMLBlockParser()))...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), reflect.TypeOf(parser.NewRawHTMLParser()))...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(imagesAsLinks{}, 0)),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

// inlineStyles are set on the tags themselves, since many mail clients drop style sheets.
var inlineStyles = strings.NewReplacer(
	"<pre>", `<pre style="`+codeStyle+`">`,
	"<table>", `<table border="1" cellpadding="6" style="border-collapse:collapse;border-color:#d4d4d8">`,
	"<blockquote>", `<blockquote style="margin-left:0;padding-left:12px;border-left:3px solid #d4d4d8">`,
)

func markdownHTML(source string) (string, error) {
	var markup strings.Builder
	err := markdown.Convert([]byte(source), &markup)
	return inlineStyles.Replace(markup.String()), err
}

func without(parsers []util.PrioritizedValue, kind reflect.Type) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return reflect.TypeOf(p.Value) == kind })
}

// imagesAsLinks keeps a mail client from fetching a URL that the model wrote, which could carry data out.
type imagesAsLinks struct{}

func (imagesAsLinks) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if image, ok := node.(*ast.Image); ok && entering {
			images = append(images, image)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination, link.Title = image.Destination, image.Title
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		if !link.HasChildren() {
			link.AppendChild(link, ast.NewString([]byte("image")))
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}
