// Package doctor tries everything that a configuration uses, and says how to fix what fails.
package doctor

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
	"github.com/gateway/gateway/internal/secrets"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/internal/server/telemetry"
)

type findings = []diagnosis.Finding

// probe checks one part of the configuration.
type probe struct {
	name string
	run  func(context.Context) findings
}

// probes lists those that a configuration calls for. The slowest are last, so that the rest can be read meanwhile.
func probes(cfg *config.Config) []probe {
	all := []probe{
		{"Access", func(context.Context) findings { return checkAccess(cfg) }},
		{"Store", func(ctx context.Context) findings { return checkStore(ctx, cfg.Store) }},
	}
	for _, account := range builtin.Accounts(cfg) {
		all = append(all, probe{"channels." + account.Name, account.Diagnose})
	}
	if c := cfg.Telemetry; c.OTLPEndpoint != "" {
		all = append(all, probe{"Trace collector", func(ctx context.Context) findings { return telemetry.Diagnose(ctx, c) }})
	}
	return append(all, probe{"Models and MCP servers", func(ctx context.Context) findings { return agent.Diagnose(ctx, cfg) }})
}

// Examine runs every check side by side, and yields the findings in a fixed order, each as soon as it can.
// It sends no message and calls no tool, and is safe beside a running gateway.
func Examine(ctx context.Context, cfg *config.Config, patience time.Duration) iter.Seq[diagnosis.Finding] {
	return func(yield func(diagnosis.Finding) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		scrubber := secrets.New(cfg.Secrets()...)
		var pending []chan findings
		for _, p := range probes(cfg) {
			result := make(chan findings, 1)
			pending = append(pending, result)
			go func() { result <- p.within(ctx, patience) }()
		}
		for _, result := range pending {
			for _, f := range <-result {
				f.Problem = scrubber.Hide(f.Problem)
				f.Fix = scrubber.Hide(f.Fix)
				if !yield(f) {
					return
				}
			}
		}
	}
}

// lastWord is how long a probe that has run out of time gets to say which of its checks did.
const lastWord = 2 * time.Second

func (p probe) within(ctx context.Context, patience time.Duration) findings {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done := make(chan findings, 1)
	go func() { done <- p.run(ctx) }()
	var found findings
	select {
	case found = <-done:
	case <-time.After(patience + lastWord):
	}
	if ctx.Err() != nil {
		found = append(found, diagnosis.Finding{
			Check: p.name, Problem: fmt.Sprintf("not finished within %v", patience),
			Fix: "Check that the server can be reached from here, or allow it longer with --timeout.",
		})
	}
	return found
}
