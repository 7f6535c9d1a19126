package parse

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"github.com/gateway/gateway/internal/display"
)

// Bounce is a mail server's report on a mail that was sent. Any field may be empty.
type Bounce struct {
	Failed     bool     // the mail is lost; false if it is only delayed, or was delivered
	MessageIDs []string // candidates for the id of that mail, the likeliest first
	EnvelopeID string   // the ENVID that it was sent with
	Recipient  string
	Reason     string // one line
}

const (
	maxReport = 64 << 10 // what is read of each part of a report
	maxReason = 300
)

var (
	failureSubject = regexp.MustCompile(`(?i)undeliver|non[- ]?deliver|not delivered|returned (?:e-?)?mail|returning message|failure notice|` +
		`deliver(?:y|ing).{0,30}(?:fail|problem|error|status|notification|report)|fail.{0,20}deliver|(?:could not|couldn't|cannot) be (?:delivered|sent)|` +
		`mail (?:system )?(?:error|failure)|unzustellbar|non remis|no se puede entregar|non recapitabile|onbestelbaar|não é possível entregar|` +
		`не удается доставить|не доставлено|配信不能|送信エラー|メールエラー|退信|未送达|無法傳遞|배달되지 않음|발송 ?실패`)
	delayWords = regexp.MustCompile(`(?i)\bdelay(?:ed)?\b|warning only|only a (?:temporary failure )?warning|(?:has not|hasn't) yet been delivered|not been delivered yet|` +
		`will (?:keep|continue) (?:re)?trying|will (?:be )?retr(?:y|ied)|attempts will continue|not need to resend|still undelivered`)
	successWords = regexp.MustCompile(`(?i)successful(?:ly)? (?:mail )?deliver|delivered successfully|\((?:success|relay)\)|^(?:delivered|relayed):`)
	failureWords = regexp.MustCompile(`(?i)permanent(?:ly)? (?:fatal )?(?:error|fail)|fail(?:ed)? permanently|giv(?:en|ing) up|gave up`)
	smtpFailure  = regexp.MustCompile(`(?m)(?:^|[\s:(\["'#])(?:[45][0-5]\d[ -]\S|[45]\.\d{1,3}\.\d{1,3}(?:[\s)]|$))`)
	causeWords   = regexp.MustCompile(`(?i)unknown|no such|not (?:be )?found|not exist|doesn't|quota|full|reject|refused|denied|disabled|unrouteable|invalid|timed out|too (?:large|big|long)`)
	quotedID     = regexp.MustCompile(`(?im)^[>\s]*(?:original-|x-original-)?message-id:\s*<?([^<>\s]+)`)
	copyStart    = regexp.MustCompile(`(?im)^[>\t ]*(?:received|return-path|dkim-signature|message-id|mime-version):`)
	looseAddress = regexp.MustCompile(`[\w.+=%'-]+@[\w-]+(?:\.[\w-]+)+`)
	webAddress   = regexp.MustCompile(`https?://\S+`)
	actionField  = regexp.MustCompile(`(?im)^action: *(?:failed|delayed|delivered|relayed|expanded)`)
	statusStart  = regexp.MustCompile(`(?im)^(?:reporting-mta|original-envelope-id|(?:final|original)-recipient):`)
)

// readBounce reads a delivery status notification (RFC 3464), or else the free text that many servers send in its place.
// A bounce that a person forwards is no bounce.
func readBounce(m *Mail, root *enmime.Part) *Bounce {
	var status, returned []byte
	for _, p := range root.DepthMatchAll(func(*enmime.Part) bool { return true }) {
		head := p.Content[:min(len(p.Content), maxReport)]
		switch {
		case strings.HasSuffix(p.ContentType, "delivery-status") && status == nil:
			status = head
		case (isMail(p) || strings.HasSuffix(p.ContentType, "-headers")) && returned == nil:
			returned = head
		case strings.HasSuffix(p.ContentType, "disposition-notification"), p.ContentType == "message/feedback-report":
			return nil
		}
	}
	text := m.Text[:min(len(m.Text), maxReport)]
	if !isBounce(m, text, status != nil, returned != nil) {
		return nil
	}
	if start := statusStart.FindStringIndex(text); status == nil && start != nil && actionField.MatchString(text) {
		status = []byte(text[start[0]:]) // a report whose MIME was flattened on the way
	}
	notice := text
	if start := copyStart.FindStringIndex(text); start != nil {
		notice = text[:start[0]]
	}
	b := &Bounce{MessageIDs: returnedIDs(m, returned, text)}
	if !b.readStatus(status) {
		said := m.Subject + "\n" + notice
		b.Failed = failureWords.MatchString(notice) || !delayWords.MatchString(said) && !successWords.MatchString(said)
	}
	b.Recipient = cmp.Or(b.Recipient, firstAddress(m.Header.Get("X-Failed-Recipients"), nil), firstAddress(notice, slices.Concat(m.From, m.To)))
	b.Reason = display.Clip(OneLine(cmp.Or(b.Reason, reasonIn(notice), m.Subject)), maxReason)
	return b
}

