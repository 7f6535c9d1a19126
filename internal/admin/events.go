package admin

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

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

// shown hides the personal links of approval cards. Whoever has one decides in its approver's name, and the admin
// token gives no such right.
func shown(e thread.Event) thread.Event {
	if queued, ok := e.Data.(*thread.MessageQueued); ok && queued.Card != nil && queued.Card.Link != "" {
		message, card := *queued, *queued.Card
		card.Link = "[personal link]"
		message.Card, message.Text = &card, strings.ReplaceAll(message.Text, queued.Card.Link, card.Link)
		e.Data = &message
	}
	return e
}

// clip makes one line of at most limit characters.
func clip(text string, limit int) string {
	var line strings.Builder
	length := 0
	for word := range strings.FieldsSeq(text) {
		if length > 0 {
			word = " " + word
		}
		line.WriteString(word)
		if length += utf8.RuneCountInString(word); length > limit {
			return string([]rune(line.String())[:limit-1]) + "…"
		}
	}
	return line.String()
}
