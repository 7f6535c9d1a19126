package demo

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakeslack"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

// setup is what the page is told once.
type setup struct {
	About       string               `json:"about"`
	Model       string               `json:"model"`
	Agent       persona              `json:"agent"`
	People      []persona            `json:"people"`
	Suggestions []standin.Suggestion `json:"suggestions"`
	Triggers    []string             `json:"triggers"`
	Console     string               `json:"console"`
	// PublicURL starts the only links in messages that the page makes clickable.
	PublicURL string `json:"public_url"`
}

// persona is someone whom the user can be.
type persona struct {
	Key   string `json:"key"`
	Name  string `json:"name"`
	Role  string `json:"role"`
	Slack string `json:"slack"`
	Email string `json:"email"`
	Phone string `json:"phone"`
	// Known says that they are in `people`.
	Known bool `json:"known"`
}

var stranger = persona{
	Key: "a-stranger", Name: "Stranger", Role: "not in people", Slack: "U0STRANGER", Email: "stranger@example.net", Phone: "+14155550199",
}

// newSetup also gives Slack the stranger, and the channels that the configuration names.
func newSetup(box *sandbox.Sandbox, model string) setup {
	cfg := box.Config
	s := setup{
		About: box.Script.About, Model: model, Suggestions: box.Script.Suggestions,
		Agent:    persona{Name: "agent", Slack: fakeslack.BotUser, Email: box.Mail.Address(), Phone: box.Twilio.Number()},
		Triggers: slices.Sorted(maps.Keys(cfg.Triggers)), Console: box.Gateway.AdminURL(), PublicURL: cfg.PublicURL,
	}
	for _, v := range box.Script.Visitors {
		s.People = append(s.People, persona{Key: v.Key, Name: cmp.Or(v.Name, v.Key), Role: v.Role, Email: strings.ToLower(v.Email), Phone: v.Phone})
	}
	for _, key := range slices.Sorted(maps.Keys(cfg.People)) {
		p := cfg.People[key]
		who := persona{Key: key, Name: p.Name, Role: strings.Join(p.Groups, ", "), Slack: p.Slack, Phone: p.Phone, Known: true}
		if len(p.Email) > 0 {
			who.Email = p.Email[0]
		}
		s.People = append(s.People, who)
	}
	if len(s.Suggestions) == 0 {
		s.Suggestions = suggest(cfg, s.People)
	}
	// People stand in the order in which the suggestions bring them on.
	entrance := func(p persona) uint {
		return uint(slices.IndexFunc(s.Suggestions, func(g standin.Suggestion) bool { return g.As == p.Key }))
	}
	slices.SortStableFunc(s.People, func(a, b persona) int { return cmp.Compare(entrance(a), entrance(b)) })
	s.People = append(s.People, stranger)

	box.Slack.AddUsers(fakeslack.User{ID: stranger.Slack, Name: stranger.Name, Team: "T0ELSEWHERE"})
	for _, id := range slackChannels(cfg) {
		box.Slack.AddChannels(fakeslack.Channel{ID: id, Name: strings.ToLower(strings.TrimPrefix(id, "C0"))})
	}
	return s
}

func slackChannels(cfg *config.Config) (ids []string) {
	add := func(to string) {
		if id, ok := strings.CutPrefix(to, "slack:"); ok && strings.HasPrefix(id, "C") {
			ids = append(ids, id)
		}
	}
	for key := range cfg.Channels.Slack.Routes {
		add("slack:" + key)
	}
	for _, trigger := range cfg.Triggers {
		if trigger.Contact != nil {
			add(trigger.Contact.To)
		}
	}
	for _, tool := range cfg.Tools {
		if tool.Approval != nil {
			for _, ask := range tool.Approval.Ask {
				add(ask.To)
			}
		}
	}
	return ids
}

const mostToolsSuggested = 3

// suggest makes suggestions that the general rules answer, for a configuration with none of its own.
func suggest(cfg *config.Config, people []persona) (all []standin.Suggestion) {
	texts := []string{"hello"}
	tools := slices.Sorted(maps.Keys(cfg.Tools))
	for _, name := range tools[:min(len(tools), mostToolsSuggested)] {
		args, _ := json.Marshal(standin.Sample(json.RawMessage(cfg.Tools[name].Parameters))) // it was read from JSON
		texts = append(texts, "call "+name+" "+string(args))
	}
	for _, p := range people {
		var ways []string
		for _, way := range [][2]string{{"slack", p.Slack}, {"email", p.Email}, {"sms", p.Phone}} {
			if way[1] != "" {
				ways = append(ways, way[0])
			}
		}
		if p.Known && ways != nil {
			for i, text := range append(texts, "remind me in 10 seconds to stretch") {
				all = append(all, standin.Suggestion{As: p.Key, Via: ways[i%len(ways)], Subject: "A request", Text: text})
			}
			break
		}
	}
	return all
}
