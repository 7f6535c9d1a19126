package config

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// ReadText reads a file as gateway.yaml is read, whatever its BOM and line ends.
func ReadText(path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return decodeText(path, data)
}

// decodeText gives UTF-8 with plain line ends for whatever an editor or a Windows shell saved.
// It refuses legacy encodings, which can't be told apart with certainty.
func decodeText(name string, data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return "", fmt.Errorf("%s: the file is broken UTF-16; save it as UTF-8", name)
		}
		data = decoded
	}
	text := lineEnds.Replace(strings.TrimLeft(string(data), "\uFEFF"))
	for i, line := range strings.Split(text, "\n") {
		if strings.ContainsRune(line, 0) {
			return "", fmt.Errorf("%s:%d: the file has zero bytes, so it is UTF-32 or not text; save it as UTF-8", name, i+1)
		}
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("%s:%d: the file's encoding is not UTF-8 (perhaps it is Windows-1252); save it as UTF-8", name, i+1)
		}
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its byte order mark, or by the zero half of a first ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
		return unicode.BigEndian, false
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}), data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	default:
		return unicode.BigEndian, bytes.HasPrefix(data, []byte{0xFE, 0xFF}) || data[0] == 0 && data[1] != 0
	}
}
