package reducer

import (
	"encoding/json"
	"slices"

	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/thread"
)

// settledKept is how many settled requests outlive a summary, so that a late answer can be told the outcome,
// and a late failure can still be passed on.
const settledKept = 10

// Summarised is a [CallModel] that made a summary rather than a response.
type Summarised struct {
	Text    string
	Through int64
	Usage   thread.Usage
}

func (o Summarised) apply(t *turn) {
	if o.Through <= t.summary.Through {
		return
	}
	// What is open is judged at the cut, since everything after it is loaded anyway.
	cut := slices.IndexFunc(t.Events, func(e thread.Event) bool { return e.Seq > o.Through })
	then := t.State
	if cut >= 0 {
		then = Fold(t.ID, t.Events[:cut])
	}
	t.record(&thread.Summary{Text: o.Text, Through: o.Through, Open: then.openSeqs(), Pending: then.pending(), Usage: o.Usage})
}

// Summary returns the latest summary, which is empty if there is none.
func (s *State) Summary() thread.Summary { return s.summary }

// openSeqs lists the events from which Fold rebuilds everything that still matters.
func (s *State) openSeqs() []int64 {
	seqs := []int64{1}
	keep := func(trails ...*trail) {
		for _, t := range trails {
			if t != nil {
				seqs = append(seqs, t.seqs...)
			}
		}
	}
	m := s.marks
	keep(m.seen, m.ended, m.stop, m.operator, m.pause, m.optOut, m.parent)
	if s.latest != nil {
		keep(s.latest.trail)
	}
	for _, each := range s.inbox {
		keep(each.trail, each.grounds)
	}
	for _, each := range s.wakes {
		keep(each.trail)
	}
	for _, each := range s.run.steps {
		keep(each.trail)
	}
	if s.run.prefetch != nil {
		keep(s.run.prefetch.trail)
	}
	seqs = append(seqs, s.run.setAside...)
	for _, e := range slices.Concat(s.run.outages, s.badCodes) {
		seqs = append(seqs, e.Seq)
	}
	for _, r := range s.reminders.all {
		if r.open() {
			seqs = append(seqs, r.set, max(r.set, r.fired))
		}
	}
	for i, r := range s.reaches.all {
		if r.open() || r.call == nil && i >= len(s.reaches.all)-settledKept {
			keep(r.trail)
		}
	}
	for i, h := range s.hosted.all {
		if h.open() || i >= len(s.hosted.all)-settledKept {
			keep(h.trail)
		}
	}
	for _, each := range s.votes {
		keep(each.trail)
	}
	for _, each := range s.errands {
		keep(each.trail)
	}
	for _, each := range s.unsent() {
		keep(each.trail)
	}
	for _, each := range s.sent {
		keep(each.trail)
	}
	if spoke := s.outbox.get(s.spoke); spoke != nil {
		keep(spoke.trail)
	}
	for _, f := range s.forwards.all {
		if !f.done {
			keep(f.trail)
		}
	}
	for _, c := range s.calls.all {
		if !c.ended {
			keep(c.trail)
		}
	}
	// A kept step names the stop that cut it short. If that was a command, it must not be obeyed again.
	for _, c := range s.calls.all {
		if c.stoppedBy != nil && slices.Contains(seqs, c.seqs[0]) {
			keep(c.stoppedBy)
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

// pending describes the open calls and reminders to a model that will no longer see them made.
func (s *State) pending() []thread.Intent {
	var open []thread.Intent
	for _, c := range s.calls.all {
		if !c.ended {
			open = append(open, thread.Intent{ID: c.ID, Name: c.Name, Arguments: c.Arguments})
		}
	}
	for _, r := range s.reminders.all {
		if r.open() {
			arguments, _ := json.Marshal(map[string]string{"message": r.Message, "at": r.Due.Format("2006-01-02T15:04:05Z"), "cron": r.Cron})
			open = append(open, thread.Intent{ID: r.Call, Name: intent.ScheduleReminder, Arguments: string(arguments)})
		}
	}
	return open
}
