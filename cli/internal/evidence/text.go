package evidence

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/display"
)

// Indent makes text printable, and starts each of its lines with a prefix.
func Indent(prefix, text string) string {
	lines := strings.Split(display.Printable(strings.TrimRight(text, "\n")), "\n")
	for i, line := range lines {
		lines[i] = prefix + line
		if line == "" {
			lines[i] = strings.TrimRight(prefix, " ")
		}
	}
	return strings.Join(lines, "\n")
}

// WriteNotice ends a report that a stand-in had a part in.
func WriteNotice(out io.Writer, standIn bool) {
	if standIn {
		fmt.Fprintf(out, "\n%s\n", StandInNotice)
	}
}

// Number shows at most one decimal.
func Number(value float64) string { return JSON(math.Round(value*10) / 10) }

// Seconds shows a duration to the millisecond, or to the second if it is long.
func Seconds(value float64) string {
	d := time.Duration(value * float64(time.Second))
	if d >= time.Minute {
		return d.Round(time.Second).String()
	}
	return d.Round(time.Millisecond).String()
}

// Counted writes a number with its noun, which takes an s in the plural.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Decode reads JSON. Whole numbers are int64, so that a long id keeps its digits, and others are float64.
func Decode(text string) (value any, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return nil, false
	}
	return mapLeaves(value, func(leaf any) any {
		number, ok := leaf.(json.Number)
		if !ok {
			return leaf
		}
		if whole, err := number.Int64(); err == nil {
			return whole
		}
		if fraction, err := number.Float64(); err == nil {
			return fraction
		}
		return leaf
	}), true
}

// mapLeaves changes, in place, each value of decoded JSON that is neither an object nor a list.
func mapLeaves(value any, change func(any) any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = mapLeaves(v[key], change)
		}
	case []any:
		for i := range v {
			v[i] = mapLeaves(v[i], change)
		}
	default:
		return change(value)
	}
	return value
}

// Canonical spells equal arguments alike.
func Canonical(arguments string) string {
	if value, ok := Decode(cmp.Or(strings.TrimSpace(arguments), "{}")); ok {
		return JSON(value)
	}
	return arguments
}

// JSON writes a value on one line, for people and models, who have no use for HTML escapes.
func JSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return "(" + err.Error() + ")"
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// WriteJSON writes a report, indented.
func WriteJSON[T any](out io.Writer, report T) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
