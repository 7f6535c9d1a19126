package email

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/channels/email/internal/parse"
)

// bounced fails the message that a delivery report is about. Reports can't be verified as people's mail is, so the
// proof is that one quotes an id which only those who handled the message know.
func (a *adapter) bounced(ctx context.Context, from string, m *parse.Mail) error {
	if !m.Bounce.Failed {
		a.host.Ignore(ctx, from, "automatic mail: a delivery report that tells of no failure")
		return nil
	}
	ids := slices.Concat([]string{m.Bounce.EnvelopeID}, m.Bounce.MessageIDs, m.InReplyTo)
	for _, id := range ids[:min(len(ids), maxLookups)] {
		ref, chain, err := a.sentAs(ctx, id)
		if err != nil {
			return err
		}
		if chain == nil {
			continue
		}
		reason := "the mail bounced"
		if m.Bounce.Recipient != "" {
			reason = "the mail to " + oneLine(m.Bounce.Recipient, maxAddress) + " bounced"
		}
		reason += ": " + cmp.Or(m.Bounce.Reason, "no reason was given")
		err = a.host.Report(ctx, channels.Receipt{
			ID: ref, ProviderID: chain.messageID(ref), Status: channels.Failed, Reason: reason,
		})
		if _, refused := errors.AsType[*channels.Refusal](err); refused {
			return nil // a bounce is never bounced
		}
		return err
	}
	a.host.Ignore(ctx, from, "automatic mail: a bounce that names no message of ours")
	return nil
}
