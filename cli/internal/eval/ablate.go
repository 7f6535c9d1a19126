package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/gateway/gateway/cli/internal/evidence"
)

// Arm names what is taken out of each request.
type Arm string

// The arms of an ablation.
const (
	Full        Arm = "full"
	NoTools     Arm = "no tool definitions"
	NoResults   Arm = "no tool results"
	NoReasoning Arm = "no reasoning"
	NoHistory   Arm = "no history"
)

// Arms lists them, with the control first.
var Arms = []Arm{Full, NoTools, NoResults, NoReasoning, NoHistory}

// hidden takes the place of each result in [NoResults].
const hidden = "[tool result hidden]"

// ablator changes requests on their way to the model. The thread, and so the loop's limits, stay as they are.
type ablator struct {
	arm     Arm
	ablate  func(Arm, []byte) ([]byte, error)
	next    http.RoundTripper
	altered atomic.Int64
}

func (a *ablator) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	changed, err := a.ablate(a.arm, body)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(changed, body) {
		a.altered.Add(1)
	}
	return a.next.RoundTrip(withBody(request, changed))
}

func readBody(request *http.Request) ([]byte, error) {
	body, err := io.ReadAll(request.Body)
	return body, errors.Join(err, request.Body.Close())
}

func withBody(request *http.Request, body []byte) *http.Request {
	request = request.Clone(request.Context())
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	return request
}

// object is JSON whose values stay as they were written unless they are set.
type object map[string]json.RawMessage

func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text) // anything but a string counts as empty
	return text
}

// set takes only values that were read from JSON, and so can be written.
func (o object) set(key string, value any) { o[key], _ = json.Marshal(value) }

func (o object) list(key string) (items []object) {
	_ = json.Unmarshal(o[key], &items) // anything but a list of objects counts as empty
	return items
}

func (o object) drop(keys ...string) {
	maps.DeleteFunc(o, func(key string, _ json.RawMessage) bool { return slices.Contains(keys, key) })
}

// rewrite changes the text of a message, which beside images is a list of parts.
func (o object) rewrite(change func(string) string) {
	if parts := o.list("content"); parts != nil {
		for _, part := range parts {
			if part["text"] != nil {
				part.set("text", change(part.text("text")))
			}
		}
		o.set("content", parts)
	} else if text := o.text("content"); text != "" {
		o.set("content", change(text))
	}
}

// ablate returns the body of a request for an arm. If there is nothing to take out, it is the very same bytes.
func ablate(arm Arm, body []byte) ([]byte, error) {
	var request object
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	key := "messages"
	if request["input"] != nil {
		key = "input"
	}
	items := request.list(key)
	switch arm {
	case NoTools:
		request.drop("tools", "tool_choice", "parallel_tool_calls")
	case NoResults:
		hideResults(items)
	case NoReasoning:
		items = withoutReasoning(items)
	case NoHistory:
		items = withoutHistory(items)
	}
	request.set(key, items)
	changed, err := json.Marshal(request)
	if evidence.Canonical(string(changed)) == evidence.Canonical(string(body)) {
		return body, nil
	}
	return changed, err
}

func hideResults(items []object) {
	for _, item := range items {
		switch {
		case item.text("role") == "tool":
			item.set("content", hidden)
		case item.text("type") == "function_call_output":
			item.set("output", hidden)
		case item.text("role") == "user":
			item.rewrite(hideWithin)
		}
	}
}

// hideWithin hides the results that a user message carries: one that came late, or all in the XML rendering.
func hideWithin(text string) string {
	elements := evidence.Elements(text)
	if elements == nil {
		return evidence.LateResult.ReplaceAllString(text, "${1}"+hidden)
	}
	var all strings.Builder
	for _, element := range elements {
		if evidence.PartOf(element) == evidence.PartResults {
			element[0] = "<" + element[1] + ">\n" + element[2] + "text: " + hidden + "\n</" + element[1] + ">\n"
		}
		all.WriteString(element[0])
	}
	return all.String()
}

var thinking = regexp.MustCompile(`(?s)\A<think>.*?</think>\s*`)

func withoutReasoning(items []object) []object {
	kept := slices.DeleteFunc(slices.Clone(items), func(item object) bool { return item.text("type") == "reasoning" })
	for _, item := range kept {
		if len(kept) < len(items) {
			item.drop("id") // by its id, the server would look for the reasoning that came with an item
		}
		if item.text("role") != "assistant" {
			continue
		}
		item.drop("reasoning_content", "reasoning", "reasoning_details", "extra_content")
		item.rewrite(func(text string) string { return thinking.ReplaceAllString(text, "") })
		if calls := item.list("tool_calls"); calls != nil {
			for _, call := range calls {
				call.drop("extra_content")
			}
			item.set("tool_calls", calls)
		}
	}
	return kept
}

// withoutHistory keeps the system prompt, and the latest thing that a person or a timer said.
func withoutHistory(items []object) []object {
	var system []object
	var current object
	for _, item := range items {
		switch item.text("role") {
		case "system", "developer":
			system = append(system, item)
		case "user":
			said := false
			item.rewrite(func(text string) string {
				said = said || !aside.MatchString(text)
				return latestElement(text)
			})
			if said || current == nil {
				current = item
			}
		}
	}
	if current == nil {
		return system
	}
	return append(system, current)
}

// aside matches the start of a native user message that is the gateway's own word.
var aside = regexp.MustCompile(`\A⟦(intent_result|error|notice|summary|memory)[ ⟧]`)

func latestElement(text string) string {
	elements := evidence.Elements(text)
	for i, element := range slices.Backward(elements) {
		if slices.Contains([]string{"human_message", "trigger", "reminder_due"}, element[1]) || i == 0 {
			kept := element[0]
			for i++; i < len(elements) && elements[i][1] == "attachment"; i++ {
				kept += elements[i][0]
			}
			return kept
		}
	}
	return text
}
