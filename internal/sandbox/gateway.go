package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/remote"
	"github.com/gateway/gateway/internal/sandbox/local"
)

// Gateway is one replica's place in the sandbox: its ports and its configuration. It can run in this process, or as a
// child process on the file that WriteConfig gives, and it keeps its place through restarts. Use it from one goroutine.
type Gateway struct {
	Config *config.Config
	// Options are passed to gateway.Run.
	Options []gateway.Option

	box  *Sandbox
	file string
	// stop ends the gateway and waits for it. It is nil unless one runs in this process.
	stop func() error
}

// unpooled keeps no connection, since the gateway may restart before the next request.
var unpooled = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// AddGateway makes room for another replica, which takes its turn at the webhooks. Replicas need a Redis store.
func (s *Sandbox) AddGateway() (*Gateway, error) {
	public, admin, err := s.reserveAddresses()
	if err != nil {
		return nil, err
	}
	cfg := *s.Config
	cfg.Listen = public
	cfg.Admin.Listen = admin
	return s.add(&cfg), nil
}

func (s *Sandbox) add(cfg *config.Config) *Gateway {
	s.mu.Lock()
	defer s.mu.Unlock()
	g := &Gateway{Config: cfg, box: s, file: filepath.Join(s.Dir, fmt.Sprintf("gateway-%d.yaml", len(s.gateways)+1))}
	s.gateways = append(s.gateways, g)
	var urls []string
	for _, g := range s.gateways {
		urls = append(urls, g.URL())
	}
	s.Slack.SetGateway(urls...)
	s.Twilio.SetGateway(cfg.PublicURL, urls...)
	return g
}

// URL is that of the public port.
func (g *Gateway) URL() string { return "http://" + g.Config.Listen }

// AdminURL is that of the admin API and the console.
func (g *Gateway) AdminURL() string { return "http://" + g.Config.Admin.Listen }

// Token is the admin API's.
func (g *Gateway) Token() string { return string(g.Config.Admin.Token) }

// WriteConfig writes Config as it now is to a file in the sandbox's private directory, and returns its path.
func (g *Gateway) WriteConfig() (string, error) {
	text, err := encode(g.Config)
	if err != nil {
		return "", err
	}
	return g.file, os.WriteFile(g.file, text, 0o600)
}

// Start runs the gateway in this process, and returns once it is ready. ctx bounds only that wait.
func (g *Gateway) Start(ctx context.Context) error {
	if g.stop != nil {
		return errors.New("the gateway is already running")
	}
	serving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	ctx, giveUp := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		defer giveUp()
		ended <- gateway.Run(serving, g.Config, g.Options...)
	}()
	g.stop = func() error {
		cancel()
		return <-ended
	}
	if err := g.Ready(ctx); err != nil {
		return cmp.Or(g.Stop(), err)
	}
	return nil
}

// Ready waits until the gateway, wherever it runs, hears all three channels.
func (g *Gateway) Ready(ctx context.Context) error {
	slack := g.Config.Channels.Slack
	email := g.Config.Channels.Email
	for !g.answers(ctx) || slack != nil && slack.AppToken != "" && g.box.Slack.Sockets() == 0 {
		if !remote.Pause(ctx, 10*time.Millisecond) {
			return fmt.Errorf("waiting for the gateway: %w", ctx.Err())
		}
	}
	if email == nil || email.IMAP == nil {
		return nil
	}
	return g.box.Mail.WaitForReader(ctx)
}

func (g *Gateway) answers(ctx context.Context) bool {
	reply, err := local.Call(ctx, unpooled, http.MethodGet, g.URL()+"/readyz", nil, "")
	return err == nil && reply.StatusCode == http.StatusOK
}

// Stop ends the gateway gracefully, if it runs in this process, and returns what gateway.Run did.
func (g *Gateway) Stop() error {
	stop := g.stop
	if stop == nil {
		return nil
	}
	g.stop = nil
	return stop()
}

// Restart stops the gateway and starts it again, on the same ports and store.
func (g *Gateway) Restart(ctx context.Context) error {
	if err := g.Stop(); err != nil {
		return err
	}
	return g.Start(ctx)
}
