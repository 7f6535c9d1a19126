package config

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"
)

var (
	builtInChannels = []string{"slack", "email", "sms"}
	shortCode       = regexp.MustCompile(`^\d{4,6}$`)

	// authservIDs are the names under which well-known IMAP hosts write Authentication-Results.
	authservIDs = map[string]string{
		"imap.gmail.com": "mx.google.com", "imap.googlemail.com": "mx.google.com",
		"outlook.office365.com": "none", "outlook.office.com": "none", "outlook.office365.us": "none", "imap-mail.outlook.com": "none",
	}
)

func (l *loader) checkChannels() {
	if slack := l.Channels.Slack; slack != nil {
		l.checkSlack("channels.slack", slack)
	}
	if email := l.Channels.Email; email != nil {
		l.checkEmail("channels.email", email)
	}
	if sms := l.Channels.SMS; sms != nil {
		l.checkSMS("channels.sms", sms)
	}
	each("channels.custom", l.Channels.Custom, func(key, name string, r *Routing) {
		if slices.Contains(builtInChannels, name) {
			l.fail(key, "this is a built-in channel's name; choose another")
		}
		l.checkRouting(key, r, wordPeople, func(_, address string) string { return address })
		// We can't know what such a channel's addresses look like, so whatever isn't a name is taken as one.
		for i, entry := range r.Allow {
			if lower := strings.ToLower(entry); l.isName(lower) || slices.Contains(words, lower) {
				r.Allow[i] = lower
			}
		}
	})
}

func (l *loader) checkRouting(key string, r *Routing, allow string, address func(key, text string) string) {
	r.Agent = l.agentName(key+".agent", r.Agent)
	if r.Allow == nil {
		r.Allow = Strings{allow}
	}
	routes := make(map[string]string, len(r.Routes))
	each(key+".routes", r.Routes, func(key, text string, agent *string) {
		normal := address(key, text)
		if _, taken := routes[normal]; taken {
			l.fail(key, "%q has two routes; keep one", normal)
		}
		routes[normal] = l.resolve(key, "an agent", *agent, keys(l.Agents))
	})
	r.Routes = routes
}

func (l *loader) checkSlack(key string, s *Slack) {
	l.checkRouting(key, &s.Routing, wordWorkspace, func(key, text string) string {
		id, ok := slackID(text, "CGDUWT")
		if !ok {
			l.fail(key, "%q is not the id of a Slack channel or member, such as C012AB3CD", text)
		}
		return id
	})
	l.checkAdmission(key+".allow", s.Allow)
	l.require(key+".bot_token", string(s.BotToken), "the xoxb- token from the app's OAuth & Permissions page")
	if strings.HasPrefix(string(s.BotToken), "xapp-") {
		l.fail(key+".bot_token", "this is an app-level token, which belongs in app_token; the bot token starts with xoxb-")
	}
	if strings.HasPrefix(string(s.AppToken), "xox") {
		l.fail(key+".app_token", "this is not an app-level token, which starts with xapp- and is on the app's Basic Information page")
	}
	if missing := key + ".app_token"; s.AppToken == "" && s.SigningSecret == "" {
		if l.source.lines[key+".signing_secret"] != 0 {
			missing = key + ".signing_secret"
		}
		l.require(missing, "", "an app token for Socket Mode, or a signing secret for the Events API")
	}
	s.APIURL = strings.TrimRight(l.httpURL(key+".api_url", s.APIURL), "/") + "/"
}

func (l *loader) checkSMS(key string, s *SMS) {
	l.checkRouting(key, &s.Routing, wordPeople, l.smsAddress)
	l.checkAdmission(key+".allow", s.Allow)
	l.require(key+".account_sid", s.AccountSID, "the Account SID from Twilio's console")
	l.require(key+".auth_token", string(s.AuthToken), "the Auth Token from Twilio's console")
	if s.From != "" {
		s.From = l.smsAddress(key+".from", s.From)
	} else {
		l.require(key+".from", s.MessagingServiceSID, "your Twilio number")
	}
	l.positive(key+".max_parts", int64(s.MaxParts))
	s.APIURL = strings.TrimRight(l.httpURL(key+".api_url", s.APIURL), "/")
	l.needPublicURL("Twilio signs its webhooks with it")
}

