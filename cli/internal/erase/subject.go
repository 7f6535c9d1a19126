package erase

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/server/builtin"
	"github.com/gateway/gateway/thread"
)

// Subject is whom to erase.
type Subject struct {
	// Person is their key under people, if they have one.
	Person    string
	Addresses []string

	directory map[string]config.Person
	channels  []string
}

var (
	phonePunctuation = regexp.MustCompile(`[\s().-]`)
	bareAddress      = regexp.MustCompile(`^(\+\d{5,15}|\S+@\S+|[UW][A-Z0-9]{5,})$`)
)

// Identify reads a key of people, a mail address, a phone number, a Slack member id, or CHANNEL:ADDRESS for a channel
// that a Go program adds. One address of a listed person stands for all of theirs.
func Identify(cfg *config.Config, who string) (Subject, error) {
	s := Subject{directory: cfg.People, channels: builtin.Names()}
	who = strings.Trim(strings.TrimSpace(who), "<>")
	if person, ok := cfg.People[strings.ToLower(who)]; ok {
		return s.listed(strings.ToLower(who), person), nil
	}
	who = builtin.Address(who)
	switch channel, address, named := strings.Cut(who, ":"); {
	case named && slices.Contains(s.channels, channel):
		return Identify(cfg, address)
	case named && address != "":
		who = address
		s.channels = []string{channel}
	case strings.Contains(who, "@"):
		who = strings.ToLower(who)
	case strings.HasPrefix(who, "+"):
		who = phonePunctuation.ReplaceAllString(who, "")
	case strings.ContainsAny(who, "0123456789"):
		who = strings.ToUpper(who)
	}
	for key, person := range cfg.People {
		if listed := s.listed(key, person); listed.has(who) {
			return listed, nil
		}
	}
	if len(s.channels) > 1 && !bareAddress.MatchString(who) {
		return Subject{}, fmt.Errorf("%q is not a key under people, a mail address, a phone number with its country code or a Slack member id", who)
	}
	s.Addresses = []string{who}
	return s, nil
}

func (s Subject) listed(key string, p config.Person) Subject {
	s.Person = key
	for _, account := range p.Accounts() {
		s.Addresses = append(s.Addresses, account.Address)
	}
	s.channels = slices.AppendSeq(slices.Clone(s.channels), maps.Keys(p.Addresses))
	return s
}

func (s Subject) String() string {
	if s.Person == "" {
		return strings.Join(s.Addresses, ", ")
	}
	return s.Person + " (" + strings.Join(s.Addresses, ", ") + ")"
}

func (s Subject) has(address string) bool {
	return slices.Contains(s.Addresses, builtin.Address(address))
}

// is goes by the person where there is one, since an address can pass from one to another.
func (s Subject) is(sender thread.Sender) bool {
	if _, listed := s.directory[sender.Person]; listed {
		return sender.Person == s.Person
	}
	return s.has(sender.Address) && !people.IsOperator(sender)
}

// keys lists each [thread.Sender.Key] that the configuration gives them, now or before they were listed.
func (s Subject) keys() (keys []string) {
	if s.Person != "" {
		keys = append(keys, s.Person)
	}
	for _, channel := range s.channels {
		for _, address := range s.Addresses {
			sender := thread.Sender{Channel: channel, Address: address}
			keys = append(keys, sender.Key())
			sender.Unverified = true
			keys = append(keys, sender.Key())
		}
	}
	return keys
}

// traces matches their addresses and name as whole words in the JSON of an event.
func (s Subject) traces() *regexp.Regexp {
	words := slices.Clone(s.Addresses)
	if s.Person != "" {
		words = append(words, s.directory[s.Person].Name, `"person":"`+s.Person+`"`)
	}
	for i, word := range words {
		words[i] = regexp.QuoteMeta(word)
	}
	return regexp.MustCompile(`(?i)(?:[^\pL\pN]|\\[nrt]|\\u....)(?:` + strings.Join(words, "|") + `)[^\pL\pN]`)
}
