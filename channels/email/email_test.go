package email

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-smtp"
	"go.uber.org/goleak"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/testkit/adaptertest"
	"github.com/gateway/gateway/internal/testkit/verifytest"
	"github.com/gateway/gateway/thread"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	agent    = "agent@example.com"
	rohit    = "rohit@example.com"
	priya    = "priya@example.com"
	sam      = "sam@example.com"
	stranger = "eve@example.org"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func contains(t testing.TB, what, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}
}

// smtpCode is the code of an SMTP reply that was returned as an error.
func smtpCode(err error) int {
	if answer, ok := errors.AsType[*smtp.SMTPError](err); ok {
		return answer.Code
	} else if err != nil {
		return 0
	}
	return 250
}

func failureKind(t testing.TB, err error) channels.Failure {
	t.Helper()
	failure, ok := errors.AsType[*channels.SendError](err)
	if !ok {
		t.Fatalf("got %v, want a SendError", err)
	}
	return failure.Kind
}

// office is an adapter between a provider and a host that admits everyone at example.com.
type office struct {
	*testing.T
	provider *fakemail.Server
	host     *adaptertest.Host
	cfg      config.Email
	running  *adaptertest.Running
}

func newOffice(t *testing.T, options fakemail.Options) *office {
	o := &office{T: t, provider: must(fakemail.Start(options)), host: adaptertest.NewHost(t, thread.ChannelEmail)}
	t.Cleanup(func() { _ = o.provider.Close() })
	o.host.SetAdmits(func(s thread.Sender) bool { return !s.Unverified && strings.HasSuffix(s.Address, "@example.com") })
	o.cfg = o.provider.Config()
	o.cfg.DNS = "127.0.0.1:1" // no test may reach the system's resolver
	return o
}

// openOffice is an office that is already reading its mailbox.
func openOffice(t *testing.T) *office { return newOffice(t, fakemail.Options{}).start() }

// listenOnly takes mail by the listener alone, and trusts From.
func (o *office) listenOnly() *office {
	o.cfg.IMAP, o.cfg.Listen, o.cfg.Verify = nil, "127.0.0.1:0", "none"
	return o
}

func (o *office) start() *office {
	o.Helper()
	o.host.Health("imap", errors.New("starting"))
	o.running = o.host.Start(New(o.cfg))
	if o.cfg.IMAP != nil {
		_ = o.host.WaitHealth("imap", true)
	}
	return o
}

func listenerAddr(running *adaptertest.Running) string {
	return running.Adapter.(*adapter).listener.socket.Addr().String()
}

// direct hands a mail to the listener, and returns the reply's code.
func (o *office) direct(d fakemail.Draft) int {
	_, err := o.provider.SendDirect(o.Context(), listenerAddr(o.running), d)
	return smtpCode(err)
}

// write sends a mail to the mailbox, and returns it as sent and as stored.
func (o *office) write(d fakemail.Draft) (fakemail.Mail, channels.Inbound) {
	o.Helper()
	before := len(o.host.Deliveries())
	sent := must(o.provider.Send(d))
	return sent, o.host.WaitDeliveries(before + 1)[before]
}

func (o *office) hear(d fakemail.Draft) channels.Inbound {
	o.Helper()
	_, stored := o.write(d)
	return stored
}

// dropped waits for what act puts in the mailbox to be ignored, and returns the reason.
func (o *office) dropped(act func()) string {
	o.Helper()
	ignored, stored := len(o.host.Ignored()), len(o.host.Deliveries())
	act()
	reason := o.host.WaitIgnored(ignored + 1)[ignored].Reason
	equal(o, "messages stored", len(o.host.Deliveries()), stored)
	return reason
}

func (o *office) send(out channels.Outbound) fakemail.Mail {
	o.Helper()
	before := len(o.provider.Mails())
	if _, err := o.running.Send(o.Context(), out); err != nil {
		o.Fatalf("Send: %v", err)
	}
	return o.provider.Since(before)[0]
}

