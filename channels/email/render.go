package email

import (
	"fmt"
	"html"
	"strings"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// body is the two forms of a mail's content.
type body struct {
	text, html string
}

func (b *body) add(text, markup string) {
	if b.text != "" {
		b.text += "\n\n"
	}
	b.text += text
	b.html += markup + "\n"
}

func (b *body) addParagraph(text string) { b.add(text, "<p>"+html.EscapeString(text)+"</p>") }

func render(message thread.Message) (body, error) {
	var b body
	if text := strings.Trim(strings.ToValidUTF8(message.Text, "\uFFFD"), "\r\n"); text != "" {
		markup, err := markdownHTML(text)
		if err != nil {
			return b, fmt.Errorf("render the message: %w", err)
		}
		b.add(text, markup)
	}
	if len(message.Choices) > 0 {
		b.addChoices(message.Choices)
	}
	if message.Card != nil {
		b.addCard(message.Card)
	}
	b.html = "<!DOCTYPE html>\n<html><body>\n" + b.html + "</body></html>\n"
	return b, nil
}

func (b *body) addChoices(choices []string) {
	var lines, items []string
	for i, choice := range choices {
		choice = strings.Join(strings.Fields(choice), " ")
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, choice))
		items = append(items, "<li>"+html.EscapeString(choice)+"</li>")
	}
	b.add(strings.Join(lines, "\n"), "<ol>"+strings.Join(items, "")+"</ol>")
	b.addParagraph("Reply with your choice or its number.")
}

func (b *body) addCard(card *thread.Card) {
	heading := "Approval needed: " + display.RevealLine(card.Tool)
	if card.Outcome != "" {
		heading = display.RevealLine(card.Tool) + ": " + display.RevealLine(card.Outcome)
	}
	b.add(heading, "<p><strong>"+html.EscapeString(heading)+"</strong></p>")
	if card.Requester != "" {
		b.addParagraph("Requested by " + display.RevealLine(card.Requester))
	}
	arguments, err := display.RevealArguments(card.Arguments, true)
	if err != nil {
		arguments = display.RevealLine(string(card.Arguments))
	}
	b.add(arguments, `<pre style="`+codeStyle+`">`+html.EscapeString(arguments)+"</pre>")
	if card.Outcome != "" {
		return
	}
	if card.Note != "" {
		b.addParagraph(display.RevealLine(card.Note))
	}
	b.addParagraph("To decide, reply with yes or no on the first line. You can add a comment below it.")
	if link := display.RevealLine(card.Link); link != "" {
		b.add("Or decide on your personal page (do not forward this link):\n"+link,
			`<p>Or <a href="`+html.EscapeString(link)+`">decide on your personal page</a> (do not forward this link).</p>`)
	}
	if !card.Expires.IsZero() {
		b.addParagraph("The request expires on " + card.Expires.UTC().Format("2 Jan 2006 at 15:04 MST") + ".")
	}
}
