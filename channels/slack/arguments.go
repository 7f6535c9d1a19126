package slack

import (
	"encoding/json"
	"strings"

	"github.com/gateway/gateway/internal/display"
)

// showArguments lays arguments out for a code block, which three backticks would end.
func showArguments(arguments json.RawMessage, indent bool) (string, error) {
	text, err := display.RevealArguments(arguments, indent)
	return strings.ReplaceAll(text, fence, "``\\u0060"), err
}

// editable returns the arguments in a form that fits a modal's input, or "" if there is none.
func editable(arguments json.RawMessage) string {
	for _, indent := range []bool{true, false} {
		if text, err := showArguments(arguments, indent); err == nil && len(text) <= maxText {
			return text
		}
	}
	return ""
}
