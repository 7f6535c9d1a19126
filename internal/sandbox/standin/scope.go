package standin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// occasions is what a rule's `after` calls each kind of item. A result also goes by the name of its tool.
var occasions = map[string]string{
	KindMessage: "message", KindTrigger: "trigger", KindReminder: "reminder", KindResult: "result", KindError: "error",
}

// scope is what expressions can use. docs/start.md describes each name.
type scope struct {
	Text   string            `expr:"text"`
	Match  map[string]string `expr:"match"`
	Tool   string            `expr:"tool"`
	Args   map[string]any    `expr:"args"`
	Result any               `expr:"result"`

	Cause   string `expr:"cause"`
	From    string `expr:"from"`
	Person  string `expr:"person"`
	Channel string `expr:"channel"`
	Subject string `expr:"subject"`

	Messages []string                  `expr:"messages"`
	Question string                    `expr:"question"`
	Results  map[string]any            `expr:"results"`
	Called   map[string]map[string]any `expr:"called"`
	Batch    []outcome                 `expr:"batch"`
	Waiting  []string                  `expr:"waiting"`
	// Tools holds sample arguments for each tool on offer, other than the intents.
	Tools map[string]any `expr:"tools"`
}

type outcome struct {
	Tool   string         `expr:"tool"`
	Args   map[string]any `expr:"args"`
	Result any            `expr:"result"`
}

var intents = []string{"contact_human", "done", "schedule_reminder", "cancel", "remember", "forget"}

// read returns what a conversation tells, and the items since the model's last step that call for another, newest first.
func read(items []Item, tools []Tool) (s scope, cues []Item) {
	s = scope{Results: map[string]any{}, Called: map[string]map[string]any{}, Tools: map[string]any{}}
	for _, tool := range tools {
		if !slices.Contains(intents, tool.Name) {
			s.Tools[tool.Name] = Sample(tool.Parameters)
		}
	}
	var input, ends []Item
	narrated := false
	prefetched := map[string]bool{}
	for _, item := range items {
		switch item.Kind {
		case KindIntent:
			prefetch := !narrated && item.Arguments == "{}" && !slices.Contains(intents, item.Tool)
			prefetched[item.Tool] = prefetch
			if !prefetch {
				input = nil
				ends = nil
				s.Batch = nil
				s.Question = ""
				s.Called[item.Tool] = arguments(item)
			}
			continue
		case KindWaiting:
			s.Waiting = append(s.Waiting, item.ID)
		case KindResult, KindError:
			s.note(item)
			if !prefetched[item.Tool] && item.Tool != "done" {
				ends = append(ends, item)
				s.Batch = append(s.Batch, outcome{item.Tool, arguments(item), resultOf(item)})
			}
		case KindMessage:
			s.From = item.Fields["from"]
			s.Person = item.Fields["person"]
			s.Channel = item.Fields["channel"]
			s.Subject, _ = splitSubject(item.Text)
			s.Messages = append(s.Messages, words(item))
			fallthrough
		case KindTrigger, KindReminder:
			s.Cause = occasions[item.Kind]
			input = []Item{item}
		}
		narrated = item.Kind == KindNarration
	}
	if input != nil {
		return s, input
	}
	slices.Reverse(ends)
	if i := slices.IndexFunc(ends, func(item Item) bool { return item.Kind == KindError }); i >= 0 {
		return s, ends[i : i+1]
	}
	return s, ends
}

func (s *scope) note(end Item) {
	s.Waiting = slices.DeleteFunc(s.Waiting, func(id string) bool { return id == end.ID })
	if end.Kind == KindResult {
		s.Results[end.Tool] = resultOf(end)
	}
	if args := arguments(end); end.Tool == "contact_human" && args["to"] == nil && cmp.Or(args["wait"], "none") != "none" {
		s.Question = show(args["message"])
	}
}

func (s *scope) focus(cue Item) {
	s.Text = words(cue)
	s.Tool = cue.Tool
	s.Args = arguments(cue)
	s.Result = resultOf(cue)
}

func answers(after string, cue Item) bool {
	return after == occasions[cue.Kind] || cue.Kind == KindResult && after == cue.Tool
}

func arguments(item Item) map[string]any {
	args, _ := decoded(item.Arguments).(map[string]any)
	return args
}

var edited = regexp.MustCompile(`(?s)^[^\n{]* changed the arguments to \{.*?\} before it ran\.\s*`)

func resultOf(item Item) any { return decoded(edited.ReplaceAllString(item.Text, "")) }

// words returns an item's text, and a mail's without its subject.
func words(item Item) string {
	if item.Kind != KindMessage {
		return item.Text
	}
	_, text := splitSubject(item.Text)
	return strings.TrimSpace(text)
}

func splitSubject(text string) (subject, rest string) {
	if line, rest, ok := strings.Cut(text, "\n\n"); ok && strings.HasPrefix(line, "Subject: ") {
		return strings.TrimPrefix(line, "Subject: "), rest
	}
	return "", text
}
