package config

// Email is the agent's mailbox.
type Email struct {
	Routing `yaml:",inline"`
	// Address is the agent's own.
	Address string `yaml:"address"`
	// Aliases are further addresses of ours, for routes.
	Aliases Strings `yaml:"aliases"`
	// Name is shown beside the address.
	Name string `yaml:"name"`
	// Listen is the address of the inbound SMTP listener.
	Listen string `yaml:"listen"`
	// TLSCert is the listener's certificate file, for STARTTLS. Without one it makes its own.
	TLSCert string `yaml:"tls_cert"`
	// TLSKey is that certificate's key file.
	TLSKey string `yaml:"tls_key"`
	// Verify is how From is checked. With none, anyone can write as anyone.
	Verify string `yaml:"verify" default:"dmarc" enum:"dmarc,none"`
	// DNS is the host:port of a resolver for DKIM, SPF and DMARC. The default is the system's.
	DNS string `yaml:"dns"`
	// ReplyToken is plus to ask for replies at address+token@, or none where the mailbox doesn't take such addresses.
	ReplyToken string `yaml:"reply_token" default:"plus" enum:"plus,none"`
	// RepliesPerHour caps the mails answered for one sender, as the last guard against loops. 0 lifts the cap.
	RepliesPerHour int     `yaml:"replies_per_hour" default:"30"`
	IMAP           *IMAP   `yaml:"imap"`
	SMTP           SMTP    `yaml:"smtp"`
	OAuth2         *OAuth2 `yaml:"oauth2"`
}

// IMAP is the mailbox to read.
type IMAP struct {
	// Addr is the server's host:port.
	Addr string `yaml:"addr"`
	// TLS is how the connection is secured.
	TLS string `yaml:"tls" default:"tls" enum:"tls,starttls,none"`
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string `yaml:"ca_file"`
	// Username defaults to the address.
	Username string `yaml:"username"`
	// Password is used unless oauth2 is set.
	Password Secret `yaml:"password"`
	// Mailbox is the folder to read.
	Mailbox string `yaml:"mailbox" default:"INBOX"`
	// Poll is how often to look, beside IDLE.
	Poll Duration `yaml:"poll" default:"30s"`
	// AuthservID is the name under which this server writes Authentication-Results, or "none" if it writes no name.
	AuthservID string `yaml:"authserv_id"`
}

// SMTP is the relay to send through.
type SMTP struct {
	// Addr is the relay's host:port.
	Addr string `yaml:"addr"`
	// TLS is how the connection is secured.
	TLS string `yaml:"tls" default:"starttls" enum:"starttls,tls,none"`
	// CAFile holds the certificates to trust in place of the system's.
	CAFile string `yaml:"ca_file"`
	// Username defaults to the address.
	Username string `yaml:"username"`
	// Password is used unless oauth2 is set. With neither, there is no login.
	Password Secret `yaml:"password"`
}

// OAuth2 logs in to IMAP and SMTP with XOAUTH2.
type OAuth2 struct {
	// TokenURL is the provider's token endpoint.
	TokenURL string `yaml:"token_url"`
	// ClientID names the app.
	ClientID string `yaml:"client_id"`
	// ClientSecret is the app's.
	ClientSecret Secret `yaml:"client_secret"`
	// RefreshToken is the mailbox's. Without one, the client-credentials grant is used.
	RefreshToken Secret `yaml:"refresh_token"`
	// Scopes are asked for with each token.
	Scopes Strings `yaml:"scopes"`
}
