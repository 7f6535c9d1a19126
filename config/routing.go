package config

// Routing returns who may talk on a channel, and to which agent.
// A channel that a Go program adds, and that the file doesn't mention, admits `people`.
func (c Channels) Routing(channel string) Routing {
	switch {
	case channel == "slack" && c.Slack != nil:
		return c.Slack.Routing
	case channel == "email" && c.Email != nil:
		return c.Email.Routing
	case channel == "sms" && c.SMS != nil:
		return c.SMS.Routing
	}
	if routing, ok := c.Custom[channel]; ok {
		return routing
	}
	return Routing{Allow: Strings{"people"}}
}
