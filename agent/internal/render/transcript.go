package render

import (
	"time"

	"github.com/gateway/gateway/agent/internal/model"
)

// Renderer turns a transcript into the messages that follow the system prompt.
//
// It must be a pure function that is safe for concurrent use, and may be called several times for one request.
// Prompt caches hit only if a longer transcript renders as a continuation of a shorter one.
type Renderer interface {
	Render(Transcript) []model.Message
}

// Transcript is a thread as the model should see it: in order, redacted, and cut to fit.
type Transcript struct {
	Items []Item
}

// Item is one entry of a transcript. Its text is not escaped.
type Item struct {
	Kind Kind
	// Fields say who, where and when, each on one line.
	Fields []Field
	Text   string
	// Images holds an attachment's picture, for a model that reads them.
	Images []model.Image
	// Step is the assistant's message, for KindStep.
	Step model.Message
	// CallID is set on the results and errors that directly follow a step, one for each of its calls.
	// A result that came later has none.
	CallID string

	seq int64 // of the event that it shows; 0 for what stands before the events
}

// Field is a named fact about an item, such as from, person, channel or time.
type Field struct {
	Name, Value string
}

// Field returns the value of the named field, or "".
func (i Item) Field(name string) string {
	for _, field := range i.Fields {
		if field.Name == name {
			return field.Value
		}
	}
	return ""
}

// Kind says what an item is. More kinds may be added.
type Kind string

// The kinds of items.
const (
	KindMemory         Kind = "memory"
	KindSummary        Kind = "summary"
	KindEarlierMessage Kind = "earlier_message" // said before the agent was brought in by the next message
	KindHumanMessage   Kind = "human_message"
	KindAttachment     Kind = "attachment" // of the message before it
	KindTrigger        Kind = "trigger"
	KindReminderDue    Kind = "reminder_due"
	KindStep           Kind = "step"
	KindIntentResult   Kind = "intent_result"
	KindError          Kind = "error"
	KindNotice         Kind = "notice"
)

// localTime names the zone in full, because the model needs that name to set a reminder.
func (b *Builder) localTime(at time.Time, zone string) string {
	location := time.UTC
	if known, ok := b.zones.Load(zone); ok {
		location = known.(*time.Location)
	} else if loaded, err := time.LoadLocation(zone); err == nil && zone != "Local" {
		location = loaded
		b.zones.Store(zone, loaded)
	}
	return at.In(location).Format("Mon 2006-01-02 15:04 ") + location.String()
}
