package slack

import (
	"context"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
)

const (
	fixBotToken = "Set channels.slack.bot_token to the Bot User OAuth Token (xoxb-…) on the app's OAuth & Permissions page."
	fixAppToken = "On the app's Basic Information page, generate an app-level token (xapp-…) with the scope connections:write, " +
		"and set channels.slack.app_token to it. Socket Mode must be on in the app's settings."
	fixNetwork = "Check that this machine can reach channels.slack.api_url, directly or by HTTPS_PROXY."
)

// Diagnose tries the tokens against Slack and compares the app's scopes with those needed. It sends no message.
func Diagnose(ctx context.Context, settings config.Slack) []diagnosis.Finding {
	c := newClient(settings)
	defer c.transport.CloseIdleConnections()
	return append(c.diagnoseBot(ctx), c.diagnoseReceiving(ctx))
}

func (c *client) diagnoseBot(ctx context.Context) []diagnosis.Finding {
	token := diagnosis.Finding{Check: "Slack bot token"}
	if c.settings.BotToken == "" {
		token.Problem, token.Fix = "there is none", fixBotToken
		return []diagnosis.Finding{token}
	}
	self, err := c.api.AuthTestContext(ctx)
	if err == nil && self.TeamID == "" {
		err = errEmptyAnswer
	}
	switch {
	case err != nil:
		return []diagnosis.Finding{c.failed(token.Check, "auth.test", err, fixBotToken)}
	case self.BotID == "":
		token.Problem, token.Fix = "the token is a person's, not a bot's", fixBotToken
		return []diagnosis.Finding{token}
	}
	return append([]diagnosis.Finding{token}, diagnoseScopes(self.Header.Get("X-OAuth-Scopes"))...)
}

func diagnoseScopes(header string) []diagnosis.Finding {
	const check = "Slack scopes"
	granted := strings.FieldsFunc(header, func(r rune) bool { return r == ',' || r == ' ' })
	if len(granted) == 0 {
		return []diagnosis.Finding{{
			Check: check, Problem: "the answer didn't list the token's scopes", Warning: true,
			Fix: "Compare the app's OAuth & Permissions page with the table in docs/slack.md.",
		}}
	}
	var findings []diagnosis.Finding
	for _, s := range scopes {
		if !slices.Contains(granted, s.name) {
			findings = append(findings, diagnosis.Finding{
				Check: check, Problem: "without " + s.name + " the agent can't " + s.purpose, Warning: !s.essential,
				Fix: "Add " + s.name + " under Bot Token Scopes on the app's OAuth & Permissions page, then reinstall the app.",
			})
		}
	}
	if len(findings) == 0 {
		return []diagnosis.Finding{{Check: check}}
	}
	return findings
}

func (c *client) diagnoseReceiving(ctx context.Context) diagnosis.Finding {
	if c.settings.AppToken != "" {
		// The address isn't dialled: Slack would give the new connection a share of the running gateway's events.
		const check = "Slack app token"
		_, address, err := c.api.StartSocketModeContext(ctx)
		if err == nil && address == "" {
			err = errEmptyAnswer
		}
		if err != nil {
			return c.failed(check, "apps.connections.open", err, fixAppToken)
		}
		return diagnosis.Finding{Check: check}
	}
	finding := diagnosis.Finding{Check: "Slack signing secret"}
	switch secret := string(c.settings.SigningSecret); {
	case secret == "":
		finding.Problem = "there is neither a signing secret nor an app token, so no message can come in"
	case strings.HasPrefix(secret, "xox"), strings.HasPrefix(secret, "xapp-"):
		finding.Problem = "it is a token, not a signing secret"
	default:
		return finding // only a delivery can prove it right
	}
	finding.Fix = "Set channels.slack.signing_secret to the Signing Secret on the app's Basic Information page."
	return finding
}

func (c *client) failed(check, method string, err error, fix string) diagnosis.Finding {
	if errorCode(err) == "" {
		fix = fixNetwork
	}
	return diagnosis.Finding{Check: check, Problem: c.classify(method, err).Error(), Fix: fix}
}
