package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

func (p *program) newContextCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "context THREAD",
		Short: "Show what the model is sent for a thread",
		Long: `Context builds a thread's request with the code that builds real ones, under the
configuration as it is now, and shows it with the size of each part. It asks no
model. THREAD is an id, or the start of one.

With --at, it is the request that a model_response answered, or the one that
would follow any other event.`,
		Example: `  gateway context 5f0c2a
  gateway context 5f0c2a --at 7 --sizes
  gateway context 5f0c2a --raw | jq .messages`,
		Args: cobra.ExactArgs(1),
	}
	source := p.storeFlags(cmd)
	flags := cmd.Flags()
	at := flags.Int64("at", 0, "the `seq` of an event (default: the last)")
	sizes := flags.Bool("sizes", false, "show only the sizes")
	raw := flags.Bool("raw", false, "write only the request's body, byte for byte")
	asJSON := flags.Bool("json", false, "write the sizes and the request as JSON")
	cmd.MarkFlagsMutuallyExclusive("sizes", "raw", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		threads, err := source.openArchive(cmd, config.Needs{MCP: true})
		if err != nil {
			return err
		}
		defer threads.close()
		ctx := cmd.Context()
		out := cmd.OutOrStdout()
		t, err := evidence.Find(ctx, threads, args[0])
		if err != nil {
			return err
		}
		if *at != 0 && !slices.ContainsFunc(t.Events, func(e thread.Event) bool { return e.Seq == *at }) {
			return misuse{fmt.Errorf("--at %d: thread %s has no such event; its last is %d", *at, t.ID, t.Events[len(t.Events)-1].Seq)}
		}
		request, err := threads.contextOf(ctx, t, *at)
		if err != nil {
			return err
		}
		request.StandIn = threads.standIn
		switch {
		case *raw:
			_, err = out.Write(request.Request)
			evidence.WriteNotice(cmd.ErrOrStderr(), request.StandIn)
		case *asJSON:
			err = evidence.WriteJSON(out, request)
		case *sizes:
			request.WriteSizes(out)
		default:
			request.WriteText(out)
			request.WriteSizes(out)
		}
		return err
	}
	return cmd
}

// contextOf builds a request here, so that an edit shows at once, unless it needs what only the running gateway can read.
func (a *archive) contextOf(ctx context.Context, t evidence.Thread, at int64) (*evidence.Context, error) {
	if running, ok := a.Source.(evidence.Running); ok && t.DrawsOnStore(a.cfg) {
		fmt.Fprintln(a.stderr, "note: the running gateway built this request, to include memories and attachments. It knows of no edit since its start.")
		built, err := running.Client.Prompt(ctx, t.ID, at)
		return evidence.NewContext(t, at, agent.Prompt{Agent: built.Agent, Model: built.Model, Body: built.Body}, built.Pieces), err
	}
	agents, err := a.agents(ctx, a.cfg, nil)
	if err != nil {
		return nil, err
	}
	prompt, err := agents.Prompt(ctx, t.ID, t.Events, at)
	if err != nil {
		return nil, err
	}
	return evidence.NewContext(t, at, prompt, agents.Pieces(prompt)), nil
}
