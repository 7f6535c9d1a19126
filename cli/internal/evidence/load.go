// Package evidence reads stored threads: what the model was sent, what another would have done, exports and statistics.
// Nothing in it writes to a store, sends a message or runs a tool.
package evidence

import (
	"encoding/json"

	"github.com/goccy/go-yaml"

	"github.com/gateway/gateway/config"
)

// Needs names the parts of a configuration that a command really reaches. The others need no credentials.
type Needs struct {
	Store, Model, MCP bool
}

// Load reads a configuration file, and forgives what is unset in the parts that aren't needed.
func Load(path string, needs Needs) (*config.Config, error) {
	cfg, err := config.Load(path)
	if err == nil {
		return cfg, nil
	}
	text, _ := config.ReadText(path) // err says what is wrong with the file
	overlay, ok := overlayFor([]byte(text), needs)
	if !ok {
		return nil, err
	}
	return config.LoadWith(path, overlay)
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
	if !needs.Model {
		top["models"] = unusedModel
		edit("models", func(model section) {
			model["api_key"], model["base_url"] = unused, []byte(`"https://example.invalid/v1"`)
		})
	}
	if !needs.Store {
		var kept struct {
			Prefix string `json:"prefix,omitempty"` // which also holds for a store that a flag names
		}
		_ = json.Unmarshal(file["store"], &kept) // a file may have no store
		top["store"], _ = json.Marshal(kept)
		top["admin"] = []byte(`{}`)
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
