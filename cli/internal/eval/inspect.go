package eval

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/gateway/gateway/cli/internal/evidence"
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

// inspector is the last to see a request. It takes nobody's word for what was done to it.
type inspector struct {
	arm  Arm
	next http.RoundTripper

	mu       sync.Mutex
	requests int
	problem  string
}

func (i *inspector) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := readBody(request)
	if err != nil {
		return nil, err
	}
	i.mu.Lock()
	if i.requests++; i.problem == "" {
		if problem := inspect(i.arm, body, i.requests == 1); problem != "" {
			i.problem = fmt.Sprintf("request %d %s", i.requests, problem)
		}
	}
	i.mu.Unlock()
	return i.next.RoundTrip(withBody(request, body))
}

func (i *inspector) verdict(altered int) *Ablation {
	i.mu.Lock()
	defer i.mu.Unlock()
	a := &Ablation{Requests: i.requests, Altered: altered, Problem: i.problem}
	switch {
	case i.requests == 0:
		a.Problem = "no request went out"
	case i.arm == Full && altered > 0:
		a.Problem = "the control's requests were changed"
	}
	a.Applied = a.Problem == ""
	return a
}

// inspect says how a request breaks its arm's rule: by holding what should be gone, or by lacking what should be there.
// Only the first request must have tools, since a later one may ask for a summary.
func inspect(arm Arm, body []byte, first bool) (problem string) {
	var fields map[string]json.RawMessage
	pieces, err := evidence.Split(body)
	if err != nil || json.Unmarshal(body, &fields) != nil {
		return "can't be read"
	}
	counts := map[evidence.Part]int{}
	for _, piece := range pieces {
		if !strings.HasPrefix(piece.Shown, "<attachment>") { // it is part of the message before it
			counts[piece.Part]++
		}
		switch isResult := piece.Part == evidence.PartResults; {
		case isResult && arm == NoResults && piece.Text != hidden:
			return "holds a tool's result"
		case isResult && arm != NoResults && piece.Text == hidden:
			return "has a result hidden"
		case piece.Reasoning && arm == NoReasoning:
			return "holds reasoning"
		}
	}
	switch {
	case arm == NoTools && (fields["tools"] != nil || fields["tool_choice"] != nil):
		return "holds tools or tool_choice"
	case arm != NoTools && first && counts[evidence.PartTools] == 0:
		return "has no tools"
	case counts[evidence.PartSystem] == 0 || counts[evidence.PartUser] == 0:
		return "lacks the system prompt or a user message"
	case arm == NoHistory && counts[evidence.PartUser]+counts[evidence.PartAssistant]+counts[evidence.PartResults] > 1:
		return "holds more than the system prompt and one user message"
	}
	return ""
}
