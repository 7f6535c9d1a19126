// Package gateway puts AI agents behind Slack, email and SMS.
//
// Its options add tools, channels and renderings of the context that are written in Go. Give them to cli.Main for a
// program with every command, or to [Run], which is all that the serve command does. docs/go.md lists what is promised.
package gateway

import (
	"context"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/server/snapshot"
)

// Run serves until ctx ends. It then finishes the sends and tools that are under way, hands its threads back, and returns nil.
func Run(ctx context.Context, cfg *config.Config, options ...Option) error {
	return server.Run(ctx, cfg, snapshot.Collect(options))
}

// Check reports what Run would refuse in a configuration. It opens and contacts nothing.
func Check(cfg *config.Config, options ...Option) error {
	return server.Check(cfg, snapshot.Collect(options))
}
