// Package reducer decides what a thread needs next. It does no I/O and reads no clock.
//
// [Fold] turns events into a [State] and never reads configuration. [Next] takes the outcomes of finished effects,
// records the decisions that follow, and lists the effects that should now be under way.
package reducer

import (
	"time"

	"github.com/gateway/gateway/thread"
)

// State is the answer to every question that the loop asks of a thread.
type State struct {
	ID     thread.ID
	Opened thread.Opened
	// Events are those that were folded. Those that a summary stands for may be missing.
	Events []thread.Event
	Seq    int64

	inbox  []*inbound // human messages that were neither handled nor answered
	latest *inbound   // the last admitted one, which says how to reply
	wakes  []wake     // other news that the model hasn't seen
	seen   int64      // the model has answered everything up to here

	run       run
	calls     list[string, call]
	reaches   list[string, reach]
	reminders list[string, reminder]
	votes     []*vote

	outbox   list[int64, outgoing]
	errands  []*errand
	sent     []receipt
	spoke    int64 // the last message that the agent itself queued
	forwards list[int64, forward]
	hosted   list[thread.Ref, hosted]
	badCodes []thread.Event

	paused    *thread.Paused
	optedOut  bool
	summary   thread.Summary
	dismissed int64          // the last stop, or an operator's answer
	crashes   []thread.Event // workers lost since the last progress
	trouble   time.Time      // the last failed send or unknown outcome
	foreign   bool           // it holds an event that this build can't read

	// marks are the events behind the fields above that outlive their cause. See [trail].
	marks struct{ seen, ended, stop, operator, pause, optOut, parent *trail }
}

// A trail lists the events that together make up one piece of state, such as a message and its outcome.
// A summary keeps a trail whole or not at all, so that loading never revives what was finished.
type trail struct{ seqs []int64 }

func newTrail(seq int64) *trail { return &trail{[]int64{seq}} }

func (t *trail) add(seq int64) *trail {
	t.seqs = append(t.seqs, seq)
	return t
}

// list keeps items in the order of their events, and finds them by key.
type list[K comparable, V any] struct {
	all   []*V
	byKey map[K]*V
}

func (l *list[K, V]) put(key K, item *V) {
	if l.byKey == nil {
		l.byKey = map[K]*V{}
	}
	l.all, l.byKey[key] = append(l.all, item), item
}

func (l *list[K, V]) get(key K) *V { return l.byKey[key] }

// Fold returns the state after the events.
func Fold(id thread.ID, events []thread.Event) *State {
	s := &State{ID: id, Events: make([]thread.Event, 0, len(events)+8)}
	for _, e := range events {
		s.Apply(e)
	}
	return s
}

// Apply folds one more event. An event that refers to something finished or summarised changes nothing.
func (s *State) Apply(e thread.Event) {
	s.closeBatch(e.At)
	s.Events, s.Seq = append(s.Events, e), e.Seq
	switch data := e.Data.(type) {
	case *thread.Opened:
		s.Opened = *data
	case *thread.HumanMessage:
		s.applyMessage(e, data)
	case *thread.MessageHandled:
		s.applyHandled(e, data)
	case *thread.Trigger:
		s.wakes = append(s.wakes, wake{trail: newTrail(e.Seq), seq: e.Seq, fresh: true, requesters: data.Requesters})

	case *thread.ModelResponse:
		s.applyResponse(e, data)
	case *thread.Prefetched:
		s.run.prefetch = s.newStep(e, data.Intents, data.Requesters)
	case *thread.ModelDeferred:
		s.run.outages, s.crashes = append(s.run.outages, e), nil
	case *thread.RunEnded:
		s.applyEnded(e, data)
	case *thread.Summary:
		s.summary = *data
		s.run.summarised = e.Seq
	case *thread.ToolStarted:
		s.applyStarted(e, data)
	case *thread.ToolResult:
		s.applyResult(e, data)
	case *thread.Error:
		s.applyError(e, data)

	case *thread.ReminderSet:
		s.reminders.put(data.Call, &reminder{ReminderSet: *data, set: e.Seq})
	case *thread.ReminderDue:
		s.applyDue(e, data)
	case *thread.ReminderCancelled:
		if r := s.reminders.get(data.Call); r != nil {
			r.Due = time.Time{}
		}

	case *thread.ContactStarted:
		s.applyContact(e, data)
	case *thread.ApprovalRequested:
		s.applyApproval(e, data)
	case *thread.ContactAnswered:
		s.applyAnswer(e, data)
	case *thread.ApprovalDecided:
		s.applyDecision(e, data)
	case *thread.ContactRequested:
		s.applyRequested(e, data)
	case *thread.ContactNoted:
		s.applyNote(e, data)

	case *thread.MessageQueued:
		s.applyQueued(e, data)
	case *thread.MessageDeferred:
		s.applyDeferred(e, data)
	case *thread.MessageSent:
		s.applySent(e, data.Message, data.ProviderID)
	case *thread.MessageDelivered:
		s.applySent(e, data.Message, data.ProviderID)
	case *thread.MessageFailed:
		s.applyFailed(e, data)
	case *thread.ForwardQueued:
		s.applyForward(e, data)
	case *thread.Forwarded:
		s.applyForwarded(e, data)

	case *thread.Paused:
		s.paused, s.marks.pause = data, newTrail(e.Seq)
	case *thread.Resumed:
		s.paused, s.marks.pause, s.crashes = nil, nil, nil
	case *thread.Stopped:
		s.stop(newTrail(e.Seq), e.Seq)
	case *thread.OperatorMessage:
		s.marks.operator = newTrail(e.Seq)
		s.dismiss(e.Seq)
		s.errands = append(s.errands, &errand{trail: s.marks.operator, seq: e.Seq, message: thread.Message{Text: data.Text}, by: data.By})
	case *thread.RetryRequested:
		s.errands = append(s.errands, &errand{trail: newTrail(e.Seq), seq: e.Seq, message: data.Content, by: data.By, again: true})
	case *thread.Interrupted:
		s.applyInterrupted(e, data)
	default:
		s.foreign = true
	}
}

// applyInterrupted casts doubt on whatever the lost worker may have had under way.
func (s *State) applyInterrupted(e thread.Event, data *thread.Interrupted) {
	if !data.Graceful {
		s.crashes = append(s.crashes, e)
	}
	for i, o := range s.unsent() {
		o.unknown = o.unknown || i == 0
		o.attempts++
		o.add(e.Seq)
	}
	for _, c := range s.calls.all {
		if c.running() {
			c.interrupted = true
			c.add(e.Seq)
		}
	}
}