func isBounce(m *Mail, text string, hasStatus, hasCopy bool) bool {
	switch {
	case m.Automatic == "":
		// Some gateways mark their reports in no way, but a person's client would begin the subject with "Fwd:".
		at := failureSubject.FindStringIndex(m.Subject)
		return at != nil && !strings.Contains(m.Subject[:at[0]], ":") && (hasStatus || at[0] == 0 && actionField.MatchString(text))
	case hasStatus, m.Header.Get("X-Failed-Recipients") != "":
		return true
	case automaticSubject.MatchString(m.Subject):
		return false
	case fromDaemon(m):
		// Sieve sends absence notices from the postmaster too.
		return !strings.HasPrefix(strings.ToLower(m.Subject), "re:") || smtpFailure.MatchString(text)
	}
	copied := copyStart.MatchString(text) || hasCopy
	return failureSubject.MatchString(m.Subject) && (copied || smtpFailure.MatchString(text) || reportSubject.MatchString(m.Subject)) ||
		m.Header.Get("Return-Path") == "<>" && failureSubject.MatchString(text) && (copied || smtpFailure.MatchString(text))
}

// readStatus takes the first recipient that failed, or else the first of all. It reports whether there was one.
func (b *Bounce) readStatus(status []byte) (found bool) {
	for block := range bytes.SplitSeq([]byte(lineEnds.Replace(string(status))), []byte("\n\n")) {
		h := readFields(append(bytes.TrimSpace(block), "\n\n"...))
		b.EnvelopeID = cmp.Or(b.EnvelopeID, OneLine(h.Get("Original-Envelope-Id")))
		action := firstWord(h.Get("Action"))
		failed := strings.HasPrefix(action, "fail") || action == "expired" || action == "" && strings.HasPrefix(h.Get("Status"), "5")
		if action == "" && !failed || found && (b.Failed || !failed) {
			continue
		}
		found = true
		b.Failed = failed
		b.Recipient = firstAddress(h.Get("Original-Recipient")+" "+h.Get("Final-Recipient"), nil)
		b.Reason = h.Get("Diagnostic-Code")
		if kind, code, ok := strings.Cut(b.Reason, ";"); ok && !strings.Contains(strings.TrimSpace(kind), " ") {
			b.Reason = code
		}
		if strings.TrimSpace(b.Reason) == "" && h.Get("Status") != "" {
			b.Reason = action + " with status " + h.Get("Status")
		}
	}
	return found
}

// returnedIDs leaves out the ids of earlier mails in the thread, which did not bounce.
func returnedIDs(m *Mail, returned []byte, text string) []string {
	ids := messageIDs(readFields(bytes.TrimSpace(returned)).Get("Message-Id"))
	if quoted := quotedID.FindStringSubmatch(text); quoted != nil {
		ids = append(ids, messageIDs(quoted[1])...)
	}
	ids = append(ids, messageIDs(m.Header.Get("X-Original-Message-Id"))...)
	ids = append(ids, m.InReplyTo[:min(len(m.InReplyTo), 1)]...)
	if len(ids) == 0 && len(m.References) > 0 {
		ids = append(ids, m.References[len(m.References)-1])
	}
	return ids
}

func firstAddress(text string, except []Address) string {
	for _, found := range looseAddress.FindAllString(text, 20) {
		address := strings.ToLower(strings.TrimLeft(found, "'"))
		local, _, _ := strings.Cut(address, "@")
		if !daemonSender.MatchString(local) && !slices.ContainsFunc(except, func(a Address) bool { return a.Address == address }) {
			return address
		}
	}
	return ""
}

// reasonIn finds the line of a notice that holds the remote server's reply, or else one that names a cause.
func reasonIn(notice string) string {
	for _, sign := range []*regexp.Regexp{smtpFailure, causeWords} {
		for line := range strings.Lines(notice) {
			if sign.MatchString(webAddress.ReplaceAllString(line, "")) {
				return line
			}
		}
	}
	return ""
}
