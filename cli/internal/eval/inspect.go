package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gateway/gateway/agent"
)

// Ablation is what a trial's requests held as they left for the model.
type Ablation struct {
	// Applied says that there were requests, and that none held what the arm takes out.
	Applied  bool `json:"applied"`
	Requests int  `json:"requests"`
	// Altered counts the requests that had something to take out. With none, the arm tested nothing.
	Altered int    `json:"altered"`
	Problem string `json:"problem,omitempty"`
}

// inspector has each request of a trial ablated, and then searches the bytes that go out for what should be gone.
type inspector struct {
	arm    Arm
	ablate func(Arm, agent.Source) agent.Source
	next   http.RoundTripper

	mu   sync.Mutex
	seen Ablation
}

// wholeKey is the context key of a request's agent.Source, as it was before the ablation.
type wholeKey struct{}

func (i *inspector) revise(ctx context.Context, whole agent.Source) (context.Context, agent.Source) {
	ablated := i.ablate(i.arm, whole)
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(ablated.Tools) != len(whole.Tools) || !reflect.DeepEqual(ablated.Request().Messages, whole.Request().Messages) {
		i.seen.Altered++
	}
	return context.WithValue(ctx, wholeKey{}, whole), ablated
}

func (i *inspector) RoundTrip(request *http.Request) (*http.Response, error) {
	copied, err := request.GetBody()
	if err != nil {
		return nil, err
	}
	body, _ := io.ReadAll(copied) // it is in memory
	problem := "was not ablated"
	if whole, ok := request.Context().Value(wholeKey{}).(agent.Source); ok {
		problem = inspect(i.arm, whole, string(body))
	}
	i.mu.Lock()
	i.seen.Requests++
	if problem != "" && i.seen.Problem == "" {
		i.seen.Problem = fmt.Sprintf("request %d %s", i.seen.Requests, problem)
	}
	i.mu.Unlock()
	return i.next.RoundTrip(request)
}

func (i *inspector) verdict() *Ablation {
	i.mu.Lock()
	defer i.mu.Unlock()
	a := i.seen
	switch {
	case a.Requests == 0:
		a.Problem = "no request went out"
	case i.arm == Full && a.Altered > 0:
		a.Problem = "the control's requests were changed"
	}
	a.Applied = a.Problem == ""
	return &a
}

var leftovers = map[Arm]string{
	NoTools:     "holds tools",
	NoResults:   "holds a tool's result",
	NoReasoning: "holds reasoning",
	NoHistory:   "holds more than the system prompt and one user message",
}

// shortestTelltale is the length below which a text could be in any request by chance.
const shortestTelltale = 8

// inspect says how a body breaks its arm's rule: by holding what should be gone, or by lacking what should be there.
func inspect(arm Arm, whole agent.Source, body string) (problem string) {
	holds := func(text string) bool {
		quoted, _ := json.Marshal(firstLine(text)) // a string always encodes
		return strings.Contains(body, string(quoted[1:len(quoted)-1]))
	}
	gone, kept := sortTexts(arm, whole)
	allKept := strings.Join(kept, "\n")
	isLeftOver := func(text string) bool {
		return len(firstLine(text)) >= shortestTelltale && !strings.Contains(allKept, firstLine(text)) && holds(text)
	}
	switch {
	case slices.ContainsFunc(gone, isLeftOver):
		return leftovers[arm]
	case arm != NoResults && holds(hidden):
		return "has a result hidden"
	case !holds(whole.System):
		return "lacks the system prompt"
	case arm != NoTools && len(whole.Tools) > 0 && !holds(whole.Tools[0].Description):
		return "has no tools"
	}
	return ""
}

// firstLine is what is searched for, since a rendering may indent the lines after it.
func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

// sealedReasoning matches a signature, or encrypted reasoning, in a provider's data.
var sealedReasoning = regexp.MustCompile(`[\w+/=-]{80,}`)

// sortTexts parts a source's texts into those that an arm takes out, and the rest.
func sortTexts(arm Arm, whole agent.Source) (gone, kept []string) {
	add := func(isGone bool, texts ...string) {
		if isGone {
			gone = append(gone, texts...)
		} else {
			kept = append(kept, texts...)
		}
	}
	add(false, whole.System, hidden)
	for _, tool := range whole.Tools {
		add(arm == NoTools, tool.Description)
		add(false, tool.Name, string(tool.Parameters))
	}
	start, end := currentMessage(whole.Items)
	for i, item := range whole.Items {
		isHistory := arm == NoHistory && (i < start || i >= end)
		add(isHistory || arm == NoResults && isResult(item), item.Text)
		add(isHistory || arm == NoReasoning, item.Step.Reasoning, sealedReasoning.FindString(string(item.Step.Opaque)))
		add(isHistory, item.Step.Text)
		add(false, fmt.Sprint(item.Fields, item.Step.Calls))
	}
	return gone, kept
}
