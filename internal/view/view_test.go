package view_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/reducer"
	"github.com/gateway/gateway/internal/view"
	"github.com/gateway/gateway/thread"
)

var (
	texting = thread.Conversation{Channel: "sms", Account: "+10", Peer: "+11"}
	id      = texting.ID()
	rohit   = thread.Sender{Channel: "sms", Address: "+11", Name: "Rohit"}
	priya   = thread.Sender{Channel: "slack", Address: "U1", Name: "Priya"}
	start   = time.Now().Add(-time.Hour).Truncate(time.Second)
)

// story is a thread in which Rohit has written, at seq 2. Its events are a second apart.
func story(rest ...thread.Data) (events []thread.Event) {
	opening := []thread.Data{&thread.Opened{Conversation: texting}, &thread.HumanMessage{Channel: "sms", From: rohit, Text: "Hello"}}
	for i, data := range append(opening, rest...) {
		events = append(events, thread.Event{Seq: int64(i + 1), At: start.Add(time.Duration(i) * time.Second), Data: data})
	}
	return events
}

// responds is the model's answer to Rohit, at seq 3.
func responds(calls ...thread.Intent) *thread.ModelResponse {
	return &thread.ModelResponse{Agent: "shop", Text: "Hi", Intents: calls, Through: 2, Step: 1}
}

var (
	hi     = &thread.MessageQueued{Message: thread.Message{Text: "Hi"}}
	refund = thread.Intent{ID: "c", Name: "refund", Arguments: "{}"}
	ops    = []thread.Recipient{{Person: "priya", Name: "Priya", Ways: []thread.Conversation{{Channel: "slack", Peer: "U1"}}}}
)

// asksPriya is events 3 to 6: a call, what it waits for, and a request to Priya at seq 5.
func asksPriya(call thread.Intent, waitsFor thread.Data, rest ...thread.Data) []thread.Event {
	request := &thread.ContactRequested{ID: thread.Ref{Thread: id, Seq: 5}, Call: call.ID}
	return story(append([]thread.Data{
		responds(call),
		waitsFor,
		&thread.ForwardQueued{Open: &thread.Opened{}, Event: thread.Event{Data: request}},
		&thread.Forwarded{Forward: 5, To: "other"},
	}, rest...)...)
}

func says(outcome thread.Outcome) *thread.ContactAnswered {
	return &thread.ContactAnswered{Contact: thread.Ref{Thread: id, Seq: 5}, Outcome: outcome, From: priya}
}

func approval(quorum int, within time.Duration) *thread.ApprovalRequested {
	return &thread.ApprovalRequested{
		Call: "c", Tool: "refund", Arguments: json.RawMessage("{}"), By: []string{"ops"},
		Quorum: quorum, Deadline: start.Add(within), Recipients: ops,
	}
}

func headings(v *view.View) string {
	var lines []string
	for _, e := range v.Timeline(0) {
		lines = append(lines, e.Heading())
	}
	return strings.Join(lines, "\n")
}

func TestATextIsSentOnceWhateverReceiptComesFirst(t *testing.T) {
	sent, delivered := &thread.MessageSent{Message: 4}, &thread.MessageDelivered{Message: 4}
	for name, test := range map[string]struct {
		outcomes []thread.Data
		want     view.State
	}{
		"the answer alone":      {[]thread.Data{sent}, view.Sent},
		"a receipt and then it": {[]thread.Data{sent, sent}, view.Sent},
		"a delivery alone":      {[]thread.Data{delivered}, view.Delivered},
		"a delivery first":      {[]thread.Data{delivered, sent}, view.Delivered},
		"a bounce":              {[]thread.Data{sent, &thread.MessageFailed{Message: 4}, sent}, view.Failed},
	} {
		v := view.Of(id, story(append([]thread.Data{responds(), hi}, test.outcomes...)...), nil)
		m := v.Message(4)
		if len(v.Messages) != 1 || m.State != test.want || m.SentAt.Sub(m.Answers) != 3*time.Second {
			t.Errorf("%s: %+v", name, m)
		}
	}
}

func TestOnlyAFirstReplyHasALatency(t *testing.T) {
	silent := thread.Intent{ID: "c", Name: "done"}
	for name, test := range map[string]struct {
		events []thread.Event
		want   []int64
	}{
		"a second message": {story(responds(), hi, hi), []int64{4}},
		"after a run that said nothing": {story(
			responds(silent), &thread.ToolResult{Call: "c", Tool: "done"},
			&thread.ReminderDue{}, &thread.ModelResponse{Text: "Hi", Through: 5, Step: 1}, hi,
		), nil},
		"an operator's": {story(&thread.OperatorMessage{By: "Sam"}, &thread.MessageQueued{Cause: 3, By: "Sam"}), nil},
	} {
		var got []int64
		for _, m := range view.Of(id, test.events, nil).Messages {
			if !m.Answers.IsZero() {
				got = append(got, m.Seq)
			}
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: the replies are %v, want %v", name, got, test.want)
		}
	}
}

