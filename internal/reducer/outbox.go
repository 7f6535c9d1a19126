package reducer

import (
	"errors"
	"slices"
	"time"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

const (
	// batchWindow is how long a message waits for the rest of its run, on a channel that joins them.
	batchWindow = time.Minute
	// knownSends is how many sent messages a check is told of, so that it can't mistake one for the message in doubt.
	knownSends = 10

	reasonOptedOut = "the recipient has opted out"
)

// outgoing is one queued part.
type outgoing struct {
	*trail
	*thread.MessageQueued
	seq      int64
	at       time.Time
	attempts int
	retryAt  time.Time
	unknown  bool
	// closes marks the last message of a batch.
	closes bool

	sent       bool
	providerID string
	failure    *thread.MessageFailed
}

func (o *outgoing) unsent() bool { return !o.sent && o.failure == nil }

type receipt struct {
	*trail
	providerID string
}

// errand is a message that an operator asked for, and that is yet to be queued.
type errand struct {
	*trail
	seq     int64
	message thread.Message
	by      string
	// again marks a part that failed. It is in its channel's format already, and a second Split would garble it.
	again bool
}

func (s *State) unsent() []*outgoing {
	var found []*outgoing
	for _, o := range s.outbox.all {
		if o.unsent() {
			found = append(found, o)
		}
	}
	return found
}

func (s *State) applyQueued(e thread.Event, queued *thread.MessageQueued) {
	o := &outgoing{trail: &trail{}, MessageQueued: queued, seq: e.Seq, at: e.At}
	if before := s.outbox.get(queued.Follows); before != nil {
		o.trail = before.trail
	}
	if i := slices.IndexFunc(s.errands, func(job *errand) bool { return job.seq == queued.Cause }); i >= 0 {
		o.trail = s.errands[i].trail
		s.errands = slices.Delete(s.errands, i, i+1)
	}
	if r := s.reaches.get(queued.Call); r != nil {
		o.trail, r.prompt = r.trail, o
	}
	if h := s.hosted.get(queued.Contact); h != nil {
		o.trail = h.trail
		h.queued(o)
	} else if queued.Contact == (thread.Ref{}) && queued.Cause == 0 {
		s.spoke = e.Seq
	}
	o.add(e.Seq)
	s.outbox.put(e.Seq, o)
}

// closeBatch ends a batch wherever a worker may have begun to send it: between two moments, with no run under way.
// A worker that takes over then repeats the same batch under the same id, and not a longer one under another.
func (s *State) closeBatch(next time.Time) {
	if n := len(s.outbox.all); n > 0 {
		o, then := s.outbox.all[n-1], s.Events[len(s.Events)-1].At
		o.closes = o.closes || o.unsent() && !next.Equal(then) && !s.Working(then)
	}
}

func (s *State) applyDeferred(e thread.Event, deferred *thread.MessageDeferred) {
	if o := s.outbox.get(deferred.Message); o != nil {
		o.attempts, o.retryAt, o.unknown, s.crashes = o.attempts+1, deferred.RetryAt, deferred.Unknown, nil
		o.add(e.Seq)
	}
}

func (s *State) applySent(e thread.Event, message int64, providerID string) {
	if o := s.outbox.get(message); o != nil && !o.sent {
		o.sent, o.providerID, s.crashes = true, providerID, nil
		s.sent = append(s.sent[max(0, len(s.sent)+1-knownSends):], receipt{o.add(e.Seq), providerID})
	}
}

func (s *State) applyFailed(e thread.Event, failed *thread.MessageFailed) {
	s.trouble, s.crashes = e.At, nil
	s.mourn(e, failed)
	by := &trail{}
	if o := s.outbox.get(failed.Message); o != nil {
		o.failure, by = failed, o.trail
	}
	by.add(e.Seq)
	if failed.OptedOut {
		s.optedOut, s.marks.optOut = true, by
	}
}

// queue splits a message for the thread's own conversation, and records each part with the given labels.
func (t *turn) queue(labelled thread.MessageQueued) error {
	// Where replies have no threads, one to this message would be taken for the answer to an earlier question.
	if h := t.showing(); h != nil && t.Opened.Conversation.Topic == "" && labelled.Card == nil && labelled.Cause == 0 {
		labelled.Text = t.Texts.Get(texts.SayStillAsking, "message", labelled.Text, "asker", literal(h.Asker))
	}
	parts := []thread.Message{labelled.Message}
	if channel := t.Channels[t.Opened.Conversation.Channel]; channel != nil {
		var err error
		if parts, err = channel.Split(labelled.Message); err != nil {
			return err
		}
	}
	if len(parts) == 0 {
		return errors.New("nothing is left of the message on this channel")
	}
	if labelled.Replaces != "" {
		parts = parts[len(parts)-1:]
	}
	var previous int64
	for _, part := range parts {
		queued := labelled
		queued.Message, queued.Follows = part, previous
		previous = t.record(&queued)
	}
	return nil
}

// post queues a message, and leaves a failure on record if the channel can't take it.
func (t *turn) post(labelled thread.MessageQueued) {
	if err := t.queue(labelled); err != nil {
		t.record(&thread.MessageFailed{Message: t.record(&labelled), Reason: err.Error()})
	}
}

func (t *turn) runErrands() {
	for len(t.errands) > 0 {
		job := t.errands[0]
		if queued := (thread.MessageQueued{Message: job.message, Cause: job.seq, By: job.by}); job.again {
			t.record(&queued)
		} else {
			t.post(queued)
		}
	}
}

// recordOnly reports whether a conversation has nobody at its other end, so that storing a message is sending it.
func recordOnly(c thread.Conversation) bool {
	return c.Channel == thread.ChannelAPI || c.Channel == thread.ChannelTrigger || c.Channel == thread.ChannelAgent
}

// failUnsendable gives an outcome to each message that no attempt will be made at.
func (t *turn) failUnsendable() {
	conversation := t.Opened.Conversation
	for _, o := range t.unsent() {
		var reason string
		switch before := t.outbox.get(o.Follows); {
		case recordOnly(conversation):
			t.record(&thread.MessageSent{Message: o.seq})
			continue
		case t.optedOut:
			reason = reasonOptedOut
		case t.Channels[conversation.Channel] == nil:
			reason = "the channel " + conversation.Channel + " is not configured"
		case before != nil && before.failure != nil:
			reason = "the part before it failed"
		default:
			continue
		}
		t.record(&thread.MessageFailed{Message: o.seq, Reason: reason})
	}
}

func (t *turn) planSend() {
	unsent := t.unsent()
	if len(unsent) == 0 || !t.due(unsent[0].retryAt) {
		return
	}
	head := unsent[0]
	send := Send{Messages: []int64{head.seq}, Check: head.unknown, Outbound: channels.Outbound{
		Message: head.Message, ID: thread.Ref{Thread: t.ID, Seq: head.seq}, QueuedAt: head.at,
		Conversation: t.Opened.Conversation, Route: t.Route(), Replaces: head.Replaces,
	}}
	for _, r := range t.sent {
		send.Known = append(send.Known, r.providerID)
	}
	if t.traits().Batch && head.plain() {
		if head.attempts == 0 && t.Working(t.now) && !t.due(head.at.Add(batchWindow)) {
			return
		}
		// A retry joins only what the first attempt did, and so keeps its id. A longer batch has a new id,
		// or the recipient's mail program would drop it as a copy.
		for i, o := range unsent[1:] {
			if unsent[i].closes || !o.plain() || o.attempts != head.attempts || o.at.Sub(head.at) >= batchWindow {
				break
			}
			send.Text += "\n\n" + o.Text
			send.Messages, send.ID.Seq = append(send.Messages, o.seq), o.seq
		}
	}
	t.plan.Effects = append(t.plan.Effects, send)
}

func (o *outgoing) plain() bool {
	return o.Contact == thread.Ref{} && o.Card == nil && o.Choices == nil && o.OnlyFor == ""
}

// SendFinished is the end of a [Send]. Failure is nil if the provider has the message.
type SendFinished struct {
	Messages   []int64
	ProviderID string
	Failure    *channels.SendError
}

func (f SendFinished) apply(t *turn) {
	for _, seq := range f.Messages {
		o, failure := t.outbox.get(seq), f.Failure
		switch {
		case o == nil || o.sent: // a receipt came first
		case failure == nil:
			t.record(&thread.MessageSent{Message: seq, ProviderID: f.ProviderID})
			t.retireLate(o)
		case o.failure != nil:
		case failure.Kind == channels.Permanent:
			t.record(&thread.MessageFailed{Message: seq, Reason: failure.Error(), OptedOut: failure.OptedOut})
		case t.now.Sub(o.at) > t.patience(o):
			t.record(&thread.MessageFailed{Message: seq, Reason: "gave up: " + failure.Error()})
		default:
			wait := failure.After
			if wait <= 0 {
				wait = backoff(o.attempts, 5*time.Minute)
			}
			t.record(&thread.MessageDeferred{
				Message: seq, Reason: failure.Error(), RetryAt: t.now.Add(wait), Unknown: failure.Kind == channels.Unknown,
			})
		}
	}
}

// patience is how long a message is retried. A request gives up sooner where the person has another channel.
func (t *turn) patience(o *outgoing) time.Duration {
	limit := time.Duration(t.Limits.SendFor)
	if h := t.hosted.get(o.Contact); h != nil && h.Fallback && o.Cause == 0 {
		return min(limit, 2*time.Minute)
	}
	return limit
}
