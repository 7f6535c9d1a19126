package demo

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/server/snapshot"
)

// setup is what the page is told once.
type setup struct {
	// Run tells this demo from a later one on the same port.
	Run         string               `json:"run"`
	About       string               `json:"about"`
	Model       string               `json:"model"`
	Agent       persona              `json:"agent"`
	People      []persona            `json:"people"`
	Suggestions []standin.Suggestion `json:"suggestions"`
	// Drafts says that the suggestions were made up, and are to be looked over before they call a user's real tools.
	Drafts   bool      `json:"drafts"`
	Triggers []trigger `json:"triggers"`
	// Channel is the Slack channel to start in.
	Channel string `json:"channel"`
	Console string `json:"console"`
	Token   string `json:"token"`
	// PublicURL starts the only links in messages that the page makes clickable.
	PublicURL string `json:"public_url"`
}

type trigger struct {
	Name    string `json:"name"`
	Cron    string `json:"cron"`
	Message string `json:"message"`
}

// persona is someone whom the user can be.
type persona struct {
	Key   string `json:"key"`
	Name  string `json:"name"`
	Role  string `json:"role"`
	Slack string `json:"slack"`
	Email string `json:"email"`
	Phone string `json:"phone"`
}

func (p persona) address(via string) string {
	return map[string]string{"slack": p.Slack, "dm": p.Slack, "email": p.Email, "sms": p.Phone}[via]
}

var stranger = persona{
	Key: "a-stranger", Name: "Stranger", Role: "not in people", Slack: "U0STRANGER", Email: "stranger@example.net", Phone: "+14155550199",
}

// newSetup also gives Slack the stranger, and the channels that the configuration names.
func newSetup(box *sandbox.Sandbox, model string) (setup, error) {
	cfg := box.Config
	s := setup{
		Run: rand.Text(), About: box.Script.About, Model: model, Suggestions: box.Script.Suggestions,
		Agent:    persona{Name: "agent", Slack: fakeslack.BotUser, Email: box.Mail.Address(), Phone: box.Twilio.Number()},
		Triggers: []trigger{}, Channel: fakeslack.General,
		Console: box.Gateway.AdminURL(), Token: box.Gateway.Token(), PublicURL: cfg.PublicURL,
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Triggers)) {
		s.Triggers = append(s.Triggers, trigger{name, cfg.Triggers[name].Cron, cfg.Triggers[name].Message})
	}
	for _, v := range box.Script.Visitors {
		if _, taken := cfg.People[v.Key]; taken {
			return s, fmt.Errorf("demo.yaml: the visitor %q is also in people; give them another key", v.Key)
		}
		s.People = append(s.People, persona{Key: v.Key, Name: cmp.Or(v.Name, v.Key), Role: v.Role, Email: strings.ToLower(v.Email), Phone: v.Phone})
	}
	for _, key := range slices.Sorted(maps.Keys(cfg.People)) {
		p := cfg.People[key]
		who := persona{Key: key, Name: cmp.Or(p.Name, key), Role: strings.Join(p.Groups, ", "), Slack: p.Slack, Phone: p.Phone}
		if len(p.Email) > 0 {
			who.Email = p.Email[0]
		}
		s.People = append(s.People, who)
	}
	if len(s.Suggestions) == 0 {
		s.Drafts = true
		s.Suggestions = suggest(cfg, snapshot.Collect(box.Gateway.Options).Tools, s.People)
	}
	for i, suggestion := range s.Suggestions {
		if !slices.ContainsFunc(s.People, func(p persona) bool { return p.Key == suggestion.As && p.address(suggestion.Via) != "" }) {
			return s, fmt.Errorf("demo.yaml: suggestion %d: no person or visitor %q can write by %s", i+1, suggestion.As, suggestion.Via)
		}
	}
	// People stand in the order in which the suggestions bring them on.
	firstSuggested := func(p persona) uint {
		return uint(slices.IndexFunc(s.Suggestions, func(g standin.Suggestion) bool { return g.As == p.Key }))
	}
	slices.SortStableFunc(s.People, func(a, b persona) int { return cmp.Compare(firstSuggested(a), firstSuggested(b)) })
	s.People = append(s.People, stranger)

	box.Slack.AddUsers(fakeslack.User{ID: stranger.Slack, Name: stranger.Name, Team: "T0ELSEWHERE"})
	for _, address := range destinations(cfg) {
		if id, ok := strings.CutPrefix(address, "slack:"); ok && strings.HasPrefix(id, "C") {
			box.Slack.AddChannels(fakeslack.Channel{ID: id, Name: strings.ToLower(strings.TrimPrefix(id, "C0"))})
		}
	}
	return s, nil
}

// destinations lists the addresses that Slack's routes, the triggers and the approvals name.
func destinations(cfg *config.Config) (all []string) {
	for key := range cfg.Channels.Slack.Routes {
		all = append(all, "slack:"+key)
	}
	for _, trigger := range cfg.Triggers {
		if trigger.Contact != nil {
			all = append(all, trigger.Contact.To)
		}
	}
	for _, tool := range cfg.Tools {
		if tool.Approval != nil {
			for _, ask := range tool.Approval.Ask {
				all = append(all, ask.To)
			}
		}
	}
	return all
}

const mostToolsSuggested = 3

// suggest makes suggestions that the general rules answer, for a configuration with none of its own.
func suggest(cfg *config.Config, added []agent.Tool, people []persona) []standin.Suggestion {
	all := []standin.Suggestion{}
	texts := []string{"hello"}
	parameters := map[string]json.RawMessage{}
	for name, tool := range cfg.Tools {
		parameters[name] = json.RawMessage(tool.Parameters)
	}
	for _, tool := range added {
		parameters[tool.Name] = tool.Parameters
	}
	tools := slices.Sorted(maps.Keys(parameters))
	for _, name := range tools[:min(len(tools), mostToolsSuggested)] {
		args, _ := json.Marshal(standin.Sample(parameters[name])) // it was read from JSON
		texts = append(texts, "call "+name+" "+string(args))
	}
	for _, p := range people {
		ways := slices.DeleteFunc([]string{"slack", "email", "sms"}, func(via string) bool { return p.address(via) == "" })
		if _, known := cfg.People[p.Key]; known && len(ways) > 0 {
			for i, text := range append(texts, "remind me in 10 seconds to stretch") {
				all = append(all, standin.Suggestion{As: p.Key, Via: ways[i%len(ways)], Subject: "A request", Text: text})
			}
			break
		}
	}
	return all
}
