package reducer

import (
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gateway/gateway/internal/display"
	"github.com/gateway/gateway/internal/reducer/texts"
	"github.com/gateway/gateway/thread"
)

// Wrong codes are limited to maxGuesses in any guessWindow.
const (
	maxGuesses  = 5
	guessWindow = time.Hour
)

// takeVote passes a decision on to the thread that asked for it, which checks who may decide.
// A decision is a pressed button, a code, or a bare yes or no to a card's own mail. Nothing else is consent.
func (t *turn) takeVote(m *inbound) bool {
	if m.Press != nil {
		if m.Press.Action == thread.ActionChoose {
			return false
		}
		t.vote(m, t.pressed(m), m.Press.Action == thread.ActionApprove, m.Text)
		return true
	}
	var cards []*hosted
	for _, h := range t.hosted.all {
		if last := h.last(); h.Message.Card != nil && last != nil && last.seq < m.seq {
			cards = append(cards, h)
		}
	}
	switch traits := t.traits(); {
	case len(cards) == 0 || traits.Buttons || m.Channel != t.Opened.Conversation.Channel:
		return false
	case traits.Topics:
		return t.takeWord(m, cards[len(cards)-1])
	}
	return t.takeCode(m, cards)
}

func (t *turn) vote(m *inbound, h *hosted, approved bool, comment string) {
	if h == nil || h.Message.Card == nil || !h.awaitsPerson() {
		t.tellSettled(m, h)
		return
	}
	t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsDecision, Contact: h.ID})
	answer := &thread.ContactAnswered{Outcome: thread.OutcomeDenied, From: m.From, Text: display.Clip(strings.TrimSpace(comment), 2000)}
	if approved {
		answer.Outcome = thread.OutcomeApproved
	}
	if m.Press != nil {
		answer.Arguments = m.Press.Arguments
	}
	t.report(h, answer)
}

func (t *turn) takeWord(m *inbound, card *hosted) bool {
	word, rest := firstWordLine(m.Text)
	// Once the agent has written in the chain, a yes may be meant for that.
	if word != "yes" && word != "no" || m.spoke > card.last().seq && m.InReplyTo != card.last().seq {
		return false
	}
	if m.InReplyTo != 0 && m.InReplyTo < card.parts[0].seq {
		card = nil // they answered an earlier one
	}
	t.vote(m, card, word == "yes", rest)
	return true
}

// firstWordLine returns the first unquoted line in lower case, without the marks around it, and the text after it.
func firstWordLine(text string) (line, rest string) {
	for rest = strings.TrimPrefix(text, "\ufeff"); rest != ""; {
		line, rest, _ = strings.Cut(rest, "\n")
		if line = strings.TrimSpace(line); line != "" && line[0] != '>' {
			// A question mark stays: "yes?" is no answer.
			return strings.ToLower(strings.Trim(line, " \t.,!*_\"'")), rest
		}
	}
	return "", ""
}

// A code is two letters and three digits, which no word after a yes or a no looks like.
var codeReply = regexp.MustCompile(`(?is)^[\s"']*(yes|no)[\s\p{Z},:.-]*([a-z][\s\p{Z}]*[a-z](?:[\s\p{Z}-]*\d){3})\b(.*)$`)

func (t *turn) newCode() string {
	const letters, digits = "ABCDEFGHJKLMNPQRSTUVWXYZ", "23456789" // none that can be misread
	for {
		random := t.Random()
		code := make([]byte, 5)
		for i := range code {
			from := digits
			if i < 2 {
				from = letters
			}
			code[i] = from[(int(random[2*i])*37+int(random[2*i+1]))%len(from)]
		}
		if !slices.ContainsFunc(t.hosted.all, func(h *hosted) bool { return h.code() == string(code) }) {
			return string(code)
		}
	}
}

func (h *hosted) code() string {
	if last := h.last(); last != nil && last.Card != nil {
		return last.Card.Code
	}
	return ""
}

func (t *turn) takeCode(m *inbound, cards []*hosted) bool {
	match := codeReply.FindStringSubmatch(m.Text)
	if match == nil {
		return false
	}
	approved, rest := strings.EqualFold(match[1], "yes"), strings.Trim(match[3], " \t\r\n.,:!\"'-")
	if approved && rest != "" {
		return false // a yes with a "but" is talk
	}
	code := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, match[2])

	switch i := slices.IndexFunc(cards, func(h *hosted) bool { return h.code() == code }); {
	case i < 0 && !slices.ContainsFunc(cards, (*hosted).awaitsPerson):
		return false // with nothing to guess at, "yes at 730" is talk
	case len(t.badCodes) >= maxGuesses && m.at.Sub(t.badCodes[0].At) < guessWindow:
		t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsIgnored, Reason: "too many wrong codes"})
		t.reply(m, t.Texts.Get(texts.SayLockedOut), "")
	case i < 0:
		t.record(&thread.MessageHandled{Message: m.seq, As: thread.AsBadCode})
		t.reply(m, t.Texts.Get(texts.SayBadCode), "")
	default:
		t.vote(m, cards[i], approved, rest)
	}
	return true
}
