package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/gateway/gateway/agent/internal/model"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

var (
	noon  = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	rohit = thread.Sender{Channel: "sms", Address: "+14155550100", Name: "Rohit", Person: "rohit", Timezone: "Asia/Kolkata"}
	tools = []model.Tool{{Name: "deploy", Description: "Deploys a tag.", Parameters: json.RawMessage(`{"type":"object"}`)}}
)

// failer is what *testing.T and *rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func builder(t failer, context string, tokens int, change ...func(*Options)) *Builder {
	t.Helper()
	o := Options{Name: "assistant", Agent: config.Agent{Prompt: "You help.", Context: context}, Model: config.Model{ContextTokens: tokens}}
	for _, f := range change {
		f(&o)
	}
	b, err := New(o)
	if err != nil {
		t.Fatalf("New: %v", err)
	}
	return b
}

// script writes a thread.
type script struct{ events []thread.Event }

func (s *script) last() int64 { return int64(len(s.events)) }

func (s *script) add(data thread.Data) int64 {
	s.events = append(s.events, thread.Event{Seq: s.last() + 1, At: noon, Data: data})
	return s.last()
}

func (s *script) say(text string) int64 {
	return s.add(&thread.HumanMessage{Channel: "sms", From: rohit, Text: text})
}

func (s *script) reply(text string) { s.add(&thread.ModelResponse{Text: text, Through: s.last()}) }

func (s *script) call(tool, arguments string) (id string) {
	id = fmt.Sprint("c", s.last()+1)
	s.add(&thread.ModelResponse{Through: s.last(), Intents: []thread.Intent{{ID: id, ProviderID: "p" + id, Name: tool, Arguments: arguments}}})
	return id
}

func (s *script) input() Input { return Input{Events: s.events, Tools: tools} }

// shown flattens a request after its system prompt, a message to a line.
func shown(r model.Request) string {
	var lines []string
	for _, m := range r.Messages[1:] {
		line := strings.TrimSpace(string(m.Role)+" "+m.CallID) + ": " + m.Text
		for _, call := range m.Calls {
			line += fmt.Sprintf("%s=%s%s", call.ID, call.Name, call.Arguments)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// inOrder fails unless text holds each part, one after another.
func inOrder(t failer, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func without(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in:\n%s", part, text)
		}
	}
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// wellFormed applies the rules of the strictest servers.
func wellFormed(t failer, r model.Request) {
	t.Helper()
	var open, used []string
	for i, m := range r.Messages {
		if m.Text == "" && len(m.Calls) == 0 {
			t.Fatalf("message %d is empty:\n%s", i, shown(r))
		}
		if m.Role == model.RoleTool {
			at := slices.Index(open, m.CallID)
			if at < 0 {
				t.Fatalf("message %d answers no open call:\n%s", i, shown(r))
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			var arguments map[string]json.RawMessage
			if call.ID == "" || len(call.ID) > 40 || slices.Contains(used, call.ID) || !toolName.MatchString(call.Name) ||
				json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments == nil {
				t.Fatalf("message %d has the bad call %+v", i, call)
			}
			open, used = append(open, call.ID), append(used, call.ID)
		}
	}
	if len(open) > 0 {
		t.Fatalf("calls %v have no result:\n%s", open, shown(r))
	}
}

func fits(t failer, r model.Request, tokens int) {
	t.Helper()
	if size := r.Size() / model.SizePerToken; size > tokens {
		t.Fatalf("the request has %d tokens, past %d", size, tokens)
	}
}

func eachRendering(t *testing.T, test func(t *testing.T, context string)) {
	for _, context := range []string{"native", "xml"} {
		t.Run(context, func(t *testing.T) { test(t, context) })
	}
}
