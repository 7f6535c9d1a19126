package reducer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// questions is the part that waits for people's answers to the agent, in the thread's own conversation or in others.
type questions struct{ all []*question }

type question struct {
	asked *thread.ContactStarted
	seq   int64
	call  *call
	// request takes it to other conversations. It has no recipients if the question is asked here, by prompt.
	request *outgoingRequest
	prompt  *queuedMessage
	// answer is the first that came back from another conversation.
	answer *thread.ContactAnswered
}

func (q *question) open() bool { return q.call.phase == AwaitingAnswer }

func (q *question) waiter() subject { return q.call }

func (p *questions) fold(s *State, e thread.Event) {
	switch data := e.Data.(type) {
	case *thread.ContactStarted:
		c := s.calls.open(data.Call)
		if c == nil || data.Deadline.IsZero() {
			return
		}
		q := &question{asked: data, seq: e.Seq, call: c}
		q.request = s.outgoing.add(e.Seq, data.Call, data.Recipients, q)
		c.question = q
		c.phase = AwaitingAnswer
		s.join(c.step.seq, e.Seq)
		p.all = append(p.all, q)
	case *thread.MessageQueued:
		if c := s.calls.get(data.Call); c != nil && c.question != nil {
			c.question.prompt = s.outbox.get(e.Seq)
			s.join(c.question.seq, e.Seq)
		}
	case *thread.ContactAnswered:
		request, _ := s.recipientOf(data.Contact)
		for _, q := range p.all {
			if q.request == request && data.Outcome == thread.OutcomeAnswered {
				q.answer = cmp.Or(q.answer, data)
			}
		}
	}
}

// settled reports whether a message asked a question that has been answered or withdrawn.
// The answer to one that merely ran out of time is still of use to the model.
func (p *questions) settled(message int64) bool {
	return slices.ContainsFunc(p.all, func(q *question) bool {
		return q.prompt != nil && q.prompt.seq == message && !q.open() && !q.call.timedOut
	})
}

func (p *questions) advance(t *turn) {
	for _, q := range p.all {
		switch {
		case !q.open():
		case q.answer != nil:
			t.takeAnswer(q)
		case !t.due(q.asked.Deadline):
		case q.asked.Lapses:
			t.drop(q.call, t.Texts.Get(texts.ResultTimedOut))
		default:
			t.closeQuestion(q, t.Texts.Get(texts.SayWithdrawn))
			t.resolve(q.call, t.Texts.Get(texts.ResultTimedOut))
		}
	}
}

func (p *questions) activity(*State, time.Time) activity {
	if slices.ContainsFunc(p.all, func(q *question) bool { return q.open() && q.answer != nil }) {
		return busy
	}
	return idle
}

// keep is empty, since an open question is tied to its call.
func (*questions) keep(*State) []int64 { return nil }

func (t *turn) takeAnswer(q *question) {
	from := q.answer.From
	who := cmp.Or(askerOf([]thread.Sender{from}), from.Label())
	t.closeQuestion(q, t.Texts.Get(texts.SaySettled, "who", literal(who)))
	answer := q.answer.Text
	if choice, ok := chosen(q.asked.Message.Choices, answer); ok {
		answer = choice
	}
	for _, file := range q.answer.Attachments {
		answer += "\n[" + file.Name + "]"
	}
	t.resolve(q.call, t.Texts.Get(texts.ResultAnswered, "who", who, "channel", from.Channel, "answer", answer))
}

// closeQuestion tells those who were asked how it was settled, but for the one whose answer settled it.
func (t *turn) closeQuestion(q *question, outcome string) {
	var answered thread.Ref
	if q.answer != nil {
		answered = q.answer.Contact
	}
	t.closeRequest(q.request, outcome, answered)
}

// answerOwnQuestions ends the calls that waited for a message in this conversation. The model then reads it like any other.
func (t *turn) answerOwnQuestions(m *inbound) {
	for _, q := range t.questions.all {
		if q.prompt == nil || !q.open() || q.seq > m.seq || m.Press != nil && m.Press.Message != q.prompt.seq {
			continue
		}
		result := t.Texts.Get(texts.ResultReplied)
		if choice, ok := chosen(q.asked.Message.Choices, m.Text); ok {
			result = t.Texts.Get(texts.ResultChose, "choice", choice)
		}
		t.resolve(q.call, result)
		t.removeButtons(q.prompt, m.seq, m.HumanMessage)
	}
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

func (q *question) describe(t *turn, to *recipient, request *thread.ContactRequested) {
	t.describeMessage(q.asked, to, request)
	request.Question = true
	request.Asker = cmp.Or(request.Asker, t.Name)
}
