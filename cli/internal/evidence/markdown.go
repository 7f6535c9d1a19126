package evidence

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/intent"
	"github.com/gateway/gateway/internal/view"
)

// WriteMarkdown writes a thread for people to read. It leaves out reasoning, approval codes and links, and bookkeeping.
func WriteMarkdown(out io.Writer, hide *Redactor, t Thread, standIn bool) error {
	page := markdown{hide: hide}
	opened := t.Opened.Conversation
	fmt.Fprintf(&page, "# Thread %s\n\n%s, from %s\n\n", t.ID,
		page.inline(strings.TrimSpace(opened.Channel+" "+opened.Peer)), t.Events[0].At.UTC().Format("2006-01-02 15:04 UTC"))
	if standIn {
		fmt.Fprintf(&page, "> %s\n\n", StandInNotice)
	}
	for _, e := range t.Timeline(0) {
		page.entry(e)
	}
	_, err := io.WriteString(out, page.String())
	return err
}

type markdown struct {
	strings.Builder
	hide *Redactor
}

func (m *markdown) entry(e view.Entry) {
	write := func(title string, texts ...string) {
		fmt.Fprintf(m, "**%s** (%d, %s)\n\n", m.inline(title), e.Seq, e.At.UTC().Format(time.DateTime))
		for _, text := range texts {
			m.block(text)
		}
	}
	if !e.Prompt || e.Note != "" { // of an ordinary step, only the calls are worth reading
		write(e.Heading(), e.Subject, e.Text, e.Code, strings.Join(e.Chips, "\n"), e.NoteIn(time.UTC))
	}
	for _, call := range e.Calls {
		if call.Tool != intent.Done {
			write("Call of "+call.Tool+" ["+call.State.Text+"]", call.Arguments, call.Result)
		}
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
	text = strings.TrimSpace(display.Printable(m.hide.JSON(text)))
	if text == "" {
		return
	}
	fence := "```"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	fmt.Fprintf(m, "%stext\n%s\n%s\n\n", fence, text, fence)
}
