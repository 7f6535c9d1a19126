package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/eval"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

type evalFlags struct {
	eval.Options
	source          *configSource
	model, junit    string
	asJSON, verbose bool
}

func (p *program) newEvalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval {DIR | FILE}...",
		Short: "Play written cases to an agent, and check what it does",
		Long: `Eval plays YAML cases to the real loop and the configured model. No message is sent,
and every tool gives the case's own results. It exits with 1 if a case fails.

Without --config or GATEWAY_CONFIG, it takes the gateway.yaml beside the cases
or one directory above them. docs/evals.md describes a case.`,
		Example: `  gateway eval evals --repeat 5 --junit report.xml
  gateway eval examples/revenue --ablate
  gateway eval examples/flights --model stand-in`,
	}
	f := &evalFlags{source: p.configFlag(cmd)}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", modelUsage)
	flags.IntVar(&f.Repeat, "repeat", 1, "play each case `n` times")
	flags.IntVar(&f.Parallel, "parallel", 4, "play `n` trials at a time")
	flags.Float64Var(&f.MinPassRate, "min-pass-rate", 1, "the `share` of a case's trials that must pass")
	flags.DurationVar(&f.Timeout, "timeout", 5*time.Minute, "the longest that one trial may take")
	flags.BoolVar(&f.Ablate, "ablate", false, "play each case in full, and without tool definitions, tool results, reasoning or history")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "also show the steps of what went right")
	flags.BoolVar(&f.asJSON, "json", false, "write every trial as JSON, in place of the table")
	flags.StringVar(&f.junit, "junit", "", "also write JUnit XML to this `file`")
	cmd.Args = f.check
	cmd.RunE = f.run
	cmd.AddCommand(p.newRecordCommand())
	return cmd
}

func (f *evalFlags) check(_ *cobra.Command, paths []string) error {
	switch {
	case len(paths) == 0:
		return errors.New("name a directory of cases, or their files")
	case f.Repeat < 1 || f.Parallel < 1 || f.Timeout <= 0:
		return errors.New("--repeat, --parallel and --timeout must be more than 0")
	case !(f.MinPassRate > 0 && f.MinPassRate <= 1):
		return errors.New("--min-pass-rate is a share above 0 and up to 1, such as 0.8")
	case slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(f.junit))):
		return fmt.Errorf("--junit would overwrite %s; give it a file for the report, such as report.xml", f.junit)
	}
	return nil
}

// configFile prefers the configuration that lies with the cases to the working directory's.
func (f *evalFlags) configFile(cases []*eval.Case) (config.File, error) {
	if chosen := f.source.chosen(); chosen.Path != "" {
		return chosen, nil
	}
	var path string
	for _, c := range cases {
		own := configBeside(c.File)
		path = cmp.Or(path, own)
		if own != path && own != "" {
			return config.File{}, fmt.Errorf("the cases belong to both %s and %s; run one's at a time, or choose one with --config", path, own)
		}
	}
	return config.File{Path: cmp.Or(path, f.source.file().Path)}, nil
}

func configBeside(file string) string {
	for _, name := range []string{"gateway.yaml", "gateway.yml", "../gateway.yaml", "../gateway.yml"} {
		path := filepath.Join(filepath.Dir(file), name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func (f *evalFlags) run(cmd *cobra.Command, paths []string) error {
	cases, err := eval.Load(paths...)
	if err != nil {
		return misuse{err}
	}
	file, err := f.configFile(cases)
	if err != nil {
		return misuse{err}
	}
	cfg, stop, err := loadWithModel(file, f.model)
	if err != nil {
		return err
	}
	defer stop()
	safe, err := evidence.Disarm(cmd.Context(), cfg, f.source.program.added)
	if err != nil {
		return err
	}
	runner, err := eval.NewRunner(safe, cases)
	if err != nil {
		return misuse{err}
	}
	var junit *os.File
	if f.junit != "" { // before the model is paid for
		junit, err = os.Create(f.junit)
		if err != nil {
			return misuse{fmt.Errorf("--junit: %w", err)}
		}
		defer junit.Close()
	}
	f.Progress = progressBar(cmd.ErrOrStderr(), "trials")
	report, err := runner.Run(cmd.Context(), f.Options)
	if err != nil {
		return err
	}
	if f.asJSON {
		err = evidence.WriteJSON(cmd.OutOrStdout(), report)
	} else {
		report.WriteText(cmd.OutOrStdout(), f.verbose)
	}
	if junit != nil {
		err = errors.Join(err, report.WriteJUnit(junit), junit.Close())
	}
	if err == nil && !report.OK {
		err = errors.New("the eval failed")
	}
	return err
}

func (p *program) newRecordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record THREAD",
		Short: "Turn a stored thread into a case",
		Long: `Record writes a case to standard output. It has the thread's messages, answers,
decisions and tool results, and expects the same calls with the same arguments.
Replies become notes, since a model rarely words one the same way twice.`,
		Example: `  gateway eval record 5f0c2a > evals/refund.yaml`,
		Args:    cobra.ExactArgs(1),
	}
	source := p.storeFlags(cmd)
	patterns := cmd.Flags().StringArray("redact", nil, redactUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		threads, err := source.openArchive(cmd, config.Needs{})
		if err != nil {
			return err
		}
		defer threads.close()
		hide, err := evidence.NewRedactor(threads.cfg, *patterns, false)
		if err != nil {
			return misuse{fmt.Errorf("--redact: %w", err)}
		}
		t, err := evidence.Find(cmd.Context(), threads, args[0])
		if err != nil {
			return err
		}
		c, warnings, err := eval.Record(cmd.Context(), threads, t, hide)
		if err != nil {
			return err
		}
		text, err := c.YAML()
		if err != nil {
			return err
		}
		for _, warning := range warnings {
			fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
		}
		if threads.standIn {
			text = append([]byte("# "+evidence.StandInNotice+"\n"), text...)
		}
		_, err = cmd.OutOrStdout().Write(text)
		return err
	}
	return cmd
}
