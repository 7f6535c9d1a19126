package config

import (
	"slices"
	"strings"
)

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
		l.checkAdmission(key+".allow", routing.Allow)
		s.check(l, key)
	}
	each("channels.custom", l.Channels.Custom, func(key, name string, r *Routing) {
		if SectionOf(name) != nil {
			l.fail(key, "this is a built-in channel's name; choose another")
		}
		l.checkRouting(key, r, wordPeople, func(_ *loader, _, address string) string { return address })
		// We can't know what such a channel's addresses look like, so whatever isn't a name is taken as one.
		for i, entry := range r.Allow {
			if lower := strings.ToLower(entry); l.isName(lower) || slices.Contains(words, lower) {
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
