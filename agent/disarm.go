package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/gateway/gateway/agent/internal/tools"
	"github.com/gateway/gateway/config"
)

// Disarm returns a copy of a configuration in which no tool has anything to run, so that each needs a [Tool] of its name.
// The model is offered the same tools under the same rules. MCP servers are asked for their lists, and nothing else.
func Disarm(ctx context.Context, cfg *config.Config) (*config.Config, error) {
	safe := *cfg
	safe.MCP, safe.Tools, safe.Agents = nil, map[string]config.Tool{}, maps.Clone(cfg.Agents)
	for name, tool := range cfg.Tools {
		tool.HTTP = nil
		safe.Tools[name] = tool
	}
	offers, err := listServers(ctx, cfg)
	if err != nil {
		return nil, err
	}
	for name, agent := range cfg.Agents {
		var names config.Strings
		for _, entry := range agent.Tools {
			if _, isServer := cfg.MCP[entry]; !isServer {
				names = append(names, entry)
			}
			for _, tool := range offers[entry] {
				names = append(names, tool.Name)
			}
		}
		agent.Tools = names
		safe.Agents[name] = agent
	}
	for server, offered := range offers {
		for _, tool := range offered {
			safe.Tools[tool.Name] = config.Tool{
				Description: tool.Description, Parameters: checkable(tool.Schema.JSON()), Idempotent: tool.Idempotent,
				For: tool.For, Approval: tool.Approval, MaxResultBytes: cfg.MCP[server].MaxResultBytes,
			}
		}
	}
	return &safe, nil
}

// listServers returns the tools of each MCP server.
func listServers(ctx context.Context, cfg *config.Config) (map[string][]*tools.Tool, error) {
	// The other tools are there only for their names, which those of a server's tools must avoid.
	named := *cfg
	named.Tools = map[string]config.Tool{}
	var inert []Tool
	for name := range cfg.Tools {
		inert = append(inert, Tool{Name: name, Run: func(context.Context, Call) (string, error) { return "", nil }})
	}
	set, err := tools.New(&named, inert, slog.New(slog.DiscardHandler))
	if err != nil {
		return nil, err
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	running.Go(func() { set.Run(ctx) })
	set.Ready(ctx)

	offers, health := map[string][]*tools.Tool{}, set.Health()
	for _, server := range slices.Sorted(maps.Keys(health)) {
		if err := health[server]; err != nil {
			return nil, fmt.Errorf("list the tools of the MCP server %s: %w", server, err)
		}
		offers[server] = set.Named([]string{server})
	}
	return offers, ctx.Err()
}

var schemaPattern = regexp.MustCompile(`"pattern":"(?:[^"\\]|\\.)*"`)

// checkable blanks the patterns of a schema that only its own server can check, such as those that look ahead.
func checkable(schema json.RawMessage) config.JSON {
	if _, err := tools.NewSchema(schema); err == nil {
		return config.JSON(schema)
	}
	return schemaPattern.ReplaceAll(schema, []byte(`"pattern":""`))
}