func (o *office) answer(to channels.Inbound, text string) fakemail.Mail {
	o.Helper()
	return o.send(o.host.Queue(to.Opened.Conversation, thread.Message{Text: text}))
}

// opening queues the first mail of a conversation that the agent starts.
func (o *office) opening(address string, message thread.Message) channels.Outbound {
	return o.host.Queue(must(o.running.Open(o.Context(), address, "topic")).Conversation, message)
}

func (o *office) texts() string {
	var texts []string
	for _, d := range o.host.Deliveries() {
		texts = append(texts, strings.TrimSpace(d.Message.Text))
	}
	return strings.Join(texts, ",")
}

func note(from, text string) fakemail.Draft {
	return fakemail.Draft{From: from, Subject: "Report", Text: text}
}

// driver is the part of the shared cases' driver that is the same for both ways in.
func driver(o *office) adaptertest.Driver {
	return adaptertest.Driver{
		Channel: thread.ChannelEmail, Address: rohit, Factory: New(o.cfg), Secrets: []string{string(o.cfg.SMTP.Password)},
		Live: []string{"<script", "<img", "\nBcc:"},
		Sent: func() (sent []adaptertest.Sent) {
			for _, m := range o.provider.Mails() {
				if m.FromAgent && slices.Equal(m.Recipients, []string{rohit}) {
					header, _, _ := strings.Cut(string(m.Raw), "\r\n\r\n")
					sent = append(sent, adaptertest.Sent{ID: m.ID, Text: m.Text, Raw: header + strings.ReplaceAll(m.HTML, "\n", " ")})
				}
			}
			return sent
		},
		Inject: func(fault adaptertest.Fault) {
			o.provider.Inject(map[adaptertest.Fault]fakemail.Fault{
				adaptertest.RateLimit: fakemail.Defer, adaptertest.LoseAnswer: fakemail.LoseAnswer, adaptertest.Reject: fakemail.Reject,
			}[fault], 1)
		},
	}
}

func TestContractByIMAP(t *testing.T) {
	adaptertest.Run(t, func(t *testing.T) adaptertest.Driver {
		o := newOffice(t, fakemail.Options{})
		d := driver(o)
		d.Pulls = true
		d.Connect = func(host *adaptertest.Host, _ *adaptertest.Running) { _ = host.WaitHealth("imap", true) }
		d.Write = func(text string) func() bool {
			raw := append([]byte("Authentication-Results: "+fakemail.AuthservID+"; dmarc=pass header.from=example.com\r\n"),
				must(o.provider.Compose(note(rohit, text)))...)
			return func() bool { o.provider.Deliver(raw); return true }
		}
		d.Forge = func(text string) { must(o.provider.Send(fakemail.Draft{From: rohit, Text: text, Forged: true})) }
		return d
	})
}

func TestContractByListener(t *testing.T) {
	adaptertest.Run(t, func(t *testing.T) adaptertest.Driver {
		o := newOffice(t, fakemail.Options{}).listenOnly()
		_, sign := o.verifyByDNS()
		d := driver(o)
		d.Connect = func(_ *adaptertest.Host, running *adaptertest.Running) { o.running = running }
		d.Write = func(text string) func() bool {
			raw := sign(must(o.provider.Compose(note(rohit, text))))
			return func() bool { return o.raw(rohit, agent, raw) == nil }
		}
		d.Forge = func(text string) { o.direct(note(rohit, text)) }
		return d
	})
}

func (o *office) raw(from, to string, raw []byte) error {
	return fakemail.DeliverDirect(o.Context(), listenerAddr(o.running), from, to, raw)
}

// verifyByDNS makes the listener check senders against a DNS server of the test's, and returns example.com's signer.
func (o *office) verifyByDNS() (*verifytest.DNS, func(raw []byte) []byte) {
	dns := verifytest.NewDNS(o)
	o.cfg.Verify, o.cfg.DNS = "dmarc", dns.Addr
	return dns, func(raw []byte) []byte { return dns.Sign("example.com", raw) }
}
