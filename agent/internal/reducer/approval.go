package reducer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gateway/gateway/agent/internal/texts"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/people"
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

func (s *State) applyApproval(e thread.Event, requested *thread.ApprovalRequested) {
	r := s.newReach(e, requested.Call, requested.Recipients, requested.Deadline)
	r.approval = requested
	if requested.EditedBy.Address != "" {
		r.approvers = []thread.Sender{requested.EditedBy}
	}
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

func (t *turn) requestApproval(c *call, tool Tool, arguments json.RawMessage) error {
	for _, other := range t.calls.all {
		if other.waiting() && other.Name == c.Name && bytes.Equal(other.arguments(), arguments) {
			return fmt.Errorf("the same call, %s, is waiting for approval already", other.ID)
		}
	}
	rule := tool.Approval
	request := &thread.ApprovalRequested{
		Call: c.ID, Tool: c.Name, Arguments: arguments, Requesters: c.requesters,
		By: rule.By, Quorum: max(rule.Quorum, 1), Deadline: t.now.Add(time.Duration(rule.Timeout)), Links: rule.Links,
	}
	request.Recipients = t.approvalRecipients(request, rule.Ask)
	if len(request.Recipients) == 0 {
		return errors.New("this call needs approval, and there is nobody to ask: requesters can't approve their own calls")
	}
	t.record(request)
	t.sayWaiting(request)
	return nil
}

// approvalRecipients says where a request is shown, in the order of its escalation.
func (t *turn) approvalRecipients(request *thread.ApprovalRequested, steps []config.Ask) []thread.Recipient {
	eligible := func(s thread.Sender) bool { return t.bars(request, s, true) == "" }
	var all []thread.Recipient
	for i, step := range steps {
		for _, r := range t.recipientsOf(step.To, step.Via, request.Call+"_"+strconv.Itoa(i), eligible) {
			if step.After > 0 {
				r.NotBefore = t.now.Add(time.Duration(step.After))
			}
			all = append(all, r)
		}
	}
	if len(all) > 0 {
		slices.SortStableFunc(all, func(a, b thread.Recipient) int { return a.NotBefore.Compare(b.NotBefore) })
		return all
	}

	home := t.home()
	here := thread.Recipient{Name: home.Conversation.Peer, Ways: []thread.Conversation{home.Conversation}}
	if home.Conversation.Channel == thread.ChannelSlack && !home.Private {
		return []thread.Recipient{here}
	}
	if strings.Contains(home.To, ":") {
		return t.recipientsOf(home.To, "", request.Call, nil)
	}
	if channel := t.Channels[home.Conversation.Channel]; channel != nil {
		for _, s := range request.Requesters {
			if !eligible(s) {
				continue
			}
			here.Person, here.Name = s.Person, s.Label()
			if channel.Traits().Topics {
				// A card gets a mail chain of its own, so that a yes to anything else is never taken for consent.
				here.Ways = []thread.Conversation{{Channel: s.Channel, Peer: s.Address, Topic: string(t.ID) + "-" + request.Call}}
			}
			all = append(all, here)
			break
		}
	}
	for _, key := range t.People.Keys() {
		if len(all) == 0 || all[0].Person != key {
			all = append(all, t.recipientsOf(key, "", request.Call, eligible)...)
		}
	}
	return all
}

// sayWaiting tells the requesters why nothing happens, unless the card is before their eyes.
func (t *turn) sayWaiting(request *thread.ApprovalRequested) {
	home := t.home()
	if home.Conversation.Channel == "" || slices.ContainsFunc(request.Recipients, func(r thread.Recipient) bool {
		return r.Ways[0] == home.Conversation
	}) {
		return
	}
	var names []string
	for _, key := range t.People.Keys() {
		if slices.ContainsFunc(t.People.Identities(key, ""), func(s thread.Sender) bool { return t.bars(request, s, true) == "" }) {
			names = append(names, literal(t.People.Name(key)))
		}
	}
	text := t.Texts.Get(texts.SayWaiting)
	if len(names) > 0 && t.People.Serves([]string{people.People}, request.Requesters) {
		text = t.Texts.Get(texts.SayWaitingFor, "who", clip(strings.Join(names, ", "), 200))
	}
	t.say(text, nil)
}

func (t *turn) card(request *thread.ApprovalRequested) thread.Message {
	var notes []string
	if request.EditedBy.Address != "" {
		notes = append(notes, t.Texts.Get(texts.SayEditedBy, "who", request.EditedBy.Label()))
	}
	if request.Quorum > 1 {
		notes = append(notes, t.Texts.Get(texts.SayQuorum, "quorum", strconv.Itoa(request.Quorum)))
	}
	return thread.Message{
		Subject: t.Texts.Get(texts.SayApprovalSubject, "tool", request.Tool),
		Card: &thread.Card{
			Tool: request.Tool, Arguments: request.Arguments, Requester: cmp.Or(askerOf(request.Requesters), t.Name),
			Note: strings.Join(notes, " "), Expires: request.Deadline,
		},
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
		t.closeRequests(r, t.Texts.Get(texts.SayDenied, "who", who, "comment", clip(v.Text, 300)))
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
	if r != nil {
		decided.Call = r.id
	}
	if r == nil || r.approval == nil || r.call == nil || !r.open() || v.at.After(r.deadline) {
		return strings.TrimSpace(t.Texts.Get(texts.SayNotOpen, "outcome", ""))
	}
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
	if !bytes.Equal(edited, r.approval.Arguments) {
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
		outcome = t.approvedBy(r) + " " + t.Texts.Get(texts.ResultEdited, "who", edit.By.Label(), "arguments", clip(string(edit.Arguments), 1000))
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
