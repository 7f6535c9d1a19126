// Package evidence reads stored threads: what the model was sent, what another would have done, exports and statistics.
// Nothing in it writes to a store, sends a message or runs a tool.
package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/goccy/go-yaml"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/store"
)

// Needs names the parts of a configuration that a command really reaches. The others need no credentials.
type Needs struct {
	Store, Model, MCP bool
	// StandIn, if set, takes the place of every model.
	StandIn *config.Model
}

// Load reads a configuration file, and forgives what is unset in the parts that aren't needed.
func Load(path string, needs Needs) (*config.Config, error) {
	cfg, err := config.Load(path)
	if err != nil {
		text, _ := os.ReadFile(path) // err says what is wrong with the file
		overlay, ok := overlayFor(text, needs)
		if !ok {
			return nil, err
		}
		if cfg, err = config.LoadWith(path, overlay); err != nil {
			return nil, err
		}
	}
	if needs.StandIn != nil {
		for name, model := range cfg.Models {
			model.API, model.BaseURL, model.Name, model.APIKey = "chat", needs.StandIn.BaseURL, needs.StandIn.Name, ""
			model.Price = config.Price{}
			cfg.Models[name] = model
		}
	}
	return cfg, nil
}

// section maps keys to JSON, which is also YAML. The order of keys within a value, such as a schema, is kept.
type section map[string]json.RawMessage

// These pass validation, and are never used.
var (
	unusedChannels = section{
		"slack": []byte(`{"bot_token": "unused", "signing_secret": "unused"}`),
		"email": []byte(`{"address": "agent@example.invalid", "listen": "127.0.0.1:2525", "smtp": {"addr": "example.invalid:587"}}`),
		"sms":   []byte(`{"account_sid": "unused", "auth_token": "unused", "from": "+14155550100"}`),
	}
	unusedModel = []byte(`{"default": {"name": "unused", "api_key": "unused"}}`)
	unused      = []byte(`"unused"`)
)

func overlayFor(text []byte, needs Needs) (overlay []byte, ok bool) {
	var file, own section
	if asJSON, err := yaml.YAMLToJSON(text); err != nil || json.Unmarshal(asJSON, &file) != nil {
		return nil, false
	}
	top := section{"telemetry": []byte(`{}`), "listen": []byte(`":8080"`), "public_url": []byte(`"https://example.invalid"`)}
	edit := func(name string, change func(entry section)) {
		var entries map[string]section
		if json.Unmarshal(file[name], &entries) == nil && len(entries) > 0 {
			for _, entry := range entries {
				if entry != nil {
					change(entry)
				}
			}
			top[name], _ = json.Marshal(entries) // it was JSON a moment ago
		}
	}
	edit("tools", func(tool section) { delete(tool, "http") })
	edit("triggers", func(trigger section) {
		if trigger["webhook"] != nil {
			trigger["webhook"] = []byte(`{"token": "unused-unused-unused"}`)
		}
	})
	if !needs.MCP {
		edit("mcp", func(server section) { clear(server); server["command"] = unused })
	}
	switch {
	case needs.StandIn != nil && file["models"] == nil:
		top["models"] = unusedModel
	case needs.StandIn != nil:
		edit("models", func(model section) { model["api_key"], model["name"] = unused, unused; delete(model, "base_url") })
	case !needs.Model:
		edit("models", func(model section) { model["api_key"] = unused })
	}
	if !needs.Store {
		top["store"], top["admin"] = []byte(`{}`), []byte(`{}`)
	}
	_ = json.Unmarshal(file["channels"], &own) // a file with none gets all three
	channels := section{}
	for name, channel := range unusedChannels {
		if len(own) == 0 || own[name] != nil {
			channels[name] = channel
		}
	}
	top["channels"], _ = json.Marshal(channels)
	overlay, err := json.Marshal(top)
	return overlay, err == nil
}

// Inert returns agents that can build prompts and ask their models, but have no channel and no tool that runs.
// The store, which may be nil, is only read, for memory and attachments.
func Inert(ctx context.Context, cfg *config.Config, from *store.Store, through *Witness) (*agent.Service, error) {
	safe, err := agent.Disarm(ctx, cfg)
	if err != nil {
		return nil, err
	}
	options := agent.Options{Store: from, Transport: through}
	for name := range safe.Tools {
		options.Tools = append(options.Tools, agent.Tool{Name: name, Run: func(context.Context, agent.Call) (string, error) {
			return "", errors.ErrUnsupported
		}})
	}
	return agent.New(safe, options)
}
