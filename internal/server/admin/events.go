package admin

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// maxTail is how far back in one thread a search or a chart reads.
const maxTail = 2000

func (a api) tail(ctx context.Context, t store.Listed) ([]thread.Event, error) {
	return a.Store.Events(ctx, t.ID, max(0, t.Seq-maxTail), 0)
}

// at returns the data of the event at a seq, or nil if it is missing or of another type.
func at[T thread.Data](events []thread.Event, seq int64) (data T) {
	if i, found := slices.BinarySearchFunc(events, seq, func(e thread.Event, seq int64) int { return int(e.Seq - seq) }); found {
		data, _ = events[i].Data.(T)
	}
	return data
}

// last returns the newest event of a type that matches, or nil data if there is none. A nil match takes any.
func last[T thread.Data](events []thread.Event, match func(T) bool) (_ thread.Event, none T) {
	for _, e := range slices.Backward(events) {
		if data, ok := e.Data.(T); ok && (match == nil || match(data)) {
			return e, data
		}
	}
	return thread.Event{}, none
}

var personalLink = regexp.MustCompile(`/answer/[0-9a-f]{24}-\w+`)

// encode writes JSON without the personal links of approval cards, wherever they are quoted. Whoever has one decides in
// its approver's name, and the admin token gives no such right.
func encode[T any](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return personalLink.ReplaceAllLiteral(text, []byte("/answer/[personal link]")), err
}

var slackEntities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

// Wording is a queued message as its readers see it. What is queued for Slack is already escaped for it.
func Wording(channel string, m thread.Message) string {
	switch {
	case m.Card != nil:
		return "Approval of " + m.Card.Tool
	case channel == thread.ChannelSlack:
		return slackEntities.Replace(m.Text)
	}
	return m.Text
}
