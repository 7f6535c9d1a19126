package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/thread"
)

// Option adds something written in Go to a gateway.
type Option func(*snapshot.Extensions)

func collect(options []Option) snapshot.Extensions {
	var added snapshot.Extensions
	for _, apply := range options {
		apply(&added)
	}
	return added
}

// WithTool adds a tool whose JSON Schema comes from the struct A: its json tags name the arguments, and its jsonschema
// tags describe them. An agent lists it by name like any other, and `tools.NAME` can set its rules, such as approval.
// [agent.CallFrom] tells run who asked, and gives it an idempotency key.
func WithTool[A, R any](name, description string, run func(context.Context, A) (R, error)) Option {
	return func(o *snapshot.Extensions) {
		tool, err := agent.NewTool(name, description, run)
		if o.Err = errors.Join(o.Err, err); err == nil {
			o.Tools = append(o.Tools, tool)
		}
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

// WithLogger replaces the logger that `log` configures.
func WithLogger(logger *slog.Logger) Option {
	return func(o *snapshot.Extensions) { o.Logger = logger }
}
