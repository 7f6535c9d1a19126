package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/scaffold"
)

func (p *program) newInitCommand() *cobra.Command {
	var answers scaffold.Answers
	var yes bool
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a configuration to start from",
		Long: `Init writes a commented gateway.yaml, a prompt, a .env for the secrets, a JSON
Schema for editors and a Slack app manifest. It overwrites nothing.

In a terminal it asks whatever the flags leave open. Otherwise, or with --yes,
it takes the defaults: Slack by Socket Mode, and OpenAI.`,
		Example: `  gateway init
  gateway init bot --yes --base-url http://localhost:11434/v1 --model qwen3
  gateway init --channels email --email-address agent@example.com --your-email me@example.com`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := "."
			if len(args) > 0 {
				dir = args[0]
			}
			if err := scaffold.CheckFree(dir); err != nil {
				return err
			}
			var in io.Reader
			if !yes && isTerminal(cmd.InOrStdin()) {
				in = cmd.InOrStdin()
			}
			if err := askAnswers(cmd.Context(), &answers, in, cmd.OutOrStdout()); err != nil {
				return misuse{err}
			}
			files, err := scaffold.Write(dir, answers)
			if err == nil {
				printNextSteps(cmd.OutOrStdout(), dir, files, &answers)
			}
			return err
		},
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "ask nothing, and take the defaults")
	for _, q := range answers.Questions() {
		cmd.Flags().StringVar(q.Answer, q.Flag, "", flagUsage(q.Text))
	}
	return cmd
}

// flagUsage starts a question in lower case, as the other flags do, unless its first word is one such as URL.
func flagUsage(question string) string {
	if first, _, _ := strings.Cut(question, " "); first == strings.ToUpper(first) {
		return question
	}
	return strings.ToLower(question[:1]) + question[1:]
}

func isTerminal(in io.Reader) bool {
	file, ok := in.(*os.File)
	return ok && (isatty.IsTerminal(file.Fd()) || isatty.IsCygwinTerminal(file.Fd()))
}

// askAnswers lets Ctrl-C end the questions, though a read from the terminal can't be cancelled.
func askAnswers(ctx context.Context, answers *scaffold.Answers, in io.Reader, out io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- answers.Complete(in, out) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func printNextSteps(out io.Writer, dir string, files []scaffold.File, answers *scaffold.Answers) {
	for _, file := range files {
		if path := filepath.Join(dir, file.Name); file.Kept {
			fmt.Fprintf(out, "kept   %s, which was already there\n", path)
		} else {
			fmt.Fprintf(out, "wrote  %s\n", path)
		}
	}
	var steps []string
	if filepath.Clean(dir) != "." {
		steps = append(steps, "Change to "+dir+".")
	}
	if answers.Has("slack") {
		steps = append(steps, "At https://api.slack.com/apps, create an app from slack-manifest.json and install it.")
	}
	if answers.Has("sms") {
		steps = append(steps, "In Twilio's console, point the number's webhook at the public URL's /twilio/sms.")
	}
	if answers.Has("email") && answers.YourEmail == "" || answers.Has("sms") && answers.YourPhone == "" {
		steps = append(steps, "Add people to gateway.yaml: email and SMS admit nobody else.")
	}
	steps = append(steps,
		"Fill in .env. `gateway check` lists what is missing.",
		"Run `gateway doctor` to try each account, then `gateway serve`.")
	fmt.Fprintln(out, "\nNext:")
	for i, step := range steps {
		fmt.Fprintf(out, "  %d. %s\n", i+1, step)
	}
}

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of gateway.yaml, for editors",
		Example: "  gateway schema > gateway.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(scaffold.Schema)
			return err
		},
	}
}
