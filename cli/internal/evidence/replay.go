package evidence

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// Verdict says how a new decision compares with the stored one.
type Verdict string

// The verdicts on a decision.
const (
	Same Verdict = "same"
	// Reworded decisions differ only in the words of a message to people.
	Reworded  Verdict = "reworded"
	Different Verdict = "different"
	Failed    Verdict = "failed"
)

// Decision is one stored response, beside the one that is given now.
type Decision struct {
	Thread  thread.ID    `json:"thread"`
	Seq     int64        `json:"seq"`
	Verdict Verdict      `json:"verdict"`
	After   string       `json:"after"` // the latest thing that a person or a trigger had said
	Was     []Call       `json:"was"`
	Now     []Call       `json:"now"`
	Usage   thread.Usage `json:"usage"`
	Error   string       `json:"error,omitempty"`
}

// Replay is every decision of some threads, made again.
type Replay struct {
	StandIn   bool       `json:"stand_in"`
	Decisions []Decision `json:"decisions"`
}

// RunReplay asks the model at each decision. Each question holds the stored history, so one difference doesn't cause the next.
func RunReplay(ctx context.Context, agents *agent.Service, hide *Redactor, threads []Thread, parallel int, progress func(done, total int)) (*Replay, error) {
	replay := &Replay{Decisions: []Decision{}}
	byID := map[thread.ID]Thread{}
	for _, t := range threads {
		byID[t.ID] = t
		for _, step := range t.Decisions() {
			replay.Decisions = append(replay.Decisions, Decision{
				Thread: t.ID, Seq: step.Seq, After: hide.Text(step.After), Was: Calls(step.Response),
			})
		}
	}
	err := Each(ctx, len(replay.Decisions), parallel, progress, func(i int) {
		d := &replay.Decisions[i]
		var response *thread.ModelResponse
		prompt, err := agents.Prompt(ctx, d.Thread, byID[d.Thread].Events, d.Seq)
		if err == nil {
			response, err = agents.Ask(ctx, prompt)
		}
		if err != nil {
			d.Verdict = Failed
			d.Error = hide.Text(err.Error())
			return
		}
		d.Now = Calls(response)
		d.Usage = response.Usage
		d.Verdict = compare(d.Was, d.Now)
	})
	return replay, err
}

// Each does n pieces of work side by side, and stops early if ctx ends. It reports progress from one goroutine at a
// time, and its last report always says that all is done.
func Each(ctx context.Context, n, parallel int, progress func(done, total int), work func(i int)) error {
	var group errgroup.Group
	group.SetLimit(max(parallel, 1))
	var mu sync.Mutex
	done := 0
	progress(0, n)
	defer progress(n, n)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			work(i)
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(done, n)
			return nil
		})
	}
	_ = group.Wait() // work has no error
	return ctx.Err()
}

// compare ignores order, since one response's calls are independent.
func compare(was, now []Call) Verdict {
	switch {
	case slices.Equal(spell(was, Call.String), spell(now, Call.String)):
		return Same
	case slices.Equal(spell(was, withoutWords), spell(now, withoutWords)):
		return Reworded
	}
	return Different
}

func spell(calls []Call, as func(Call) string) []string {
	lines := make([]string, len(calls))
	for i, call := range calls {
		lines[i] = as(call)
	}
	slices.Sort(lines)
	return lines
}

// withoutWords keeps whether there was a message, since saying nothing is another decision.
func withoutWords(c Call) string {
	value, _ := Decode(c.Arguments)
	arguments, ok := value.(map[string]any)
	if c.Acts() || !ok {
		return c.String()
	}
	speech := c.Speech()
	arguments["message"] = speech.Message != ""
	arguments["wait"] = speech.Waits()
	return c.Tool + " " + JSON(arguments)
}

// Count returns how many decisions have a verdict.
func (r *Replay) Count(verdict Verdict) (n int) {
	for _, d := range r.Decisions {
		if d.Verdict == verdict {
			n++
		}
	}
	return n
}

// WriteText shows the decisions that differ, or with all, every one.
func (r *Replay) WriteText(out io.Writer, all bool) {
	tokens := 0
	for _, d := range r.Decisions {
		tokens += d.Usage.Tokens()
		if !all && (d.Verdict == Same || d.Verdict == Reworded) {
			continue
		}
		fmt.Fprintf(out, "%s at %d: %s\n%s\n", d.Thread, d.Seq, d.Verdict, Indent("    > ", display.Clip(d.After, 200)))
		if d.Verdict == Failed {
			fmt.Fprintf(out, "%s\n\n", Indent("    ", d.Error))
			continue
		}
		added := spell(d.Now, Call.String)
		for _, line := range spell(d.Was, Call.String) {
			mark := "  - "
			if i := slices.Index(added, line); i >= 0 {
				mark = "    "
				added = slices.Delete(added, i, i+1)
			}
			fmt.Fprintln(out, Indent(mark, line))
		}
		if len(d.Now) == 0 {
			added = []string{"(an empty or cut-off response)"}
		}
		for _, line := range added {
			fmt.Fprintln(out, Indent("  + ", line))
		}
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s: %d same, %d reworded, %d different, %d failed. %d tokens. Nothing was sent or run.\n",
		Counted(len(r.Decisions), "decision"), r.Count(Same), r.Count(Reworded), r.Count(Different), r.Count(Failed), tokens)
	WriteNotice(out, r.StandIn)
}
