package parse

import (
	"reflect"
	"testing"
)

func TestAutomatic(t *testing.T) {
	for header, want := range map[string]bool{
		"Auto-Submitted: Auto-Replied; owner=x":               true,
		"Return-Path: < >":                                    true,
		"Precedence: Bulk":                                    true,
		"List-Id: <news.example.org>":                         true,
		"X-Autoreply: yes":                                    true,
		"X-Apple-Action: VACATION":                            true,
		"X-MS-Exchange-Inbox-Rules-Loop: ada@example.org":     true,
		"From: MAILER-DAEMON":                                 true,
		"From: Mail Delivery Subsystem <mta@example.org>":     true,
		"From: Shop <shop-no-reply@example.org>":              true,
		"From: owner-news@example.org":                        true,
		"Subject: Automatic reply: Lunch":                     true,
		"Subject: Réponse automatique\u00a0: Lunch":           true,
		"Subject: =?utf-8?B?6Ieq5Yqo5Zue5aSN77ya?= Lunch":     true,
		"Subject: [EXTERNAL] Automatic reply: Lunch":          true,
		"Subject: [Auto-Reply] Lunch":                         true,
		"Subject: AUTO: Ada is away":                          true,
		"Subject: Out of Office: Lunch\nIn-Reply-To: <a@b>":   true,
		"Subject: Undeliverable: Lunch":                       true,
		"Content-Type: multipart/report; report-type=unknown": true,

		"Auto-Submitted: no (a person)":         false,
		"X-Auto-Response-Suppress: All":         false,
		"Precedence: first-class":               false,
		"Return-Path: <bounces+1@example.org>":  false,
		"From: Juno Reply <junoreply@mail.org>": false,
		"Subject: Out of office next week?":     false,
		"Subject: Auto: which one to buy":       false,
		"Subject: Automatic reply is broken":    false,
		"Subject: Re: Automatic reply: Lunch":   false,
		"Subject: Delivery failed, where is it": false,
	} {
		if got := mustRead(t, header+"\n\nHello").Automatic; (got != "") != want {
			t.Errorf("%s: got %q", header, got)
		}
	}
}

const (
	fromServer = "From: MAILER-DAEMON@example.org\nTo: agent@example.com\n"
	returned   = "Content-Type: message/rfc822\n\nMessage-ID: <sent@example.com>\nReferences: <older@example.org>\n\nWe regret the delay."
	failedAda  = "Final-Recipient: rfc822; Ada@example.org\nAction: failed\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550 5.1.1\n no such user"
	delayedBo  = "Final-Recipient: rfc822; bo@example.org\nAction: delayed\nStatus: 4.4.1"
)

func report(recipients string) string {
	return multipart("report", "b", "\nSorry.",
		"Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example.org\nOriginal-Envelope-Id: K7\n\n"+recipients, returned)
}

var (
	sent    = []string{"sent@example.com"}
	bounces = map[string]struct {
		raw  string
		want *Bounce
	}{
		"failed":        {fromServer + report(failedAda), &Bounce{true, sent, "K7", "ada@example.org", "550 5.1.1 no such user"}},
		"delayed":       {fromServer + report(delayedBo), &Bounce{false, sent, "K7", "bo@example.org", "delayed with status 4.4.1"}},
		"second failed": {fromServer + report(delayedBo+"\n\n"+failedAda), &Bounce{true, sent, "K7", "ada@example.org", "550 5.1.1 no such user"}},
		"flattened": {
			fromServer + "\nSorry.\n\n" + failedAda + "\n\nMessage-ID: <sent@example.com>",
			&Bounce{true, sent, "", "ada@example.org", "550 5.1.1 no such user"},
		},
		"free text": {
			fromServer + "Subject: failure notice\n\nYour mail from agent@example.com is lost.\n<ada@example.org>:\nHost said: 552 full\n\n" +
				"Received: by mx\nMessage-Id: <sent@example.com>\n\nWe regret the delay.",
			&Bounce{true, sent, "", "ada@example.org", "Host said: 552 full"},
		},
		"free text warning": {
			fromServer + "Subject: Warning\nIn-Reply-To: <sent@example.com>\n\nMail to ada@example.org has not yet been delivered.",
			&Bounce{false, sent, "", "ada@example.org", "Warning"},
		},
		"absence":      {fromAda + "Auto-Submitted: auto-replied\nSubject: Automatic reply: Delivery failed\n\nCall 555 0100.", nil},
		"read receipt": {fromServer + multipart("report", "b", "\nRead.", "Content-Type: message/disposition-notification\n\nDisposition: displayed"), nil},
		"forwarded by a person": {
			fromAda + "Subject: Fwd: Undeliverable: Lunch\n" + multipart("mixed", "m", "\nWhy?", "Content-Type: message/rfc822\n\n"+fromServer+report(failedAda)),
			nil,
		},
	}
)

func TestBounce(t *testing.T) {
	for name, c := range bounces {
		if got := mustRead(t, c.raw).Bounce; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
