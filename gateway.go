// Package gateway puts AI agents behind Slack, email and SMS.
//
// [Run] is all that the gateway command does. Call it from your own program to add tools, channels or renderings
// of the context that are written in Go.
package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/channels/email"
	"github.com/gateway/gateway/channels/slack"
	"github.com/gateway/gateway/channels/sms"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/answer"
	"github.com/gateway/gateway/internal/host"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/retention"
	"github.com/gateway/gateway/internal/scrub"
	"github.com/gateway/gateway/internal/telemetry"
	"github.com/gateway/gateway/internal/triggers"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// Check reports what Run would refuse in a configuration. It opens and contacts nothing.
func Check(cfg *config.Config, options ...Option) error {
	o := collect(options)
	_, channelsErr := factories(cfg, o)
	_, agentsErr := agent.New(cfg, agent.Options{Tools: o.tools, Renderers: o.renderers})
	_, triggersErr := triggers.New(cfg.Triggers, nil, nil, slog.New(slog.DiscardHandler))
	return errors.Join(o.err, channelsErr, agentsErr, triggersErr)
}

func factories(cfg *config.Config, o options) (map[string]channels.Factory, error) {
	all := maps.Clone(o.channels)
	if c := cfg.Channels.Slack; c != nil {
		all[thread.ChannelSlack] = slack.New(*c)
	}
	if c := cfg.Channels.Email; c != nil {
		all[thread.ChannelEmail] = email.New(*c)
	}
	if c := cfg.Channels.SMS; c != nil {
		all[thread.ChannelSMS] = sms.New(*c, cfg.PublicURL)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels.Custom)) {
		if o.channels[name] == nil {
			return nil, cfg.Errorf("channels.custom."+name, "no channel of this name was added; a Go program adds one with gateway.WithChannel")
		}
	}
	return all, nil
}

// Run serves until ctx ends. It then finishes the sends and tools that are under way, hands its threads back, and returns nil.
func Run(ctx context.Context, cfg *config.Config, options ...Option) error {
	o := collect(options)
	makers, err := factories(cfg, o)
	if err = errors.Join(o.err, err); err != nil {
		return err
	}
	hosts, metrics, err := assemble(cfg, o)
	if err != nil {
		return err
	}
	defer hosts.Store.Close()
	defer metrics.Close()
	fires, err := triggers.New(cfg.Triggers, hosts.Agents, hosts.Store, hosts.Log)
	if err != nil {
		return err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// Intake outlives the agents, so that the receipts of their last sends are still stored.
	intake := newParts(ctx, fail)
	defer intake.stop()

	public := http.NewServeMux()
	public.Handle("GET /healthz", healthz(hosts))
	public.Handle("GET /readyz", readyz(ctx, hosts.Store))
	public.Handle("POST /hooks/{trigger}", fires)
	public.Handle("/answer/{token}", answer.Page{Store: hosts.Store, Agents: hosts.Agents, People: hosts.People})
	for _, name := range slices.Sorted(maps.Keys(makers)) {
		adapter, err := makers[name](hosts.For(name))
		if err != nil {
			return fmt.Errorf("channels.%s: %w", name, err)
		}
		hosts.Agents.Attach(name, adapter)
		if router, ok := adapter.(channels.Router); ok {
			for pattern, handler := range router.Routes() {
				public.Handle(pattern, handler)
			}
		}
		intake.start("channels."+name, adapter.Run)
	}
	// The public port comes last, so that /readyz answers only once every listener is bound.
	if cfg.Admin.Token != "" {
		if err := intake.serve(cfg, "admin.listen", cfg.Admin.Listen, adminHandler(hosts, metrics), hosts.Log); err != nil {
			return err
		}
	}
	if err := intake.serve(cfg, "listen", cfg.Listen, public, hosts.Log); err != nil {
		return err
	}
	intake.start("journal", func(ctx context.Context) error { hosts.Journal.Run(ctx); return nil })
	hosts.Log.Info("serving", "listen", cfg.Listen, "channels", slices.Sorted(maps.Keys(makers)))

	var work sync.WaitGroup
	work.Go(func() { fires.Run(ctx) })
	work.Go(func() { retention.Run(ctx, hosts.Store, hosts.Agents, time.Duration(cfg.Store.Retention), hosts.Log) })
	hosts.Agents.Run(ctx)
	work.Wait()
	hosts.Log.Info("stopped")
	if failure, ok := errors.AsType[*partError](context.Cause(ctx)); ok {
		return failure
	}
	return nil
}

// assemble builds the parts that the channels and the admin port share.
func assemble(cfg *config.Config, o options) (_ *host.Hosts, metrics *telemetry.Telemetry, err error) {
	h := &host.Hosts{Config: cfg, People: people.New(cfg.People), Health: &host.Health{}, Log: o.logger}
	if h.Scrub, err = scrub.New(cfg.Secrets(), nil); err != nil {
		return nil, nil, err
	}
	if h.Log == nil {
		h.Log = newLogger(cfg.Log, h.Scrub)
	}
	h.Store, err = store.Open(string(cfg.Store.URL), store.Options{
		Prefix: cfg.Store.Prefix, Lease: time.Duration(cfg.Store.Lease), WaitReplicas: cfg.Store.WaitReplicas, Logger: h.Log,
	})
	if err != nil {
		return nil, nil, cfg.Errorf("store.url", "%v", err)
	}
	if metrics, err = telemetry.New(cfg, h.Health, h.Log); err == nil {
		h.Agents, err = agent.New(cfg, agent.Options{Store: h.Store, Logger: h.Log, Tools: o.tools, Renderers: o.renderers, Observer: metrics})
		if err != nil {
			metrics.Close()
		}
	}
	if err != nil {
		return nil, nil, errors.Join(err, h.Store.Close())
	}
	h.Tracer, h.Journal = metrics, &host.Journal{Store: h.Store, Log: h.Log, Count: metrics.Refused}
	return h, metrics, nil
}

func newLogger(cfg config.Log, secrets *scrub.Scrubber) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.Level)) // the configuration allows only slog's own names
	out, options := secrets.Writer(os.Stderr), &slog.HandlerOptions{Level: level}
	if cfg.Format == "text" {
		return slog.New(slog.NewTextHandler(out, options))
	}
	return slog.New(slog.NewJSONHandler(out, options))
}
