package reducer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// inbound is a human message, with what was true of the conversation when it came.
type inbound struct {
	*trail
	*thread.HumanMessage
	seq       int64
	at        time.Time
	command   thread.Command // empty for a word that only looked like one
	question  *hosted        // the question that was showing
	grounds   *trail         // why it answers that question, or none
	stale     bool           // it is a press on a question of our own that was settled
	spoke     int64          // the agent's last message before it
	dismissed bool
}

func (s *State) applyMessage(e thread.Event, message *thread.HumanMessage) {
	m := &inbound{trail: newTrail(e.Seq), HumanMessage: message, seq: e.Seq, at: e.At, command: message.Command, spoke: s.spoke}
	m.question, m.grounds = s.answeredAt(e.At)
	m.stale = m.Press != nil && s.settled(m.Press.Message)
	switch m.command {
	case thread.CommandOptOut:
		s.optedOut, s.marks.optOut = true, m.trail
	case thread.CommandOptIn:
		if !s.optedOut {
			m.command = ""
			break
		}
		m.seqs = append(m.seqs, s.marks.optOut.seqs...) // without the opt-out it would be an ordinary message
		s.optedOut, s.marks.optOut = false, m.trail
	case thread.CommandCancel, thread.CommandNew:
		if m.Guest {
			m.command = ""
			break
		}
		s.stop(m.trail, e.Seq)
	}
	if m.Press == nil && m.Channel == s.Opened.Conversation.Channel && (!m.Guest || m.From.Address == s.Opened.Conversation.Peer) {
		s.latest = m
	}
	s.inbox = append(s.inbox, m)
}

// settled reports whether a message asked a question that has been answered or withdrawn.
// The answer to one that merely ran out of time is still of use to the model.
func (s *State) settled(message int64) bool {
	return slices.ContainsFunc(s.reaches.all, func(r *reach) bool {
		return r.prompt != nil && r.prompt.seq == message && r.over && !r.expired
	})
}

func (s *State) applyHandled(e thread.Event, handled *thread.MessageHandled) {
	if handled.As == thread.AsBadCode {
		s.badCodes = append(s.badCodes[max(0, len(s.badCodes)+1-maxGuesses):], e)
	}
	if i := slices.IndexFunc(s.inbox, func(m *inbound) bool { return m.seq == handled.Message }); i >= 0 {
		s.inbox[i].add(e.Seq)
		s.inbox = slices.Delete(s.inbox, i, i+1)
	}
}

// Route is the adapter's note of how to answer the latest message.
func (s *State) Route() map[string]string {
	if s.latest == nil {
		return nil
	}
	return s.latest.Route
}

// routeMessages takes out of the inbox whatever is not for the model: commands, votes, and answers for other threads.
// It must give the same verdict on a message however often it is asked, since an ordinary message leaves no record.
func (t *turn) routeMessages() {
	for _, m := range slices.Clone(t.inbox) {
		switch {
		case m.command != "":
			t.obey(m)
		case t.takeVote(m), t.passAnswer(m):
		case m.Guest:
			t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsIgnored, Reason: "the sender is not in the channel's allow list"})
		case m.stale:
			// The model would take a second Yes for the answer to whatever it has asked since.
			t.tellSettled(m, nil)
		case !m.dismissed && !m.NotBefore.After(t.now):
			t.answerOwnQuestions(m)
		}
	}
}

// obey finishes a command. Its effect on the run, and an opt-out, took hold when it was folded.
func (t *turn) obey(m *inbound) {
	t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsCommand})
	switch m.command {
	case thread.CommandCancel:
		t.reply(m, t.Texts.Get(texts.SayStopped), "")
	case thread.CommandNew:
		t.withdrawStopped()
		through := t.Seq
		for _, later := range t.inbox {
			if later.seq > m.seq {
				through = min(through, later.seq-1)
			}
		}
		for _, w := range t.wakes {
			through = min(through, w.seq-1)
		}
		Summarised{Through: through}.apply(t)
		t.reply(m, t.Texts.Get(texts.SayFresh), "")
	}
}

