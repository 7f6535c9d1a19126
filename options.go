package gateway

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/thread"
)

// Option adds something written in Go to a gateway.
type Option func(*snapshot.Extensions)

// WithTool adds a tool whose JSON Schema comes from the struct A: its json tags name the arguments, and its jsonschema
// tags describe them. An agent lists it by name like any other, and `tools.NAME` can set its rules, such as approval.
// [agent.CallFrom] tells run who asked, and gives it an idempotency key.
func WithTool[A, R any](name, description string, run func(context.Context, A) (R, error)) Option {
	return func(o *snapshot.Extensions) {
		tool, err := agent.NewTool(name, description, run)
		if err != nil {
			o.Err = errors.Join(o.Err, err)
			return
		}
		o.Tools = append(o.Tools, tool)
	}
}

// WithChannel adds a channel. `channels.custom.NAME` sets its agent and whom it admits.
func WithChannel(name string, factory channels.Factory) Option {
	return func(o *snapshot.Extensions) {
		taken := append(builtin.Names(), thread.ChannelAPI, thread.ChannelTrigger, thread.ChannelAgent, thread.ChannelLink)
		if name == "" || slices.Contains(taken, name) || o.Channels[name] != nil {
			o.Err = errors.Join(o.Err, fmt.Errorf("the channel name %q is empty or taken", name))
		}
		if o.Channels == nil {
			o.Channels = map[string]channels.Factory{}
		}
		o.Channels[name] = factory
	}
}

// WithRenderer adds a way to show a thread to the model. An agent chooses it with `context: NAME`.
func WithRenderer(name string, renderer agent.Renderer) Option {
	return func(o *snapshot.Extensions) {
		if o.Renderers == nil {
			o.Renderers = map[string]agent.Renderer{}
		}
		o.Renderers[name] = renderer
	}
}

// WithConfigFS names the program's own configuration, which is read as by [config.LoadFS]. The commands of cli.Main use
// it unless --config or GATEWAY_CONFIG names another, and so does gatewaytest. [Run] and [Check] use the one that they are given.
func WithConfigFS(files fs.FS, path string) Option {
	return func(o *snapshot.Extensions) { o.Config = config.File{FS: files, Path: path} }
}

// WithLogger replaces the logger that `log` configures.
func WithLogger(logger *slog.Logger) Option {
	return func(o *snapshot.Extensions) { o.Logger = logger }
}
