package eval

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/internal/display"
)

// Value is YAML that stands for JSON, in the form that [evidence.Decode] gives.
type Value struct{ json any }

// UnmarshalYAML implements yaml.InterfaceUnmarshaler.
func (v *Value) UnmarshalYAML(decode func(any) error) error {
	if err := decode(&v.json); err != nil {
		return err
	}
	text, err := json.Marshal(v.json)
	v.json, _ = evidence.Decode(string(text))
	return err
}

// MarshalYAML writes JSON, which is YAML with no doubt about any string.
func (v Value) MarshalYAML() ([]byte, error) { return []byte(evidence.JSON(v.json)), nil }

// Text is a string as it is, and anything else as JSON.
func (v *Value) Text() string {
	if v == nil {
		return ""
	}
	if text, ok := v.json.(string); ok {
		return text
	}
	return evidence.JSON(v.json)
}

// Pattern matches a JSON value. An object matches one that has at least its keys, unless they are operators.
// Anything else matches its equal.
type Pattern struct{ Value }

var operators = []string{"$is", "$contains", "$matches", "$one_of", "$not", "$min", "$max"}

func isOperator(key string) bool { return strings.HasPrefix(key, "$") }

func checkPattern(pattern any) error {
	inner, _ := pattern.([]any)
	object, _ := pattern.(map[string]any)
	for key, operand := range object {
		_, isNumber := number(operand)
		_, isList := operand.([]any)
		switch {
		case key == "$is":
			continue
		case isOperator(key) && !slices.Contains(operators, key):
			return fmt.Errorf("%s is no operator; use one of %s", key, strings.Join(operators, ", "))
		case (key == "$min" || key == "$max") && !isNumber:
			return fmt.Errorf("%s takes a number", key)
		case key == "$one_of" && !isList:
			return fmt.Errorf("%s takes a list", key)
		case key == "$matches":
			if _, err := regexp.Compile((&Value{operand}).Text()); err != nil {
				return fmt.Errorf("$matches: %w", err)
			}
		}
		inner = append(inner, operand)
	}
	for _, each := range inner {
		if err := checkPattern(each); err != nil {
			return err
		}
	}
	return nil
}

// differences says how a value, which is called name, fails to match. A nil pattern matches everything.
func (p *Pattern) differences(name string, got any) []string {
	if p == nil {
		return nil
	}
	return differences(name, p.json, got)
}

func differences(path string, want, got any) (found []string) {
	wrong := func(want any) []string {
		shown := "nothing"
		if got != nil {
			shown = display.Clip(evidence.JSON(got), 400)
		}
		return []string{fmt.Sprintf("%s: want %s, got %s", path, evidence.JSON(want), shown)}
	}
	switch want := want.(type) {
	case map[string]any:
		object, isObject := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			switch {
			case !isOperator(key) && !isObject:
				return wrong(want)
			case !isOperator(key):
				found = append(found, differences(path+"."+key, want[key], object[key])...)
			case !holds(key, want[key], got):
				found = append(found, wrong(map[string]any{key: want[key]})...)
			}
		}
	case []any:
		list, isList := got.([]any)
		if !isList || len(list) != len(want) {
			return wrong(want)
		}
		for i := range want {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), want[i], list[i])...)
		}
	default:
		if evidence.JSON(want) != evidence.JSON(got) {
			return wrong(want)
		}
	}
	return found
}

func matches(want, got any) bool { return len(differences("", want, got)) == 0 }

func holds(operator string, operand, got any) bool {
	text, isText := got.(string)
	value, isNumber := number(got)
	limit, _ := number(operand)
	operands, isList := operand.([]any)
	switch operator {
	case "$is":
		return evidence.JSON(operand) == evidence.JSON(got)
	case "$not":
		return !matches(operand, got)
	case "$min":
		return isNumber && value >= limit
	case "$max":
		return isNumber && value <= limit
	case "$one_of":
		return slices.ContainsFunc(operands, func(want any) bool { return matches(want, got) })
	case "$matches":
		return isText && regexp.MustCompile((&Value{operand}).Text()).MatchString(text)
	}
	if !isList {
		operands = []any{operand}
	}
	return !slices.ContainsFunc(operands, func(part any) bool { return !contains(got, part) })
}

// contains looks for an item in a list, or for words in a text whatever their case and spacing.
func contains(whole, part any) bool {
	plain := func(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
	if text, ok := whole.(string); ok {
		return strings.Contains(plain(text), plain((&Value{part}).Text()))
	}
	list, _ := whole.([]any)
	return slices.ContainsFunc(list, func(item any) bool { return matches(part, item) })
}

func number(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	fraction, ok := value.(float64)
	return fraction, ok
}
