package evidence

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/store"
)

// Disarmed is a configuration and a program's renderers. The model is offered every tool, and none can act.
type Disarmed struct {
	// Config has all tools under Tools: also the program's own, and those of MCP servers.
	Config    *config.Config
	renderers map[string]agent.Renderer
}

// Disarm asks the MCP servers for their lists, and nothing else.
func Disarm(ctx context.Context, cfg *config.Config, added snapshot.Extensions) (Disarmed, error) {
	safe, err := agent.Disarm(ctx, cfg, added.Tools)
	return Disarmed{Config: safe, renderers: added.Renderers}, errors.Join(added.Err, err)
}

// Build returns a snapshot that logs nothing, and in which answer takes the place of every tool. The transport may be nil.
func (d Disarmed) Build(transport http.RoundTripper, answer func(tool, arguments string) (string, error)) (*snapshot.Snapshot, error) {
	added := snapshot.Extensions{Renderers: d.renderers, Transport: transport, Logger: slog.New(slog.DiscardHandler)}
	for name := range d.Config.Tools {
		added.Tools = append(added.Tools, agent.Tool{Name: name, Run: func(_ context.Context, call agent.Call) (string, error) {
			return answer(name, string(call.Arguments))
		}})
	}
	return snapshot.Build(d.Config, added)
}

// Agents returns agents that can build prompts and ask their models, but have no channel.
// The store is only read, for memory and attachments. It and the transport may be nil.
func (d Disarmed) Agents(from *store.Store, transport http.RoundTripper) (*agent.Service, error) {
	snap, err := d.Build(transport, func(string, string) (string, error) { return "", errors.ErrUnsupported })
	if err != nil {
		return nil, err
	}
	return agent.New(snap.Catalog, from, nil), nil
}
