package sms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	rest "github.com/twilio/twilio-go/rest/api/v2010"
	messaging "github.com/twilio/twilio-go/rest/messaging/v1"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
)

const (
	checkCredentials = "Twilio credentials"
	checkPublicURL   = "Twilio public URL"
	checkNumber      = "Twilio number"
	checkService     = "Twilio Messaging Service"
)

// Diagnose checks the credentials, and that Twilio is set to call the gateway. It changes and sends nothing.
func Diagnose(ctx context.Context, c config.SMS, publicURL string) []diagnosis.Finding {
	client := newAPI(c)
	defer client.transport.CloseIdleConnections()
	d := doctor{api: client, config: c, webhook: strings.TrimRight(publicURL, "/") + inboundPath}

	findings := []diagnosis.Finding{d.credentials(ctx), d.reachable(publicURL)}
	switch {
	case findings[0].Problem != "" && !findings[0].Warning:
		return findings
	case c.MessagingServiceSID != "":
		return append(findings, d.service(ctx))
	}
	return append(findings, d.number(ctx))
}

type doctor struct {
	api     *api
	config  config.SMS
	webhook string
}

func (d doctor) credentials(ctx context.Context) diagnosis.Finding {
	f := diagnosis.Finding{Check: checkCredentials}
	account, err := d.api.with(ctx).FetchAccount(d.config.AccountSID)
	answer, answered := errors.AsType[*apiError](err)
	switch {
	case answered && answer.lasting():
		f.Problem = answer.Error()
		f.Fix = "Copy the Account SID and the Auth Token (not an API key) from the Twilio Console into account_sid and auth_token."
	case err != nil:
		return unanswered(f.Check, err)
	case value(account.Status) != "active":
		f.Problem = "the account is " + value(account.Status)
		f.Fix = "Reactivate it in the Twilio Console."
	case value(account.Type) == "Trial":
		f.Problem = "a trial account can only text verified numbers"
		f.Warning = true
		f.Fix = "Verify each phone in the Twilio Console, or upgrade the account."
	}
	return f
}

func unanswered(check string, err error) diagnosis.Finding {
	return diagnosis.Finding{
		Check: check, Problem: "couldn't ask Twilio: " + withoutURL(err).Error(),
		Fix: "Check this machine's network and channels.sms.api_url, and try again.",
	}
}

func (d doctor) reachable(publicURL string) diagnosis.Finding {
	f := diagnosis.Finding{Check: checkPublicURL, Fix: "Set public_url to the HTTPS address at which the internet reaches the gateway."}
	u, _ := url.Parse(publicURL) // the configuration has checked it
	switch {
	case isLocal(d.api.base): // a local Twilio can call a local gateway
		f.Fix = ""
	case isLocal(u):
		f.Problem = "Twilio can't reach " + u.Host
	case strings.Contains(u.Host, "_"):
		f.Problem = "Twilio refuses callbacks to a host with an underscore in its name"
	case u.Scheme != "https":
		f.Problem = "messages would cross the internet unencrypted"
		f.Warning = true
	default:
		f.Fix = ""
	}
	return f
}

func isLocal(u *url.URL) bool {
	ip, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && (ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified())
}

func (d doctor) number(ctx context.Context) diagnosis.Finding {
	from := d.config.From
	if strings.HasPrefix(from, WhatsApp) {
		return d.unchecked(checkNumber, "the WhatsApp sender")
	}
	page, err := d.api.with(ctx).PageIncomingPhoneNumber(&rest.ListIncomingPhoneNumberParams{PhoneNumber: &from}, "", "")
	if err != nil {
		return unanswered(checkNumber, err)
	}
	for _, number := range page.IncomingPhoneNumbers {
		switch {
		case value(number.PhoneNumber) != from:
		case value(number.SmsApplicationSid) != "":
			return d.unchecked(checkNumber, "the TwiML App that handles "+from)
		default:
			return d.calls(checkNumber, `"A message comes in" for `+from, value(number.SmsUrl), value(number.SmsMethod))
		}
	}
	if !e164.MatchString(from) {
		return d.unchecked(checkNumber, "the sender "+from)
	}
	return diagnosis.Finding{
		Check: checkNumber, Problem: from + " is not a number of this account",
		Fix: "Set from to one of the account's active numbers, or buy one in the Twilio Console.",
	}
}

func (d doctor) service(ctx context.Context) diagnosis.Finding {
	sid := d.config.MessagingServiceSID
	service, err := d.api.messagingService(ctx, sid)
	answer, answered := errors.AsType[*apiError](err)
	switch {
	case answered && answer.status == http.StatusNotFound:
		return diagnosis.Finding{
			Check: checkService, Problem: sid + " is not a Messaging Service of this account",
			Fix: "Copy the service's SID from the Twilio Console into messaging_service_sid.",
		}
	case err != nil:
		return unanswered(checkService, err)
	case !value(service.UseInboundWebhookOnNumber):
		return d.calls(checkService, "the service's Integration webhook", value(service.InboundRequestUrl), value(service.InboundMethod))
	case d.config.From != "":
		return d.number(ctx)
	}
	return d.unchecked(checkService, "each number in the service")
}

// calls judges the webhook that Twilio has for incoming messages.
func (d doctor) calls(check, setting, webhook, method string) diagnosis.Finding {
	f := diagnosis.Finding{Check: check, Fix: fmt.Sprintf("In the Twilio Console, set %s to %s with HTTP POST.", setting, d.webhook+retryFragment)}
	u, err := url.Parse(webhook)
	if err != nil || webhook == "" {
		f.Problem = "no webhook is set for incoming messages"
		return f
	}
	// Credentials and queries are left out: they are no part of the comparison, and may be secret.
	switch called := u.Scheme + "://" + u.Host + u.EscapedPath(); {
	case !strings.EqualFold(called, d.webhook) || !strings.HasSuffix(called, inboundPath):
		f.Problem = "incoming messages go to " + called
	case !strings.EqualFold(cmp.Or(method, http.MethodPost), http.MethodPost):
		f.Problem = "the webhook is called with " + method
	case !strings.Contains(u.Fragment, "5xx") && !strings.Contains(u.Fragment, "rp=all"):
		f.Problem = "Twilio won't retry a failed webhook, so its message waits for the next catch-up"
		f.Warning = true
	default:
		f.Fix = ""
	}
	return f
}

func (d doctor) unchecked(check, what string) diagnosis.Finding {
	return diagnosis.Finding{
		Check: check, Warning: true, Problem: "the webhook of " + what + " can't be checked from here",
		Fix: "In the Twilio Console, see that it is " + d.webhook + retryFragment + " with HTTP POST.",
	}
}

// messagingService reads from Twilio's Messaging API, which is on a sibling of the main API's host.
func (a *api) messagingService(ctx context.Context, sid string) (*messaging.MessagingV1Service, error) {
	base := *a.base
	if domain, ok := strings.CutPrefix(base.Host, "api."); ok && strings.HasSuffix(domain, "twilio.com") {
		base.Host = "messaging." + domain
	}
	return messaging.NewApiServiceWithClient(a.client(ctx, &base)).FetchService(sid)
}
