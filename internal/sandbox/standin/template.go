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

// template is a value from a script's YAML, in whose strings each {{ expression }} is a hole to fill.
type template struct {
	value    any
	programs map[string]*vm.Program // by the hole's text
}

var hole = regexp.MustCompile(`(?s)\{\{(.+?)\}\}`)

func compile(value any) (template, error) {
	t := template{value, map[string]*vm.Program{}}
	_, err := mapStrings(value, func(text string) (_ any, err error) {
		for _, m := range hole.FindAllStringSubmatch(text, -1) {
			t.programs[m[0]], err = compileExpression(m[1])
			if err != nil {
				break
			}
		}
		return text, err
	})
	return t, err
}

// fill keeps the type of a text that is one expression and nothing else.
func (t template) fill(s scope) (any, error) {
	return mapStrings(t.value, func(text string) (_ any, err error) {
		if whole, ok := t.programs[text]; ok {
			return evaluate(whole, s)
		}
		filled := hole.ReplaceAllStringFunc(text, func(source string) string {
			value, failure := evaluate(t.programs[source], s)
			err = errors.Join(err, failure)
			return show(value)
		})
		return filled, err
	})
}

// mapStrings copies a value, with each string in it trimmed and then replaced.
func mapStrings(value any, replace func(string) (any, error)) (_ any, err error) {
	switch value := value.(type) {
	case string:
		return replace(strings.TrimSpace(value))
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i], err = mapStrings(item, replace)
			if err != nil {
				break
			}
		}
		return list, err
	case map[string]any:
		all := map[string]any{}
		for key, item := range value {
			all[key], err = mapStrings(item, replace)
			if err != nil {
				break
			}
		}
		return all, err
	}
	return value, nil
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
