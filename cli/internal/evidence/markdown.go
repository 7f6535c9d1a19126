package evidence

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// WriteMarkdown writes a thread for people to read. It leaves out reasoning, approval codes and links, and bookkeeping.
func WriteMarkdown(out io.Writer, hide *Redactor, t Thread, standIn bool) error {
	page := markdown{hide: hide}
	opened := t.Opened().Conversation
	fmt.Fprintf(&page, "# Thread %s\n\n%s, from %s\n\n", t.ID,
		page.inline(strings.TrimSpace(opened.Channel+" "+opened.Peer)), t.Events[0].At.UTC().Format("2006-01-02 15:04 UTC"))
	if standIn {
		fmt.Fprintf(&page, "> %s\n\n", StandInNotice)
	}
	for _, e := range t.Events {
		page.event(e)
	}
	_, err := io.WriteString(out, page.String())
	return err
}

type markdown struct {
	strings.Builder
	hide *Redactor
}

func (m *markdown) event(e thread.Event) {
	entry := func(title, text string) {
		fmt.Fprintf(m, "**%s** (%d, %s)\n\n", m.inline(title), e.Seq, e.At.UTC().Format(time.DateTime))
		m.block(text)
	}
	calls := func(who string, calls []Call) {
		for _, call := range calls {
			switch speech := call.Speech(); {
			case speech.Message != "" && speech.Asks():
				entry(strings.TrimSpace(who+" asks "+speech.To), speech.Message)
			case speech.Message != "" && speech.To != "":
				entry(who+" to "+speech.To, speech.Message)
			case speech.Message != "":
				entry(who, speech.Message)
			default:
				entry(who+" calls "+call.Tool, call.Arguments)
			}
		}
	}
	switch data := e.Data.(type) {
	case *thread.HumanMessage:
		if data.Press != nil {
			entry(data.From.Label()+" presses "+string(data.Press.Action), data.Text)
			return
		}
		text := data.Text
		if data.Subject != "" {
			text = "Subject: " + data.Subject + "\n\n" + text
		}
		for _, file := range data.Attachments {
			text += "\n[" + file.Name + "]"
		}
		entry(data.From.Label(), text)
	case *thread.Trigger:
		entry("Trigger "+data.Name, data.Text+"\n\n"+data.Body)
	case *thread.ReminderDue:
		entry("Reminder", data.Message)
	case *thread.Prefetched:
		calls("The gateway", Calls(&thread.ModelResponse{Intents: data.Intents}))
	case *thread.ModelResponse:
		if !data.SetAside {
			calls(data.Agent, Calls(data))
		}
	case *thread.ToolResult:
		if data.Tool != Done {
			entry("Result of "+data.Tool, data.Result)
		}
	case *thread.Error:
		entry("Error in "+cmp.Or(data.Tool, "the response"), data.Message)
	case *thread.ApprovalRequested:
		entry("Approval of "+data.Tool+" is asked of "+strings.Join(data.By, ", "), string(data.Arguments))
	case *thread.ApprovalDecided:
		verb := map[bool]string{true: " approves", false: " denies"}[data.Approved]
		if data.Refused != "" {
			verb += ", which doesn't count"
		}
		entry(data.By.Label()+verb, cmp.Or(data.Refused, data.Comment+"\n"+string(data.Arguments)))
	case *thread.ContactRequested:
		if card := data.Message.Card; card != nil {
			entry("Another thread asks for approval of "+card.Tool, string(card.Arguments))
		} else {
			entry("From another thread", data.Message.Text)
		}
	case *thread.OperatorMessage:
		entry("Operator "+data.By, data.Text)
	case *thread.MessageFailed:
		entry("A message was not delivered", data.Reason)
	case *thread.RunEnded:
		entry("The run ends at the limit: "+data.Limit, data.Detail)
	case *thread.Summary:
		entry("Summary", data.Text)
	case *thread.Paused, *thread.Resumed, *thread.Stopped:
		entry("The thread is "+data.Type(), "")
	}
}

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>&~|#$]")
	backticks = regexp.MustCompile("`+")
)

func (m *markdown) inline(text string) string {
	return markup.ReplaceAllString(strings.Join(strings.Fields(display.Printable(m.hide.Text(text))), " "), `\$0`)
}

// block fences text, so that nothing in it can pass for an entry, or load an image when the page is opened.
func (m *markdown) block(text string) {
	if text = strings.TrimSpace(display.Printable(m.hide.JSON(text))); text == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	fmt.Fprintf(m, "%stext\n%s\n%s\n\n", fence, text, fence)
}
