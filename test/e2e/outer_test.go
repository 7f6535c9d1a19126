package e2e

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/redistest"
	"github.com/gateway/gateway/thread"
)

func launch(text string) admin.Launch { return admin.Launch{Text: text} }

// follow waits until the agent says a text in a thread.
func (s *story) follow(id thread.ID, text string) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), testkit.Patience)
	defer cancel()
	s.must(s.api().Follow(ctx, id, 0, func(events []thread.Event, _ admin.Thread) bool {
		for _, e := range events {
			if queued, ok := e.Data.(*thread.MessageQueued); ok && strings.Contains(queued.Text, text) {
				return false
			}
		}
		return true
	}))
}

const team = `
channels: {slack: {agent: lead}, email: {agent: lead}, sms: {agent: lead}}
agents:
  lead: {prompt: Delegate., tools: [releaser]}
  releaser: {prompt: Release., tools: [deploy]}
tools:
  deploy: {description: Deploy., http: {url: "${TOOLS_URL}/deploy"}, parameters: {type: object}, approval: {by: [priya], ask: [{to: priya, via: sms}]}}
`

func TestSubAgentAsksAndIsApprovedAcrossRestarts(t *testing.T) {
	for name, store := range map[string]func(testing.TB) string{"file": func(testing.TB) string { return "" }, "redis": redistest.URL} {
		t.Run(name, func(t *testing.T) {
			s := startWith(t, sandbox.Options{YAML: team, StoreURL: store(t)})
			s.on("ship the secret project", standin.Do("releaser", standin.Args{"task": "release it"}))
			s.on("release it", standin.Do("contact_human", standin.Args{"message": "Where to?", "wait": "answer"}))
			s.on("Rohit answered by slack: production", deployProd)
			s.on("deployed", standin.Say("It is live"))

			s.write("rohit", slack, "ship the secret project")
			s.await("rohit", slack, "Where to?")
			s.Restart()
			s.write("rohit", slack, "production")
			priya := s.ballot("priya", sms)
			s.await("rohit", slack, "waiting for Priya")
			s.Restart()
			s.write("rohit", slack, "any news?")
			s.await("rohit", slack, "heard: any news?")
			priya(true)
			s.Restart()
			s.await("rohit", slack, "heard: It is live")
			s.wantDeploys(1)
			if child := s.request("deployed"); shows(child, "secret project") || child.Offers("releaser") {
				t.Errorf("the sub-agent is shown %s", child.Body)
			}
		})
	}
}

func TestCancelReachesASubAgentsApproval(t *testing.T) {
	s := start(t, team)
	s.on("ship", standin.Do("releaser", standin.Args{"task": "release it"}))
	s.on("release it", deployProd)
	s.write("rohit", sms, "ship")
	priya := s.ballot("priya", sms)
	s.write("rohit", sms, "/cancel")
	s.await("priya", sms, "Cancelled")
	priya(true)
	s.await("priya", sms, "no longer open")
	s.wantDeploys(0)
}

const hookToken = "0123456789abcdef"

func (s *story) hook(token, key, body string) int {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.Gateway.URL()+"/hooks/outage", strings.NewReader(body))
	s.must(err)
	request.Close = true
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	s.must(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestWebhookStartsOneRunThatTalksToItsContact(t *testing.T) {
	s := start(t, plainAgent+`triggers: {outage: {message: Look., webhook: {token: "`+hookToken+`"}, contact: {to: priya, via: sms}}}`)
	s.on("all well", standin.Do("done", nil))
	s.on("disk full", standin.Do("contact_human", standin.Args{"message": "Clear the cache?", "wait": "confirmation"}))
	for _, c := range []struct {
		token, key, body string
		status           int
	}{
		{"wrong", "0", "disk full", http.StatusUnauthorized},
		{hookToken, "1", "all well", http.StatusAccepted},
		{hookToken, "2", "disk full", http.StatusAccepted},
		{hookToken, "2", "disk full", http.StatusAccepted},
	} {
		if status := s.hook(c.token, c.key, c.body); status != c.status {
			t.Errorf("%+v got %d", c, status)
		}
	}
	s.await("priya", sms, "Clear the cache?")
	s.write("priya", sms, "yes")
	s.wantInbox("priya", sms, "Clear the cache?", "heard: Priya answered by sms: Yes")
}

func TestTriggeredRunAsksAChannelAndStillNeedsApproval(t *testing.T) {
	s := start(t, deployer("approval: {by: [ops]}")+`triggers: {outage: {webhook: {token: "`+hookToken+`"}, contact: {to: "slack:C0GENERAL"}}}`)
	s.on("disk full", standin.Do("contact_human", standin.Args{"message": "Redeploy?", "wait": "confirmation"}))
	s.on("Rohit answered by slack: Yes", deployProd)
	s.hook(hookToken, "1", "disk full")
	question := s.AwaitSlack("Redeploy?")
	s.must(s.Slack.Click(t.Context(), eve[slack], question.TS, "No"))
	s.Click("rohit", question, "Yes")
	card := s.AwaitSlack("Approval needed")
	s.wantDeploys(0)
	s.Click("sam", card, "Approve")
	if report := s.AwaitSlack("heard: deployed"); report.Channel != question.Channel || card.Channel != question.Channel {
		t.Errorf("the card is in %s, and the report in %s", card.Channel, report.Channel)
	}
}

func TestReminderOutlivesARestartAndKeepsItsRequestersRole(t *testing.T) {
	s := start(t, deployer("for: [ops]"))
	s.on("later", standin.Do("schedule_reminder", standin.Args{"message": "ship now", "in": "2s"}).And("done", standin.Args{"message": "Will do"}))
	s.on("ship now", deployProd)
	for _, who := range []string{"priya", "rohit"} {
		s.write(who, sms, "later")
		s.await(who, sms, "Will do")
	}
	s.Restart()
	s.await("priya", sms, "heard: deployed")
	s.await("rohit", sms, "There is no tool named deploy")
	s.wantDeploys(1)
}
