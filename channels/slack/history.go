package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"github.com/gateway/gateway/thread"
)

// How much of a thread the agent reads when it is brought in.
const (
	maxQuotes     = 50
	maxQuoteBytes = 4000
	maxQuoteTotal = 24_000
	pageSize      = 200
)

// history returns the messages of a thread that came before an event: the first, and the latest. It returns what it
// has when Slack refuses or is slow, since an answer without the history is better than none.
func (a *adapter) history(ctx context.Context, e *event) []slackapi.Message {
	ctx, cancel := context.WithTimeout(ctx, a.timing.lookup)
	defer cancel()
	query := slackapi.GetConversationRepliesParameters{
		ChannelID: e.Channel, Timestamp: e.ThreadTimestamp, Latest: e.Timestamp, Limit: pageSize, IncludeAllMetadata: true,
	}
	var past []slackapi.Message
	for {
		page, _, next, err := a.api.GetConversationRepliesContext(ctx, &query)
		if err != nil {
			a.host.Logger().Warn("could not read a Slack thread's history", "error", a.classify("conversations.replies", err))
			return past
		}
		for _, message := range page {
			// Every page repeats the thread's first message.
			if message.Timestamp < e.Timestamp && (len(past) == 0 || message.Timestamp > past[len(past)-1].Timestamp) {
				past = append(past, message)
			}
		}
		if extra := len(past) - maxQuotes; extra > 0 {
			past = slices.Delete(past, 1, 1+extra)
		}
		if next == "" {
			return past
		}
		query.Cursor = next
	}
}

// quotes renders a history for the model. If it is too long, the middle goes.
func (a *adapter) quotes(ctx context.Context, past []slackapi.Message) []thread.Quote {
	name := a.namer(ctx)
	var quotes []thread.Quote
	total := 0
	for i := range past {
		message := &past[i]
		text := clip(decode(quotedText(message), name), maxQuoteBytes)
		if text == "" || message.SubType == "assistant_app_thread" {
			continue
		}
		from := message.Username
		if message.BotProfile != nil {
			from = cmp.Or(from, message.BotProfile.Name)
		}
		if from == "" && message.User != "" {
			from = name(message.User)
		}
		quotes = append(quotes, thread.Quote{From: cmp.Or(from, message.User, message.BotID), Text: text})
		total += len(text)
	}
	for total > maxQuoteTotal {
		total -= len(quotes[1].Text)
		quotes = slices.Delete(quotes, 1, 2)
	}
	return quotes
}

// quotedText gathers a message's words. Alerting bots, whose threads the agent is often called into, put theirs in
// attachments and blocks.
func quotedText(message *slackapi.Message) string {
	lines := []string{message.Text}
	for _, block := range message.Blocks.BlockSet {
		if section, ok := block.(*slackapi.SectionBlock); ok {
			for _, text := range append([]*slackapi.TextBlockObject{section.Text}, section.Fields...) {
				if text != nil && text.Text != message.Text {
					lines = append(lines, text.Text)
				}
			}
		}
	}
	for _, attached := range message.Attachments {
		lines = append(lines, attached.Title, cmp.Or(attached.Text, attached.Fallback))
	}
	for _, shared := range message.Files {
		lines = append(lines, "[file: "+escape(shared.Name)+"]")
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}
