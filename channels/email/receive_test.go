package email

import (
	"errors"
	"testing"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/testkit/adaptertest"
	"github.com/gateway/gateway/thread"
)

// FuzzReceive checks that any mail is settled at the first try, is stored at most once, and can be answered.
func FuzzReceive(f *testing.F) {
	for _, header := range []string{
		"",
		"From: Rohit <rohit@example.com>\r\nTo: agent+0123456789abcdef01234567@example.com, \"a b\"@example.com\r\nMessage-ID: <a@b>",
		"From: rohit@example.com\r\nIn-Reply-To: <0123456789abcdef01234567-1.00@example.com>\r\nReferences: <> <a b> <@>",
		"From: rohit@example.com\r\nThread-Index: AQHaAAECAwQFBgcICQoLDA0ODxAREgABAgME\r\nReply-To: x@y, agent@example.com",
		"From: \"a>b\"@example.com\r\nSubject: =?utf-8?q?a=0D=0ABcc:_eve@example.org?=",
		"From: MAILER-DAEMON@example.com\r\nContent-Type: multipart/report; report-type=delivery-status; boundary=b",
	} {
		f.Add([]byte(header + "\r\n\r\nHello\r\n"))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		host := adaptertest.NewHost(t, thread.ChannelEmail)
		a := &adapter{host: host, own: ownAddresses{agent}, cfg: config.Email{Verify: "none", RepliesPerHour: 1}}
		for range 2 {
			err := a.receive(t.Context(), arrival{raw: raw})
			if _, refused := errors.AsType[*channels.Refusal](err); err != nil && !refused {
				t.Fatalf("the mail would block the mailbox: %v", err)
			}
		}
		stored := host.Deliveries()
		if len(stored) > 1 || len(stored) == 0 && len(host.Ignored()) == 0 {
			t.Fatalf("it was stored %d times, with the reasons %v", len(stored), host.Ignored())
		}
		for _, in := range stored {
			out := host.Queue(in.Opened.Conversation, thread.Message{Text: "Hi"})
			if _, err := a.compose(out, must(a.pinChain(t.Context(), out))); err != nil {
				t.Errorf("it can't be answered: %v", err)
			}
		}
	})
}
