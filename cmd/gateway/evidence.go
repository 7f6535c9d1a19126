package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/doctor"
	"github.com/gateway/gateway/internal/evidence"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// loadFor reads a configuration, and asks for credentials only in the parts that a command needs.
func loadFor(path string, needs evidence.Needs) (*config.Config, error) {
	if path == "" {
		return new(configSource).load()
	}
	cfg, err := evidence.Load(path, needs)
	if err != nil {
		return nil, misuse{err}
	}
	return cfg, nil
}

// archive is the threads that a command reads.
type archive struct {
	evidence.Source
	cfg *config.Config
	// store is nil if a running gateway holds the file, and is asked in its place.
	store  *store.Store
	stderr io.Writer
	warned bool
	// standIn says that the stand-in gave the responses, going by the configuration and by the threads read so far.
	standIn bool
}

// openArchive opens the store of the configuration at a path, or the one at storeURL.
func openArchive(cmd *cobra.Command, path, storeURL string, needs evidence.Needs) (*archive, error) {
	needs.Store = storeURL == ""
	cfg, err := loadFor(path, needs)
	if err != nil && path == "" && storeURL != "" && !needs.MCP {
		cfg, err = &config.Config{}, nil // only what builds requests needs agents
	}
	if err != nil {
		return nil, err
	}
	if storeURL != "" {
		cfg.Store.URL = config.Secret(storeURL)
	}
	file, isFile := doctor.StoreFile(string(cfg.Store.URL))
	if _, err := os.Stat(file); isFile && errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no store at %s; check store.url, or name the store with --store.\n"+
			"For a running `gateway demo`, set GATEWAY_CONFIG to the config that it printed", file)
	}
	a := &archive{cfg: cfg, stderr: cmd.ErrOrStderr(), standIn: evidence.UsesStandIn(cfg)}
	cfg.Store.WaitReplicas = 0
	switch a.store, err = openStore(cfg.Store); {
	case err == nil:
		a.Source = evidence.Stored{Store: a.store}
	case !strings.Contains(err.Error(), "in use by another process"):
		return nil, err
	case cfg.Admin.Token == "" || storeURL != "":
		return nil, fmt.Errorf("a running gateway holds the store %s. Stop it, or give it an admin.token and "+
			"name its configuration, without --store, so that the threads can be read through its admin API", file)
	default:
		a.Source = evidence.Running{Client: admin.Client{URL: "http://" + dialable(cfg.Admin.Listen), Token: string(cfg.Admin.Token)}}
		if _, err := a.List(cmd.Context(), ""); err != nil {
			return nil, fmt.Errorf("another process holds the store %s, and its admin API can't be read: %w.\n"+
				"Stop it, or check that admin.listen and admin.token are the ones that it runs with", file, err)
		}
	}
	return a, nil
}

func (a *archive) close() {
	if a.store != nil {
		_ = a.store.Close() // nothing was written
	}
}

// Events implements evidence.Source.
func (a *archive) Events(ctx context.Context, id thread.ID) ([]thread.Event, error) {
	events, err := a.Source.Events(ctx, id)
	a.standIn = a.standIn || evidence.ShowsStandIn(events)
	return events, err
}

// agents returns those of a configuration, with no channel and no tool that runs.
func (a *archive) agents(ctx context.Context, cfg *config.Config, through *evidence.Witness) (*agent.Service, error) {
	agents, err := evidence.Inert(ctx, cfg, a.store, through)
	if err != nil && ctx.Err() == nil {
		err = misuse{err}
	}
	return agents, err
}

// warnOfGaps says, once, that a thread's requests can't be rebuilt in full.
func (a *archive) warnOfGaps(cfg *config.Config, t evidence.Thread) {
	if a.store == nil && !a.warned && t.DrawsOnStore(cfg) {
		a.warned = true
		fmt.Fprintln(a.stderr, "warning: memories and the content of attachments are left out, since a running gateway holds the store's file. Stop it to include them.")
	}
}

// choose yields the named threads, or with no names all, as far as they pass a filter.
func (a *archive) choose(ctx context.Context, names []string, filter evidence.Filter) iter.Seq2[evidence.Thread, error] {
	all := evidence.All(ctx, a, filter.Since)
	if len(names) > 0 {
		all = evidence.Named(ctx, a, names)
	}
	return func(yield func(evidence.Thread, error) bool) {
		for t, err := range all {
			if (err != nil || filter.Takes(t)) && !yield(t, err) {
				return
			}
		}
	}
}

// filterFlags gives a command the flags that choose threads.
func filterFlags(cmd *cobra.Command) *evidence.Filter {
	filter, flags := &evidence.Filter{}, cmd.Flags()
	flags.StringVar(&filter.Agent, "agent", "", "only threads in which the agent with this `name` answered")
	flags.StringVar(&filter.Channel, "channel", "", "only threads of this `channel`: slack, email, sms, api, trigger or agent")
	flags.StringVar(&filter.Person, "person", "", "only threads in which this `person`, or this address, wrote")
	flags.StringVar(&filter.Tool, "tool", "", "only threads in which the model called this `tool`")
	flags.BoolVar(&filter.Clean, "clean", false, "only threads with no error, limit, stop, denial or failed send")
	flags.Func("since", "only threads last active since this `time`: an age such as 7d, a date, or RFC 3339", setMoment(&filter.Since))
	flags.Func("until", "only threads last active before this `time`", setMoment(&filter.Until))
	return filter
}

func setMoment(moment *time.Time) func(string) error {
	return func(text string) (err error) {
		var age config.Duration
		if text = strings.TrimSpace(text); age.UnmarshalText([]byte(text)) == nil {
			*moment = time.Now().Add(-time.Duration(age))
			return nil
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339} {
			if *moment, err = time.ParseInLocation(layout, text, time.Local); err == nil {
				return nil
			}
		}
		return errors.New("give an age such as 7d, a date such as 2026-03-02, or a time such as 2026-03-02T17:30:00Z")
	}
}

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

// progressBar draws on a terminal, and nowhere else. The function that it returns second erases the bar.
func progressBar(out io.Writer, unit string) (draw func(done, total int), erase func()) {
	const width = 30
	if file, ok := out.(*os.File); !ok || !isTerminal(file) {
		return func(int, int) {}, func() {}
	}
	var line string
	draw = func(done, total int) {
		full := width * done / max(total, 1)
		line = fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("#", full), strings.Repeat(".", width-full), done, total, unit)
		fmt.Fprint(out, "\r", line)
	}
	return draw, func() { fmt.Fprint(out, "\r", strings.Repeat(" ", len(line)), "\r") }
}
