package cli

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

const modelUsage = "ask the model with this `name` under models, or stand-in for the rules in demo.yaml (default: each agent's own)"

// loadWithModel reads a configuration whose agents are to be put to the model that --model chose. stop ends a stand-in.
func loadWithModel(path, model string) (_ *config.Config, stop func(), err error) {
	if model == standin.Name {
		return loadWithStandIn(path)
	}
	cfg, err := loadFor(path, evidence.Needs{Model: true, MCP: true})
	if err != nil {
		if _, other := evidence.Load(path, evidence.Needs{MCP: true}); other == nil {
			err = misuse{fmt.Errorf("%w\nTo try the command with no model, add --model stand-in", err)}
		}
		return nil, nil, err
	}
	if _, known := cfg.Models[model]; !known && model != "" {
		names := append(slices.Sorted(maps.Keys(cfg.Models)), standin.Name)
		return nil, nil, misuse{fmt.Errorf("--model %q is not in the configuration; choose from %s", model, strings.Join(names, ", "))}
	}
	evidence.UseModel(cfg, model)
	return cfg, func() {}, nil
}

func loadWithStandIn(path string) (_ *config.Config, stop func(), err error) {
	cfg, err := loadFor(path, evidence.Needs{MCP: true})
	if err != nil {
		return nil, nil, err
	}
	if stop, err = evidence.UseStandIn(cfg, filepath.Join(filepath.Dir(path), "demo.yaml")); err != nil {
		return nil, nil, misuse{err}
	}
	return cfg, stop, nil
}
