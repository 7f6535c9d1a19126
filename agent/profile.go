package agent

import (
	"cmp"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/gateway/gateway/agent/internal/intent"
	"github.com/gateway/gateway/agent/internal/model"
	"github.com/gateway/gateway/agent/internal/reducer"
	"github.com/gateway/gateway/agent/internal/render"
	"github.com/gateway/gateway/agent/internal/texts"
	"github.com/gateway/gateway/agent/internal/tools"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

// profile is one configured agent, ready to work.
type profile struct {
	reducer.Policy
	// The prompt names the agent's contacts only for requesters who may have them contacted.
	withContacts, withoutContacts *render.Builder
}

func (s *Service) profiles(renderers map[string]Renderer) (map[string]*profile, error) {
	profiles := map[string]*profile{}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(s.cfg.Agents)) {
		p, err := s.profile(name, renderers)
		profiles[name], problems = p, append(problems, err)
	}
	return profiles, errors.Join(problems...)
}

func (s *Service) policy(name string, agent config.Agent) reducer.Policy {
	return reducer.Policy{
		Name: name, Agent: agent, Limits: s.cfg.Limits, PublicURL: s.cfg.PublicURL, People: s.people,
		Texts: agent.Texts, Channels: s.channels, Random: rand.Text, Tools: func() []reducer.Tool { return nil },
	}
}

func (s *Service) profile(name string, renderers map[string]Renderer) (*profile, error) {
	agent, key := s.cfg.Agents[name], "agents."+name
	p := &profile{Policy: s.policy(name, agent)}
	known := texts.Defaults()
	for _, text := range slices.Sorted(maps.Keys(agent.Texts)) {
		if _, ok := known[texts.Name(text)]; !ok {
			return nil, s.cfg.Errorf(key+".texts."+text, "there is no built-in text of this name; docs/agents.md says where they are listed")
		}
	}
	var err error
	if p.Tools, err = s.toolbox(name, agent); err != nil {
		return nil, err
	}
	for _, tool := range agent.Prefetch {
		if err := s.checkPrefetch(tool, agent); err != nil {
			return nil, s.cfg.Errorf(key+".prefetch", "%s can't be prefetched: %v", tool, err)
		}
	}

	options := render.Options{
		Name: name, Agent: agent, Model: s.cfg.Models[agent.Model], Redact: s.scrub.All, Renderer: renderers[agent.Context],
	}
	if options.Renderer == nil && agent.Context != "native" && agent.Context != "xml" {
		return nil, s.cfg.Errorf(key+".context", "%q is no rendering; use %s", agent.Context,
			strings.Join(append([]string{"native", "xml"}, slices.Sorted(maps.Keys(renderers))...), " or "))
	}
	if p.withoutContacts, err = render.New(options); err == nil {
		options.People = maps.Clone(s.cfg.People)
		maps.DeleteFunc(options.People, func(key string, _ config.Person) bool { return !s.people.Lists(agent.Contacts, key) })
		p.withContacts, err = render.New(options)
	}
	if err != nil {
		if agent.PromptFile != "" {
			return nil, s.cfg.Errorf(key+".prompt_file", "%v", err)
		}
		return nil, s.cfg.Errorf(key+".prompt", "%v", err)
	}
	if err := p.withContacts.Check(describe(p.Tools())); err != nil {
		return nil, s.cfg.Errorf("models."+agent.Model+".context_tokens", "for the agent %s, %v", name, err)
	}
	return p, nil
}

func (s *Service) checkPrefetch(name string, agent config.Agent) error {
	tool := s.tools.Lookup(name)
	if tool == nil {
		// An MCP server's tools aren't known until it is connected.
		if slices.ContainsFunc(agent.Tools, func(server string) bool {
			_, ok := s.cfg.MCP[server]
			return ok && strings.HasPrefix(name, server+"_")
		}) {
			return nil
		}
		return errors.New("there is no such tool")
	}
	_, err := tool.Schema.Check("{}")
	return err
}

const taskSchema = "task"

var builtInSchemas = sync.OnceValue(func() map[string]*tools.Schema {
	schemas := map[string]*tools.Schema{}
	for _, d := range slices.Concat(intent.Loop, intent.Memory, []intent.Definition{{Name: taskSchema, Parameters: intent.TaskParameters}}) {
		schema, err := tools.NewSchema(d.Parameters)
		if err != nil {
			panic(err) // they are constants
		}
		schemas[d.Name] = schema
	}
	return schemas
})

// toolbox returns a function that lists an agent's tools. Only those of MCP servers change from call to call.
func (s *Service) toolbox(name string, agent config.Agent) (func() []reducer.Tool, error) {
	words := texts.Set(agent.Texts)
	var fixed []reducer.Tool
	schemas := builtInSchemas()
	for _, d := range intent.Loop {
		fixed = append(fixed, reducer.Tool{Name: d.Name, Description: words.Get(d.Description), Kind: reducer.Intent, Schema: schemas[d.Name]})
	}
	for _, d := range intent.Memory {
		if agent.Memory {
			fixed = append(fixed, reducer.Tool{
				Name: d.Name, Description: words.Get(d.Description), Kind: reducer.Personal, Schema: schemas[d.Name], Idempotent: true,
			})
		}
	}
	var problems []error
	var external []string
	for _, tool := range agent.Tools {
		if other, ok := s.cfg.Agents[tool]; ok && !s.tools.Has(tool) {
			about := strings.TrimSpace(words.Get(texts.AboutAgent, "agent", tool, "description", other.Description))
			fixed = append(fixed, reducer.Tool{Name: tool, Description: about, Kind: reducer.SubAgent, Schema: schemas[taskSchema], For: other.For})
			continue
		}
		if !s.tools.Has(tool) {
			problems = append(problems, s.cfg.Errorf("agents."+name+".tools", "%q is no tool, MCP server or agent; define it under tools, mcp or agents", tool))
		}
		external = append(external, tool)
	}
	external = append(external, agent.Prefetch...)

	return func() []reducer.Tool {
		named := s.tools.Named(external)
		all := append(make([]reducer.Tool, 0, len(fixed)+len(named)), fixed...)
		for _, tool := range named {
			all = append(all, reducer.Tool{
				Name: tool.Name, Description: tool.Description, Schema: tool.Schema, For: tool.For,
				Idempotent: tool.Idempotent, Approval: tool.Approval, NeedsApproval: tool.NeedsApproval,
			})
		}
		return all
	}, errors.Join(problems...)
}

func describe(offered []reducer.Tool) []model.Tool {
	described := make([]model.Tool, len(offered))
	for i, tool := range offered {
		described[i] = model.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema.JSON()}
	}
	return described
}

// agentOf names the agent that answers in a thread. A channel's conversations follow today's configuration.
func (s *Service) agentOf(opened thread.Opened) string {
	c := opened.Conversation
	routing := s.cfg.Channels.Routing(c.Channel)
	if name := cmp.Or(opened.Agent, routing.Routes[c.Peer], routing.Routes[c.Account], routing.Agent); name != "" || len(s.agents) != 1 {
		return name
	}
	return slices.Collect(maps.Keys(s.agents))[0]
}

// profileOf returns a thread's agent. If that is no longer configured, the thread can still send and take answers.
func (s *Service) profileOf(opened thread.Opened) *profile {
	name := s.agentOf(opened)
	if p := s.agents[name]; p != nil {
		return p
	}
	return &profile{Policy: s.policy(name, config.Agent{MaxSteps: 1, MaxErrors: 1})}
}
