package parse

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/cention-sany/utf7"
	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	byteOrderMark = "\uFEFF"
	replacement   = "\uFFFD"
	koreanEscape  = "\x1b$)C"
	sampleSize    = 8 << 10 // the bytes that a guess at a charset looks at
)

// charsetAliases holds the names that mailers use and the registries lack.
var charsetAliases = map[string]string{
	"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874",
	"gb-18030": "gb18030", "euc-cn": "gbk", "ks_c_5601": "euc-kr", "latin-1": "latin1", "utf16": "utf-16",
	"iso-2022-jp-1": "iso-2022-jp", "iso-2022-jp-2": "iso-2022-jp", "iso-2022-jp-ms": "iso-2022-jp",
}

// decodeText converts text to UTF-8. The bytes overrule the label where they leave no doubt, because
// labels are often missing or wrong. It guesses only when the label cannot be right.
func decodeText(data []byte, label string) string {
	return strings.TrimPrefix(toUTF8(data, label, guessCharset), byteOrderMark)
}

// decodeWord is decodeText for a few bytes, which are too few to guess from.
func decodeWord(data []byte, label string) string {
	return toUTF8(data, label, func([]byte) encoding.Encoding { return charmap.Windows1252 })
}

func toUTF8(data []byte, label string, guess func([]byte) encoding.Encoding) string {
	label = strings.ToLower(strings.Trim(label, `"' `))
	if enc := wideEncoding(data); enc != nil {
		return convert(data, enc)
	}
	ascii := !bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf })
	switch {
	case ascii && (bytes.Contains(data, []byte("\x1b$B")) || bytes.Contains(data, []byte("\x1b$@"))):
		return convert(data, japanese.ISO2022JP)
	case ascii && bytes.Contains(data, []byte(koreanEscape)):
		return convert(unshiftKorean(data), korean.EUCKR)
	case ascii && strings.HasSuffix(label, "utf-7"):
		if text, err := utf7.UTF7DecodeBytes(data); err == nil {
			return strings.ToValidUTF8(string(text), replacement)
		}
	case strings.HasPrefix(label, "utf-16") && (bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data)):
		if label == "utf-16" || label == "utf-16le" || label == "utf-16be" {
			return convert(data, charsetNamed(label))
		}
	case ascii && label == "hz-gb-2312":
		enc, _ := ianaindex.MIME.Encoding(label)
		return convert(data, enc)
	}
	// Text in another charset is almost never valid UTF-8 by chance.
	if utf8.Valid(data) || mostlyUTF8(data) {
		return strings.ToValidUTF8(string(data), replacement)
	}
	// These labels are what a mailer writes when it does not know.
	if enc := charsetNamed(label); enc != nil && enc != unicode.UTF8 && !strings.Contains(label, "ascii") {
		if text := convert(data, enc); strings.Count(text, replacement)*20 <= len(data) {
			return text
		}
	}
	return convert(data, guess(data))
}

// unshiftKorean turns ISO-2022-KR, which x/text lacks, into EUC-KR: the same codes, with the high bit in place of shifts.
func unshiftKorean(data []byte) []byte {
	const shiftOut, shiftIn = 0x0e, 0x0f
	var out []byte
	shifted := false
	for _, b := range bytes.ReplaceAll(data, []byte(koreanEscape), nil) {
		switch {
		case b == shiftOut, b == shiftIn:
			shifted = b == shiftOut
		case shifted && b > ' ':
			out = append(out, b|0x80)
		default:
			out = append(out, b)
		}
	}
	return out
}

func convert(data []byte, enc encoding.Encoding) string {
	if text, err := enc.NewDecoder().Bytes(data); err == nil {
		data = text
	}
	return strings.ToValidUTF8(string(data), replacement)
}

// charsetNamed prefers the web's reading of a label, which allows for Windows text sent as ISO 8859 or GB 2312.
func charsetNamed(label string) encoding.Encoding {
	label = strings.ToLower(label)
	if alias, ok := charsetAliases[label]; ok {
		label = alias
	}
	if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
		return enc
	}
	enc, _ := ianaindex.IANA.Encoding(label)
	return enc
}

// wideEncoding recognises UTF-16 and UTF-32 by a byte order mark, and UTF-16 by the zero bytes of its Latin letters.
func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	var zeros [2]int
	sample := data[:min(len(data), 256)]
	for i, b := range sample {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case zeros[1] > max(len(sample)/4, 1) && zeros[0] <= zeros[1]/8:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case zeros[0] > max(len(sample)/4, 1) && zeros[1] <= zeros[0]/8:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// mostlyUTF8 reports whether data is UTF-8 with some damage, such as a cut character or a footer in another charset.
func mostlyUTF8(data []byte) bool {
	good, bad := 0, 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			good++
		} else if r == utf8.RuneError {
			bad++
		}
		data = data[size:]
	}
	return good >= 2*bad
}

// guessCharset chooses among the legacy charsets. Western text, whose accented letters mostly stand alone,
// gives a detector too little to go on, so it takes a confident one to overrule Windows-1252 there.
func guessCharset(data []byte) encoding.Encoding {
	var sample []byte
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) && len(sample) < sampleSize {
			sample = append(sample, line[:min(len(line), sampleSize)]...)
		}
	}
	high, paired := 0, 0
	for i, b := range sample {
		if b >= utf8.RuneSelf {
			high++
			if i > 0 && sample[i-1] >= utf8.RuneSelf {
				paired++
			}
		}
	}
	if high < 4 {
		return charmap.Windows1252
	}
	western := paired*3 < high
	guesses, _ := chardet.NewTextDetector().DetectAll(sample)
	for _, guess := range guesses {
		enc := charsetNamed(guess.Charset)
		if enc == nil || strings.HasPrefix(guess.Charset, "UTF") {
			continue
		}
		if western && guess.Confidence < 60 {
			break
		}
		if (western || enc != charmap.Windows1252) && !strings.Contains(convert(sample, enc), replacement) {
			return enc
		}
	}
	return charmap.Windows1252
}
