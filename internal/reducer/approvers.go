package reducer

import (
	"cmp"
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

// objection returns why someone may not decide a request, or "" if they may.
func (t *turn) objection(terms *thread.ApprovalRequested, s thread.Sender, approves bool) texts.Name {
	requester := includes(terms.Requesters, s)
	switch {
	case s.Unverified || people.IsOperator(s):
		return texts.SayNotApprover
	case requester && slices.Contains(terms.By, people.Requester):
		return ""
	case !t.People.Matches(terms.By, s):
		return texts.SayNotApprover
	case requester && approves:
		return texts.SayOwnRequest
	}
	return ""
}

// approvalRecipients says where a request is shown, in the order of its escalation.
func (t *turn) approvalRecipients(terms *thread.ApprovalRequested, steps []config.Ask) []thread.Recipient {
	if asked := t.escalation(terms, steps); len(asked) > 0 {
		return asked
	}
	home := t.home()
	if t.Channels[home.Conversation.Channel].Rooms && !home.Private {
		return []thread.Recipient{{Name: home.Conversation.Peer, Ways: []thread.Conversation{home.Conversation}}}
	}
	if strings.Contains(home.To, ":") {
		return t.recipientsOf(home.To, "", terms.Call, nil)
	}
	var all []thread.Recipient
	if i := slices.IndexFunc(terms.Requesters, t.eligible(terms)); i >= 0 && t.hasChannel(home.Conversation.Channel) {
		all = append(all, t.requesterAsApprover(terms, terms.Requesters[i]))
		if terms.Quorum == 1 {
			return all
		}
	}
	for _, key := range t.People.Keys() {
		if len(all) == 0 || all[0].Person != key {
			all = append(all, t.recipientsOf(key, "", terms.Call, t.eligible(terms))...)
		}
	}
	return all
}

// eligible returns a test of whether someone may approve a request.
func (t *turn) eligible(terms *thread.ApprovalRequested) func(thread.Sender) bool {
	return func(s thread.Sender) bool { return t.objection(terms, s, true) == "" }
}

// approverNames lists those of the directory who may approve a request.
func (t *turn) approverNames(terms *thread.ApprovalRequested) (names []string) {
	for _, key := range t.People.Keys() {
		if slices.ContainsFunc(t.People.Identities(key, ""), t.eligible(terms)) {
			names = append(names, t.People.Name(key))
		}
	}
	return names
}

// escalation follows `ask`. A step that holds nobody who may approve gives its time to the next.
func (t *turn) escalation(terms *thread.ApprovalRequested, steps []config.Ask) []thread.Recipient {
	var all []thread.Recipient
	steps = slices.SortedStableFunc(slices.Values(steps), func(a, b config.Ask) int { return cmp.Compare(a.After, b.After) })
	for i, step := range steps {
		if len(all) == 0 {
			step.After = steps[0].After
		}
		for _, r := range t.recipientsOf(step.To, step.Via, terms.Call+"_"+strconv.Itoa(i), t.eligible(terms)) {
			if step.After > 0 {
				r.NotBefore = t.now.Add(time.Duration(step.After))
			}
			all = append(all, r)
		}
	}
	return all
}

// requesterAsApprover asks someone where they wrote, and failing that on their other channels.
func (t *turn) requesterAsApprover(terms *thread.ApprovalRequested, s thread.Sender) thread.Recipient {
	here := t.home().Conversation
	if t.Channels[here.Channel].Topics {
		// A card gets a mail chain of its own, so that a yes to anything else is never taken for consent.
		here = thread.Conversation{Channel: s.Channel, Peer: s.Address, Topic: string(t.ID) + "-" + terms.Call}
	}
	ways := []thread.Conversation{here}
	for _, r := range t.recipientsOf(s.Person, "", terms.Call, t.eligible(terms)) {
		ways = append(ways, slices.DeleteFunc(r.Ways, func(way thread.Conversation) bool { return way.Channel == here.Channel })...)
	}
	return thread.Recipient{Person: s.Person, Name: s.Label(), Ways: ways}
}

// sayWaiting tells the requesters why nothing happens, unless the card is before their eyes.
func (t *turn) sayWaiting(terms *thread.ApprovalRequested) {
	home := t.home()
	if home.Conversation.Channel == "" || slices.ContainsFunc(terms.Recipients, func(r thread.Recipient) bool {
		return r.Ways[0] == home.Conversation
	}) {
		return
	}
	// By mail, a requester's own card comes in another chain, but to the same mailbox.
	if way := terms.Recipients[0].Ways[0]; len(terms.Recipients) == 1 && way.Channel == home.Conversation.Channel &&
		len(terms.Requesters) == 1 && way.Peer == terms.Requesters[0].Address {
		return
	}
	text := t.Texts.Get(texts.SayWaiting)
	if names := t.approverNames(terms); len(names) > 0 && t.People.Serves([]string{people.People}, terms.Requesters) {
		text = t.Texts.Get(texts.SayWaitingFor, "who", literal(display.Clip(strings.Join(names, ", "), 200)))
	}
	if text != t.saidWaiting {
		t.saidWaiting = text
		t.tellHome(text, nil)
	}
}

// tooFewApprovers reports whether the quorum can't be met. Only a list of names and groups can be counted: a pattern or
// `workspace` may take in people whom we don't know.
func (t *turn) tooFewApprovers(terms *thread.ApprovalRequested) bool {
	openEnded := slices.ContainsFunc(terms.By, func(entry string) bool { return entry != people.People && t.People.Members(entry) == nil })
	return !openEnded && len(t.approverNames(terms)) < terms.Quorum
}
