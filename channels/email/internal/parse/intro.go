package parse

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// certainty says how sure it is that some lines were written by a mail client to introduce quoted mail.
type certainty int

const (
	unlike   certainty = iota
	possible           // "Ada wrote:", which a person might type too
	likely             // enough, if marked lines follow
	certain            // enough to take all that follows for history
)

const (
	maxWrapped = 4 // the lines that an attribution may take
	decoration = "-_=—–─━#~ "
)

var (
	clock     = regexp.MustCompile(`\p{Nd}[:.h]\p{Nd}{2}(?:[^\p{Nd}./]|$)|\d\s?[時时시]\s?\d`)
	year      = regexp.MustCompile(`(?:^|\D)(?:19|20|25)\d\d(?:\D|$)|\d[./-]\d\d?[./-]\d\d|[٠-٩۰-۹]{4}`)
	bracketed = regexp.MustCompile(`[<\[(] ?(?:mailto:)?[^\s<>@]+@[^\s<>@]+ ?[>\])<]`)
	// endsInAddress matches the end of an attribution that has no verb.
	endsInAddress = regexp.MustCompile(`@[^\s@]+(?: ?[>\])]| ?:)[ >:]*$`)
	// nameless matches the end of "On 3 March at 9:14, our lawyer wrote:", where a client would have put a name.
	nameless = regexp.MustCompile(`^[^@\p{Lo}]*\d:\d\d(?i: ?[ap]m)?,?(?: (?:s?he|they|we|I) \p{Ll}+|(?: \p{Ll}+){3,}) ?:$`)
	// startsWithDate allows a weekday and a month before the first number.
	startsWithDate = regexp.MustCompile(`^(?:[\p{L}\p{M}-]+[.,،]* ){0,2}\p{Nd}`)
)

// introAt finds what introduces quoted mail at line i: any rules and titles, then an attribution or a header block.
func introAt(lines []line, i int) (end int, sure certainty) {
	end = i
	titled := false
	for range 3 {
		if end == len(lines) || lines[end].quoted {
			break
		}
		title, decorated := titleOf(lines[end].plain)
		original := slices.Contains(originalTitles, title) && (decorated || strings.Contains(title, " "))
		if !original && (!decorated || title != "") {
			break
		}
		if titled = true; original && decorated {
			sure = certain
		}
		end = skipBlank(lines, end+1)
	}
	if end < len(lines) && !lines[end].quoted && !lines[end].code {
		if n := max(headerBlock(lines[end:], titled), notesBlock(lines[end:])); n > 0 {
			return end + n, certain
		}
		if n, s := attribution(lines[end:]); s > possible || s == possible && !titled {
			return end + n, max(s, sure)
		}
		// A title in a language that is not listed is known by the block under it.
		if _, decorated := titleOf(lines[end].plain); decorated && !isForward(lines[end]) && !titled {
			if next := skipBlank(lines, end+1); headerBlock(lines[next:], true) > 0 {
				return next + headerBlock(lines[next:], true), certain
			}
		}
	}
	return end, sure
}

// titleOf reads a line such as "--- Original Message ---". A plain rule is decorated and has no title.
func titleOf(plain string) (title string, decorated bool) {
	if len(plain) > 200 {
		return plain, false
	}
	title = strings.Trim(plain, decoration+"‐<>")
	before, after, _ := strings.Cut(plain, title)
	decorated = len(before) >= 2 && len(after) >= 2 || title == "" && len(plain) >= 3
	return strings.ToLower(strings.TrimRight(title, ": ")), decorated
}

func isForward(l line) bool {
	title, decorated := titleOf(l.plain)
	return !l.code && slices.ContainsFunc(forwardTitles, func(known string) bool {
		return title == known || decorated && strings.HasPrefix(title, known)
	})
}

// attribution measures an attribution such as "On Monday at 9:00, Ada <ada@example.org> wrote:" at the
// start of lines, however it was wrapped.
func attribution(lines []line) (n int, sure certainty) {
	if isArrowed(lines[0].text) {
		return 1, certain
	}
	text := ""
	for i, l := range lines[:min(len(lines), maxWrapped)] {
		if l.plain == "" || l.quoted != lines[0].quoted || len(text)+len(l.plain) > maxIntroLine {
			break
		}
		if i > 0 && (!mayWrap(lines[0].plain) || startsAfresh(text, l.plain)) {
			break
		}
		text = strings.TrimSpace(text + " " + l.plain)
		wrapped := len(text) >= wrapColumn || hasOpener(text) || strings.HasSuffix(lines[0].plain, "<")
		if s := judgeAttribution(text); s != unlike && s >= sure && (i == 0 || wrapped) {
			n, sure = i+1, s
			if strings.HasSuffix(text, ":") || hasVerb(text) {
				break
			}
		}
	}
	return n, sure
}

