package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

type replayFlags struct {
	source                *storeSource
	filter                *evidence.Filter
	from, model           string
	parallel              int
	all, asJSON, exitCode bool
}

func (p *program) newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay THREAD... --config NEW",
		Short: "Ask a new prompt or model at each decision of stored threads",
		Long: `Replay asks the agents of --config at each point where a model decided something in
a stored thread, and shows where the intents differ. Each question holds the
stored history, so one difference doesn't cause the next.

It costs one model call for each decision. It sends no message, runs no tool and
changes no thread. Filters can choose the threads in place of their ids.`,
		Example: `  gateway replay 5f0c2a 91be07 --config new.yaml
  gateway replay --since 1d --tool refund --model cheap`,
	}
	f := &replayFlags{source: p.storeFlags(cmd), filter: filterFlags(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "read the threads of this configuration `file` (default $GATEWAY_CONFIG, ./gateway.yaml, or --config)")
	flags.StringVar(&f.model, "model", "", modelUsage)
	flags.IntVar(&f.parallel, "parallel", 4, "ask `n` questions at a time")
	flags.BoolVar(&f.all, "all", false, "also show the decisions that are the same, or only reworded")
	flags.BoolVar(&f.asJSON, "json", false, "write every decision as JSON")
	flags.BoolVar(&f.exitCode, "exit-code", false, "exit with 1 if any decision is different")
	cmd.Args = func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) == 0 && *f.filter == evidence.Filter{}:
			return errors.New("name the threads, or choose them with a filter such as --since 1d")
		case f.parallel < 1:
			return errors.New("--parallel must be at least 1")
		}
		return nil
	}
	cmd.RunE = f.run
	return cmd
}

func (f *replayFlags) run(cmd *cobra.Command, names []string) error {
	ctx := cmd.Context()
	file := f.source.config.file()
	cfg, stop, err := loadWithModel(file, f.model)
	if err != nil {
		return err
	}
	defer stop()
	from := configSource{program: f.source.config.program, flag: f.from}
	if own := from.file(); own.Path != "" {
		file = own
	}
	threads, err := f.source.archiveOf(cmd, file, config.Needs{})
	if err != nil {
		return err
	}
	defer threads.close()
	var chosen []evidence.Thread
	err = evidence.Walk(ctx, threads, names, *f.filter, func(t evidence.Thread) error {
		threads.warnOfGaps(cfg, t)
		chosen = append(chosen, t)
		return nil
	})
	if err != nil {
		return err
	}
	var witness evidence.Witness
	agents, err := threads.agents(ctx, cfg, &witness)
	if err != nil {
		return err
	}
	hide, err := evidence.NewRedactor(cfg, nil, false)
	if err != nil {
		return err
	}
	replay, err := evidence.RunReplay(ctx, agents, hide, chosen, f.parallel, progressBar(cmd.ErrOrStderr(), "decisions"))
	if err != nil {
		return err
	}
	replay.StandIn = witness.StandIn() || threads.standIn
	return f.report(cmd, replay)
}

func (f *replayFlags) report(cmd *cobra.Command, replay *evidence.Replay) error {
	if len(replay.Decisions) == 0 {
		return errors.New("there is nothing to replay: no thread passes the filters, or no model answered in those that do")
	}
	if !f.asJSON {
		replay.WriteText(cmd.OutOrStdout(), f.all)
	} else if err := evidence.WriteJSON(cmd.OutOrStdout(), replay); err != nil {
		return err
	}
	if n := replay.Count(evidence.Failed); n > 0 {
		return fmt.Errorf("%s could not be replayed", evidence.Counted(n, "decision"))
	}
	if n := replay.Count(evidence.Different); n > 0 && f.exitCode {
		return fmt.Errorf("%s differed", evidence.Counted(n, "decision"))
	}
	return nil
}
