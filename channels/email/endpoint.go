package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/secrets"
)

const dialTimeout = 20 * time.Second

// The values of `tls`, beside none.
const (
	implicitTLS = "tls"
	startTLS    = "starttls"
)

// endpoint is a provider's server and how to log in to it.
type endpoint struct {
	addr     string
	security string
	tls      *tls.Config
	username string
	password config.Secret
	tokens   *tokens // nil without OAuth2
}

// secure prepares the endpoint's TLS. section is its key in the configuration.
func (e *endpoint) secure(section, caFile string) error {
	host, _, _ := net.SplitHostPort(e.addr) // the configuration has checked it
	e.tls = &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return nil
	}
	certificates, err := os.ReadFile(caFile)
	if err != nil {
		return fmt.Errorf("%s.ca_file: %w", section, err)
	}
	e.tls.RootCAs = x509.NewCertPool()
	if !e.tls.RootCAs.AppendCertsFromPEM(certificates) {
		return fmt.Errorf("%s.ca_file: %s holds no PEM certificate", section, caFile)
	}
	return nil
}

// dial connects, with TLS if that is implicit. The mail libraries take no contexts, so the connection is closed when
// ctx ends, and the caller ends ctx when it is done.
func (e *endpoint) dial(ctx context.Context) (conn net.Conn, err error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	if e.security == implicitTLS {
		conn, err = (&tls.Dialer{NetDialer: dialer, Config: e.tls}).DialContext(ctx, "tcp", e.addr)
	} else {
		conn, err = dialer.DialContext(ctx, "tcp", e.addr)
	}
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	return conn, nil
}

// loginError is a login that the server turned down.
type loginError struct {
	text string
}

func (e *loginError) Error() string { return e.text }

// logIn calls attempt with the password or a current token. refused tells a server's no from a lost connection.
func (e *endpoint) logIn(ctx context.Context, attempt func(secret string) error, refused func(error) bool) error {
	secret := string(e.password)
	if e.tokens != nil {
		token, err := e.tokens.get(ctx)
		if err != nil {
			return err
		}
		secret = token
	}
	err := attempt(secret)
	if err == nil {
		return nil
	}
	// Some servers repeat the command that they didn't like.
	text := redact(err.Error(), secret, "\x00"+e.username+"\x00"+secret, string(xoauth2{e.username, secret}.response()))
	if !refused(err) {
		return errors.New("log in: " + text)
	}
	if e.tokens != nil {
		e.tokens.discard(secret)
	}
	return &loginError{fmt.Sprintf("the login of %s was refused: %s", e.username, text)}
}

// redact takes credentials out of a server's words.
func redact(text string, credentials ...string) string {
	return cmp.Or(oneLine(secrets.New(credentials...).Hide(text), 500), "no reason was given")
}
