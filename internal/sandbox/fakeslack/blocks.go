package fakeslack

import (
	"encoding/json"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/slack-go/slack"
)

const (
	maxMessageBlocks = 50
	maxModalBlocks   = 100
	// maxBlockText is for all of a message's blocks together. Slack doesn't document it; failures are reported near it.
	maxBlockText = 13_000
)

var (
	escape      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape    = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
	mention     = regexp.MustCompile(`<(@\w+|!(?:channel|here|everyone|subteam\^\w+))[|>]`)
	bareMention = regexp.MustCompile(`@(channel|here|everyone)\b`)
	date        = regexp.MustCompile(`<!date\^[^|>]*\|([^>]*)>`)
)

func mentionsIn(text string) (targets []string) {
	for _, match := range mention.FindAllStringSubmatch(text, -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// block stands in for slack.Blocks, whose decoder takes shapes that Slack refuses.
type block struct {
	Type     string                           `json:"type"`
	ID       string                           `json:"block_id"`
	Text     *slack.TextBlockObject           `json:"text"`
	Elements []json.RawMessage                `json:"elements"`
	Label    *slack.TextBlockObject           `json:"label"`
	Hint     *slack.TextBlockObject           `json:"hint"`
	Optional bool                             `json:"optional"`
	Element  slack.PlainTextInputBlockElement `json:"element"`
}

// content is what blocks show. Reading them checks Slack's limits, for the kinds of block that the sandbox can show.
type content struct {
	blocks   int
	shown    []string
	buttons  []Button
	inputs   []Input
	notifies []string
	length   int
	invalid  bool
}

func (c *content) readBlocks(text string, limit int) (refusal string) {
	var blocks []block
	if text != "" && json.Unmarshal([]byte(text), &blocks) != nil {
		return "invalid_blocks_format"
	}
	ids := map[string]bool{}
	for _, b := range blocks {
		c.require(b.ID == "" || !ids[b.ID] && fits(b.ID, 255))
		ids[b.ID] = true
		c.readBlock(b)
	}
	c.blocks = len(blocks)
	switch {
	case c.invalid || c.blocks > limit:
		return "invalid_blocks"
	case c.length > maxBlockText:
		return "msg_blocks_too_long"
	}
	return ""
}

func (c *content) readBlock(b block) {
	switch b.Type {
	case "divider":
	case "header":
		c.shown = append(c.shown, c.plain(b.Text, 150))
	case "section":
		c.shown = append(c.shown, c.text(b.Text, 3000))
	case "context":
		c.require(len(b.Elements) > 0 && len(b.Elements) <= 10)
		for _, raw := range b.Elements {
			var text slack.TextBlockObject
			c.require(json.Unmarshal(raw, &text) == nil)
			c.shown = append(c.shown, c.text(&text, 3000))
		}
	case "actions":
		c.require(len(b.Elements) > 0 && len(b.Elements) <= 25)
		ids := map[string]bool{}
		for _, raw := range b.Elements {
			var e slack.ButtonBlockElement
			c.require(json.Unmarshal(raw, &e) == nil)
			c.require(e.Type == "button" && !ids[e.ActionID] && fits(e.ActionID, 255) && fits(e.Value, 2000))
			ids[e.ActionID] = true
			c.buttons = append(c.buttons, Button{Label: c.plain(e.Text, 75), Style: string(e.Style), actionID: e.ActionID, blockID: b.ID, value: e.Value})
		}
	case "input":
		c.require(b.Element.Type == "plain_text_input" && fits(b.Element.InitialValue, 3000))
		input := Input{ID: b.ID, Label: c.plain(b.Label, 2000), Value: b.Element.InitialValue, actionID: b.Element.ActionID, optional: b.Optional}
		if b.Hint != nil {
			input.Hint = c.plain(b.Hint, 2000)
		}
		c.inputs = append(c.inputs, input)
	default:
		c.invalid = true
	}
}

func (c *content) plain(text *slack.TextBlockObject, limit int) string {
	c.require(text != nil && text.Type == "plain_text")
	return c.text(text, limit)
}

func (c *content) text(text *slack.TextBlockObject, limit int) string {
	if text == nil || text.Text == "" || !fits(text.Text, limit) {
		c.invalid = true
		return ""
	}
	c.length += utf8.RuneCountInString(text.Text)
	if text.Type != "mrkdwn" {
		c.require(text.Type == "plain_text" && !text.Verbatim)
		return unescape(text.Text)
	}
	c.notifies = append(c.notifies, mentionsIn(text.Text)...)
	if !text.Verbatim {
		c.notifies = append(c.notifies, bareMention.FindAllString(text.Text, -1)...)
	}
	return unescape(date.ReplaceAllString(text.Text, "$1"))
}

func (c *content) require(condition bool) { c.invalid = c.invalid || !condition }

func fits(text string, limit int) bool { return utf8.RuneCountInString(text) <= limit }
