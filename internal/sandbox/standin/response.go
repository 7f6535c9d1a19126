package standin

import (
	"encoding/json"
	"time"
)

// Func stands in for a model. It is called concurrently.
type Func func(Request) Response

// Response is what the model answers.
type Response struct {
	Text, Reasoning string
	Calls           []Call
	// CutOff says that the response ran out of tokens.
	CutOff bool
	// Delay passes before the answer is sent.
	Delay time.Duration
	// Status, if set, makes this an HTTP error, with Text as its message and Code as its code.
	Status     int
	Code       string
	RetryAfter time.Duration
}

// Args are a call's arguments.
type Args map[string]any

// Say answers with plain text, which ends the run.
func Say(text string) Response { return Response{Text: text} }

// Do answers with one call.
func Do(tool string, args Args) Response { return Response{}.And(tool, args) }

// And adds a call, to be run beside the others. It panics if the arguments can't be written as JSON.
func (r Response) And(tool string, args Args) Response {
	if args == nil {
		args = Args{}
	}
	text, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	r.Calls = append(r.Calls[:len(r.Calls):len(r.Calls)], Call{Name: tool, Arguments: string(text)})
	return r
}

// Echo answers "echo: " and the text of the last item.
func Echo(r Request) Response { return Say("echo: " + r.Last().Text) }
