package display

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// maxIndented is the most objects and arrays that are laid out on lines, since indentation grows with their square.
const maxIndented = 500

// RevealArguments lays a call's arguments out without decoding them. The result is JSON of the same value.
func RevealArguments(arguments json.RawMessage, indent bool) (string, error) {
	arguments = bytes.TrimSpace(arguments)
	if len(arguments) == 0 {
		return "{}", nil
	}
	var laidOut bytes.Buffer
	var err error
	if indent && bytes.Count(arguments, []byte("{"))+bytes.Count(arguments, []byte("[")) <= maxIndented {
		err = json.Indent(&laidOut, arguments, "", "  ")
	} else {
		err = json.Compact(&laidOut, arguments)
	}
	if err != nil {
		return "", fmt.Errorf("the arguments are not JSON: %w", err)
	}
	return Reveal(withoutNeedlessEscapes(laidOut.String())), nil
}

// withoutNeedlessEscapes spells out the \u escapes of ordinary characters in valid JSON.
func withoutNeedlessEscapes(text string) string {
	var spelled strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		spelled.WriteString(before)
		if !found {
			return spelled.String()
		}
		if after[0] == 'u' {
			code, _ := strconv.ParseUint(after[1:5], 16, 16)
			if r := rune(code); shows(r) && r != '"' && r != '\\' {
				spelled.WriteRune(r)
				text = after[5:]
				continue
			}
		}
		spelled.WriteString(`\` + after[:1])
		text = after[1:]
	}
}

// Reveal writes the characters that have no shape, or that reorder their neighbours, as \u escapes. Lines stay lines.
func Reveal(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if r == '\n' || shows(r) {
			shown.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&shown, `\u%04x`, unit)
		}
	}
	return shown.String()
}

var lineEscapes = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// RevealLine is [Reveal] for a value that must not pass for several lines.
func RevealLine(text string) string { return Reveal(lineEscapes.Replace(text)) }

func shows(r rune) bool {
	const blankBraille = 0x2800
	return unicode.IsPrint(r) && r != blankBraille &&
		!unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}
