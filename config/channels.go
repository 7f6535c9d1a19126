package config

// Channels are the ways in and out. One that is left out is off.
type Channels struct {
	Slack *Slack `yaml:"slack"`
	Email *Email `yaml:"email"`
	SMS   *SMS   `yaml:"sms"`
	// Custom sets the rules for channels that a Go program adds, by name.
	Custom map[string]Routing `yaml:"custom"`
}

// Routing says who may talk on a channel, and to which agent.
type Routing struct {
	// Agent answers here. It may be left out where there is only one.
	Agent string `yaml:"agent"`
	// Routes sends some conversations to other agents, by Slack id, mail address or phone number, ours or theirs.
	Routes map[string]string `yaml:"routes"`
	// Allow lists who is admitted. The default is workspace in Slack, and people elsewhere.
	Allow Strings `yaml:"allow"`
}