func TestARetryKeepsItsAuthorAndEndsTheTrouble(t *testing.T) {
	failed := []thread.Data{responds(), hi, &thread.MessageFailed{Message: 4, Reason: "no route"}}
	v := view.Of(id, story(failed...), nil)
	if len(v.Troubles) != 1 || v.Troubles[0].Retry != 4 || v.Why != "A message could not be sent: no route." {
		t.Errorf("before: %+v, %q", v.Troubles, v.Why)
	}
	v = view.Of(id, story(append(failed,
		&thread.RetryRequested{Message: 4, Content: hi.Message, By: "Sam"},
		&thread.MessageQueued{Message: hi.Message, Cause: 6, By: "Sam"},
		&thread.MessageSent{Message: 7},
	)...), nil)
	if got := headings(v); !strings.HasSuffix(got, "shop [Failed]\nshop [Retried by Sam] [Sent]") || len(v.Troubles) > 0 || v.Why != "" {
		t.Errorf("after: %+v, %q\n%s", v.Troubles, v.Why, got)
	}
}

func TestRequestsAndTheirCalls(t *testing.T) {
	ask := thread.Intent{ID: "c", Name: "contact_human"}
	question := &thread.ContactStarted{Call: "c", Recipients: ops, Deadline: start.Add(2 * time.Hour)}
	yes := &thread.ApprovalDecided{Call: "c", Answer: 7, By: priya, Approved: true}
	result := &thread.ToolResult{Call: "c"}
	open := approval(1, 2*time.Hour)
	for name, test := range map[string]struct {
		events        []thread.Event
		request, call view.State
	}{
		"open":              {asksPriya(refund, open), view.Waiting, view.NeedsApproval},
		"short of a quorum": {asksPriya(refund, approval(2, 2*time.Hour), says(thread.OutcomeApproved), yes), view.Waiting, view.NeedsApproval},
		"approved":          {asksPriya(refund, open, says(thread.OutcomeApproved), yes), view.Approved, view.Queued},
		"run":               {asksPriya(refund, open, says(thread.OutcomeApproved), yes, &thread.ToolStarted{Call: "c"}, result), view.Approved, view.Done},
		"denied":            {asksPriya(refund, open, says(thread.OutcomeDenied), &thread.ApprovalDecided{Call: "c", Answer: 7}, result), view.Denied, view.NotRun},
		"expired":           {asksPriya(refund, approval(1, time.Second), result), view.Expired, view.NotRun},
		"stopped":           {asksPriya(refund, open, &thread.Stopped{}, &thread.ToolResult{Call: "c", Quiet: true}), view.Withdrawn, view.Withdrawn},
		"unreachable":       {asksPriya(refund, open, &thread.Error{Call: "c"}), view.Failed, view.Failed},
		"asked":             {asksPriya(ask, question), view.Waiting, view.Waiting},
		"answered":          {asksPriya(ask, question, says(thread.OutcomeAnswered), result), view.Answered, view.Done},
		"declined":          {asksPriya(ask, question, says(thread.OutcomeSkipped), result), view.Declined, view.Done},
	} {
		v := view.Of(id, test.events, nil)
		request := slices.Concat(v.Approvals, v.Questions)[0]
		waits := len(v.Waits()) == 1 && v.Status == thread.StatusWaiting
		if request.State != test.request || v.Calls[0].State != test.call || waits != (test.request == view.Waiting) {
			t.Errorf("%s: the request is %q, its call %q, and the thread %s", name, request.State, v.Calls[0].State, v.Status)
		}
	}
}

func TestAForkShowsHowThingsEnded(t *testing.T) {
	source := asksPriya(refund, approval(1, 2*time.Hour),
		says(thread.OutcomeDenied), &thread.ApprovalDecided{Call: "c", Answer: 7, By: priya}, &thread.ToolResult{Call: "c"},
		hi, &thread.MessageFailed{Message: 10, Reason: "STOP", OptedOut: true},
		hi,
	)
	opened := &thread.Opened{Conversation: thread.Conversation{Channel: thread.ChannelAPI}, ForkOf: thread.Ref{Thread: id, Seq: 12}}
	events := reducer.Fork(source, opened, time.Now())
	plan := reducer.Next(reducer.Fold("fork", events), &reducer.Policy{}, time.Now())
	v := view.Of("fork", append(events, plan.Events...), nil)

	got := []view.State{v.Approvals[0].State, v.Calls[0].State, v.Message(10).State, v.Message(12).State}
	if want := []view.State{view.Denied, view.NotRun, view.Failed, view.LeftBehind}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if v.Status != thread.StatusIdle || v.OptedOut || len(v.Troubles) > 0 || v.Message(10).Retryable() || len(plan.Effects) > 0 {
		t.Errorf("the fork has taken on its source's business: %+v, %+v", v, plan.Effects)
	}
}

func TestNoEntryHoldsACardsCodeOrLink(t *testing.T) {
	card := &thread.Card{Tool: "refund", Code: "KQ742", Link: "https://example.com/answer/secret"}
	events := story(&thread.MessageQueued{Message: thread.Message{Card: card, Text: "Reply YES KQ742, or open " + card.Link}})
	text, err := json.Marshal(view.Of(id, events, nil).Timeline(0))
	if err != nil || !strings.Contains(string(text), "Card for refund") || strings.Contains(string(text), "KQ742") || strings.Contains(string(text), "secret") {
		t.Errorf("%s, %v", text, err)
	}
}
