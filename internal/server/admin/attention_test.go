package admin_test

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/server/intake"
	"github.com/gateway/gateway/thread"
)

func TestWhyThereIsNoReply(t *testing.T) {
	o := start(t, sandbox.Options{Overlay: "limits: {messages_per_minute: 0}"})
	o.Tools.Handle("service_status", func(context.Context, sandbox.ToolCall) (string, error) {
		<-t.Context().Done()
		return "", nil
	})
	for _, c := range []struct {
		model   standin.Response
		status  thread.Status
		why     string
		trouble string
	}{
		{standin.Do("done", nil), thread.StatusIdle, "The model ended its run without a message.", ""},
		{standin.Do("list_releases", nil), thread.StatusIdle, "The run reached its limit on steps", "run_ended"},
		{standin.Response{Status: 401, Text: "Incorrect API key"}, thread.StatusIdle, "The run ended because the model failed", "run_ended"},
		{standin.Do("contact_human", standin.Args{"message": "Which?", "wait": "answer"}), thread.StatusWaiting, "Waiting for someone in the conversation to answer a question.", ""},
		{standin.Do("contact_human", standin.Args{"message": "Which?", "wait": "answer", "to": "priya"}), thread.StatusWaiting, "Waiting for Priya Shah to answer a question.", ""},
		{standin.Do("service_status", nil), thread.StatusRunning, "Waiting for the result of service_status.", ""},
		{standin.Response{Delay: time.Hour}, thread.StatusRunning, "The agent is at work.", ""},
		{standin.Response{Status: 429, Text: "Slow down", RetryAfter: time.Minute}, thread.StatusRunning, "The model failed, and will be asked again", "model_failing"},
	} {
		asked := make(chan struct{}, 100)
		o.Model.Set(func(standin.Request) standin.Response {
			asked <- struct{}{}
			return c.model
		})
		id := o.launch("hello")
		<-asked
		got := o.until(id, func(d admin.Detail) bool { return d.Status == c.status && strings.HasPrefix(d.Why, c.why) })
		var kinds []string
		for _, trouble := range get[admin.Detail](o, path(got.ID)).Troubles {
			kinds = append(kinds, trouble.Kind)
		}
		equal(t, strings.Join(kinds, " "), c.trouble)
	}
}

func TestWhyAMessageIsHeldOrPassedOn(t *testing.T) {
	o := start(t, sandbox.Options{Overlay: "limits: {messages_per_minute: 1}"})
	o.launch("ask Priya by sms: Is it safe?")
	o.AwaitText("priya", "Is it safe?")
	priya := o.untilWhy(o.find("channel=sms"), "Waiting for an answer to another thread's request.").ID
	o.Text("priya", "It is.")
	o.untilWhy(priya, "The last message was passed on, as the answer to another thread's question.")
	o.Text("priya", "hello")
	o.Text("priya", "hello?")
	o.untilWhy(priya, "limits.messages_per_minute")
}

func TestAttention(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeURL string) {
		o := start(t, sandbox.Options{StoreURL: storeURL, Overlay: "limits: {messages_per_minute: 0}"})
		approval, paused := o.launch("deploy v1.4.2 to prod"), o.launch("hello")
		o.untilStatus(paused, thread.StatusIdle)
		o.do(paused, "pause", "")
		wait := o.untilStatus(approval, thread.StatusWaiting).Waits[0]
		equal(t, []string{wait.Kind, wait.Tool, wait.Text, wait.Who[0]}, []string{"approval", "deploy", `{"env":"prod","version":"v1.4.2"}`, "ops"})

		o.Twilio.RateLimit(1, time.Hour)
		o.Text("rohit", "hello")
		delayed := o.untilWhy(o.find("channel=sms"), "A message hasn't gone out, and is being retried")
		equal(t, delayed.Troubles[0].Kind, "delayed_send")
		_, err := o.Twilio.Text(t.Context(), "+14155550199", "let me in")
		check(t, err)
		o.Mail.SetDown(true)

		// Newer threads push none of them out.
		for range 50 {
			o.launch("thanks")
		}
		got := poll(o, "/v1/attention", func(a admin.Attention) bool {
			return len(a.Threads) >= 3 && slices.ContainsFunc(a.Health, func(p intake.Part) bool { return strings.HasPrefix(p.Name, "email.") && p.Problem != "" })
		})
		equal(t, slices.Sorted(slices.Values(ids(got.Threads))), slices.Sorted(slices.Values([]thread.ID{approval, paused, delayed.ID})))
		equal(t, got.Refusals[0].From, "+14155550199")
		contains(t, got.Refusals[0].Reason, "allow")
	})
}

func TestAnApproversLinkIsHidden(t *testing.T) {
	o := start(t, sandbox.Options{YAML: `
people: {priya: {email: priya@example.com}}
agents: {deploybot: {prompt: Deploy., tools: [deploy]}}
tools:
  deploy: {description: Deploy., http: {url: "${TOOLS_URL}/deploy"}, approval: {by: [priya], links: true}}`,
		Model: func(r standin.Request) standin.Response {
			if r.Last().Text == "deploy" {
				return standin.Do("deploy", nil)
			}
			return standin.Say("Noted.")
		}})
	o.launch("deploy")
	card := o.AwaitMail("priya@example.com", "/answer/")
	secret := regexp.MustCompile(`/answer/\w+-(\w+)`).FindStringSubmatch(card.Text)[1]
	o.Send(card.Reply("priya@example.com", "What does this change?")) // which quotes the link
	id := o.find("channel=email")
	streamed := o.until(id, func(d admin.Detail) bool { return len(all[*thread.HumanMessage](d)) > 0 })
	for _, shown := range []string{
		o.want(http.StatusOK, "GET "+path(id), "").body,
		o.want(http.StatusOK, "GET "+path(id)+"/prompt", "").body,
		all[*thread.HumanMessage](streamed)[0].Data.(*thread.HumanMessage).Original,
	} {
		if strings.Contains(shown, secret) {
			t.Errorf("the link is in %s", shown)
		}
	}
}
