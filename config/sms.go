package config

// SMS is a Twilio account.
type SMS struct {
	Routing `yaml:",inline"`
	// AccountSID names the account.
	AccountSID string `yaml:"account_sid"`
	// AuthToken signs webhooks and authorises sends.
	AuthToken Secret `yaml:"auth_token"`
	// From is our number, or whatsapp: and a number.
	From string `yaml:"from"`
	// MessagingServiceSID sends through a Messaging Service.
	MessagingServiceSID string `yaml:"messaging_service_sid"`
	// MaxParts caps the texts that one reply becomes.
	MaxParts int `yaml:"max_parts" default:"6"`
	// APIURL is that of the REST API.
	APIURL string `yaml:"api_url" default:"https://api.twilio.com"`
}
