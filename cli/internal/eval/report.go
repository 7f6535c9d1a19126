package eval

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/internal/display"
)

// Report is what came of some cases.
type Report struct {
	// StandIn says that scripted rules answered in place of a model.
	StandIn  bool       `json:"stand_in"`
	Ablation bool       `json:"ablation"`
	OK       bool       `json:"ok"`
	Outcomes []*Outcome `json:"outcomes"`
}

// Outcome is all the trials of one case, in one arm.
type Outcome struct {
	Case string `json:"case"`
	File string `json:"file"`
	Arm  Arm    `json:"arm,omitempty"`
	// OK means that enough trials passed. An arm that takes something out is OK if it was applied and played to its end.
	OK       bool    `json:"ok"`
	PassRate float64 `json:"pass_rate"`
	// Applied is set for every arm. Changed is set for all but the control, and lists the measures that differ from its.
	Applied *bool    `json:"applied,omitempty"`
	Changed []string `json:"changed,omitzero"`
	Trials  []Trial  `json:"trials"`
}

// measures are what an arm is compared with the control by.
var measures = []struct {
	name string
	of   func(Trial) float64
}{
	{"iterations", func(t Trial) float64 { return float64(len(t.Steps)) }},
	{"actions", func(t Trial) float64 { return float64(t.Actions) }},
	{"repeated", func(t Trial) float64 { return float64(t.Repeated) }},
	{"ceiling", func(t Trial) float64 { return float64(countTrue(t.Limit != "")) }},
	{"answer", func(t Trial) float64 { return float64(countTrue(t.answered())) }},
}

// answered falls back on the whole case where it expects no reply.
func (t Trial) answered() bool {
	if t.Right != nil {
		return *t.Right
	}
	return t.Passed
}

func (o *Outcome) sample(of func(Trial) float64) (sample evidence.Sample) {
	for _, trial := range o.Trials {
		sample = append(sample, of(trial))
	}
	return sample
}

func (o *Outcome) count(holds func(Trial) bool) int { return countFunc(o.Trials, holds) }

func passed(t Trial) bool { return t.Passed }
func broken(t Trial) bool { return t.Error != "" }

func (o *Outcome) ablated() bool { return o.Arm != "" && o.Arm != Full }

func (r *Report) judge(minPassRate float64) {
	r.OK = true
	var control *Outcome
	for _, o := range r.Outcomes {
		o.PassRate = float64(o.count(passed)) / float64(len(o.Trials))
		o.OK = o.PassRate >= minPassRate
		if o.ablated() {
			o.OK = o.count(broken) == 0
			o.Changed = []string{}
			for _, measure := range measures {
				if o.sample(measure.of).Mean() != control.sample(measure.of).Mean() {
					o.Changed = append(o.Changed, measure.name)
				}
			}
		} else {
			control = o
		}
		if o.Arm != "" {
			o.Applied = new(o.count(func(t Trial) bool { return !t.Ablation.Applied }) == 0)
			o.OK = o.OK && *o.Applied
		}
		r.OK = r.OK && o.OK
	}
}

func (o *Outcome) title() string {
	if o.Arm == "" {
		return o.Case
	}
	return fmt.Sprintf("%s (%s)", o.Case, o.Arm)
}

// problems lists what went wrong in a trial. An ablated arm is meant to miss expectations.
func (o *Outcome) problems(t Trial) (problems []string) {
	if !o.ablated() {
		problems = slices.Clone(t.Failures)
	}
	if t.Error != "" {
		problems = append(problems, "error: "+t.Error)
	}
	if t.Ablation != nil && !t.Ablation.Applied {
		problems = append(problems, "the arm was not applied: "+t.Ablation.Problem)
	}
	return problems
}

