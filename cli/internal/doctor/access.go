package doctor

import (
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/server/builtin"
)

const checkLists = "Access lists"

// checkAccess warns of what is open to strangers, or to nobody. Each may be meant, so none is a failure.
func checkAccess(cfg *config.Config) findings {
	var found findings
	judge := func(key string, list []string, consequence, otherwise string) {
		if slices.ContainsFunc(list, takesEveryone) {
			found = append(found, diagnosis.Finding{
				Check: checkLists, Warning: true, Problem: key + " is open to anyone, so " + consequence,
				Fix: "List people, groups or address patterns instead" + otherwise + ".",
			})
		}
	}
	admission := func(key string, routing config.Routing) {
		judge(key+".allow", routing.Allow, "strangers can talk to the agent, at your cost", ", or cap that cost with limits.daily_tokens")
	}
	for _, channel := range builtin.Configured(cfg) {
		admission("channels."+channel, cfg.Channels.Routing(channel))
	}
	for _, channel := range slices.Sorted(maps.Keys(cfg.Channels.Custom)) {
		admission("channels.custom."+channel, cfg.Channels.Custom[channel])
	}

	var used []string
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		agent := cfg.Agents[name]
		used = slices.Concat(used, agent.Tools, agent.Prefetch)
		judge("agents."+name+".contacts_for", agent.ContactsFor, "an admitted stranger can have the agent write to your people", "")
	}
	callable := func(key string, served []string, approval *config.Approval) {
		judge(key+".for", served, "an admitted stranger can have it called", ", unless it is meant for the public")
		if approval != nil {
			judge(key+".approval.by", approval.By, "whoever sees a card can approve the call", "")
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(used))) {
		callable("tools."+name, cfg.Tools[name].For, cfg.Tools[name].Approval)
		callable("mcp."+name, cfg.MCP[name].For, cfg.MCP[name].Approval)
		callable("agents."+name, cfg.Agents[name].For, nil)
	}
	found = append(found, checkAdmitted(cfg)...)
	if found == nil {
		found = findings{{Check: checkLists}}
	}
	if cfg.Admin.Token != "" {
		found = append(found, checkAdminPort(cfg.Admin.Listen))
	}
	return found
}

// checkAdmitted finds the commonest reason for silence after `gateway init`: a channel for people, and no people.
func checkAdmitted(cfg *config.Config) (found findings) {
	reachable := map[string]bool{}
	for _, person := range cfg.People {
		for _, account := range person.Accounts() {
			reachable[account.Channel] = true
		}
	}
	for _, channel := range builtin.Configured(cfg) {
		if !reachable[channel] && slices.Equal(cfg.Channels.Routing(channel).Allow, []string{people.People}) {
			found = append(found, diagnosis.Finding{
				Check: checkLists, Warning: true,
				Problem: "channels." + channel + " admits only people, and none has an address there, so nobody gets an answer",
				Fix:     "Set people.NAME." + config.SectionOf(channel).PersonKey + ", or list addresses in channels." + channel + ".allow.",
			})
		}
	}
	return found
}

// takesEveryone also knows a pattern such as *@*, which is anyone by another name.
func takesEveryone(entry string) bool {
	return entry == people.Anyone || strings.Trim(entry, "*@.") == ""
}

func checkAdminPort(address string) diagnosis.Finding {
	f := diagnosis.Finding{Check: "Admin port"}
	host, _, _ := net.SplitHostPort(address) // the configuration has checked it
	if ip, _ := netip.ParseAddr(host); !ip.IsLoopback() && !strings.EqualFold(host, "localhost") {
		f.Warning = true
		f.Problem = "admin.listen is " + address + ", so other machines can reach every thread with the token, which travels unencrypted"
		f.Fix = "Listen on 127.0.0.1, or put TLS in front. In a container, publish the port on the host's 127.0.0.1 only."
	}
	return f
}
