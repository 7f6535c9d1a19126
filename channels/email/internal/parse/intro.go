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
		titled = true
		if original && decorated {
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
			n = i + 1
			sure = s
			if strings.HasSuffix(text, ":") || hasVerb(text) {
				break
			}
		}
	}
	return n, sure
}

// signs are what a line has of an attribution.
type signs struct {
	verb       bool // "wrote", in any language that is listed
	colon      bool // at its end
	closed     bool // it ends as a client ends one: in a colon, in its verb, or in dashes
	opensDated bool // "On Tue, 3 Mar …" or "2026-03-03 …"
	opensNamed bool // "Ada Lovelace <…" or "Ada wrote …"
	nameless   bool // "… at 9:14, our lawyer wrote:"
	address    bool // in brackets, anywhere
	addressEnd bool // with or without them, at its end
	date       bool
	time       bool
}

func signsOf(decorated string) signs {
	text := strings.Trim(decorated, decoration)
	s := signs{colon: strings.HasSuffix(text, ":")}
	if !s.colon && !strings.Contains(text, "@") && !strings.ContainsFunc(text, unicode.IsDigit) {
		return s // most lines end here, which spares them the searches
	}
	s.verb = hasVerb(text)
	endsInVerb := hasVerb(lastWord(text)) && !strings.HasSuffix(text, ".")
	s.closed = s.colon || endsInVerb || strings.HasSuffix(decorated, "--")
	s.opensDated = opensWithDate(text)
	s.opensNamed = hasName(text)
	s.nameless = nameless.MatchString(text)
	s.address = bracketed.MatchString(text)
	s.addressEnd = endsInAddress.MatchString(text)
	s.date = year.MatchString(text)
	s.time = clock.MatchString(text)
	return s
}

func judgeAttribution(text string) certainty {
	s := signsOf(text)
	if s.verb && s.opensDated && s.nameless {
		return likely // On 3 March 2026 at 9:14, our lawyer wrote:
	}
	return max(s.byVerb(), s.byShape())
}

// byVerb judges a line that says that someone wrote.
func (s signs) byVerb() certainty {
	opens := s.opensDated || s.opensNamed
	switch {
	case !s.verb || !s.closed:
		return unlike // On 3 March 2026 I wrote to your office.
	case s.address && (s.date || s.time):
		return certain // On 3 March 2026, Ada <ada@example.org> wrote:
	case s.address && s.opensNamed && s.colon:
		return certain // Ada <ada@example.org> wrote:
	case opens && s.date && s.time:
		return certain // On 3 March 2026 at 9:14, Ada wrote:
	case s.address:
		return likely // --- Ada <ada@example.org> wrote ---
	case opens && (s.date || s.time):
		return likely // On 3 March 2026, Ada wrote:
	case s.opensNamed && s.colon:
		return possible // Ada wrote:
	}
	return unlike // Here is what she wrote:
}

// byShape needs no verb, since some clients write none, and others one that isn't listed.
func (s signs) byShape() certainty {
	stamped := s.date && s.time
	dateFirst := s.opensDated && (s.date || s.time)
	switch {
	case dateFirst && stamped && s.addressEnd && s.colon:
		return certain // 2026-03-03 9:14 GMT+01:00 Ada <ada@example.org>:
	case dateFirst && s.addressEnd:
		return likely // 2026/3/3 Ada <ada@example.org>
	case !s.colon:
		return unlike // 3 March 2026 at 9:14 suits me
	case dateFirst && s.address:
		return likely // 3.3.2026 Ada <ada@example.org> idatzi du:
	case stamped && (dateFirst || s.address):
		return likely // 3.3.2026 9:14, Ada idatzi du:
	case s.opensNamed && s.address && s.addressEnd:
		return likely // Ada <ada@example.org>:
	}
	return unlike // Please send it to these people:
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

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
	if len(text) < 50 && startsLower(lastWord(text)) && !strings.HasSuffix(text, ",") && !hasVerb(text) &&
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
