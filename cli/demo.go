package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/demo"
	"github.com/gateway/gateway/internal/sandbox"
)

func (p *program) newDemoCommand() *cobra.Command {
	options := demo.Options{Added: p.options}
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try the gateway in a browser, with no account or key",
		Long: `Demo starts the real gateway among local Slack, Twilio and mail servers, and
serves one page on which you play the people who talk to it.

With OPENAI_API_KEY or OPENAI_BASE_URL set, it uses that model. Otherwise a
rule-based stand-in answers. With --config or an embedded configuration, your
own tools are really called, and channels written in Go really run.`,
		Example: `  gateway demo
  gateway demo --config examples/support/gateway.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := demo.Start(cmd.Context(), options)
			if errors.As(err, new(sandbox.UsageError)) {
				return misuse{err}
			} else if err != nil {
				return err
			}
			printDemo(cmd.OutOrStdout(), d)
			<-cmd.Context().Done()
			return d.Close()
		},
	}
	flags := cmd.Flags()
	usual := "a deploy bot"
	if p.added.Config.Path != "" {
		usual = "the embedded one"
	}
	flags.StringVarP(&options.Config, "config", "c", "", "run the agents of this configuration `file` (default: "+usual+")")
	flags.StringVar(&options.Listen, "listen", "", "the page's loopback `address` (default 127.0.0.1:8090, or a free port)")
	flags.StringVar(&options.Store, "store", "", "keep threads at this `URL`, file:PATH or redis://… (default: a temporary file)")
	flags.StringVar(&options.Model, "model", demo.ModelAuto, "`which` model answers: auto, stand-in, or config for the file's own")
	_ = cmd.MarkFlagFilename("config", "yaml", "yml") // fails only for a flag that doesn't exist
	return cmd
}

func printDemo(out io.Writer, d *demo.Demo) {
	model := cmp.Or(d.Model, "a rule-based stand-in; set OPENAI_API_KEY for a real one")
	fmt.Fprintf(out, `Open %s

  model     %s
  console   %s
  token     %s
  config    %s

Other commands reach this demo with that file, as --config or GATEWAY_CONFIG. Ctrl-C ends it.
`, d.URL, model, d.Box.Gateway.AdminURL(), d.Box.Gateway.Token(), d.ConfigPath)
}
