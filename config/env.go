package config

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// envKey is a variable that stands for a key when there is no file.
type envKey struct {
	name, key string
}

// envKeys are in rising order of precedence.
var envKeys = []envKey{
	{"PORT", "listen"},
	{"GATEWAY_LISTEN", "listen"},
	{"GATEWAY_PUBLIC_URL", "public_url"},
	{"GATEWAY_ADMIN_LISTEN", "admin.listen"},
	{"GATEWAY_ADMIN_TOKEN", "admin.token"},
	{"GATEWAY_LOG_LEVEL", "log.level"},
	{"GATEWAY_LOG_FORMAT", "log.format"},
	{"GATEWAY_PROMPT", "agents.assistant.prompt"},
	{"REDIS_URL", "store.url"},
	{"GATEWAY_STORE_URL", "store.url"},
	{"OTEL_EXPORTER_OTLP_ENDPOINT", "telemetry.otlp_endpoint"},
	{"OPENAI_API_KEY", "models.default.api_key"},
	{"OPENAI_BASE_URL", "models.default.base_url"},
	{"OPENAI_MODEL", "models.default.name"},
	{"OPENAI_API", "models.default.api"},
	{"SLACK_BOT_TOKEN", "channels.slack.bot_token"},
	{"SLACK_APP_TOKEN", "channels.slack.app_token"},
	{"SLACK_SIGNING_SECRET", "channels.slack.signing_secret"},
	{"SLACK_API_URL", "channels.slack.api_url"},
	{"SLACK_ALLOW", "channels.slack.allow"},
	{"TWILIO_ACCOUNT_SID", "channels.sms.account_sid"},
	{"TWILIO_AUTH_TOKEN", "channels.sms.auth_token"},
	{"TWILIO_PHONE_NUMBER", "channels.sms.from"},
	{"TWILIO_MESSAGING_SERVICE_SID", "channels.sms.messaging_service_sid"},
	{"TWILIO_API_URL", "channels.sms.api_url"},
	{"SMS_ALLOW", "channels.sms.allow"},
	{"EMAIL_ADDRESS", "channels.email.address"},
	{"EMAIL_ALLOW", "channels.email.allow"},
	{"IMAP_ADDR", "channels.email.imap.addr"},
	{"IMAP_USERNAME", "channels.email.imap.username"},
	{"IMAP_PASSWORD", "channels.email.imap.password"},
	{"IMAP_AUTHSERV_ID", "channels.email.imap.authserv_id"},
	{"SMTP_ADDR", "channels.email.smtp.addr"},
	{"SMTP_USERNAME", "channels.email.smtp.username"},
	{"SMTP_PASSWORD", "channels.email.smtp.password"},
}

// envSwitches turn each channel on. A stray SMTP_PASSWORD, meant for another program, doesn't.
var envSwitches = map[string][]string{
	"slack": {"SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"},
	"sms":   {"TWILIO_ACCOUNT_SID", "TWILIO_AUTH_TOKEN"},
	"email": {"EMAIL_ADDRESS"},
}

const (
	envModel  = "gpt-6-sol"
	envPrompt = "You are a helpful assistant whom people reach by chat, mail and text message. Be brief and accurate."
)

// FromEnv makes a configuration with one agent from the usual variables, such as OPENAI_API_KEY, SLACK_BOT_TOKEN and
// REDIS_URL. Its errors cite variables.
func FromEnv(lookup func(string) (string, bool)) (*Config, error) {
	isSet := func(name string) bool {
		value, _ := lookup(name)
		file, _ := lookup(name + fileSuffix)
		return cmp.Or(value, file) != ""
	}
	if !isSet("OPENAI_API_KEY") && !isSet("OPENAI_BASE_URL") {
		return nil, errors.New("there is no configuration file, and neither OPENAI_API_KEY nor OPENAI_BASE_URL is set; " +
			"run `gateway init`, or `gateway demo` to look around first")
	}
	root := (&node{}).set("agents.assistant.prompt", envPrompt)
	if base, _ := lookup("OPENAI_BASE_URL"); !isSet("OPENAI_BASE_URL") || isOpenAI(base) {
		root = root.set("models.default.name", envModel).set("models.default.api", "responses")
	}
	for _, e := range envKeys {
		path := strings.Split(e.key, ".")
		if isSet(e.name) && (path[0] != "channels" || slices.ContainsFunc(envSwitches[path[1]], isSet)) {
			root = root.set(e.key, "${"+e.name+"}")
		}
	}
	src := newSource("")
	src.fromEnv = true
	return build(src, root, lookup)
}

// set returns a copy of a mapping with text at a dotted key.
func (n *node) set(key, text string) *node {
	first, rest, nested := strings.Cut(key, ".")
	if nested {
		return n.with(entry{key: first, value: n.get(first).set(rest, text)})
	}
	return n.with(entry{key: first, value: &node{kind: stringNode, text: text}})
}

// variableFor names the variables that can set a key.
func variableFor(key string) string {
	key, _, _ = strings.Cut(key, "[")
	var names []string
	for _, e := range envKeys {
		if e.key == key {
			names = append(names, e.name)
		}
	}
	return strings.Join(names, " or ")
}
