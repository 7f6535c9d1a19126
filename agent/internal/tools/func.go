package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Func is a tool written in Go.
type Func struct {
	Name        string
	Description string
	// Parameters is the JSON Schema of its arguments.
	Parameters json.RawMessage
	// Run may be called concurrently. An error that wraps [ErrUnknown] says that it may have had its effect.
	Run func(context.Context, Call) (string, error)
}

// Typed makes a Func whose schema is that of A. A result of type string is passed as it is, and any other as JSON.
func Typed[A, R any](name, description string, run func(context.Context, A) (R, error)) (Func, error) {
	if run == nil {
		return Func{}, fmt.Errorf("tool %s has no function", name)
	}
	schema, err := jsonschema.For[A](nil)
	if err != nil {
		return Func{}, fmt.Errorf("the arguments of tool %s: %w", name, err)
	}
	if len(schema.Types) == 2 && schema.Types[1] == "object" { // a pointer, which is never nil here
		schema.Type = "object"
		schema.Types = nil
	}
	if schema.Type != "object" {
		return Func{}, fmt.Errorf("the arguments of tool %s must be a struct or a map, not %T", name, *new(A))
	}
	parameters, err := json.Marshal(schema)
	if err != nil {
		return Func{}, fmt.Errorf("the arguments of tool %s: %w", name, err)
	}
	call := func(ctx context.Context, call Call) (string, error) {
		var arguments A
		if err := json.Unmarshal(call.Arguments, &arguments); err != nil {
			return "", fmt.Errorf("invalid arguments: %w", err)
		}
		result, err := run(context.WithValue(ctx, callKey{}, call), arguments)
		if err != nil {
			return "", err
		}
		if text, ok := any(result).(string); ok {
			return text, nil
		}
		text, err := encode(result)
		if err != nil {
			return "", unsure{fmt.Errorf("the tool ran, but its result is not JSON: %w", err)}
		}
		return text, nil
	}
	return Func{Name: name, Description: description, Parameters: parameters, Run: call}, nil
}

type callKey struct{}

// CallFrom returns the call that the context of a [Typed] tool belongs to, or the zero Call for any other context.
func CallFrom(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}

func (f Func) runner(log *slog.Logger) func(context.Context, Call) (output, error) {
	return func(ctx context.Context, call Call) (output, error) {
		text, err := guarded(ctx, log, func() (string, error) { return f.Run(ctx, call) })
		if err != nil && (ctx.Err() != nil || errors.Is(err, ErrUnknown)) {
			err = unsure{err}
		}
		return output{text: text}, err
	}
}

// encode writes JSON for a model, which has no use for HTML escapes.
func encode(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
