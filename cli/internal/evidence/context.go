package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/thread"
)

// Context is a model's request at one point of a thread.
type Context struct {
	Thread thread.ID `json:"thread"`
	At     int64     `json:"at"`
	Agent  string    `json:"agent"`
	Model  string    `json:"model"`
	// StandIn says that the thread's responses are the stand-in's.
	StandIn bool   `json:"stand_in"`
	Sizes   []Size `json:"sizes"`
	Bytes   int    `json:"bytes"`
	// Usage is set if the event is a response, and is what was counted for the request that it answered.
	Usage   *thread.Usage   `json:"usage,omitempty"`
	Request json.RawMessage `json:"request"`

	pieces []agent.Piece
}

// Size is how much of a request one part takes.
type Size struct {
	Part  string `json:"part"`
	Count int    `json:"count"`
	Bytes int    `json:"bytes"`
}

// NewContext measures the prompt that was built for an event of a thread. A seq of zero means the last event.
func NewContext(t Thread, at int64, prompt agent.Prompt, pieces []agent.Piece) *Context {
	c := &Context{Thread: t.ID, At: cmp.Or(at, t.Seq), Agent: prompt.Agent, Model: prompt.Model, Bytes: len(prompt.Body), Request: prompt.Body, pieces: pieces}
	for _, step := range t.Steps {
		if step.Seq == at && step.Response != nil {
			c.Usage = &step.Usage
		}
	}
	for _, part := range agent.PieceParts {
		size := Size{Part: part}
		for _, piece := range c.pieces {
			if piece.Part == part {
				size.Count++
				size.Bytes += piece.Bytes
			}
		}
		c.Sizes = append(c.Sizes, size)
	}
	return c
}

// WriteText shows the request piece by piece.
func (c *Context) WriteText(out io.Writer) {
	var last string
	for _, piece := range c.pieces {
		if piece.Part != last {
			fmt.Fprintf(out, "── %s\n", piece.Part)
		}
		last = piece.Part
		fmt.Fprintf(out, "%s\n\n", Indent("   ", piece.Text))
	}
}

// bytesPerToken is the usual figure for English. No tokenizer fits every model.
const bytesPerToken = 4

// WriteSizes shows how much of the request each part takes.
func (c *Context) WriteSizes(out io.Writer) {
	fmt.Fprintf(out, "Thread %s at event %d, for the agent %s and the model %s\n\n", c.Thread, c.At, c.Agent, c.Model)
	table := display.NewTable(out)
	fmt.Fprintln(table, "PART\tCOUNT\tBYTES\t~TOKENS\tSHARE")
	row := func(name, count string, bytes int) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%.0f%%\n", name, count, bytes, bytes/bytesPerToken, 100*float64(bytes)/float64(c.Bytes))
	}
	rest := c.Bytes
	for _, size := range c.Sizes {
		row(size.Part, fmt.Sprint(size.Count), size.Bytes)
		rest -= size.Bytes
	}
	row("settings and framing", "", rest)
	row("total", "", c.Bytes)
	_ = table.Flush()
	if c.Usage != nil {
		fmt.Fprintf(out, "\nThe stored response counted %d input tokens.\n", c.Usage.Input)
	}
	WriteNotice(out, c.StandIn)
}