func judgeAttribution(text string) certainty {
	text, dashed := strings.Trim(text, decoration), strings.HasSuffix(text, "--")
	colon := strings.HasSuffix(text, ":")
	if !colon && !strings.Contains(text, "@") && !strings.ContainsFunc(text, unicode.IsDigit) {
		return unlike
	}
	var (
		verb    = hasVerb(text)
		closed  = colon || verb && (dashed || hasVerb(text[strings.LastIndexByte(text, ' ')+1:]) && !strings.HasSuffix(text, "."))
		address = bracketed.MatchString(text)
		timed   = clock.MatchString(text)
		dated   = year.MatchString(text)
		opens   = opensWithDate(text)
	)
	switch {
	case verb && opens && nameless.MatchString(text):
		return likely
	case closed && verb && (address && (dated || timed || colon && hasName(text)) || dated && timed && (opens || hasName(text))):
		return certain
	case colon && opens && dated && timed && endsInAddress.MatchString(text):
		return certain
	case closed && verb && (address || (dated || timed) && (opens || hasName(text))):
		return likely
	case opens && (dated || timed) && (endsInAddress.MatchString(text) || colon && (address || dated && timed)):
		return likely
	case colon && address && (dated && timed || hasName(text) && endsInAddress.MatchString(text)):
		return likely
	case colon && verb && hasName(text):
		return possible
	}
	return unlike
}

// mayWrap reports whether a line can be the first of several in an attribution.
func mayWrap(plain string) bool {
	if strings.ContainsAny(plain[len(plain)-1:], "!?") {
		return false
	}
	plain = strings.TrimLeft(plain, decoration)
	if opensWithDate(plain) {
		return hasOpener(plain) || year.MatchString(plain)
	}
	return bracketed.MatchString(plain) && (hasVerb(plain) || year.MatchString(plain))
}

// startsAfresh reports whether next begins an attribution of its own, so that the text before it is the person's.
func startsAfresh(text, next string) bool {
	if opensWithDate(text) && year.MatchString(text) && year.MatchString(bracketed.ReplaceAllString(next, "")) {
		return true
	}
	// A short line that ends in an ordinary word was not wrapped before a capital.
	if len(text) < 50 && startsLower(text[strings.LastIndexByte(text, ' ')+1:]) && !strings.HasSuffix(text, ",") && !hasVerb(text) &&
		clock.MatchString(text) && !strings.HasSuffix(text, " am") && !strings.HasSuffix(text, " pm") && !strings.Contains(text, "<") && unicode.IsUpper([]rune(next)[0]) {
		return true
	}
	return opensWithDate(next) && hasOpener(next) && clock.MatchString(text) && clock.MatchString(next) ||
		year.MatchString(next) && judgeAttribution(next) == certain
}

func opensWithDate(text string) bool {
	return startsWithDate.MatchString(text) ||
		hasOpener(text) && strings.ContainsFunc(text[:min(len(text), 50)], unicode.IsDigit)
}

func hasOpener(text string) bool {
	first := strings.TrimLeft(text, decoration)
	if end := strings.IndexFunc(first, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) }); end >= 0 {
		first = first[:end]
	}
	return dateOpeners[strings.ToLower(first)]
}

func hasVerb(text string) bool {
	spaced := " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsMark(r)
	}), " ") + " "
	return slices.ContainsFunc(wroteVerbs, func(verb string) bool { return strings.Contains(spaced, " "+verb+" ") }) ||
		slices.ContainsFunc(wroteEndings, func(ending string) bool { return strings.Contains(spaced, ending) })
}

// hasName reports whether text begins with a name and goes straight on to its address or its verb, as no sentence would.
func hasName(text string) bool {
	all := strings.Fields(text)
	for i, word := range all[:min(len(all), 6)] {
		if strings.Contains(word, "@") || hasVerb(word) || i+1 < len(all) && !hasVerb(all[i+1]) && hasVerb(word+" "+all[i+1]) {
			return true
		}
		if i > 0 && startsLower(word) && word != "via" || strings.ContainsAny(word, "!?") || len(word) > 3 && strings.HasSuffix(word, ".") {
			return false
		}
	}
	return false
}
