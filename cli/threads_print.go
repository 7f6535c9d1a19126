package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/server/admin"
	"github.com/gateway/gateway/thread"
)

// terminal makes all that is written to it printable. Each write must hold whole characters.
type terminal struct{ to io.Writer }

func (t terminal) Write(text []byte) (int, error) {
	if _, err := io.WriteString(t.to, display.Printable(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// printJSON prints the result of a call, unless the call failed.
func printJSON[T any](out terminal, result T, err error) error {
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}

// hangingLines indents all lines but the first, so that none can pass for one of ours.
func hangingLines(text, indent string) string {
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+indent)
}

func localTime(at time.Time) string { return at.Local().Format(time.DateTime) }

func threadPeople(t admin.Thread) string {
	return display.Line(cmp.Or(strings.Join(t.People, ", "), t.Conversation.Peer, "-"), 24)
}

func threadState(t admin.Thread) string {
	return fmt.Sprintf("Thread %s (%s, %s) is %s. %s", t.ID, t.Conversation.Channel, t.Agent, t.Status, cmp.Or(t.Why, "Nothing is waiting for an answer."))
}

func printThreads(out terminal, threads []admin.Thread) {
	if len(threads) == 0 {
		return
	}
	table := display.NewTable(out)
	fmt.Fprintln(table, "ID\tSTATUS\tCHANNEL\tAGENT\tWITH\tACTIVE\tLATEST")
	for _, t := range threads {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Status, t.Conversation.Channel, t.Agent, threadPeople(t), localTime(t.Updated), display.Line(t.Latest, 48))
	}
	_ = table.Flush() // as with every other line, a closed output is no reason to stop
}

func printAttention(out terminal, a admin.Attention) {
	if len(a.Threads) == 0 {
		fmt.Fprintln(out, "No thread is waiting, paused or in trouble.")
	}
	for _, t := range a.Threads {
		fmt.Fprintf(out, "%s  %s  %s  %s  %s\n", t.ID, t.Status, t.Conversation.Channel, threadPeople(t), display.Line(t.Latest, 60))
		if t.Why != "" && (len(t.Troubles) == 0 || t.Status == thread.StatusPaused || t.Status == thread.StatusWaiting) {
			fmt.Fprintf(out, "  %s\n", display.Line(t.Why, 400))
		}
		for _, trouble := range t.Troubles {
			fmt.Fprintf(out, "  %s  %s  %s\n", localTime(trouble.At), trouble.Kind, trouble.Reason)
			if trouble.Retry != 0 {
				fmt.Fprintf(out, "  To send it again: gateway threads retry %s %d\n", t.ID, trouble.Retry)
			}
		}
	}
	if a.More {
		fmt.Fprintln(out, "These are the most recent. Older threads may need attention too.")
	}
	for _, part := range a.Health {
		if part.Problem != "" {
			fmt.Fprintf(out, "\n%s is failing: %s\n", part.Name, display.Line(part.Problem, 400))
		}
	}
	if len(a.Refusals) > 0 {
		fmt.Fprintln(out, "\nRefused before reaching a thread:")
	}
	for _, r := range a.Refusals {
		fmt.Fprintf(out, "  %s  %s  %s  ×%d  %s\n", localTime(r.At), r.Channel, display.Line(cmp.Or(r.From, "-"), 80), r.Count, display.Line(r.Reason, 400))
	}
}

func printEvents(out terminal, t admin.Thread, events []thread.Event) {
	for _, e := range events {
		start := fmt.Sprintf("%4d  %s  %-18s  ", e.Seq, localTime(e.At), e.Data.Type())
		fmt.Fprintln(out, start+hangingLines(eventGist(t.Conversation.Channel, e.Data), strings.Repeat(" ", len(start))))
	}
}

// eventGist has what people and the model said in full, and the start of anything else.
func eventGist(channel string, data thread.Data) string {
	switch data := data.(type) {
	case *thread.HumanMessage:
		text := strings.TrimSpace(data.Subject + "\n" + data.Text)
		for _, file := range data.Attachments {
			text += "\nAttachment: " + file.Name
		}
		return data.From.Label() + ": " + text
	case *thread.MessageQueued:
		return admin.Wording(channel, data.Message)
	case *thread.ModelResponse:
		gist := fmt.Sprintf("step %d, %d ms, %d tokens in, %d out", data.Step, data.Millis, data.Usage.Input, data.Usage.Output)
		if data.SetAside {
			gist += ", set aside"
		}
		for _, intent := range data.Intents {
			gist += "\n" + intent.Name + " " + display.Line(intent.Arguments, 200)
		}
		return gist
	case *thread.ToolResult:
		return data.Tool + ": " + display.Line(data.Result, 200)
	case *thread.ApprovalRequested:
		return fmt.Sprintf("%s %s, by %s", data.Tool, data.Arguments, strings.Join(data.By, ", "))
	case *thread.ApprovalDecided:
		verdict := "denied"
		if data.Approved {
			verdict = "approved"
		}
		if data.Refused != "" {
			verdict += ", which didn't count: " + data.Refused
		}
		return data.By.Label() + " " + verdict + "\n" + data.Comment
	case *thread.ForwardQueued:
		return data.Event.Data.Type()
	case *thread.MessageFailed:
		return fmt.Sprintf("message %d: %s", data.Message, data.Reason)
	}
	text, _ := json.Marshal(data) // it was read from JSON
	return display.Line(string(text), 200)
}

// transcript prints a thread as the person who writes to it would see it.
type transcript struct {
	out, notes terminal
	// labelled puts the speaker before each message.
	labelled bool
	why      string
}

// print shows the replies among some events, and says why, if the thread has come to rest or to grief without one.
func (s *transcript) print(events []thread.Event, t admin.Thread) {
	for _, e := range events {
		if queued, ok := e.Data.(*thread.MessageQueued); ok {
			text := admin.Wording(t.Conversation.Channel, queued.Message)
			for _, choice := range queued.Choices {
				text += "\n- " + choice
			}
			if s.labelled {
				text = hangingLines(cmp.Or(queued.By, t.Agent)+": "+text, "  ")
			}
			fmt.Fprintln(s.out, text)
		}
	}
	why := t.Why
	asksUs := len(t.Waits) == 1 && len(t.Waits[0].Who) == 0
	if asksUs || t.Status == thread.StatusRunning && len(t.Troubles) == 0 {
		why = ""
	}
	if why != "" && why != s.why {
		fmt.Fprintf(s.notes, "(%s)\n", why)
	}
	s.why = why
}
