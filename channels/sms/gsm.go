package sms

import (
	"regexp"
	"strings"
	"unicode/utf16"
)

// gsmExtras is the GSM 03.38 alphabet beyond ASCII. One character outside it makes a whole text cost twice as much.
const gsmExtras = "£¥èéùìòÇØøÅåΔΦΓΛΩΠΨΣΘΞÆæßÉ¤¡ÄÖÑÜ§¿äöñüà€"

func inGSM(r rune) bool {
	return r == '\n' || r == '\r' || r >= ' ' && r <= '~' && r != '`' || strings.ContainsRune(gsmExtras, r)
}

// lookalikes has what can stand for a character without changing the meaning. Letters never qualify.
var lookalikes = map[rune]string{
	'‘': "'", '’': "'", '‚': "'", '‛': "'", '′': "'", 'ʼ': "'", '´': "'", '‹': "'", '›': "'",
	'“': `"`, '”': `"`, '„': `"`, '‟': `"`, '″': `"`, '«': `"`, '»': `"`,
	'‐': "-", '‑': "-", '‒': "-", '–': "-", '—': "-", '―': "-", '−': "-", '•': "-", '‣': "-", '◦': "-", '▪': "-",
	'\t': " ", '\u00a0': " ", '\u2002': " ", '\u2003': " ", '\u2004': " ", '\u2005': " ",
	'\u2006': " ", '\u2007': " ", '\u2008': " ", '\u2009': " ", '\u200a': " ", '\u202f': " ",
	'\u2028': "\n", '\u2029': "\n",
	'\u00ad': "", '\u200b': "", '\u2060': "", '\ufeff': "",
	'…': "...", '×': "x", '⁄': "/", '→': "->", '←': "<-", '≤': "<=", '≥': ">=",
}

var link = regexp.MustCompile(`(?i)(https?://|www\.)[^\s\p{Z}“”]+`)

// toGSM swaps lookalikes if that brings all of the text into the GSM alphabet, and otherwise leaves it as written.
// A link is never altered.
func toGSM(text string) string {
	var swapped strings.Builder
	links := link.FindAllStringIndex(text, -1)
	for i, r := range text {
		if len(links) > 0 && i >= links[0][1] {
			links = links[1:]
		}
		if inGSM(r) {
			swapped.WriteRune(r)
		} else if plain, ok := lookalikes[r]; ok && (len(links) == 0 || i < links[0][0]) {
			swapped.WriteString(plain)
		} else {
			return text
		}
	}
	return swapped.String()
}

// width is the most UTF-16 units that a character takes, whether or not it is swapped.
func width(r rune) int { return max(utf16.RuneLen(r), len(lookalikes[r])) }

func size(text string) (units int) {
	for _, r := range text {
		units += width(r)
	}
	return units
}
