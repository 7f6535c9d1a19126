// Package gateway puts AI agents behind Slack, email and SMS.
//
// [Run] is all that the gateway command does. Call it from your own program to add tools, channels or renderings
// of the context that are written in Go.
package gateway

import (
	"context"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server"
)

// Run serves until ctx ends. It then finishes the sends and tools that are under way, hands its threads back, and returns nil.
func Run(ctx context.Context, cfg *config.Config, options ...Option) error {
	return server.Run(ctx, cfg, collect(options))
}

// Check reports what Run would refuse in a configuration. It opens and contacts nothing.
func Check(cfg *config.Config, options ...Option) error {
	return server.Check(cfg, collect(options))
}
