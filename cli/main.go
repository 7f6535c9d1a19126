// Package cli is the gateway's command line, for the stock binary and for a program that adds Go of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // small images and Windows have no time zone database

	"github.com/spf13/cobra"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/internal/server/snapshot"
)

const (
	exitFailed = 1
	// exitMisuse is for a wrong command line or configuration, which no restart will cure.
	exitMisuse      = 2
	exitInterrupted = 130
)

// Help lists commands in the order in which people need them.
func init() { cobra.EnableCommandSorting = false }

// Main runs the command that the process's arguments name, and exits. Every command knows what the options add.
func Main(options ...gateway.Option) {
	os.Exit(execute(untilSignal(), newProgram(options...).newRootCommand()))
}

// program is what all commands share: what the caller of [Main] added.
type program struct {
	options []gateway.Option
	added   snapshot.Extensions
}

func newProgram(options ...gateway.Option) *program {
	return &program{options: options, added: snapshot.Collect(options)}
}

func (p *program) newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "gateway",
		Short: "One AI agent behind Slack, email and SMS",
		Long: `gateway puts one AI agent behind Slack, email and SMS.

It exits with 0 on success, 1 on failure, and 2 if the command line or the
configuration is wrong.`,
		Example: `  gateway demo      try it, with no account or key
  gateway init      write a configuration
  gateway doctor    try everything that is configured
  gateway serve     run it`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Set up and run:", p.newDemoCommand(), p.newInitCommand(), p.newCheckCommand(), p.newDoctorCommand(), p.newServeCommand())
	group("Work with a running gateway:", p.newThreadsCommand(), p.newChatCommand())
	group("Test and improve an agent:", p.newContextCommand(), p.newEvalCommand(), p.newReplayCommand(), p.newExportCommand(), p.newStatsCommand())
	group("Look after the store:", p.newBackupCommand(), p.newRestoreCommand(), p.newEraseCommand())
	root.AddCommand(newSchemaCommand(), newVersionCommand())
	return root
}

// untilSignal returns a context that the first signal cancels, for a graceful stop. A second ends the process at once.
func untilSignal() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel()
		<-signals
		os.Exit(exitInterrupted)
	}()
	return ctx
}

// misuse marks an error that the user must fix before trying again.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

// execute runs a command line, reports its error and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	started := false
	// Cobra's complaints about the command line come before this hook, but for those about missing and clashing flags.
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return exitInterrupted
	case !started:
		root.PrintErrf("gateway: %v\nSee `%s --help`.\n", err, cmd.CommandPath())
		return exitMisuse
	case errors.As(err, new(misuse)):
		root.PrintErrln(err) // no prefix, so that editors find the file and line
		return exitMisuse
	}
	root.PrintErrln("gateway:", err)
	return exitFailed
}

// release is set by scripts/release.sh and the Dockerfile.
var release string

// version is the release's name, or else what the Go toolchain made of the commit.
func version() string {
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	return cmp.Or(release, built)
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "gateway %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
