package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
)

// decodeArguments reads a JSON object, and refuses any that two programs could read differently: parsers disagree on
// which of two equal keys counts, and some, Go's among them, ignore case. The schema may be nil.
func decodeArguments(text []byte, schema *jsonschema.Schema) (map[string]any, error) {
	if !utf8.Valid(text) || !json.Valid(text) {
		return nil, errors.New("the arguments are not valid JSON in UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	value, err := decodeValue(decoder, schema)
	if err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New(`the arguments must be one JSON object, such as {"name": "value"}`)
	}
	return object, nil
}

func decodeValue(decoder *json.Decoder, schema *jsonschema.Schema) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	if schema == nil {
		schema = new(jsonschema.Schema)
	}
	switch token {
	case json.Delim('{'):
		return decodeObject(decoder, schema.Properties)
	case json.Delim('['):
		return decodeArray(decoder, schema.Items)
	}
	number, ok := token.(json.Number)
	if !ok {
		return token, nil
	}
	if whole, err := strconv.Atoi(number.String()); err == nil {
		return whole, nil
	}
	fraction, err := number.Float64()
	if err != nil {
		return nil, fmt.Errorf("the number %.40s is too large", number)
	}
	return fraction, nil
}

func decodeArray(decoder *json.Decoder, items *jsonschema.Schema) ([]any, error) {
	list := []any{}
	for decoder.More() {
		item, err := decodeValue(decoder, items)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.Token()
	return list, err
}

func decodeObject(decoder *json.Decoder, declared map[string]*jsonschema.Schema) (map[string]any, error) {
	object := map[string]any{}
	spellings := map[string]string{}
	for name := range declared {
		spellings[fold(name)] = name
	}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		if _, repeated := object[key]; repeated {
			return nil, fmt.Errorf("the key %.60q appears twice: give it once", key)
		}
		if declared[key] == nil {
			if other, alike := spellings[fold(key)]; alike {
				return nil, fmt.Errorf("the key %.60q differs from %.60q only in case: use the latter alone", key, other)
			}
			spellings[fold(key)] = key
		}
		object[key], err = decodeValue(decoder, declared[key])
		if err != nil {
			return nil, err
		}
	}
	_, err := decoder.Token()
	return object, err
}

// fold goes by way of upper case so that letters with two lower-case forms, such as s and ſ, meet.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }
