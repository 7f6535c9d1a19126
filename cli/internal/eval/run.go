package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/thread"
)

// Options say how cases are run. The zero value plays each once, one at a time.
type Options struct {
	Repeat, Parallel int
	// Timeout bounds one trial. The default is five minutes.
	Timeout time.Duration
	// Ablate plays each case in every arm.
	Ablate bool
	// MinPassRate is the share of a case's trials that must pass. The default is all.
	MinPassRate float64
	Progress    func(done, total int)
}

// Runner plays cases to the agents of one configuration.
type Runner struct {
	safe  evidence.Disarmed
	cases []*Case
	// ablate changes a request for an arm. It is a field so that a test can break it.
	ablate func(Arm, agent.Source) agent.Source
}

// NewRunner fails if the configuration doesn't work, or if a case doesn't fit it.
func NewRunner(safe evidence.Disarmed, cases []*Case) (*Runner, error) {
	_, err := safe.Agents(nil, nil)
	for _, c := range cases {
		err = errors.Join(err, c.vet(safe.Config))
	}
	if err != nil {
		return nil, err
	}
	return &Runner{safe: safe, cases: cases, ablate: ablate}, nil
}

// Trial is one playing of a case.
type Trial struct {
	Passed bool `json:"passed"`
	// Failures are the expectations that weren't met. Error says why the trial couldn't be played to its end.
	Failures []string `json:"failures,omitempty"`
	Error    string   `json:"error,omitempty"`
	Steps    []Step   `json:"steps"`
	Reply    string   `json:"reply"`
	// Right says that each expected reply was given, whatever else happened. It is nil if the case expects none.
	Right *bool `json:"right,omitempty"`
	// Actions counts the calls other than done and contact_human, and Repeated those that their run had made already.
	Actions  int `json:"actions"`
	Repeated int `json:"repeated"`
	// Limit names the ceiling that ended a run, if one did.
	Limit string       `json:"limit,omitempty"`
	Usage thread.Usage `json:"usage"`
	// Seconds is the time spent waiting for the model.
	Seconds  float64   `json:"seconds"`
	Ablation *Ablation `json:"ablation,omitempty"`
}

// Run plays every case. Its only error is that of ctx.
func (r *Runner) Run(ctx context.Context, o Options) (*Report, error) {
	report := &Report{Ablation: o.Ablate}
	played := []Arm{""}
	if o.Ablate {
		played = arms
	}
	var witness evidence.Witness
	var jobs []func()
	for _, c := range r.cases {
		for _, arm := range played {
			outcome := &Outcome{Case: c.Name, File: c.File, Arm: arm, Trials: make([]Trial, max(o.Repeat, 1))}
			report.Outcomes = append(report.Outcomes, outcome)
			for i := range outcome.Trials {
				jobs = append(jobs, func() { outcome.Trials[i] = r.try(ctx, c, arm, &witness, cmp.Or(o.Timeout, 5*time.Minute)) })
			}
		}
	}
	if o.Progress == nil {
		o.Progress = func(int, int) {}
	}
	if err := evidence.Each(ctx, len(jobs), o.Parallel, o.Progress, func(i int) { jobs[i]() }); err != nil {
		return nil, err
	}
	report.StandIn = witness.StandIn()
	report.judge(cmp.Or(o.MinPassRate, 1))
	return report, nil
}

func (r *Runner) try(ctx context.Context, c *Case, arm Arm, transport http.RoundTripper, timeout time.Duration) (trial Trial) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the trial took longer than %s", timeout))
	defer cancel()
	if arm != "" {
		check := &inspector{arm: arm, ablate: r.ablate, next: transport}
		ctx = agent.WithRevision(ctx, check.revise)
		transport = check
		defer func() { trial.Ablation = check.verdict() }()
	}
	w, err := newWorld(ctx, r.safe, c, transport)
	if err == nil {
		err = w.run(ctx, &trial)
		w.close()
	}
	if err != nil {
		trial.Error = err.Error()
	}
	trial.Passed = err == nil && len(trial.Failures) == 0
	trial.Reply = replyOf(trial.Steps)
	trial.Right = c.right(trial.Steps)
	trial.Actions = countFunc(callsOf(trial.Steps), evidence.Call.Acts)
	trial.Repeated = countFunc(callsOf(trial.Steps), func(c evidence.Call) bool { return c.Repeated })
	return trial
}

// run plays the turns, up to the first that can't be played.
func (w *world) run(ctx context.Context, trial *Trial) error {
	var threads []evidence.Thread
	seen := map[thread.ID]int64{}
	for i, turn := range w.c.Turns {
		fail := func(failures ...string) {
			for _, failure := range failures {
				trial.Failures = append(trial.Failures, fmt.Sprintf("turn %d: %s", i+1, failure))
			}
		}
		err := w.play(ctx, turn, threads)
		if missing, ok := errors.AsType[unmet](err); ok {
			fail(string(missing))
			return nil
		}
		if err != nil {
			return fmt.Errorf("turn %d: %w", i+1, err)
		}
		threads, err = w.settle(ctx)
		steps := newSteps(threads, seen, i+1)
		trial.Steps = append(trial.Steps, steps...)
		for _, t := range threads {
			err = cmp.Or(err, trial.note(t, seen[t.ID], fail))
			seen[t.ID] = t.Seq
		}
		if err != nil {
			return err
		}
		fail(w.tools.surprises()...)
		fail(turn.Expect.failures(steps)...)
	}
	trial.Failures = append(trial.Failures, w.c.Expect.failures(trial.Steps)...)
	return nil
}

// newSteps returns the steps of all threads that follow what has been seen, in the order of their making.
func newSteps(threads []evidence.Thread, seen map[thread.ID]int64, turn int) (steps []Step) {
	for _, t := range threads {
		for _, step := range t.Decisions() {
			if step.Seq > seen[t.ID] {
				steps = append(steps, Step{Turn: turn, Agent: step.Response.Agent, Delegated: t.Opened.Parent != nil, Calls: step.Calls, at: step.At})
			}
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return a.at.Compare(b.at) })
	return steps
}

// note counts what happened in a thread after a seq, and returns an error if the trial can't go on.
func (trial *Trial) note(t evidence.Thread, after int64, fail func(...string)) error {
	for _, step := range t.Steps {
		if step.Seq <= after {
			continue
		}
		trial.Usage = trial.Usage.Plus(step.Usage)
		if step.Response != nil {
			trial.Seconds += float64(step.Response.Millis) / 1000
		}
	}
	for _, vote := range t.Votes {
		if vote.Seq > after && vote.Refused != "" {
			fail(fmt.Sprintf("the vote of %s didn't count: %s", vote.By.Label(), vote.Refused))
		}
	}
	for _, limit := range t.Limits {
		switch {
		case limit.Seq <= after:
		case limit.Limit == thread.LimitModel:
			return fmt.Errorf("the model failed: %s", limit.Detail)
		default:
			trial.Limit = limit.Limit
			fail("the run was ended by its limit on " + limit.Limit)
		}
	}
	if t.Pause != nil {
		return fmt.Errorf("the thread was paused: %s", t.Pause.Reason)
	}
	return nil
}

func (c *Case) right(steps []Step) (right *bool) {
	for _, e := range c.expectations() {
		own := slices.DeleteFunc(slices.Clone(steps), func(step Step) bool { return e.turn > 0 && step.Turn != e.turn })
		if e.Reply != nil && (right == nil || *right) {
			right = new(e.Reply.differences("", replyOf(own)) == nil)
		}
	}
	return right
}
