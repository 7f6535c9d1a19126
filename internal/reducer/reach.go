package reducer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// reach is the asking side of a message, a question or an approval request. [hosted] is the other side.
type reach struct {
	*trail
	id         string
	seq        int64
	call       *call // nil for a message that waits for nothing
	recipients []*recipient
	deadline   time.Time
	over       bool
	expired    bool // it was over only when its time ran out

	contact *thread.ContactStarted
	prompt  *outgoing // the question, if it is asked in the thread's own conversation
	answer  *thread.ContactAnswered

	approval  *thread.ApprovalRequested
	approvers []thread.Sender
}

type recipient struct {
	thread.Recipient
	requests []int64 // one for each way tried
	outcome  thread.Outcome
	failure  string
	mourned  bool // the thread has a message_failed for them
}

func (to *recipient) wantsRequest() bool {
	return len(to.requests) == 0 || to.outcome == thread.OutcomeFailed && len(to.requests) < len(to.Ways)
}

func (to *recipient) unreachable() bool {
	return to.outcome == thread.OutcomeFailed && !to.wantsRequest()
}

func (r *reach) granted() bool { return r.approval != nil && len(r.approvers) >= r.approval.Quorum }

// open reports whether anything may still have to be done for it.
func (r *reach) open() bool {
	if r.call != nil {
		return !r.over && !r.granted()
	}
	return slices.ContainsFunc(r.recipients, func(to *recipient) bool { return to.outcome != thread.OutcomeSent && !to.mourned })
}

func (s *State) newReach(e thread.Event, id string, to []thread.Recipient, deadline time.Time) *reach {
	r := &reach{trail: &trail{}, id: id, seq: e.Seq, deadline: deadline}
	if c := s.calls.get(id); c != nil && !deadline.IsZero() {
		if c.reach != nil {
			c.reach.over = true
		}
		r.trail, r.call, c.reach, c.waited = c.trail, c, r, true
	}
	for _, each := range to {
		r.recipients = append(r.recipients, &recipient{Recipient: each})
	}
	r.add(e.Seq)
	s.reaches.put(id, r)
	return r
}

func (s *State) applyContact(e thread.Event, started *thread.ContactStarted) {
	s.newReach(e, started.Call, started.Recipients, started.Deadline).contact = started
}

// requested finds whom a request was for.
func (s *State) requested(request thread.Ref) (*reach, *recipient) {
	for _, r := range s.reaches.all {
		for _, to := range r.recipients {
			if request.Thread == s.ID && slices.Contains(to.requests, request.Seq) {
				return r, to
			}
		}
	}
	return nil, nil
}

func (s *State) applyAnswer(e thread.Event, answer *thread.ContactAnswered) {
	r, to := s.requested(answer.Contact)
	by := &trail{}
	if r != nil {
		by = r.trail
	}
	by.add(e.Seq)
	switch {
	case answer.Outcome == thread.OutcomeApproved || answer.Outcome == thread.OutcomeDenied:
		s.votes = append(s.votes, &vote{trail: by, ContactAnswered: answer, seq: e.Seq, at: e.At, reach: r})
	case r == nil:
	case answer.Outcome == thread.OutcomeAnswered:
		r.answer = cmp.Or(r.answer, answer)
	case answer.Contact.Seq == to.requests[len(to.requests)-1] && (to.outcome == "" || to.outcome == thread.OutcomeSent):
		to.outcome, to.failure = answer.Outcome, answer.Text
	}
}

// mourn notes that the thread has been told that a message will never reach someone.
func (s *State) mourn(e thread.Event, failed *thread.MessageFailed) {
	if r, to := s.requested(failed.Contact); r != nil {
		to.mourned = true
		r.add(e.Seq)
	}
}

func (t *turn) advanceReaches() {
	for _, r := range t.reaches.all {
		switch {
		case !r.open():
		case r.answer != nil && r.call != nil:
			t.takeAnswer(r)
		case r.call != nil && t.due(r.deadline):
			t.timeOut(r)
		default:
			t.sendRequests(r)
			t.giveUp(r)
		}
	}
}

func (t *turn) sendRequests(r *reach) {
	// An escalation step doesn't wait for its time if nobody before it could be reached.
	var hurried time.Time
	if i := slices.IndexFunc(r.recipients, func(to *recipient) bool { return !to.unreachable() }); i > 0 && r.approval != nil {
		hurried = r.recipients[i].NotBefore
	}
	for i, to := range r.recipients {
		if to.wantsRequest() && (len(to.requests) > 0 || to.NotBefore.Equal(hurried) || t.due(to.NotBefore)) {
			t.forwardTo(thread.Opened{Conversation: to.Ways[len(to.requests)]}, t.request(r, i))
		}
	}
}

