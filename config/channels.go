package config

import (
	"maps"
	"slices"
	"strings"
)

// Channels are the ways in and out. One that is left out is off.
type Channels struct {
	Slack *Slack `yaml:"slack"`
	Email *Email `yaml:"email"`
	SMS   *SMS   `yaml:"sms"`
	// Custom sets the rules for channels that a Go program adds, by name.
	Custom map[string]Routing `yaml:"custom"`
}

// Routing says who may talk on a channel, and to which agent.
type Routing struct {
	// Agent answers here. It may be left out where there is only one.
	Agent string `yaml:"agent"`
	// Routes sends some conversations to other agents, by Slack id, mail address or phone number, ours or theirs.
	Routes map[string]string `yaml:"routes"`
	// Allow lists who is admitted. The default is workspace in Slack, and people elsewhere.
	Allow Strings `yaml:"allow"`
}

// Routing returns who may talk on a channel, and to which agent.
// A channel that a Go program adds, and that the file doesn't mention, admits `people`.
func (c Channels) Routing(channel string) Routing {
	if s := SectionOf(channel); s != nil && s.routing(c) != nil {
		return *s.routing(c)
	}
	if routing, ok := c.Custom[channel]; ok {
		return routing
	}
	return Routing{Allow: Strings{wordPeople}}
}

// sections are in the default order in which to reach a person.
var sections = []*Section{&slackSection, &emailSection, &smsSection}

// Section is how one built-in kind of channel appears in a configuration.
type Section struct {
	// Name is its key under channels.
	Name string
	// PersonKey is the key of a person's address there.
	PersonKey string
	// Workspace says that its accounts belong to an organisation, whose members it admits by default.
	Workspace bool

	// routing returns nil if the channel is off. check covers the rest of its settings.
	routing    func(Channels) *Routing
	check      func(l *loader, key string)
	checkRoute addressCheck
	// checkRoom reads what follows the name in a target such as slack:C012AB3CD. It is nil where there are no rooms.
	checkRoom addressCheck

	// addresses points at a person's, the best first. several says that they are written as a list.
	addresses func(*Person) []*string
	several   bool
	// IsAddress reports whether an entry in a list of people is meant as an address of this kind.
	IsAddress    func(text string) bool
	checkAddress addressCheck

	// variables set its keys when there is no file, but only if one of the switches is set too.
	variables []envKey
	switches  []string
}

// addressCheck reports a bad address at its key, and returns the normal form of a good one.
type addressCheck func(l *loader, key, text string) string

// SectionOf returns nil for a channel that is not built in.
func SectionOf(channel string) *Section {
	for _, s := range sections {
		if s.Name == channel {
			return s
		}
	}
	return nil
}

// Account is a person's address on one channel.
type Account struct{ Channel, Address string }

// Accounts lists a person's addresses in the default order of preference.
func (p Person) Accounts() []Account {
	var all []Account
	for _, s := range sections {
		for _, address := range s.addresses(&p) {
			all = append(all, Account{s.Name, *address})
		}
	}
	for _, channel := range slices.Sorted(maps.Keys(p.Addresses)) {
		all = append(all, Account{channel, p.Addresses[channel]})
	}
	return slices.DeleteFunc(all, func(a Account) bool { return a.Address == "" })
}

func (l *loader) checkChannels() {
	for _, s := range sections {
		routing := s.routing(l.Channels)
		if routing == nil {
			continue
		}
		key := "channels." + s.Name
		admitted := wordPeople
		if s.Workspace {
			admitted = wordWorkspace
		}
		l.checkRouting(key, routing, admitted, s.checkRoute)
		l.checkList(key+".allow", routing.Allow, allowWords)
		s.check(l, key)
	}
	each("channels.custom", l.Channels.Custom, func(key, name string, r *Routing) {
		if SectionOf(name) != nil {
			l.fail(key, "this is a built-in channel's name; choose another")
		}
		l.checkRouting(key, r, wordPeople, func(_ *loader, _, address string) string { return address })
		// We can't know what such a channel's addresses look like, so whatever isn't a name is taken as one.
		for i, entry := range r.Allow {
			if lower := strings.ToLower(entry); l.names[lower] || slices.Contains(words, lower) {
				r.Allow[i] = lower
			}
		}
	})
}

func (l *loader) checkRouting(key string, r *Routing, allow string, address addressCheck) {
	r.Agent = l.agentName(key+".agent", r.Agent)
	if r.Allow == nil {
		r.Allow = Strings{allow}
	}
	routes := make(map[string]string, len(r.Routes))
	each(key+".routes", r.Routes, func(key, text string, agent *string) {
		normal := address(l, key, text)
		if _, taken := routes[normal]; taken {
			l.fail(key, "%q has two routes; keep one", normal)
		}
		routes[normal] = l.resolve(key, "an agent", *agent, keys(l.Agents))
	})
	r.Routes = routes
}
