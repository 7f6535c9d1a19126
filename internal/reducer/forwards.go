package reducer

import (
	"slices"

	"github.com/gateway/gateway/thread"
)

// forward is an event on its way to another thread.
type forward struct {
	*trail
	Forward
	done bool
}

// applyForward also marks what the forward discharges, and joins it to that thing's trail.
func (s *State) applyForward(e thread.Event, queued *thread.ForwardQueued) {
	f := &forward{trail: &trail{}, Forward: Forward{queued, e.Seq}}
	switch data := queued.Event.Data.(type) {
	case *thread.ContactRequested:
		if r := s.reaches.get(data.Call); r != nil && data.Recipient < len(r.recipients) {
			f.trail = r.trail
			to := r.recipients[data.Recipient]
			to.requests, to.outcome = append(to.requests, e.Seq), ""
		}
	case *thread.ContactAnswered:
		if h := s.hosted.get(data.Contact); h != nil {
			f.trail = h.trail
			h.reported = append(h.reported, data.Outcome)
		}
	case *thread.ToolResult, *thread.Error:
		s.marks.parent = f.trail
	}
	f.add(e.Seq)
	s.forwards.put(e.Seq, f)
}

func (s *State) applyForwarded(e thread.Event, forwarded *thread.Forwarded) {
	if f := s.forwards.get(forwarded.Forward); f != nil {
		f.done, s.crashes = true, nil
		f.add(e.Seq)
	}
}

// forward sends an event to a thread that exists.
func (t *turn) forward(to thread.ID, data thread.Data) {
	t.record(&thread.ForwardQueued{To: to, Event: thread.Event{Data: data}})
}

// forwardTo sends an event to a conversation, whose thread may be new.
func (t *turn) forwardTo(target thread.Opened, data thread.Data) {
	t.record(&thread.ForwardQueued{Open: &target, Event: thread.Event{Data: data}})
}

func (t *turn) planForwards() {
	var slots []string
	for _, f := range t.forwards.all {
		if !f.done && !slices.Contains(slots, f.Slot()) {
			slots = append(slots, f.Slot())
			t.plan.Effects = append(t.plan.Effects, f.Forward)
		}
	}
}

// ForwardFinished is the end of a [Forward].
type ForwardFinished thread.Forwarded

func (o ForwardFinished) apply(t *turn) {
	f := t.forwards.get(o.Forward)
	if f == nil || f.done {
		return
	}
	t.record(new(thread.Forwarded(o)))
	if request, ok := f.Event.Data.(*thread.ContactRequested); ok && o.Failure != "" {
		t.record(&thread.ContactAnswered{Contact: request.ID, Outcome: thread.OutcomeFailed, Text: o.Failure})
	}
}