// reply is the gateway's own word on a message.
func (t *turn) reply(m *inbound, text, onlyFor string) {
	t.post(thread.MessageQueued{Cause: m.seq, Message: thread.Message{Text: strings.TrimSpace(text), OnlyFor: onlyFor}})
}

// pressed returns the request whose button was pressed. It goes by the message and not by the request's id,
// which comes again if the asking thread is deleted and starts anew.
func (s *State) pressed(m *inbound) *hosted {
	o := s.outbox.get(m.Press.Message)
	for _, h := range s.hosted.all {
		if slices.Contains(h.parts, o) {
			return h
		}
	}
	return nil
}

// passAnswer hands a message to the thread whose question it answers. Only that one message crosses.
func (t *turn) passAnswer(m *inbound) bool {
	h := m.question
	if m.Press != nil {
		if h = t.pressed(m); h != nil && h.Question && !h.awaitsPerson() {
			t.tellSettled(m, h)
			return true
		}
	}
	if h == nil || !h.Question || !h.awaitsPerson() {
		return false
	}
	if asked := h.Person; asked != "" && asked != m.From.Person || asked == "" && m.Guest {
		return false
	}
	t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsAnswer, Contact: h.ID})
	answer := &thread.ContactAnswered{Outcome: thread.OutcomeAnswered, From: m.From, Text: m.Text, Attachments: m.Attachments}
	if word, _ := firstWordLine(m.Text); word == "skip" && m.Press == nil {
		answer = &thread.ContactAnswered{Outcome: thread.OutcomeSkipped, From: m.From}
	}
	t.report(h, answer)
	t.retire(h.last(), m)
	return true
}

func (t *turn) tellSettled(m *inbound, h *hosted) {
	var outcome string
	handled := &thread.MessageHandled{Message: m.seq, As: thread.AsIgnored, Reason: "the request is no longer open"}
	if h != nil {
		outcome, handled.Contact = h.outcome, h.ID
	}
	t.record(handled)
	t.reply(m, t.Texts.Get(texts.SayNotOpen, "outcome", literal(outcome)), m.From.Address)
}

// answerOwnQuestions ends the calls that waited for this message. The model then reads the message like any other.
func (t *turn) answerOwnQuestions(m *inbound) {
	for _, r := range t.reaches.all {
		if r.prompt == nil || !r.open() || r.seq > m.seq || m.Press != nil && m.Press.Message != r.prompt.seq {
			continue
		}
		result := t.Texts.Get(texts.ResultReplied)
		if choice, ok := chosen(r.contact.Message.Choices, m.Text); ok {
			result = t.Texts.Get(texts.ResultChose, "choice", choice)
		}
		t.resolve(r.call, result)
		t.retire(r.prompt, m)
	}
}

// retireLate retires a question that was answered before its send had an outcome, and so before it could be rewritten.
func (t *turn) retireLate(prompt *outgoing) {
	h := t.hosted.get(prompt.Contact)
	if !t.settled(prompt.seq) && (h == nil || !h.has(thread.OutcomeAnswered, thread.OutcomeSkipped)) {
		return
	}
	for _, e := range t.Events {
		if m, ok := e.Data.(*thread.HumanMessage); ok && e.Seq > prompt.seq && m.Command == "" && (h != nil || !m.Guest) {
			t.retire(prompt, &inbound{HumanMessage: m, seq: e.Seq})
			return
		}
	}
}

// retire takes the buttons off a question that has its answer.
func (t *turn) retire(prompt *outgoing, m *inbound) {
	if !t.traits().Buttons || len(prompt.Choices) == 0 || prompt.providerID == "" {
		return
	}
	answer := t.Texts.Get(texts.SayChosen, "who", literal(m.From.Label()), "answer", literal(display.Clip(cmp.Or(m.Text, "…"), 200)))
	t.post(thread.MessageQueued{Cause: m.seq, Replaces: prompt.providerID, Message: thread.Message{Text: prompt.Text + "\n\n" + answer}})
}
