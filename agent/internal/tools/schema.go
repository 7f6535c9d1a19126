package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is the JSON Schema of a tool's arguments. It is safe for concurrent use.
type Schema struct {
	text  json.RawMessage
	rules *jsonschema.Resolved
}

// NewSchema compiles the schema of an object. Empty parameters mean an object with none. It fetches nothing.
func NewSchema(parameters json.RawMessage) (*Schema, error) {
	text, err := objectSchema(parameters)
	if err != nil {
		return nil, err
	}
	var root jsonschema.Schema
	var document any
	if err := errors.Join(json.Unmarshal(text, &root), json.Unmarshal(text, &document)); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	// The validator refuses all but two drafts by name, though the others' keywords mostly mean the same.
	if oldDraft.MatchString(root.Schema) {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		root.Schema = ""
	}
	rules, err := root.Resolve(&jsonschema.ResolveOptions{Loader: func(*url.URL) (*jsonschema.Schema, error) {
		return nil, errors.New("a $ref must point inside the schema")
	}})
	if err != nil {
		return nil, fmt.Errorf("not a usable JSON Schema: %w", err)
	}
	if ref := endlessRef(document); ref != "" {
		return nil, fmt.Errorf("the $ref %q leads back to itself", ref)
	}
	return &Schema{text: text, rules: rules}, nil
}

var oldDraft = regexp.MustCompile(`/draft-0\d/`)

// objectSchema compacts a schema, and adds the type and properties that model providers insist on.
func objectSchema(parameters json.RawMessage) (json.RawMessage, error) {
	var keywords map[string]json.RawMessage
	if len(bytes.TrimSpace(parameters)) > 0 && json.Unmarshal(parameters, &keywords) != nil {
		return nil, errors.New("a JSON Schema must be an object, such as {type: object, properties: {...}}")
	}
	if len(keywords) == 0 {
		return json.RawMessage(`{"type":"object","properties":{},"additionalProperties":false}`), nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, parameters); err != nil {
		return nil, err
	}
	start := "{"
	if kind, ok := keywords["type"]; !ok {
		start += `"type":"object",`
	} else if string(kind) != `"object"` {
		return nil, fmt.Errorf("the arguments must have type object, not %.40s", kind)
	}
	if _, ok := keywords["properties"]; !ok {
		start += `"properties":{},`
	}
	return append([]byte(start), compact.Bytes()[1:]...), nil
}

// JSON returns the schema as the model is shown it. The caller must not change it.
func (s *Schema) JSON() json.RawMessage { return s.text }

// Check returns the arguments as compact JSON, or says what to fix in them. Blank text counts as {}.
func (s *Schema) Check(arguments string) (json.RawMessage, error) {
	if strings.TrimSpace(arguments) == "" {
		arguments = "{}"
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(arguments)); err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	values, err := decodeArguments(compact.Bytes(), s.rules.Schema())
	if err != nil {
		return nil, err
	}
	if err := s.rules.Validate(values); err != nil {
		return nil, errors.New(explain(err))
	}
	return compact.Bytes(), nil
}

func (s *Schema) declares(name string) bool { return s.rules.Schema().Properties[name] != nil }

// explain turns the validator's chain of "validating POINTER: " into the name of an argument and its fault.
func explain(err error) string {
	var path []string
	for ; errors.Unwrap(err) != nil; err = errors.Unwrap(err) {
		step := strings.TrimSuffix(err.Error(), ": "+errors.Unwrap(err).Error())
		if match := propertyStep.FindStringSubmatch(step); match != nil {
			path = append(path, match[1])
		}
	}
	// The fault quotes the value before it says what was wanted, so a long one loses its middle.
	fault := []rune(strings.ReplaceAll(err.Error(), "<invalid reflect.Value>", "null"))
	if len(fault) > 300 {
		fault = slices.Concat(fault[:80], []rune("…"), fault[len(fault)-200:])
	}
	if len(path) == 0 {
		return "invalid arguments: " + string(fault)
	}
	return fmt.Sprintf("invalid argument %.80q: %s", strings.Join(path, "."), string(fault))
}

var propertyStep = regexp.MustCompile(`^validating .*/properties/([^/]+)$`)

// endlessRef finds a $ref that is reached again without moving into the value. The validator would follow it until
// the stack overflowed, which no recover survives.
func endlessRef(document any) string {
	finished := map[string]bool{} // false while a reference is being followed
	var loops func(node any) bool
	loops = func(node any) bool {
		if list, ok := node.([]any); ok {
			return slices.ContainsFunc(list, loops)
		}
		schema, _ := node.(map[string]any)
		if ref, ok := schema["$ref"].(string); ok {
			if done, seen := finished[ref]; !done {
				finished[ref] = false
				if seen || loops(pointee(document, ref)) {
					return true
				}
				finished[ref] = true
			}
		}
		return schema != nil && slices.ContainsFunc([]string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else"},
			func(keyword string) bool { return loops(schema[keyword]) })
	}
	var search func(node any) string
	search = func(node any) string {
		children, _ := node.([]any)
		if schema, ok := node.(map[string]any); ok {
			if ref, ok := schema["$ref"].(string); ok && loops(schema) {
				return ref
			}
			for _, child := range schema {
				children = append(children, child)
			}
		}
		for _, child := range children {
			if ref := search(child); ref != "" {
				return ref
			}
		}
		return ""
	}
	return search(document)
}

// pointee returns what a reference such as #/$defs/node names, or nil.
func pointee(node any, ref string) any {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		list, _ := node.([]any)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
			node = list[i]
			continue
		}
		object, _ := node.(map[string]any)
		node = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return node
}
