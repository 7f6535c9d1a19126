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

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

func (s *State) applyApproval(e thread.Event, requested *thread.ApprovalRequested) {
	r := s.newReach(e, requested.Call, requested.Recipients, requested.Deadline)
	r.approval = requested
	if requested.EditedBy.Address != "" {
		r.approvers = []thread.Sender{requested.EditedBy}
	}
}

func (t *turn) requestApproval(c *call, tool Tool, arguments json.RawMessage) error {
	for _, other := range t.calls.all {
		if other.waiting() && other.Name == c.Name && sameArguments(other.arguments(), arguments) {
			return fmt.Errorf("the same call, %s, is waiting for approval already", other.ID)
		}
	}
	rule := tool.Approval
	request := &thread.ApprovalRequested{
		Call: c.ID, Tool: c.Name, Arguments: arguments, Requesters: c.requesters,
		By: rule.By, Quorum: max(rule.Quorum, 1), Deadline: t.now.Add(time.Duration(rule.Timeout)), Links: rule.Links,
	}
	request.Recipients = t.approvalRecipients(request, rule.Ask)
	// Only a list of names and groups can be counted: a pattern or `workspace` may take in people whom we don't know.
	countable := !slices.ContainsFunc(rule.By, func(entry string) bool { return entry != people.People && t.People.Members(entry) == nil })
	if len(request.Recipients) == 0 || countable && len(t.approverNames(request)) < request.Quorum {
		return errors.New("this call needs approval, and too few people could give it: requesters can't approve their own calls")
	}
	t.record(request)
	t.sayWaiting(request)
	return nil
}

// sameArguments compares compact JSON, of which one side may have had its <, > and & escaped when it was stored.
func sameArguments(a, b json.RawMessage) bool {
	var left, right bytes.Buffer
	json.HTMLEscape(&left, a)
	json.HTMLEscape(&right, b)
	return bytes.Equal(left.Bytes(), right.Bytes())
}

// approvalRecipients says where a request is shown, in the order of its escalation.
func (t *turn) approvalRecipients(request *thread.ApprovalRequested, steps []config.Ask) []thread.Recipient {
	if asked := t.escalation(request, steps); len(asked) > 0 {
		return asked
	}
	home := t.home()
	if home.Conversation.Channel == thread.ChannelSlack && !home.Private {
		return []thread.Recipient{{Name: home.Conversation.Peer, Ways: []thread.Conversation{home.Conversation}}}
	}
	if strings.Contains(home.To, ":") {
		return t.recipientsOf(home.To, "", request.Call, nil)
	}
	var all []thread.Recipient
	if i := slices.IndexFunc(request.Requesters, t.eligible(request)); i >= 0 && t.Channels[home.Conversation.Channel] != nil {
		if all = append(all, t.requesterAsApprover(request, request.Requesters[i])); request.Quorum == 1 {
			return all
		}
	}
	for _, key := range t.People.Keys() {
		if len(all) == 0 || all[0].Person != key {
			all = append(all, t.recipientsOf(key, "", request.Call, t.eligible(request))...)
		}
	}
	return all
}

// eligible returns a test of whether someone may approve a request.
func (t *turn) eligible(request *thread.ApprovalRequested) func(thread.Sender) bool {
	return func(s thread.Sender) bool { return t.bars(request, s, true) == "" }
}

// approverNames lists those of the directory who may approve a request.
func (t *turn) approverNames(request *thread.ApprovalRequested) (names []string) {
	for _, key := range t.People.Keys() {
		if slices.ContainsFunc(t.People.Identities(key, ""), t.eligible(request)) {
			names = append(names, t.People.Name(key))
		}
	}
	return names
}

// escalation follows `ask`. A step that holds nobody who may approve gives its time to the next.
func (t *turn) escalation(request *thread.ApprovalRequested, steps []config.Ask) []thread.Recipient {
	var all []thread.Recipient
	steps = slices.SortedStableFunc(slices.Values(steps), func(a, b config.Ask) int { return cmp.Compare(a.After, b.After) })
	for i, step := range steps {
		if len(all) == 0 {
			step.After = steps[0].After
		}
		for _, r := range t.recipientsOf(step.To, step.Via, request.Call+"_"+strconv.Itoa(i), t.eligible(request)) {
			if step.After > 0 {
				r.NotBefore = t.now.Add(time.Duration(step.After))
			}
			all = append(all, r)
		}
	}
	return all
}

// requesterAsApprover asks someone where they wrote, and failing that on their other channels.
func (t *turn) requesterAsApprover(request *thread.ApprovalRequested, s thread.Sender) thread.Recipient {
	here := t.home().Conversation
	if t.Channels[here.Channel].Traits().Topics {
		// A card gets a mail chain of its own, so that a yes to anything else is never taken for consent.
		here = thread.Conversation{Channel: s.Channel, Peer: s.Address, Topic: string(t.ID) + "-" + request.Call}
	}
	ways := []thread.Conversation{here}
	for _, r := range t.recipientsOf(s.Person, "", request.Call, t.eligible(request)) {
		ways = append(ways, slices.DeleteFunc(r.Ways, func(way thread.Conversation) bool { return way.Channel == here.Channel })...)
	}
	return thread.Recipient{Person: s.Person, Name: s.Label(), Ways: ways}
}

// sayWaiting tells the requesters why nothing happens, unless the card is before their eyes.
func (t *turn) sayWaiting(request *thread.ApprovalRequested) {
	home := t.home()
	if home.Conversation.Channel == "" || slices.ContainsFunc(request.Recipients, func(r thread.Recipient) bool {
		return r.Ways[0] == home.Conversation
	}) {
		return
	}
	// By mail, a requester's own card comes in another chain, but to the same mailbox.
	if way := request.Recipients[0].Ways[0]; len(request.Recipients) == 1 && way.Channel == home.Conversation.Channel &&
		len(request.Requesters) == 1 && way.Peer == request.Requesters[0].Address {
		return
	}
	text := t.Texts.Get(texts.SayWaiting)
	if names := t.approverNames(request); len(names) > 0 && t.People.Serves([]string{people.People}, request.Requesters) {
		text = t.Texts.Get(texts.SayWaitingFor, "who", literal(display.Clip(strings.Join(names, ", "), 200)))
	}
	// The calls of one response share one notice.
	if text != t.saidWaiting {
		t.saidWaiting = text
		t.say(text, nil)
	}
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
