package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/thread"
)

// Option adds something written in Go to a gateway.
type Option func(*options)

type options struct {
	tools     []agent.Tool
	channels  map[string]channels.Factory
	renderers map[string]agent.Renderer
	logger    *slog.Logger
	err       error
}

func collect(all []Option) options {
	o := options{channels: map[string]channels.Factory{}, renderers: map[string]agent.Renderer{}}
	for _, apply := range all {
		apply(&o)
	}
	return o
}

// WithTool adds a tool whose JSON Schema comes from the struct A: its json tags name the arguments, and its jsonschema
// tags describe them. An agent lists it by name like any other, and `tools.NAME` can set its rules, such as approval.
// [agent.CallFrom] tells run who asked, and gives it an idempotency key.
func WithTool[A, R any](name, description string, run func(context.Context, A) (R, error)) Option {
	return func(o *options) {
		tool, err := agent.NewTool(name, description, run)
		if o.err = errors.Join(o.err, err); err == nil {
			o.tools = append(o.tools, tool)
		}
	}
}

var builtIn = []string{
	thread.ChannelSlack, thread.ChannelEmail, thread.ChannelSMS, thread.ChannelAPI, thread.ChannelTrigger, thread.ChannelAgent,
	thread.ChannelLink,
}

// WithChannel adds a channel. `channels.custom.NAME` sets its agent and whom it admits.
func WithChannel(name string, factory channels.Factory) Option {
	return func(o *options) {
		if name == "" || slices.Contains(builtIn, name) || o.channels[name] != nil {
			o.err = errors.Join(o.err, fmt.Errorf("the channel name %q is empty or taken", name))
		}
		o.channels[name] = factory
	}
}

// WithRenderer adds a way to show a thread to the model. An agent chooses it with `context: NAME`.
func WithRenderer(name string, renderer agent.Renderer) Option {
	return func(o *options) { o.renderers[name] = renderer }
}

// WithLogger replaces the logger that `log` configures.
func WithLogger(logger *slog.Logger) Option {
	return func(o *options) { o.logger = logger }
}
