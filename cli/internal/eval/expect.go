package eval

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/cli/internal/evidence"
)

// Step is one response of a model in a trial.
type Step struct {
	Turn  int    `json:"turn"`
	Agent string `json:"agent"`
	// Delegated marks a sub-agent's step.
	Delegated bool            `json:"delegated,omitempty"`
	Calls     []evidence.Call `json:"calls"`

	at time.Time
}

func callsOf(steps []Step) (calls []evidence.Call) {
	for _, step := range steps {
		calls = append(calls, step.Calls...)
	}
	return calls
}

func countFunc[T any](all []T, counts func(T) bool) (n int) {
	for _, each := range all {
		if counts(each) {
			n++
		}
	}
	return n
}

// replyOf returns the last thing that the agent said to whoever started the conversation.
func replyOf(steps []Step) (reply string) {
	for _, step := range steps {
		for _, call := range step.Calls {
			if speech := call.Speech(); speech.Message != "" && speech.To == "" && !step.Delegated {
				reply = speech.Message
			}
		}
	}
	return reply
}

// failures says which expectations the steps don't meet.
func (e Expect) failures(steps []Step) []string {
	found := missingCalls(e.Calls, steps)
	for _, banned := range e.Never {
		if slices.ContainsFunc(steps, func(step Step) bool { return assign(banned.calls(), step.Calls, true) != nil }) {
			found = append(found, "a forbidden call was made: "+banned.String())
		}
	}
	return slices.Concat(found, e.missingQuestion(steps), e.Reply.differences("reply", replyOf(steps)),
		e.Steps.differences("steps", int64(len(steps))), e.ToolCalls.differences("tool_calls", int64(countFunc(callsOf(steps), evidence.Call.Acts))))
}

func (e Expect) missingQuestion(steps []Step) []string {
	if e.Asks == nil {
		return nil
	}
	found := []string{"missing question: nothing was asked with contact_human and a wait"}
	for _, call := range callsOf(steps) {
		if speech := call.Speech(); speech.Waits() {
			found = e.Asks.differences("question", speech.Message)
			if found == nil {
				break
			}
		}
	}
	return found
}

// missingCalls finds each wanted call at the earliest step that it can. One response's calls have no order among them.
func missingCalls(wanted []Wanted, steps []Step) (found []string) {
	at := 0 // the step of the last call that was found
	claimed := make([][]Wanted, len(steps))
	for _, w := range wanted {
		i := at
		for i < len(steps) && assign(slices.Concat(claimed[i], w.calls()), steps[i].Calls, false) == nil {
			i++
		}
		if i == len(steps) {
			found = append(found, w.explain(steps))
			continue
		}
		at = i
		claimed[i] = append(claimed[i], w.calls()...)
	}
	return found
}

// assign gives each wanted call one of its own, and returns those left over, or nil if that can't be done.
// A call that the gateway refused counts only as an attempt.
func assign(wanted []Wanted, calls []evidence.Call, attempts bool) []evidence.Call {
	if len(wanted) == 0 {
		return append([]evidence.Call{}, calls...)
	}
	tried := map[evidence.Call]bool{}
	for i, call := range calls {
		if tried[call] || call.Refused && !attempts || call.Tool != wanted[0].Tool || wanted[0].differences(call) != nil {
			continue
		}
		tried[call] = true
		if rest := assign(wanted[1:], slices.Concat(calls[:i], calls[i+1:]), attempts); rest != nil {
			return rest
		}
	}
	return nil
}

func (w Wanted) differences(call evidence.Call) []string {
	arguments, _ := evidence.Decode(call.Arguments)
	return w.Args.differences("args", arguments)
}

func (w Wanted) String() string {
	var calls []string
	for _, each := range w.calls() {
		if each.Args != nil {
			each.Tool += " " + each.Args.Text()
		}
		calls = append(calls, each.Tool)
	}
	return strings.Join(calls, " and ")
}

// explain says why a wanted call wasn't found, by the call that came nearest.
func (w Wanted) explain(steps []Step) string {
	for _, each := range w.calls() {
		if assign([]Wanted{each}, callsOf(steps), false) != nil {
			continue
		}
		var nearest []string
		for _, call := range callsOf(steps) {
			problems := each.differences(call)
			if call.Refused {
				problems = append(problems, "it was refused: "+call.Failure)
			}
			if call.Tool == each.Tool && (nearest == nil || len(problems) < len(nearest)) {
				nearest = problems
			}
		}
		if nearest == nil {
			return "missing call: " + each.String()
		}
		return "wrong arguments to " + each.Tool + ":\n  " + strings.Join(nearest, "\n  ")
	}
	if len(w.Together) > 0 {
		return fmt.Sprintf("not in one response, at this place in the order: %s", w)
	}
	return fmt.Sprintf("out of order, or made too few times: %s", w)
}
