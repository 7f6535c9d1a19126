package reducer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// vote is a decision that is yet to be checked.
type vote struct {
	*thread.ContactAnswered
	seq int64
	at  time.Time
	// on is the approval whose card the voter saw, or nil if that is long settled.
	on *approval
}

func (p *approvals) foldVote(s *State, e thread.Event, answer *thread.ContactAnswered) {
	if answer.Outcome != thread.OutcomeApproved && answer.Outcome != thread.OutcomeDenied {
		return
	}
	v := &vote{ContactAnswered: answer, seq: e.Seq, at: e.At}
	if request, _ := s.recipientOf(answer.Contact); request != nil {
		v.on, _ = request.asker.(*approval)
	}
	p.votes = append(p.votes, v)
}

func (p *approvals) foldDecision(s *State, e thread.Event, decided *thread.ApprovalDecided) {
	i := slices.IndexFunc(p.votes, func(v *vote) bool { return v.seq == decided.Answer })
	if i < 0 {
		return
	}
	s.join(decided.Answer, e.Seq)
	if a := p.votes[i].on; a != nil && decided.Approved && decided.Refused == "" && decided.Arguments == nil {
		a.approve(decided.By)
	}
	p.votes = slices.Delete(p.votes, i, i+1)
}

// count records a vote, and does what follows from it.
func (t *turn) count(v *vote) {
	decided := t.examine(v)
	t.record(decided)
	tellVoter := func(text string) {
		t.forward(v.Reply, &thread.ContactNoted{Contact: v.Contact, For: v.From.Address, Text: text})
	}
	who := v.From.Label()
	switch a := v.on; {
	case decided.Refused != "":
		tellVoter(literal(decided.Refused))
	case !decided.Approved:
		t.closeRequest(a.request, t.Texts.Get(texts.SayDenied, "who", who, "comment", display.Clip(v.Text, 300)), thread.Ref{})
		a.subject.turnDown(t, t.Texts.Get(texts.ResultDenied, "who", who, "comment", v.Text))
	case decided.Arguments != nil:
		t.replace(a, decided)
	case a.granted():
		t.closeRequest(a.request, t.approvedBy(a), thread.Ref{})
	default:
		tellVoter(t.Texts.Get(texts.SayCounted, "count", strconv.Itoa(len(a.approvers)), "quorum", strconv.Itoa(a.terms.Quorum)))
	}
}

// examine decides whether a vote counts, and whether it is an edit.
func (t *turn) examine(v *vote) *thread.ApprovalDecided {
	decided := &thread.ApprovalDecided{Answer: v.seq, By: v.From, Approved: v.Outcome == thread.OutcomeApproved, Comment: v.Text}
	a := v.on
	if a == nil || !a.open() || v.at.After(a.terms.Deadline) {
		decided.Refused = strings.TrimSpace(t.Texts.Get(texts.SayNotOpen, "outcome", ""))
		return decided
	}
	decided.Call = a.terms.Call // only here, since a summary may have taken a settled approval away
	if objection := t.objection(a.terms, v.From, decided.Approved); objection != "" {
		decided.Refused = t.Texts.Get(objection)
		return decided
	}
	if v.Arguments == nil || !decided.Approved {
		return decided
	}
	switch edited, err := a.subject.checkEdit(t, v.Arguments); {
	case err != nil:
		decided.Refused = t.Texts.Get(texts.SayBadEdit, "reason", err.Error())
	case !sameArguments(edited, a.terms.Arguments):
		decided.Arguments = edited
	}
	return decided
}

// replace asks again, for the edited arguments. Only the editor has seen those, so only their vote stands.
func (t *turn) replace(old *approval, edit *thread.ApprovalDecided) {
	terms := *old.terms
	terms.Arguments = edit.Arguments
	terms.EditedBy = edit.By
	terms.Recipients = slices.Clone(terms.Recipients)
	for i := range terms.Recipients {
		ways := slices.Clone(terms.Recipients[i].Ways)
		for j := range ways {
			if ways[j].Account == "" {
				ways[j].Topic = string(t.ID) + "-" + callID(t.Seq, i)
			}
		}
		terms.Recipients[i].Ways = ways
	}
	t.record(&terms)

	who := edit.By.Label()
	outcome := t.Texts.Get(texts.SayReplaced, "who", who)
	if a := t.approvals.all[len(t.approvals.all)-1]; a.granted() {
		outcome = t.approvedBy(a) + " " + t.Texts.Get(texts.ResultEdited, "who", who, "arguments", display.Clip(string(edit.Arguments), 1000))
	}
	t.closeRequest(old.request, outcome, thread.Ref{})
}

func (t *turn) approvedBy(a *approval) string {
	var names []string
	for _, s := range a.approvers {
		names = append(names, s.Label())
	}
	return t.Texts.Get(texts.SayApproved, "who", strings.Join(names, ", "))
}
