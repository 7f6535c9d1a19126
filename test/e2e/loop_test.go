package e2e

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/thread"
)

// looker is an agent with two harmless tools, and these further keys.
func looker(keys string) string {
	return `
agents: {assistant: {prompt: Help., tools: [tags, status], ` + keys + `}}
tools:
  tags: {description: List tags., http: {method: GET, url: "${TOOLS_URL}/tags"}}
  status: {description: Show health., http: {method: GET, url: "${TOOLS_URL}/status"}}
`
}

// inTurn gives each response once, and then the last for ever.
func inTurn(responses ...standin.Response) standin.Func {
	var n atomic.Int64
	return func(standin.Request) standin.Response { return responses[min(int(n.Add(1)), len(responses))-1] }
}

func TestModelHealsFromAnError(t *testing.T) {
	for name, c := range map[string]struct {
		slip  standin.Response
		shown string
	}{
		"broken JSON":        {standin.Response{Calls: []standin.Call{{Name: "contact_human", Arguments: `{"message": `}}}, "JSON"},
		"a wrong argument":   {standin.Do("contact_human", standin.Args{"message": "Hi", "too": "sam"}), "too"},
		"an unknown tool":    {standin.Do("teleport", nil), "no tool named teleport"},
		"a cut-off response": {standin.Response{Text: "As I was say", CutOff: true}, "cut off"},
		"an empty response":  {standin.Say(" "), "empty"},
		"a failed tool":      {standin.Do("status", nil), "disk on fire"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, looker(""))
			s.Tools.Handle("status", func(context.Context, sandbox.ToolCall) (string, error) { return "", errors.New("disk on fire") })
			s.Model.Set(inTurn(c.slip, standin.Say("healed")))
			s.write("rohit", sms, "go")
			s.wantInbox("rohit", sms, "healed")
			s.request(c.shown)
		})
	}
}

func TestRunEndsAtALimitAndSaysWhy(t *testing.T) {
	for name, c := range map[string]struct {
		yaml, tool string
		asked      int
		why        string
	}{
		"errors": {looker(""), "teleport", 3, "errors several times in a row"},
		"steps":  {looker("max_steps: 4"), "tags", 4, "more steps than I am allowed"},
		"tokens": {looker("max_tokens: 10"), "tags", 1, "more tokens than I am allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, c.yaml)
			s.Tools.Handle("tags", answers("v1"))
			s.Model.Set(inTurn(standin.Do(c.tool, nil)))
			s.write("rohit", sms, "go")
			s.wantInbox("rohit", sms, c.why)
			if n := s.Model.Count(); n != c.asked {
				t.Errorf("the model was asked %d times, want %d", n, c.asked)
			}
			s.Model.Set(standin.Echo)
			s.write("rohit", sms, "again")
			s.await("rohit", sms, "echo: again")
		})
	}
}

func TestDailyBudgets(t *testing.T) {
	const spent, served = "budget is used up", "heard: more"
	for scope, want := range map[string]struct{ elsewhere, another string }{
		"thread": {served, served},
		"sender": {spent, served},
		"agent":  {spent, spent},
	} {
		t.Run(scope, func(t *testing.T) {
			s := start(t, plainAgent+"limits: {daily_tokens: {"+scope+": 10}}")
			today := time.Now().UTC().Day()
			s.write("rohit", sms, "hello")
			s.await("rohit", sms, "heard: hello")
			s.Restart()
			s.write("rohit", sms, "more")
			s.write("rohit", slack, "more")
			s.write("priya", sms, "more")
			if s.rest(); time.Now().UTC().Day() != today {
				return // the budgets renewed meanwhile
			}
			s.wantInbox("rohit", sms, "heard: hello", spent)
			s.wantInbox("rohit", slack, want.elsewhere)
			s.wantInbox("priya", sms, want.another)
		})
	}
}

func TestModelOutageIsRiddenOut(t *testing.T) {
	s := start(t, plainAgent)
	s.Model.Set(inTurn(
		standin.Response{Status: http.StatusServiceUnavailable},
		standin.Response{Status: http.StatusTooManyRequests, RetryAfter: 2 * time.Second},
		standin.Say("back"),
	))
	began := time.Now()
	s.write("rohit", sms, "hello")
	s.await("rohit", sms, "back")
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("the answer came after %v, within Retry-After", took)
	}
	s.wantInbox("rohit", sms, "back")
}

func TestPersonIsToldWhenNoModelAnswers(t *testing.T) {
	s := start(t, plainAgent)
	s.on("hello", standin.Response{Status: http.StatusTooManyRequests, Code: "insufficient_quota"})
	s.write("rohit", sms, "hello")
	s.wantInbox("rohit", sms, "can't get an answer from my model")
}

