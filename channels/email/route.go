package email

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/channels/email/internal/parse"
	"github.com/gateway/gateway/internal/display"
)

const (
	maxReferences = 20
	maxSubject    = 400 // runes
	maxMessageID  = 900 // bytes; one must fit on a header line
)

// route is what a reply to a mail needs.
type route struct {
	to         string
	cc         []string
	subject    string
	parent     string
	references []string // ends with the parent
	index      threadIndex
	// shared repeats the message's Shared, for replicas of an older release, which read it only here.
	shared bool
}

func newRoute(in incoming, shared bool) route {
	r := route{
		to: cmp.Or(in.replyTo, in.sender.Address), subject: oneLine(in.Subject, maxSubject), shared: shared,
		index: parseThreadIndex(in.Header.Get("Thread-Index")), references: in.References,
	}
	r.cc = slices.DeleteFunc(slices.Clone(in.copied), func(address string) bool { return address == r.to })
	if len(r.references) == 0 {
		r.references = in.InReplyTo
	}
	if isMessageID(in.MessageID) {
		r.parent = in.MessageID
	}
	r.references = references(r.references, []string{r.parent})
	return r
}

func (r route) encode() map[string]string {
	fields := map[string]string{
		"to": r.to, "cc": strings.Join(r.cc, " "), "subject": r.subject, "parent": r.parent,
		"references": strings.Join(r.references, " "), "thread_index": r.index.String(),
	}
	if r.shared {
		fields["shared"] = "1"
	}
	maps.DeleteFunc(fields, func(_, value string) bool { return value == "" })
	return fields
}

func decodeRoute(fields map[string]string) route {
	return route{
		to: fields["to"], cc: strings.Fields(fields["cc"]), subject: fields["subject"], parent: fields["parent"],
		references: strings.Fields(fields["references"]), index: parseThreadIndex(fields["thread_index"]),
	}
}

// references joins lists of ids into one that is fit for a header. A long one keeps its root and its latest ids.
func references(lists ...[]string) []string {
	var ids []string
	for _, id := range slices.Concat(lists...) {
		if !isMessageID(id) || slices.Contains(ids, id) {
			continue
		}
		ids = append(ids, id)
		if len(ids) > maxReferences {
			ids = slices.Delete(ids, 1, 2)
		}
	}
	return ids
}

func isMessageID(id string) bool {
	return id != "" && len(id) <= maxMessageID &&
		!strings.ContainsFunc(id, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' })
}

// replyPrefix matches "Re:" in the languages in which mail clients write it.
var replyPrefix = regexp.MustCompile(`^(?i:(?:re|aw|sv|vs|antw|odp|res|rif|r|ynt|vá|απ|отв|回复|回覆|答复)(?:\[\d+\])?\s*[:：]\s*)+`)

func baseSubject(subject string) string {
	return replyPrefix.ReplaceAllString(oneLine(subject, maxSubject), "")
}

func sameSubject(a, b string) bool { return strings.EqualFold(baseSubject(a), baseSubject(b)) }

// oneLine makes text safe for a header or a log, and cuts it to a number of runes.
func oneLine(text string, limit int) string { return display.Clip(parse.OneLine(text), limit) }
