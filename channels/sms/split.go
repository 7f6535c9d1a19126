package sms

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gateway/gateway/channels/internal/markdown"
	"github.com/gateway/gateway/thread"
)

const (
	// maxUnits is the longest body that Twilio takes, in UTF-16 units.
	maxUnits = 1600
	// maxFooter leaves the last part room for its number, the note of a cut, and some text.
	maxFooter = 1400

	cutNote    = "(Cut short: the rest is too long for text messages.)"
	chooseNote = "Reply with a number."
)

func (a *adapter) Split(message thread.Message) ([]thread.Message, error) {
	texts, err := textsOf(message, a.config.MaxParts)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(texts[0]) == "" {
		return nil, errors.New("the message is empty")
	}
	parts := make([]thread.Message, len(texts))
	for i, text := range texts {
		parts[i] = thread.Message{Text: text, OnlyFor: message.OnlyFor}
	}
	last := &parts[len(parts)-1]
	last.Choices = message.Choices
	last.Card = message.Card
	return parts, nil
}

func textsOf(message thread.Message, maxParts int) ([]string, error) {
	if message.Card != nil {
		return cardTexts(message, maxParts)
	}
	body := markdown.Plain(message.Text)
	var footer string
	if len(message.Choices) > 0 {
		var list strings.Builder
		for i, choice := range message.Choices {
			fmt.Fprintf(&list, "%d. %s\n", i+1, strings.Join(strings.Fields(strings.ToValidUTF8(choice, "\uFFFD")), " "))
		}
		footer = list.String() + chooseNote
		if size(footer) > maxFooter {
			body = paragraphs(body, strings.TrimSpace(list.String()))
			footer = chooseNote
		}
	}
	texts, _ := paginate(body, footer, maxParts)
	for i, text := range texts {
		texts[i] = toGSM(text)
	}
	return texts, nil
}

// paginate cuts body into at most maxParts texts, and ends the last with footer. Texts can arrive out of order, so
// they are numbered. whole is false if some of the body had to give way to a note.
func paginate(body, footer string, maxParts int) (texts []string, whole bool) {
	if all := paragraphs(body, footer); size(all) <= maxUnits {
		return []string{all}, true
	}
	room := maxUnits - len("(/) ") - 2*len(strconv.Itoa(maxParts))
	for size(paragraphs(body, footer)) > room && len(texts) < maxParts-1 {
		var head string
		head, body = cut(body, room)
		texts = append(texts, head)
	}
	whole = size(paragraphs(body, footer)) <= room
	if !whole {
		footer = paragraphs(cutNote, footer)
		body, _ = cut(body, room-size(footer)-len("\n\n"))
	}
	texts = append(texts, paragraphs(body, footer))
	if len(texts) > 1 {
		for i, text := range texts {
			texts[i] = fmt.Sprintf("(%d/%d) %s", i+1, len(texts), text)
		}
	}
	return texts, whole
}

func paragraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// cut takes at most room units off the front of text, at the best break. It drops only the line ends or the one space
// at which it cuts.
func cut(text string, room int) (head, rest string) {
	end := fitting(text, room)
	if end == len(text) {
		return text, ""
	}
	window := text[:end+1] // a break just past the end will do
	for _, lineEnd := range []string{"\n\n", "\n"} {
		if at := strings.LastIndex(window, lineEnd); at > end*3/4 {
			return strings.TrimRight(text[:at], "\n"), strings.TrimLeft(text[at:], "\n")
		}
	}
	if at := strings.LastIndexAny(window, " \n"); at > 0 {
		// Moving a word to the next part is no use if it won't fit there either.
		next := text[at+1:]
		if fits := fitting(next, room); fits == len(next) || strings.ContainsAny(next[:fits+1], " \n") {
			return text[:at], next
		}
	}
	at := withinWord(text, end)
	return text[:at], text[at:]
}

// fitting returns how many bytes of text fit in room.
func fitting(text string, room int) int {
	for i, r := range text {
		room -= width(r)
		if room < 0 {
			return i
		}
	}
	return len(text)
}

// withinWord finds a place at or before end to cut text that has no spaces, such as Chinese. It spares links,
// accents and composed emoji.
func withinWord(text string, end int) int {
	if links := link.FindAllStringIndex(text[:min(end+len("https://x"), len(text))], -1); len(links) > 0 {
		if last := links[len(links)-1]; last[0] > 0 && last[0] <= end && last[1] > end {
			return last[0]
		}
	}
	const joiner = '\u200d'
	for at := end; at > end/2; {
		before, n := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		if before != joiner && after != joiner && !unicode.In(after, unicode.M, unicode.Sk) {
			return at
		}
		at -= n
	}
	return end
}