func (l *loader) smsAddress(key, text string) string {
	if number, ok := strings.CutPrefix(strings.ToLower(text), "whatsapp:"); ok {
		return "whatsapp:" + l.phone(key, number)
	}
	if shortCode.MatchString(text) {
		return text
	}
	return l.phone(key, text)
}

func (l *loader) checkEmail(key string, e *Email) {
	l.checkRouting(key, &e.Routing, wordPeople, l.mailbox)
	l.checkAdmission(key+".allow", e.Allow)
	if l.require(key+".address", e.Address, "the agent's own mail address") {
		e.Address = l.mailbox(key+".address", e.Address)
	}
	for i := range e.Aliases {
		e.Aliases[i] = l.mailbox(index(key+".aliases", i), e.Aliases[i])
	}
	if e.Listen != "" {
		e.Listen = l.listenAddr(key+".listen", e.Listen, "")
	}
	if e.DNS != "" {
		e.DNS = l.serverAddr(key+".dns", e.DNS, "53")
	}
	if e.TLSCert != "" || e.TLSKey != "" {
		l.require(key+".tls_cert", e.TLSCert, "the certificate of tls_key")
		l.require(key+".tls_key", e.TLSKey, "the key of tls_cert")
		e.TLSCert, e.TLSKey = l.source.path(e.TLSCert), l.source.path(e.TLSKey)
	}
	if l.Limits.MessagesPerMinute == 0 && !l.isGiven(key+".replies_per_hour") {
		e.RepliesPerHour = 0
	}
	l.checkSMTP(key+".smtp", e)
	if e.IMAP != nil {
		l.checkIMAP(key+".imap", e)
	}
	if o := e.OAuth2; o != nil {
		o.TokenURL = l.httpURL(key+".oauth2.token_url", o.TokenURL)
		l.require(key+".oauth2.client_id", o.ClientID, "the app's client id")
		if o.RefreshToken == "" {
			l.require(key+".oauth2.client_secret", string(o.ClientSecret), "the app's client secret, or a refresh_token")
		}
	}
}

func (l *loader) checkSMTP(key string, e *Email) {
	s := &e.SMTP
	if l.require(key+".addr", s.Addr, "the relay to send through, like smtp.example.com:587") {
		s.Addr = l.serverAddr(key+".addr", s.Addr, map[string]string{"starttls": "587", "tls": "465", "none": "25"}[s.TLS])
	}
	if strings.HasSuffix(s.Addr, ":465") && !l.isGiven(key+".tls") {
		s.TLS = "tls"
	}
	s.Username, s.CAFile = cmp.Or(s.Username, e.Address), l.source.path(s.CAFile)
}

func (l *loader) checkIMAP(key string, e *Email) {
	m, port := e.IMAP, "143"
	if m.TLS == "tls" {
		port = "993"
	}
	if l.require(key+".addr", m.Addr, "the server to read from, like imap.example.com:993") {
		m.Addr = l.serverAddr(key+".addr", m.Addr, port)
	}
	if strings.HasSuffix(m.Addr, ":143") && !l.isGiven(key+".tls") {
		m.TLS = "starttls"
	}
	if e.OAuth2 == nil {
		l.require(key+".password", string(m.Password), "the mailbox's password, or set oauth2")
	}
	l.positive(key+".poll", int64(m.Poll))
	m.Username, m.CAFile = cmp.Or(m.Username, e.Address), l.source.path(m.CAFile)
	host, _, _ := net.SplitHostPort(m.Addr)
	m.AuthservID = cmp.Or(strings.ToLower(m.AuthservID), authservIDs[host], host)
}
