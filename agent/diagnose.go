package agent

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/gateway/gateway/agent/internal/model"
	"github.com/gateway/gateway/agent/internal/tools"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
)

// Diagnose tries, side by side, each model and MCP server that an agent uses. It is for `gateway doctor`.
func Diagnose(ctx context.Context, cfg *config.Config) []diagnosis.Finding {
	used := map[string]bool{}
	for _, agent := range cfg.Agents {
		for name := agent.Model; name != "" && !used[name]; name = cfg.Models[name].Fallback {
			used[name] = true
		}
	}
	findings := make([][]diagnosis.Finding, len(used)+1)
	var checks sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(used)) {
		checks.Go(func() { findings[i] = model.Diagnose(ctx, name, cfg.Models[name]) })
	}
	findings[len(used)] = tools.Diagnose(ctx, cfg)
	checks.Wait()
	return slices.Concat(findings...)
}
