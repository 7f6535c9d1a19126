package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/internal/view"
	"github.com/gateway/gateway/thread"
)

func (p *program) newChatCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chat",
		Short: "Talk to an agent of a running gateway",
		Long: `Chat sends each line that you type to an agent, and prints its replies as they
come, even those that follow a reminder or someone's approval. The agent's tools
and contacts are the real ones. Ctrl-D leaves, and the thread stays.

` + adminHelp,
		Example: `  gateway chat
  gateway chat --agent deploybot
  gateway chat --thread 5f0c2a9d41b7e8a3c6d1f204`,
		Args: cobra.NoArgs,
	}
	source := p.adminFlags(cmd)
	agent := cmd.Flags().String("agent", "", "the agent's `name`, if there are several")
	id := cmd.Flags().String("thread", "", "go on with the thread that has this `id`")
	cmd.MarkFlagsMutuallyExclusive("agent", "thread")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := source.client()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithCancelCause(cmd.Context())
		defer cancel(nil)
		c := &chat{
			client: client, agent: *agent, fail: cancel, updates: make(chan admin.Detail), prompts: isTerminal(cmd.InOrStdin()),
			transcript: transcript{out: terminal{cmd.OutOrStdout()}, notes: terminal{cmd.ErrOrStderr()}, labelled: true},
		}
		if err := c.open(ctx, thread.ID(strings.TrimSpace(*id))); err != nil {
			return err
		}
		return c.run(ctx, readLines(ctx, cmd.InOrStdin(), cancel))
	}
	return cmd
}

type chat struct {
	transcript
	client  admin.Client
	agent   string
	prompts bool
	fail    context.CancelCauseFunc
	updates chan admin.Detail
	// id is empty until the first line starts a thread.
	id thread.ID
	// sent is the seq of our last message.
	sent int64
}

// open finds a wrong address, token or id before anyone has typed. It shows what an earlier thread has said.
func (c *chat) open(ctx context.Context, id thread.ID) error {
	if id == "" {
		_, err := c.client.List(ctx, url.Values{"limit": {"1"}})
		return err
	}
	detail, err := c.client.Get(ctx, id)
	if err != nil {
		return err
	}
	if channel := detail.Conversation.Channel; channel != thread.ChannelAPI {
		return fmt.Errorf("this thread's replies go out by %s; `gateway threads fork %s` makes a copy to chat with", channel, detail.ID)
	}
	v := view.Of(detail.ID, detail.Events, nil)
	for _, e := range v.Timeline(0) {
		if m := v.Message(e.Seq); m != nil {
			c.printReply(detail.Thread, m)
		} else if e.Kind == view.KindPerson {
			fmt.Fprintln(c.out, hangingLines("> "+e.Text, "  "))
		}
	}
	c.follow(ctx, detail.ID, detail.Seq)
	return nil
}

func (c *chat) follow(ctx context.Context, id thread.ID, after int64) {
	c.id = id
	go func() {
		c.fail(c.client.Follow(ctx, id, after, func(events []thread.Event, t admin.Thread) bool {
			select {
			case c.updates <- admin.Detail{Thread: t, Events: events}:
				return true
			case <-ctx.Done():
				return false
			}
		}))
	}()
}

// run takes a line only while the agent is at rest, so that piped lines are answered one by one, the last included.
func (c *chat) run(ctx context.Context, lines <-chan string) error {
	for resting := c.id == ""; ; {
		var next <-chan string
		if resting {
			next = lines
			c.prompt("> ")
		}
		select {
		case <-ctx.Done():
			c.prompt("\n")
			return context.Cause(ctx)
		case update := <-c.updates:
			if resting {
				c.prompt("\r")
			}
			c.print(update.Events, update.Thread)
			resting = update.Seq >= c.sent && update.Status != thread.StatusRunning
		case line, more := <-next:
			if !more {
				c.prompt("\n")
				return nil
			}
			if line == "" {
				continue
			}
			if err := c.send(ctx, line); err != nil {
				return err
			}
			resting = false
		}
	}
}

func (c *chat) send(ctx context.Context, text string) error {
	if c.id != "" {
		receipt, err := c.client.Do(ctx, c.id, admin.Message{Text: text})
		c.sent = receipt.Seq
		return err
	}
	receipt, err := c.client.Launch(ctx, admin.Launch{Agent: c.agent, Text: text})
	if err != nil {
		return err
	}
	fmt.Fprintf(c.notes, "(To come back: gateway chat --thread %s)\n", receipt.ID)
	c.follow(ctx, receipt.ID, receipt.Seq)
	return nil
}

// prompt writes our own control characters, which only a person at a terminal wants.
func (c *chat) prompt(text string) {
	if c.prompts {
		fmt.Fprint(c.notes.to, text)
	}
}

// readLines closes its channel at the end of the input. Reading can't be interrupted, hence the goroutine.
func readLines(ctx context.Context, in io.Reader, fail context.CancelCauseFunc) <-chan string {
	lines := make(chan string)
	go func() {
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, 1<<20)
		for scanner.Scan() {
			select {
			case lines <- strings.TrimSpace(strings.TrimPrefix(scanner.Text(), "\uFEFF")):
			case <-ctx.Done():
				return
			}
		}
		if err := scanner.Err(); err != nil {
			fail(fmt.Errorf("read a line of up to 1 MiB: %w", err))
			return
		}
		close(lines)
	}()
	return lines
}