func TestFallbackModelAnswers(t *testing.T) {
	spare, err := standin.Start(inTurn(standin.Say("from the spare")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(spare.Close)
	s := start(t, plainAgent, func(box *sandbox.Sandbox) {
		first := box.Config.Models["default"]
		second := first
		first.Fallback, second.BaseURL = "spare", spare.URL()
		box.Config.Models = map[string]config.Model{"default": first, "spare": second}
	})
	s.on("hello", standin.Response{Status: http.StatusInternalServerError})
	s.write("rohit", sms, "hello")
	s.wantInbox("rohit", sms, "from the spare")
	if responses := recorded[*thread.ModelResponse](s); len(responses) != 1 || responses[0].Model != "spare" {
		t.Errorf("responses: %+v", responses)
	}
}

// meet makes both tools answer only once both have been called.
func (s *story) meet() {
	var both sync.WaitGroup
	both.Add(2)
	for name, result := range map[string]string{"tags": "v1.2", "status": "all green"} {
		s.Tools.Handle(name, func(context.Context, sandbox.ToolCall) (string, error) {
			both.Done()
			both.Wait()
			return result, nil
		})
	}
}

func TestCallsRunSideBySideAndNarrationStaysPrivate(t *testing.T) {
	s := start(t, looker(""))
	s.meet()
	s.on("look", standin.Response{Text: "Let me see.", Reasoning: "He seems lost."}.And("tags", nil).And("status", nil))
	s.write("rohit", sms, "look")
	s.wantInbox("rohit", sms, "heard: v1.2 / all green")
}

func TestPrefetchCostsNoRoundTrip(t *testing.T) {
	s := start(t, openDoors+looker("prefetch: [tags, status]"))
	s.meet()
	s.write("rohit", sms, "hello")
	s.rest()
	if requests := s.Model.Requests(); len(requests) != 1 || !shows(requests[0], "v1.2") || !shows(requests[0], "all green") {
		t.Fatalf("%d requests, of which the first is %s", len(requests), requests[0].Body)
	}
	s.write("eve", sms, "hello")
	s.wantInbox("eve", sms, "heard: hello")
	if calls := s.Tools.Calls(""); len(calls) != 2 {
		t.Errorf("a stranger's run prefetched too: %v", calls)
	}
}

func TestBounceIsShownToTheNextRun(t *testing.T) {
	s := start(t, plainAgent)
	first := s.Send(fakemail.Draft{From: s.address("rohit", email), Text: "hello"})
	s.Mail.Bounce(s.AwaitMail(first.From, "heard: hello"))
	s.write("rohit", email, "anyone there?")
	s.await("rohit", email, "anyone there?")
	if failed := recorded[*thread.MessageFailed](s); len(failed) != 1 || s.Model.Count() != 2 {
		t.Errorf("%d calls of the model, and the failures %+v", s.Model.Count(), failed)
	}
	if r := s.request("anyone there?"); !shows(r, "was not delivered") {
		t.Errorf("the model is shown %s", r.Body)
	}
}

func TestMemoryFollowsAPersonOnlyInPrivate(t *testing.T) {
	s := start(t, "agents: {assistant: {prompt: Help., memory: true}}")
	s.on("note it", standin.Do("remember", standin.Args{"fact": "Allergic to walnuts"}))
	s.on("drop it", standin.Do("forget", standin.Args{"fact": "walnuts"}))
	s.write("rohit", sms, "note it")
	s.await("rohit", sms, "Remembered")
	s.Restart()

	rohit := s.address("rohit", email)
	s.write("rohit", slack, "in his DM")
	s.write("priya", slack, "in her DM")
	s.Mention("rohit", "in a channel")
	s.Send(fakemail.Draft{From: rohit, Text: "in a mail"})
	s.Send(fakemail.Draft{From: rohit, Cc: []string{s.address("priya", email)}, Text: "with a copy"})
	s.readMail()
	s.rest()
	for text, want := range map[string]struct{ shown, offered bool }{
		"in his DM": {true, true}, "in a mail": {true, true}, "in her DM": {false, true}, "in a channel": {}, "with a copy": {},
	} {
		if r := s.request(text); shows(r, "walnuts") != want.shown || r.Offers("remember") != want.offered {
			t.Errorf("%s, the fact is shown: %v, and remember is offered: %v", text, shows(r, "walnuts"), r.Offers("remember"))
		}
	}

	s.write("rohit", sms, "drop it")
	s.await("rohit", sms, "Facts forgotten: 1")
	s.write("rohit", slack, "and now?")
	s.await("rohit", slack, "and now?")
	if r := s.request("and now?"); shows(r, "walnuts") {
		t.Errorf("the model is still shown %s", r.Body)
	}
}
