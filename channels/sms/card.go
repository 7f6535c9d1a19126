package sms

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/gateway/gateway/channels/internal/markdown"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// maxOutcome keeps the news of a decision to two segments.
const maxOutcome = 300

// cardTexts shows a call that needs approval. Nothing in it is swapped or read as Markdown, since what is approved
// must be what was shown.
func cardTexts(message thread.Message, maxParts int) ([]string, error) {
	card := message.Card
	if card.Outcome != "" {
		return []string{outcomeLine(card)}, nil
	}
	arguments, err := argumentLines(card.Arguments)
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s are not JSON: %w", card.Tool, err)
	}
	title := "Approve " + display.RevealLine(card.Tool)
	if card.Requester != "" {
		title += " for " + display.RevealLine(card.Requester)
	}
	body := paragraphs(toGSM(markdown.Plain(message.Text)), title+"?\n"+arguments)
	body = paragraphs(body, display.RevealLine(card.Note))

	var footer []string
	if !card.Expires.IsZero() {
		footer = append(footer, "Expires "+card.Expires.UTC().Format("2 Jan 15:04 MST")+".")
	}
	if card.Link != "" {
		footer = append(footer, "Decide at "+display.RevealLine(card.Link))
	}
	if code := display.RevealLine(card.Code); code != "" {
		footer = append(footer, "Reply YES "+code+" or NO "+code)
	}
	if means := strings.Join(footer, "\n"); size(means) <= maxFooter {
		if texts, whole := paginate(body, means, maxParts); whole {
			return texts, nil
		}
	}
	return nil, fmt.Errorf("the arguments of %s don't fit in %d text messages (channels.sms.max_parts)", card.Tool, maxParts)
}

func outcomeLine(card *thread.Card) string {
	name := card.Tool
	if card.Code != "" {
		name += " (" + card.Code + ")"
	}
	line, rest := cut(display.RevealLine(strings.Join(strings.Fields(name+": "+card.Outcome), " ")), maxOutcome)
	if rest != "" {
		line += "..."
	}
	return toGSM(line)
}

var (
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	plainName  = regexp.MustCompile(`^[\w.-]+$`)
)

// argumentLines puts each argument on a line, in the order given. Values stay JSON, so that none can pass for
// another line of the card, and numbers keep their digits.
func argumentLines(arguments json.RawMessage) (string, error) {
	const none = "(no arguments)"
	if len(bytes.TrimSpace(arguments)) == 0 {
		return none, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, arguments); err != nil {
		return "", err
	}
	if compact.String() == "{}" {
		return none, nil
	}
	if compact.Bytes()[0] != '{' {
		return readable(compact.String()), nil
	}

	decoder := json.NewDecoder(&compact)
	if _, err := decoder.Token(); err != nil {
		return "", err
	}
	var lines []string
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return "", err
		}
		var argument json.RawMessage
		if err := decoder.Decode(&argument); err != nil {
			return "", err
		}
		name := fmt.Sprint(token)
		if !plainName.MatchString(name) {
			name = quote(name)
		}
		lines = append(lines, name+": "+readable(string(argument)))
	}
	return strings.Join(lines, "\n"), nil
}

// readable rewrites the strings in valid JSON with only the escapes that a reader needs.
func readable(valid string) string {
	return jsonString.ReplaceAllStringFunc(valid, func(literal string) string {
		var text string
		if json.Unmarshal([]byte(literal), &text) != nil {
			return display.RevealLine(literal)
		}
		return quote(text)
	})
}

var quoting = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + display.RevealLine(quoting.Replace(text)) + `"` }