// request is what the next event will carry to one of a reach's recipients.
func (t *turn) request(r *reach, i int) *thread.ContactRequested {
	to := r.recipients[i]
	request := &thread.ContactRequested{
		ID: thread.Ref{Thread: t.ID, Seq: t.Seq + 1}, Call: r.id, Recipient: i, Person: to.Person,
		Fallback: len(to.requests)+1 < len(to.Ways),
	}
	if r.approval != nil {
		request.Message, request.Link = t.card(r.approval), r.approval.Links
		return request
	}
	request.Message, request.Question = r.contact.Message, r.call != nil
	request.Message.Subject = subject(request.Message.Text)
	if r.contact.Asker != to.Name && to.Ways[0] != t.home().Conversation {
		request.Asker = r.contact.Asker
	}
	if request.Question {
		request.Asker = cmp.Or(request.Asker, t.Name)
	}
	return request
}

func subject(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return display.Clip(strings.Trim(strings.ReplaceAll(line, "**", ""), "# \r"), 70)
}

// giveUp tells the model of those who can't be reached, and ends a call once nobody is left who could answer it.
func (t *turn) giveUp(r *reach) {
	var reasons []string
	declined := 0
	for _, to := range r.recipients {
		if to.outcome == thread.OutcomeSkipped {
			declined++
		}
		if !to.unreachable() {
			continue
		}
		reasons = append(reasons, to.Name+": "+to.failure)
		if r.call == nil && !to.mourned {
			t.record(&thread.MessageFailed{To: to.Name, Reason: to.failure, Contact: thread.Ref{Thread: t.ID, Seq: to.requests[0]}})
		}
	}
	switch {
	case r.call == nil || len(r.recipients) == 0 || len(reasons)+declined < len(r.recipients):
	case declined > 0:
		t.resolve(r.call, t.Texts.Get(texts.ResultDeclined))
	default:
		t.fail(r.call, t.Texts.Get(texts.ErrorUnreachable, "reason", strings.Join(reasons, "; ")))
	}
}

func (t *turn) takeAnswer(r *reach) {
	who := askerOf([]thread.Sender{r.answer.From})
	who = cmp.Or(who, r.answer.From.Label())
	t.closeRequests(r, t.Texts.Get(texts.SaySettled, "who", literal(who)))
	answer := r.answer.Text
	if choice, ok := chosen(r.contact.Message.Choices, answer); ok {
		answer = choice
	}
	for _, file := range r.answer.Attachments {
		answer += "\n[" + file.Name + "]"
	}
	t.resolve(r.call, t.Texts.Get(texts.ResultAnswered, "who", who, "channel", r.answer.From.Channel, "answer", answer))
}

// chosen reads an answer as one of the choices, by its label or else by its number.
func chosen(choices []string, answer string) (string, bool) {
	answer = strings.Trim(answer, " \t\r\n.)!")
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, answer) }); i >= 0 {
		return choices[i], true
	}
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(choices) {
		return choices[n-1], true
	}
	return "", false
}

func (t *turn) timeOut(r *reach) {
	switch {
	case r.approval != nil:
		t.closeRequests(r, t.Texts.Get(texts.SayExpired))
		t.resolve(r.call, t.Texts.Get(texts.ResultExpired))
	case r.contact.Lapses:
		t.drop(r.call, t.Texts.Get(texts.ResultTimedOut))
	default:
		t.closeRequests(r, t.Texts.Get(texts.SayWithdrawn))
		t.resolve(r.call, t.Texts.Get(texts.ResultTimedOut))
	}
}

// closeRequests tells every conversation that was asked how the matter was settled.
// The caller records what ends the reach in the same turn.
func (t *turn) closeRequests(r *reach, outcome string) {
	for _, to := range r.recipients {
		for i, seq := range to.requests {
			note := &thread.ContactNoted{Contact: thread.Ref{Thread: t.ID, Seq: seq}, Text: strings.TrimSpace(outcome), Closed: true}
			if r.answer != nil && r.answer.Contact == note.Contact {
				note.Text = ""
			}
			t.forwardTo(thread.Opened{Conversation: to.Ways[i]}, note)
		}
	}
}
