package parse

import (
	"math/bits"
	"regexp"
	"strings"
)

var startsWithTime = regexp.MustCompile(`^ ?\d+(?:[:./-]\d| ?[ap]m\b| \pL+ \d{4}|$)`)

// block is a run of labelled lines, which may be the header of a quoted mail.
type block struct {
	length   int // in lines, up to the last with a label
	labelled int
	kinds    field
	address  bool // some value has one
	sender   bool // From has one, or a first line with an unknown label
	dated    bool // some value has a date and a time
}

// headerBlock measures a block such as Outlook's "From: Sent: To: Subject:" at the start of lines, or gives 0.
// Under a rule or a title less proof is needed, and the labels may be in any language.
func headerBlock(lines []line, titled bool) int {
	if len(lines) == 0 {
		return 0
	}
	if kind, _, ok := labelOf(lines[0].plain); !ok || kind == unknownField && !titled {
		return 0
	}
	if b := readBlock(lines); b.isHeader(titled) {
		return b.length
	}
	return 0
}

func readBlock(lines []line) (b block) {
	for i, l := range lines[:min(len(lines), 30)] {
		kind, value, ok := labelOf(l.plain)
		gap := i - b.length // lines without a label: blank ones, or the rest of a long value
		switch {
		case l.quoted, l.code, gap > 2:
			return b
		case kind != otherField && b.has(kind):
			return b // a second "From:" begins the next mail
		case gap > 0 && b.has(subjectField) && lines[i-1].blank():
			return b // "Subject: Keys", a blank line, and then the mail's text
		case !ok:
			continue
		case gap > 0 && kind == unknownField:
			return b // "Note: …" counts only next to another label
		case kind == fromField && startsWithTime.MatchString(value) && !strings.Contains(value, "@"):
			return block{} // "From: 9:00" is the start of a period
		}
		b.length = i + 1
		b.labelled++
		b.kinds |= kind
		if strings.Contains(value, "@") {
			b.address = true
			b.sender = b.sender || kind == fromField || i == 0 && kind == unknownField
		}
		b.dated = b.dated || year.MatchString(value) && clock.MatchString(value)
	}
	return b
}

func (b block) has(kind field) bool { return b.kinds&kind != 0 }

// isHeader tells a mail's header from a form or an itinerary. In the samples, a slash stands for a line break.
func (b block) isHeader(titled bool) bool {
	known := bits.OnesCount8(uint8(b.kinds &^ otherField)) // of From, Sent, To and Subject
	switch {
	case titled && b.sender && b.dated && b.labelled >= 4:
		return true // ----- / Nork: ada@example.org / Noiz: 3.3.2026 9:14 / Nori: Bo / Gaia: Keys
	case !b.has(fromField) || known < 2:
		return false // To: Bo / Subject: Keys
	case known == 4:
		return true // From: Ada / Sent: Tuesday / To: Bo / Subject: Keys
	case known == 3 && b.has(subjectField) && (b.dated || b.address):
		return true // From: Ada / To: bo@example.org / Subject: Keys
	case b.dated && (b.sender || known == 3 && b.address):
		return true // From: ada@example.org / Sent: 3 March 2026 9:14
	case titled && (b.sender || b.dated):
		return true // ----- / From: ada@example.org / To: Bo
	}
	return false // From: London / To: Paris / Date: 3 March 2026 9:14
}

// labelOf reads "Label: value", or the same as a table's row. An unknown label has no kind.
func labelOf(plain string) (kind field, value string, ok bool) {
	plain = strings.TrimLeft(plain, "| ")
	end := strings.IndexAny(plain, ":|")
	if end <= 0 || end > 40 || strings.HasPrefix(plain[end:], "://") || strings.ContainsAny(plain[:end], "<[@0123456789") {
		return 0, "", false
	}
	return fieldLabels[strings.ToLower(strings.ReplaceAll(plain[:end], " ", ""))], plain[end+1 : min(len(plain), maxIntroLine)], true
}

// notesBlock measures the header block of Lotus Notes, or gives 0: a name, a date, then each label on a line above its value.
func notesBlock(lines []line) int {
	if len(lines) < 6 || len(lines[1].plain) > 30 || !clock.MatchString(lines[1].plain) || !year.MatchString(lines[1].plain) {
		return 0
	}
	addressed := false
	for i, l := range lines[:min(len(lines)-1, 20)] {
		switch kind := fieldLabels[strings.ToLower(l.plain)]; {
		case kind == toField:
			addressed = true
		case kind == subjectField && addressed:
			return i + 2
		}
	}
	return 0
}
