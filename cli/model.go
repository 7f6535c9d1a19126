package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

const modelUsage = "ask the model with this `name` under models, or stand-in for the rules in demo.yaml (default: each agent's own)"

// loadWithModel reads a configuration whose agents are to be put to the model that --model chose. stop ends a stand-in.
func loadWithModel(file config.File, model string) (_ *config.Config, stop func(), err error) {
	cfg, err := loadNeeded(file, config.Needs{Model: model != standin.Name, MCP: true})
	if err != nil {
		if _, other := file.LoadFor(config.Needs{MCP: true}); other == nil {
			err = misuse{fmt.Errorf("%w\nTo try the command with no model, add --model stand-in", err)}
		}
		return nil, nil, err
	}
	if model == standin.Name {
		stop, err := evidence.UseStandIn(cfg, file.Beside("demo.yaml"))
		if err != nil {
			return nil, nil, misuse{err}
		}
		return cfg, stop, nil
	}
	if _, known := cfg.Models[model]; !known && model != "" {
		names := append(slices.Sorted(maps.Keys(cfg.Models)), standin.Name)
		return nil, nil, misuse{fmt.Errorf("--model %q is not in the configuration; choose from %s", model, strings.Join(names, ", "))}
	}
	evidence.UseModel(cfg, model)
	return cfg, func() {}, nil
}
