package parse

import (
	"math/bits"
	"regexp"
	"strings"
)

var startsWithTime = regexp.MustCompile(`^ ?\d+(?:[:./-]\d| ?[ap]m\b| \pL+ \d{4}|$)`)

// headerBlock measures a block such as Outlook's "From: Sent: To: Subject:" at the start of lines, or gives 0.
// Under a rule or a title less proof is needed, and the labels may be in any language.
func headerBlock(lines []line, titled bool) (n int) {
	var (
		kinds                  field
		labelled               int
		sender, address, dated bool
	)
	for i, l := range lines[:min(len(lines), 30)] {
		kind, value, ok := labelOf(l.plain)
		if l.quoted || l.code || i == 0 && (!ok || kind == 0 && !titled) || i-n > 2 || kinds&kind&^otherField != 0 {
			break
		}
		// The block ends at the gap after its subject, and an unknown label counts only next to another.
		if i > n && (kinds&subjectField != 0 && lines[i-1].blank() || ok && kind == 0) {
			break
		}
		if !ok {
			continue
		}
		if kind == fromField && startsWithTime.MatchString(value) && !strings.Contains(value, "@") {
			return 0 // the start of a period
		}
		kinds, labelled, n = kinds|kind, labelled+1, i+1
		address = address || strings.Contains(value, "@")
		sender = sender || (kind == fromField || i == 0 && kind == 0) && strings.Contains(value, "@")
		dated = dated || year.MatchString(value) && clock.MatchString(value)
	}
	count := bits.OnesCount8(uint8(kinds &^ otherField))
	switch {
	case titled && sender && dated && labelled >= 4:
	case kinds&fromField == 0:
		return 0
	case count >= 3 && (kinds&subjectField != 0 && (dated || count == 4) || address && (dated || kinds&subjectField != 0)):
	case count >= 2 && (sender && dated || titled && (sender || dated)):
	default:
		return 0
	}
	return n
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
