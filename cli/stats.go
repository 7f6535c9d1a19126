package cli

import (
	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

func (p *program) newStatsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stats [THREAD...]",
		Short: "Count steps, calls, errors, approvals and tokens across threads",
		Long: `Stats reads the named threads, or all of them, and shows steps and tokens per run,
the time to approval, and each tool's calls, repeats and errors. The filters
choose whole threads.`,
		Example: `  gateway stats
  gateway stats --since 7d --agent support --json`,
	}
	source := p.storeFlags(cmd)
	filter := filterFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "write the figures as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		threads, err := source.openArchive(cmd, config.Needs{})
		if err != nil {
			return err
		}
		defer threads.close()
		stats := evidence.NewStats()
		err = evidence.Walk(cmd.Context(), threads, args, *filter, func(t evidence.Thread) error {
			stats.Add(t)
			return nil
		})
		if err != nil {
			return err
		}
		stats.StandIn = threads.standIn
		if *asJSON {
			return evidence.WriteJSON(cmd.OutOrStdout(), stats)
		}
		stats.WriteText(cmd.OutOrStdout())
		return nil
	}
	return cmd
}
