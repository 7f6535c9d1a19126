// Package server wires a gateway together, and runs it.
package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/server/admin/console"
	"github.com/gateway/gateway/internal/server/intake"
	"github.com/gateway/gateway/internal/server/intake/answer"
	"github.com/gateway/gateway/internal/server/intake/triggers"
	"github.com/gateway/gateway/internal/server/retention"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/internal/server/telemetry"
	"github.com/gateway/gateway/store"
)

// Check reports what Run would refuse.
func Check(cfg *config.Config, added snapshot.Extensions) error {
	_, err := build(cfg, added)
	return err
}

func build(cfg *config.Config, added snapshot.Extensions) (*snapshot.Snapshot, error) {
	snap, err := snapshot.Build(cfg, added)
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels.Custom)) {
		if added.Channels[name] == nil {
			err = errors.Join(err, cfg.Errorf("channels.custom."+name, "no channel of this name was added; a Go program adds one with gateway.WithChannel"))
		}
	}
	_, triggersErr := triggers.New(cfg.Triggers, nil, nil, slog.New(slog.DiscardHandler))
	return snap, errors.Join(err, triggersErr)
}

// Run serves until ctx ends. It then finishes the sends and tools that are under way, hands its threads back, and returns nil.
func Run(ctx context.Context, cfg *config.Config, added snapshot.Extensions) error {
	snap, err := build(cfg, added)
	if err != nil {
		return err
	}
	makers := snap.Channels
	hosts, metrics, err := assemble(snap)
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
	listeners := newParts(ctx, fail)
	defer listeners.stop()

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
		listeners.start("channels."+name, adapter.Run)
	}
	// The public port comes last, so that /readyz answers only once every listener is bound.
	if cfg.Admin.Token != "" {
		if err := listeners.serve(cfg, "admin.listen", cfg.Admin.Listen, console.Handler(admin.Handler(hosts, metrics.Handler())), hosts.Log); err != nil {
			return err
		}
	}
	if err := listeners.serve(cfg, "listen", cfg.Listen, public, hosts.Log); err != nil {
		return err
	}
	listeners.start("journal", func(ctx context.Context) error { hosts.Journal.Run(ctx); return nil })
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
func assemble(snap *snapshot.Snapshot) (_ *intake.Hosts, metrics *telemetry.Telemetry, err error) {
	cfg := snap.Config
	h := &intake.Hosts{Snapshot: snap, Health: &intake.Health{}}
	h.Store, err = store.Open(string(cfg.Store.URL), store.Options{
		Prefix: cfg.Store.Prefix, Lease: time.Duration(cfg.Store.Lease), WaitReplicas: cfg.Store.WaitReplicas, Logger: h.Log,
	})
	if err != nil {
		return nil, nil, cfg.Errorf("store.url", "%v", err)
	}
	if metrics, err = telemetry.New(cfg, h.Health, h.Log); err != nil {
		return nil, nil, errors.Join(err, h.Store.Close())
	}
	h.Agents = agent.New(snap.Catalog, h.Store, metrics)
	h.Tracer, h.Journal = metrics, &intake.Journal{Store: h.Store, Log: h.Log, Count: metrics.Refused}
	return h, metrics, nil
}
