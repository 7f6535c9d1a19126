package config

// Slack is a Slack app.
type Slack struct {
	Routing `yaml:",inline"`
	// BotToken is the app's xoxb- token.
	BotToken Secret `yaml:"bot_token"`
	// SigningSecret verifies the Events API. Socket Mode needs none.
	SigningSecret Secret `yaml:"signing_secret"`
	// AppToken is an xapp- token. With one, events come by Socket Mode.
	AppToken Secret `yaml:"app_token"`
	// APIURL is that of the Web API.
	APIURL string `yaml:"api_url" default:"https://slack.com/api/"`
}
