// Package builtin lists the kinds of channel that come with the gateway.
package builtin

import (
	"strings"

	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/channels/email"
	"github.com/gateway/gateway/channels/slack"
	"github.com/gateway/gateway/channels/sms"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

// Names lists the built-in kinds, in the order in which people are tried on them.
func Names() []string { return []string{thread.ChannelSlack, thread.ChannelEmail, thread.ChannelSMS} }

// Configured lists the built-in kinds that a configuration turns on.
func Configured(cfg *config.Config) []string {
	var names []string
	factories := Factories(cfg)
	for _, name := range Names() {
		if factories[name] != nil {
			names = append(names, name)
		}
	}
	return names
}

// Factories returns the maker of each configured channel's adapter, by the channel's name.
func Factories(cfg *config.Config) map[string]channels.Factory {
	all := map[string]channels.Factory{}
	if c := cfg.Channels.Slack; c != nil {
		all[thread.ChannelSlack] = slack.New(*c)
	}
	if c := cfg.Channels.Email; c != nil {
		all[thread.ChannelEmail] = email.New(*c)
	}
	if c := cfg.Channels.SMS; c != nil {
		all[thread.ChannelSMS] = sms.New(*c, cfg.PublicURL)
	}
	return all
}

// Traits returns what a built-in kind can do, whether or not it is configured.
func Traits(name string) channels.Traits {
	switch name {
	case thread.ChannelSlack:
		return channels.Traits{Buttons: true, Rooms: true}
	case thread.ChannelEmail:
		return channels.Traits{Topics: true, Batch: true, Signatures: true}
	}
	return channels.Traits{}
}

var slackEntities = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

// Readable returns the text of a queued message, which is in its channel's own format, as its readers see it.
func Readable(channel, queued string) string {
	if channel == thread.ChannelSlack {
		return slackEntities.Replace(queued)
	}
	return queued
}
