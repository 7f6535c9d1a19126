package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

const redactUsage = "also hide what this regular `expression` matches; may be repeated"

func (p *program) newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [THREAD...]",
		Short: "Write threads as fine-tuning data or Markdown",
		Long: `Export writes the named threads, or all of them, to standard output: as JSONL in
the chat fine-tuning format, or as Markdown for people to read.

The configuration's secrets, and what its redact patterns match, are always
hidden. Names and addresses stay unless you add --anonymize.`,
		Example: `  gateway export --clean --since 30d --anonymize > train.jsonl
  gateway export 5f0c2a --format markdown --redact 'order \d+'`,
	}
	source := p.storeFlags(cmd)
	filter := filterFlags(cmd)
	flags := cmd.Flags()
	format := flags.String("format", "jsonl", "the `format`: jsonl or markdown")
	patterns := flags.StringArray("redact", nil, redactUsage)
	anonymize := flags.Bool("anonymize", false, "replace known names, mail addresses and phone numbers")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		markdown := strings.EqualFold(*format, "markdown") || strings.EqualFold(*format, "md")
		if !markdown && !strings.EqualFold(*format, "jsonl") {
			return misuse{fmt.Errorf("--format %q: use jsonl or markdown", *format)}
		}
		threads, err := source.openArchive(cmd, config.Needs{MCP: !markdown})
		if err != nil {
			return err
		}
		defer threads.close()
		hide, err := evidence.NewRedactor(threads.cfg, *patterns, *anonymize)
		if err != nil {
			return misuse{fmt.Errorf("--redact: %w", err)}
		}
		exported, err := threads.export(cmd, args, *filter, hide, markdown)
		if err != nil {
			return err
		}
		if exported == 0 {
			return errors.New("there is nothing to export: no thread passes the filters, or no model answered in those that do")
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "Exported %s.\n", evidence.Counted(exported, "thread"))
		evidence.WriteNotice(cmd.ErrOrStderr(), threads.standIn)
		return nil
	}
	return cmd
}

// export writes the chosen threads, and counts those that held anything to write.
func (a *archive) export(cmd *cobra.Command, names []string, filter evidence.Filter, hide *evidence.Redactor, markdown bool) (exported int, err error) {
	ctx := cmd.Context()
	var agents *agent.Service
	if !markdown {
		agents, err = a.agents(ctx, a.cfg, nil)
		if err != nil {
			return 0, err
		}
	}
	err = evidence.Walk(ctx, a, names, filter, func(t evidence.Thread) error {
		hide.Meet(t)
		if markdown {
			exported++
			return evidence.WriteMarkdown(cmd.OutOrStdout(), hide, t, a.standIn)
		}
		if gone := t.UnknownAgent(a.cfg); gone != "" {
			fmt.Fprintf(a.stderr, "warning: thread %s is left out, since its agent %q is not in the configuration\n", t.ID, gone)
			return nil
		}
		a.warnOfGaps(a.cfg, t)
		lines, err := evidence.WriteExamples(ctx, cmd.OutOrStdout(), agents, hide, t)
		if lines > 0 {
			exported++
		}
		return err
	})
	return exported, err
}
