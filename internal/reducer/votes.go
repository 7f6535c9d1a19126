package reducer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// vote is a decision that is yet to be checked.
type vote struct {
	*trail
	*thread.ContactAnswered
	seq   int64
	at    time.Time
	reach *reach // the request whose card the voter saw; nil if that is long settled
}

func (s *State) applyDecision(e thread.Event, decided *thread.ApprovalDecided) {
	i := slices.IndexFunc(s.votes, func(v *vote) bool { return v.seq == decided.Answer })
	if i < 0 {
		return
	}
	v := s.votes[i]
	v.add(e.Seq)
	s.votes = slices.Delete(s.votes, i, i+1)
	if v.reach != nil && decided.Approved && decided.Refused == "" && decided.Arguments == nil {
		v.reach.approvers = union(v.reach.approvers, decided.By)
	}
}

// bars returns why someone may not decide a request, or "" if they may.
func (t *turn) bars(request *thread.ApprovalRequested, s thread.Sender, approves bool) texts.Name {
	requester := includes(request.Requesters, s)
	switch {
	case s.Unverified || people.IsOperator(s):
		return texts.SayNotApprover
	case requester && slices.Contains(request.By, people.Requester):
		return ""
	case !t.People.Matches(request.By, s):
		return texts.SayNotApprover
	case requester && approves:
		return texts.SayOwnRequest
	}
	return ""
}

// countVotes runs before deadlines are looked at, so a vote that was stored in time counts, however late the worker is.
func (t *turn) countVotes() {
	for len(t.votes) > 0 {
		t.count(t.votes[0])
	}
}

func (t *turn) count(v *vote) {
	r, who := v.reach, v.From.Label()
	decided := &thread.ApprovalDecided{Answer: v.seq, By: v.From, Approved: v.Outcome == thread.OutcomeApproved, Comment: v.Text}
	decided.Refused = t.examine(v, decided)
	t.record(decided)
	tell := func(text string) {
		t.forward(v.Reply, &thread.ContactNoted{Contact: v.Contact, For: v.From.Address, Text: text})
	}
	switch {
	case decided.Refused != "":
		tell(literal(decided.Refused))
	case !decided.Approved:
		t.closeRequests(r, t.Texts.Get(texts.SayDenied, "who", who, "comment", display.Clip(v.Text, 300)))
		t.resolve(r.call, t.Texts.Get(texts.ResultDenied, "who", who, "comment", v.Text))
	case decided.Arguments != nil:
		t.reopen(r, decided)
	case r.granted():
		t.closeRequests(r, t.approvedBy(r))
	default:
		tell(t.Texts.Get(texts.SayCounted, "count", strconv.Itoa(len(r.approvers)), "quorum", strconv.Itoa(r.approval.Quorum)))
	}
}

// examine returns why a vote doesn't count, or "". It completes the decision with the call and any edit.
func (t *turn) examine(v *vote, decided *thread.ApprovalDecided) string {
	r := v.reach
	if r == nil || r.approval == nil || r.call == nil || !r.open() || v.at.After(r.deadline) {
		return strings.TrimSpace(t.Texts.Get(texts.SayNotOpen, "outcome", ""))
	}
	decided.Call = r.id // only here, since a summary may have taken a settled request away
	if bar := t.bars(r.approval, v.From, decided.Approved); bar != "" {
		return t.Texts.Get(bar)
	}
	if v.Arguments == nil || !decided.Approved {
		return ""
	}
	tool, ok := find(t.Tools(), r.approval.Tool)
	if !ok {
		return t.Texts.Get(texts.SayBadEdit, "reason", "the tool is gone")
	}
	edited, err := tool.Schema.Check(string(v.Arguments))
	if err != nil {
		return t.Texts.Get(texts.SayBadEdit, "reason", err.Error())
	}
	if !sameArguments(edited, r.approval.Arguments) {
		decided.Arguments = edited
	}
	return ""
}

// reopen replaces a request with one for the edited arguments. Only the editor has seen those, so only their vote stands.
func (t *turn) reopen(old *reach, edit *thread.ApprovalDecided) {
	request := *old.approval
	request.Arguments, request.EditedBy = edit.Arguments, edit.By
	request.Recipients = slices.Clone(request.Recipients)
	for i := range request.Recipients {
		ways := slices.Clone(request.Recipients[i].Ways)
		for j := range ways {
			if ways[j].Account == "" {
				ways[j].Topic = string(t.ID) + "-" + callID(t.Seq, i)
			}
		}
		request.Recipients[i].Ways = ways
	}
	t.record(&request)
	outcome := t.Texts.Get(texts.SayReplaced, "who", edit.By.Label())
	if r := old.call.reach; r.granted() {
		outcome = t.approvedBy(r) + " " + t.Texts.Get(texts.ResultEdited, "who", edit.By.Label(), "arguments", display.Clip(string(edit.Arguments), 1000))
	}
	t.closeRequests(old, outcome)
}

func (t *turn) approvedBy(r *reach) string {
	var names []string
	for _, s := range r.approvers {
		names = append(names, s.Label())
	}
	return t.Texts.Get(texts.SayApproved, "who", strings.Join(names, ", "))
}
