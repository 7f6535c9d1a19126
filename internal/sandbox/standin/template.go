package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// template makes a value from a script's YAML, with each {{ expression }} in its strings filled in.
type template func(scope) (any, error)

func compile(value any) (template, error) {
	switch value := value.(type) {
	case string:
		return compileText(value)
	case []any:
		return compileList(value)
	case map[string]any:
		var keys []string
		var values []any
		for key, item := range value {
			keys, values = append(keys, key), append(values, item)
		}
		list, err := compileList(values)
		return func(s scope) (any, error) {
			filled, err := list(s)
			all := map[string]any{}
			for i, item := range filled.([]any) {
				all[keys[i]] = item
			}
			return all, err
		}, err
	default:
		return func(scope) (any, error) { return value, nil }, nil
	}
}

func compileList(values []any) (_ template, err error) {
	parts := make([]template, len(values))
	for i, value := range values {
		if parts[i], err = compile(value); err != nil {
			return nil, err
		}
	}
	return func(s scope) (_ any, err error) {
		all := make([]any, len(parts))
		for i := 0; i < len(parts) && err == nil; i++ {
			all[i], err = parts[i](s)
		}
		return all, err
	}, nil
}

var hole = regexp.MustCompile(`(?s)\{\{(.+?)\}\}`)

// compileText keeps the type of a text that is one expression and nothing else.
func compileText(text string) (template, error) {
	text = strings.TrimSpace(text)
	programs := map[string]*vm.Program{}
	for _, m := range hole.FindAllStringSubmatch(text, -1) {
		var err error
		if programs[m[0]], err = compileExpression(m[1]); err != nil {
			return nil, err
		}
	}
	return func(s scope) (_ any, err error) {
		if whole, ok := programs[text]; ok {
			return evaluate(whole, s)
		}
		filled := hole.ReplaceAllStringFunc(text, func(source string) string {
			value, failure := evaluate(programs[source], s)
			err = errors.Join(err, failure)
			return show(value)
		})
		return filled, err
	}, nil
}

func compileExpression(source string, options ...expr.Option) (*vm.Program, error) {
	return expr.Compile(strings.TrimSpace(source), append(options, expr.Env(scope{}),
		expr.Function("calc", func(a ...any) (any, error) { return calculate(show(a[0])) }, new(func(any) float64)),
		expr.Function("fail", func(a ...any) (any, error) { return nil, errors.New(show(a[0])) }, new(func(any) any)),
		expr.Function("decode", func(a ...any) (any, error) { return decoded(show(a[0])), nil }, new(func(any) any)),
		expr.Function("show", func(a ...any) (any, error) { return show(a[0]), nil }, new(func(any) string)),
		expr.Function("fixed", func(a ...any) (any, error) {
			number, err := strconv.ParseFloat(show(a[0]), 64)
			return strconv.FormatFloat(number, 'f', a[1].(int), 64), err
		}, new(func(any, int) string)),
		expr.Function("extract", func(a ...any) (any, error) { return extract(show(a[0]), show(a[1])) }, new(func(any, string) string)),
	)...)
}

// evaluate reports a failure without the expression's source, since a model or a person reads it.
func evaluate(program *vm.Program, s scope) (any, error) {
	value, err := expr.Run(program, s)
	if located, ok := errors.AsType[*file.Error](err); ok {
		return nil, errors.New(located.Message)
	}
	return value, err
}

// extract returns a pattern's first match in a text or, if it has groups, its last group.
func extract(text, pattern string) (string, error) {
	re, err := regexp.Compile("(?is)" + pattern)
	if err != nil {
		return "", err
	}
	if m := re.FindStringSubmatch(text); m != nil {
		return m[len(m)-1], nil
	}
	return "", nil
}

var (
	arithmetic = regexp.MustCompile(`^(?:\d+(?:\.\d+)?|[-+*/^()\s])+$`)
	number     = regexp.MustCompile(`\d+(?:\.\d+)?`)
)

// calculate does arithmetic and nothing else, since its text may be anyone's.
func calculate(sum string) (float64, error) {
	if !arithmetic.MatchString(sum) {
		return 0, fmt.Errorf("%q is not arithmetic: use numbers, + - * / ^ and brackets", sum)
	}
	// Whole numbers would overflow in silence.
	value, err := expr.Eval(number.ReplaceAllString(sum, "${0}e0"), nil)
	result, ok := value.(float64)
	if err != nil || !ok || math.IsInf(result, 0) || math.IsNaN(result) {
		return 0, fmt.Errorf("%q has no value", sum)
	}
	return result, nil
}

// show writes a text as it is, nothing as nothing, and the rest as JSON.
func show(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	}
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	if out.Encode(value) != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSpace(text.String())
}

// Sample makes up a value for a JSON Schema, with only the properties that it requires.
func Sample(schema json.RawMessage) any {
	var s struct {
		Type           any
		Default        any
		Enum, Examples []any
		Minimum        float64
		Required       []string
		Properties     map[string]json.RawMessage
		Items          json.RawMessage
	}
	_ = json.Unmarshal(schema, &s) // what can't be read is left out
	switch given := slices.Concat(s.Examples, s.Enum); {
	case s.Default != nil:
		return s.Default
	case len(given) > 0:
		return given[0]
	case s.Type == "string":
		return "example"
	case s.Type == "number", s.Type == "integer":
		return max(s.Minimum, 1)
	case s.Type == "boolean":
		return true
	case s.Type == "array":
		return []any{Sample(s.Items)}
	}
	all := map[string]any{}
	for _, name := range s.Required {
		all[name] = Sample(s.Properties[name])
	}
	return all
}
