package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/display"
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

// Add counts a thread.
func (s *Stats) Add(t Thread) {
	s.Threads++
	for i, step := range t.Steps() {
		if i == 0 || step.Response.Step <= 1 {
			s.StepsPerRun, s.TokensPerRun = append(s.StepsPerRun, 0), append(s.TokensPerRun, 0)
		}
		s.StepsPerRun[len(s.StepsPerRun)-1]++
		s.TokensPerRun[len(s.TokensPerRun)-1] += float64(step.Response.Usage.Tokens())
		for _, call := range step.Calls {
			if call.Tool != Done {
				s.tool(call.Tool).Calls++
			}
			if call.Repeated {
				s.tool(call.Tool).Repeated++
			}
		}
	}
	for _, e := range t.own() {
		s.Usage = AddUsage(s.Usage, e)
		switch data := e.Data.(type) {
		case *thread.Prefetched:
			for _, intent := range data.Intents {
				s.tool(intent.Name).Calls++
			}
		case *thread.Error:
			s.tool(cmp.Or(data.Tool, "(response)")).Errors++
		case *thread.ToolResult:
			if data.Unknown {
				s.tool(data.Tool).Unknown++
			}
		case *thread.RunEnded:
			s.Limits[data.Limit]++
		}
	}
	s.Approvals.add(t.own())
}

// AddUsage adds what an event cost to a sum.
func AddUsage(sum thread.Usage, e thread.Event) thread.Usage {
	var u thread.Usage
	switch data := e.Data.(type) {
	case *thread.ModelResponse:
		u = data.Usage
	case *thread.Summary:
		u = data.Usage
	}
	return thread.Usage{
		Input: sum.Input + u.Input, Output: sum.Output + u.Output,
		Cached: sum.Cached + u.Cached, Reasoning: sum.Reasoning + u.Reasoning, Cost: sum.Cost + u.Cost,
	}
}

func (a *ApprovalStats) add(events []thread.Event) {
	// An edit asks again, but the wait began with the first request.
	asked, voted := map[string]time.Time{}, map[string]time.Time{}
	settle := func(call string, count *int, decided bool) {
		if since, open := asked[call]; open {
			*count++
			delete(asked, call)
			if decided {
				a.Seconds = append(a.Seconds, voted[call].Sub(since).Seconds())
			}
		}
	}
	for _, e := range events {
		switch data := e.Data.(type) {
		case *thread.ApprovalRequested:
			asked[data.Call] = cmp.Or(asked[data.Call], e.At)
		case *thread.ApprovalDecided:
			if data.Refused == "" {
				if voted[data.Call] = e.At; !data.Approved {
					settle(data.Call, &a.Denied, true)
				}
			}
		case *thread.ToolStarted:
			settle(data.Call, &a.Approved, true)
		case *thread.ToolResult:
			settle(data.Call, &a.Lapsed, false)
		case *thread.Error:
			settle(data.Call, &a.Lapsed, false)
		}
	}
	a.Open += len(asked)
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
	a, u := s.Approvals, s.Usage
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
