package gatewaytest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gateway/gateway/gatewaytest"
)

func TestPeopleWriteAndReplyOnEachChannel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gateway.yaml")
	must(t, os.WriteFile(path, []byte(`
people: {ada: {slack: U0ADA, email: ada@example.com, phone: "+14155550111"}}
channels: {email: {allow: [anyone]}, sms: {allow: [anyone]}}
agents: {clerk: {prompt: You help.}}`), 0o600))
	s := gatewaytest.New(t, gatewaytest.Setup{Config: path, Script: `rules: [{say: "Heard {{ join(messages, ', ') }}."}]`})

	s.Slack("ada", "in public")
	s.Reply("ada", s.AwaitSlack("Heard in public."), "again")
	s.AwaitSlack("Heard in public, again.")
	s.DM("ada", "in private")
	s.Reply("ada", s.AwaitSlack("Heard in private."), "again")
	s.AwaitSlack("Heard in private, again.")
	for _, who := range []string{"ada", "Stranger@example.net"} {
		s.Mail(who, "Hello", "by mail")
		s.Reply(who, s.AwaitMail(who, "Heard by mail."), "again")
		s.AwaitMail(who, "Heard by mail, again.")
	}
	for _, who := range []string{"ada", "+14155550199"} {
		s.SMS(who, "by text")
		s.Reply(who, s.AwaitSMS(who, "Heard by text."), "again")
		s.AwaitSMS(who, "Heard by text, again.")
	}
}
