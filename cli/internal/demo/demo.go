// Package demo runs a real gateway in a sandbox, and serves one page on which to play all the people around it.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/server/snapshot"
)

// The choices of model.
const (
	// ModelAuto is the one that OPENAI_API_KEY or OPENAI_BASE_URL points to, or else the stand-in.
	ModelAuto = "auto"
	// ModelStandIn is the stand-in, whatever is set.
	ModelStandIn = "stand-in"
	// ModelConfig is those of the configuration file.
	ModelConfig = "config"
)

const usualAddress = "127.0.0.1:8090"

// Options shape a demo. The zero value runs the built-in deploy bot.
type Options struct {
	// Config is the path of a user's configuration.
	Config string
	// Listen is the page's address, on loopback. The default is port 8090 or, if that is taken, a free one.
	Listen string
	// Store is the URL of a store that outlives the demo.
	Store string
	Model string
	// Added is what the program adds. Its embedded configuration runs unless Config names another.
	Added []gateway.Option
}

// Demo is a running demo.
type Demo struct {
	Box *sandbox.Sandbox
	// URL is the page's.
	URL string
	// ConfigPath is a configuration file with which other commands reach this gateway.
	ConfigPath string
	// Model names the real model, and is empty for the stand-in.
	Model string

	setup  setup
	server *http.Server
	// control keeps a restart from racing another, or the end.
	control sync.Mutex
	closed  bool
}

// Start returns once the gateway is ready and the page is served. What the user must mend is a [sandbox.UsageError].
func Start(ctx context.Context, o Options) (_ *Demo, err error) {
	world, err := sandboxOptions(o)
	if err != nil {
		return nil, sandbox.UsageError{Err: err}
	}
	listener, err := listen(o.Listen)
	if err != nil {
		return nil, err
	}
	d := &Demo{URL: "http://" + listener.Addr().String()}
	d.Box, err = sandbox.Start(world)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if world.File != "" { // the deploy bot has no use for a program's Go, whose names might clash with its own
		d.Box.Gateway.Options = o.Added
	}
	if err := d.startGateway(ctx); err != nil {
		return nil, errors.Join(err, listener.Close(), d.Box.Close())
	}
	d.server = &http.Server{Handler: d.handler(), ReadHeaderTimeout: 10 * time.Second}
	go d.server.Serve(listener) //nolint:errcheck // it ends only with Close
	return d, nil
}

func (d *Demo) startGateway(ctx context.Context) (err error) {
	cfg := d.Box.Config
	if err := gateway.Check(cfg, d.Box.Gateway.Options...); err != nil {
		return sandbox.UsageError{Err: err}
	}
	for _, agent := range cfg.Agents {
		if model := cfg.Models[agent.Model]; model.BaseURL != d.Box.Model.URL() {
			d.Model = max(d.Model, model.Name)
		}
	}
	// The terminal is for the addresses, and the page for what happens.
	cfg.Log.Format = "text"
	if cfg.Log.Level == "info" {
		cfg.Log.Level = "warn"
	}
	d.setup, err = newSetup(d.Box, d.Model)
	if err != nil {
		return sandbox.UsageError{Err: err}
	}
	d.ConfigPath, err = d.Box.Gateway.WriteConfig()
	if err != nil {
		return err
	}
	d.Box.ArmTriggers()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return d.Box.Gateway.Start(ctx)
}

// Close stops everything, and removes the temporary files.
func (d *Demo) Close() error {
	_ = d.server.Close()
	d.control.Lock()
	defer d.control.Unlock()
	d.closed = true
	return d.Box.Close()
}

func (d *Demo) restart(ctx context.Context) error {
	d.control.Lock()
	defer d.control.Unlock()
	if d.closed {
		return errors.New("the demo has ended")
	}
	// A tab that closes midway must not leave the gateway stopped.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return d.Box.Gateway.Restart(ctx)
}

func listen(address string) (net.Listener, error) {
	if address == "" {
		if listener, err := net.Listen("tcp", usualAddress); err == nil {
			return listener, nil
		}
		address = "127.0.0.1:0"
	}
	host, port, err := net.SplitHostPort(address)
	host = cmp.Or(host, "127.0.0.1")
	if err != nil || !isLoopback(host) {
		return nil, sandbox.UsageError{Err: fmt.Errorf("--listen %q: give a loopback address such as %s; whoever reaches the page can act as anyone", address, usualAddress)}
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; leave out --listen, and a free port is found", err)
	}
	return listener, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func sandboxOptions(o Options) (sandbox.Options, error) {
	file := config.File{Path: o.Config}
	if o.Config == "" {
		file = snapshot.Collect(o.Added).Config
	}
	world := sandbox.Options{File: file.Path, FS: file.FS, StoreURL: o.Store, KeepToolsURL: file.Path != ""}
	// Loading would take a relative path to start at the configuration, which may be a temporary one.
	if path, ok := strings.CutPrefix(o.Store, "file:"); ok && path != "" {
		path, err := filepath.Abs(path)
		if err != nil {
			return world, err
		}
		world.StoreURL = "file:" + path
	}
	switch cmp.Or(o.Model, ModelAuto) {
	case ModelStandIn:
		return world, nil
	case ModelConfig:
		if file.Path == "" {
			return world, errors.New("--model config needs --config")
		}
		world.KeepModels = true
		return world, nil
	case ModelAuto:
		return world, modelFromEnvironment(&world, file.Dir())
	}
	return world, fmt.Errorf("--model %q: use %s, %s or %s", o.Model, ModelAuto, ModelStandIn, ModelConfig)
}

func modelFromEnvironment(world *sandbox.Options, dir string) error {
	lookup, err := config.Environment(dir)
	if err != nil {
		return err
	}
	isSet := func(name string) bool {
		value, _ := lookup(name)
		file, _ := lookup(name + "_FILE")
		return value+file != ""
	}
	if !isSet("OPENAI_API_KEY") && !isSet("OPENAI_BASE_URL") {
		return nil
	}
	cfg, err := config.FromEnv(func(name string) (string, bool) {
		if !strings.HasPrefix(name, "OPENAI_") {
			return "", false
		}
		return lookup(name)
	})
	if err != nil {
		return fmt.Errorf("%w\nTo leave that model out, add --model stand-in", err)
	}
	// A key alone is for the models that the file chose. A URL is a choice of its own.
	world.RealModel = new(cfg.Models["default"])
	world.KeepModels = !isSet("OPENAI_BASE_URL")
	return nil
}