// details shows each different way in which the trials went wrong or, with all, went at all.
func (o *Outcome) details(all bool) string {
	var text strings.Builder
	shown := map[string]bool{}
	for i, trial := range o.Trials {
		problems := strings.Join(o.problems(trial), "\n")
		if shown[problems] || problems == "" && !all {
			continue
		}
		shown[problems] = true
		if len(o.Trials) > 1 {
			alike := o.count(func(t Trial) bool { return strings.Join(o.problems(t), "\n") == problems })
			fmt.Fprintf(&text, "%d of %d trials, such as trial %d:\n", alike, len(o.Trials), i+1)
		}
		for _, problem := range o.problems(trial) {
			fmt.Fprintf(&text, "✗ %s\n", strings.ReplaceAll(problem, "\n", "\n  "))
		}
		for n, step := range trial.Steps {
			for _, call := range step.Calls {
				fmt.Fprintf(&text, "  turn %d, step %d: %s\n", step.Turn, n+1, display.Clip(call.String(), 300))
				if call.Failure != "" {
					fmt.Fprintf(&text, "    failed: %s\n", display.Clip(call.Failure, 300))
				}
			}
		}
	}
	return text.String()
}

// WriteText shows what went wrong, and then a table. With verbose, it shows the steps of what went right too.
func (r *Report) WriteText(out io.Writer, verbose bool) {
	for _, o := range r.Outcomes {
		if details := o.details(verbose); details != "" {
			fmt.Fprintf(out, "%s\n%s\n\n", display.Printable(o.title()+"  "+o.File), evidence.Indent("  ", details))
		}
	}
	table := display.NewTable(out)
	if r.Ablation {
		r.writeArms(table)
	} else {
		r.writeCases(table)
	}
	_ = table.Flush()
	good := countFunc(r.Outcomes, func(o *Outcome) bool { return o.OK })
	if r.Ablation {
		fmt.Fprintf(out, "\n%d of %d arms ran as they should.\n", good, len(r.Outcomes))
	} else {
		fmt.Fprintf(out, "\n%d of %d cases passed.\n", good, len(r.Outcomes))
	}
	evidence.WriteNotice(out, r.StandIn)
}

func (r *Report) writeCases(table io.Writer) {
	fmt.Fprintln(table, "\tCASE\tPASS RATE\tSTEPS\tTOKENS\tLATENCY\tSLOWEST")
	for _, o := range r.Outcomes {
		seconds := o.sample(func(t Trial) float64 { return t.Seconds })
		fmt.Fprintf(table, "%s\t%s\t%d/%d %.0f%%\t%s\t%.0f\t%s\t%s\n", map[bool]string{true: "ok", false: "FAIL"}[o.OK],
			display.Printable(o.Case), o.count(passed), len(o.Trials), 100*o.PassRate,
			evidence.Number(o.sample(measures[0].of).Mean()), o.sample(func(t Trial) float64 { return float64(t.Usage.Tokens()) }).Mean(),
			evidence.Seconds(seconds.Quantile(0.5)), evidence.Seconds(seconds.Quantile(1)))
	}
}

func (r *Report) writeArms(table io.Writer) {
	fmt.Fprintln(table, "CASE\tARM\tITERATIONS\tACTIONS\tREPEATED\tCEILING HIT\tRIGHT\tAPPLIED\tCHANGED THE RESULT")
	for _, o := range r.Outcomes {
		fmt.Fprintf(table, "%s\t%s\t", display.Printable(o.Case), o.Arm)
		for _, measure := range measures[:3] {
			fmt.Fprintf(table, "%s\t", evidence.Number(o.sample(measure.of).Mean()))
		}
		applied := "yes"
		changed := "no"
		switch {
		case !*o.Applied:
			applied = "NO"
		case o.ablated() && o.count(func(t Trial) bool { return t.Ablation.Altered > 0 }) == 0:
			applied = "nothing to remove"
		}
		switch {
		case !o.ablated():
			changed = "-"
		case !o.OK:
			changed = "unknown"
		case len(o.Changed) > 0:
			changed = "yes: " + strings.Join(o.Changed, ", ")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", o.share(func(t Trial) bool { return t.Limit != "" }), o.share(Trial.answered), applied, changed)
	}
}

func (o *Outcome) share(holds func(Trial) bool) string {
	if len(o.Trials) == 1 {
		return map[bool]string{true: "yes", false: "no"}[holds(o.Trials[0])]
	}
	return fmt.Sprintf("%d/%d", o.count(holds), len(o.Trials))
}
