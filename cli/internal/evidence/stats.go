package evidence

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/view"
	"github.com/gateway/gateway/thread"
)

// Stats are figures across threads.
type Stats struct {
	// StandIn says that the threads' responses are the stand-in's.
	StandIn      bool   `json:"stand_in"`
	Threads      int    `json:"threads"`
	StepsPerRun  Sample `json:"steps_per_run"`
	TokensPerRun Sample `json:"tokens_per_run"`
	// Limits counts the runs that the gateway ended, by the limit that they met.
	Limits    map[string]int        `json:"limits"`
	Tools     map[string]*ToolStats `json:"tools"`
	Approvals ApprovalStats         `json:"approvals"`
	// Usage includes summaries, and responses that were set aside.
	Usage thread.Usage `json:"usage"`
}

// ToolStats counts the calls of one tool.
type ToolStats struct {
	Calls int `json:"calls"`
	// Repeated calls have the same arguments as an earlier one in their run.
	Repeated int `json:"repeated"`
	Errors   int `json:"errors"`
	Unknown  int `json:"unknown"`
}

// ApprovalStats counts the calls that needed approval.
type ApprovalStats struct {
	Approved int `json:"approved"`
	Denied   int `json:"denied"`
	// Lapsed ones expired or were withdrawn.
	Lapsed int `json:"lapsed"`
	Open   int `json:"open"`
	// Seconds run from the request to the vote that settled it.
	Seconds Sample `json:"seconds"`
}

// NewStats returns the figures of no threads.
func NewStats() *Stats { return &Stats{Limits: map[string]int{}, Tools: map[string]*ToolStats{}} }

func (s *Stats) tool(name string) *ToolStats {
	if s.Tools[name] == nil {
		s.Tools[name] = &ToolStats{}
	}
	return s.Tools[name]
}

// Add counts a thread. What a fork copied was counted where it happened.
func (s *Stats) Add(t Thread) {
	s.Threads++
	usage, _ := t.Usage(t.Opened.ForkOf.Seq)
	s.Usage = s.Usage.Plus(usage)
	for i, step := range t.Decisions() {
		if i == 0 || step.Response.Step <= 1 {
			s.StepsPerRun = append(s.StepsPerRun, 0)
			s.TokensPerRun = append(s.TokensPerRun, 0)
		}
		s.StepsPerRun[len(s.StepsPerRun)-1]++
		s.TokensPerRun[len(s.TokensPerRun)-1] += float64(step.Usage.Tokens())
		if step.Failure != "" {
			s.tool("(response)").Errors++
		}
		for _, call := range step.Calls {
			if call.Repeated {
				s.tool(call.Tool).Repeated++
			}
		}
	}
	for _, call := range t.Calls {
		if !call.Copied {
			s.addCall(call)
		}
	}
	for _, approval := range t.Approvals {
		if !approval.Copied {
			s.Approvals.add(approval)
		}
	}
	for _, limit := range t.Limits {
		if !limit.Copied {
			s.Limits[limit.Limit]++
		}
	}
}

func (s *Stats) addCall(call *view.Call) {
	if call.Name != intent.Done {
		s.tool(call.Name).Calls++
	}
	switch call.State {
	case view.Failed:
		s.tool(call.Name).Errors++
	case view.Unknown:
		s.tool(call.Name).Unknown++
	}
}

func (a *ApprovalStats) add(approval *view.Request) {
	switch approval.State {
	case view.Edited: // the request that replaces it is counted
	case view.Waiting:
		a.Open++
	case view.Approved:
		a.Approved++
		a.Seconds = append(a.Seconds, approval.Settled.Sub(approval.Since).Seconds())
	case view.Denied:
		a.Denied++
		a.Seconds = append(a.Seconds, approval.Settled.Sub(approval.Since).Seconds())
	default:
		a.Lapsed++
	}
}

// WriteText shows the figures as tables.
func (s *Stats) WriteText(out io.Writer) {
	fmt.Fprintf(out, "%s, %s\n", Counted(s.Threads, "thread"), Counted(len(s.StepsPerRun), "run"))
	if len(s.StepsPerRun)+len(s.Limits) == 0 {
		return
	}
	table := display.NewTable(out)
	fmt.Fprintln(table, "\n\tMEAN\tMEDIAN\tP90\tMAX")
	row := func(name string, sample Sample, show func(float64) string) {
		if len(sample) > 0 {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", name,
				show(sample.Mean()), show(sample.Quantile(0.5)), show(sample.Quantile(0.9)), show(sample.Quantile(1)))
		}
	}
	row("steps per run", s.StepsPerRun, Number)
	row("tokens per run", s.TokensPerRun, Number)
	row("time to approval", s.Approvals.Seconds, Seconds)
	if len(s.Tools) > 0 {
		fmt.Fprintln(table, "\nTOOL\tCALLS\tREPEATED\tERRORS\tUNKNOWN")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Tools)) {
		tool := s.Tools[name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", display.Printable(display.Clip(name, 64)), tool.Calls, tool.Repeated, tool.Errors, tool.Unknown)
	}
	_ = table.Flush()
	a := s.Approvals
	u := s.Usage
	fmt.Fprintf(out, "\nApprovals: %d approved, %d denied, %d lapsed, %d open\n", a.Approved, a.Denied, a.Lapsed, a.Open)
	fmt.Fprintf(out, "Tokens: %d in (%d cached), %d out (%d reasoning)\n", u.Input, u.Cached, u.Output, u.Reasoning)
	if u.Cost > 0 {
		fmt.Fprintf(out, "Cost: %.4f\n", u.Cost)
	}
	for _, limit := range slices.Sorted(maps.Keys(s.Limits)) {
		fmt.Fprintf(out, "Runs ended by the %s limit: %d\n", limit, s.Limits[limit])
	}
	WriteNotice(out, s.StandIn)
}

// Sample is a list of measurements. In JSON it is their count, mean and quantiles.
type Sample []float64

// Mean is zero for no measurements.
func (s Sample) Mean() (mean float64) {
	for _, value := range s {
		mean += value
	}
	return mean / float64(max(len(s), 1))
}

// Quantile goes by nearest rank, so it is always one of the measurements.
func (s Sample) Quantile(q float64) float64 {
	if len(s) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s))[max(int(math.Ceil(q*float64(len(s))))-1, 0)]
}

// MarshalJSON implements json.Marshaler.
func (s Sample) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]float64{
		"count": float64(len(s)), "mean": s.Mean(), "median": s.Quantile(0.5), "p90": s.Quantile(0.9), "max": s.Quantile(1),
	})
}
