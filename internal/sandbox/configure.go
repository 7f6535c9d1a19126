package sandbox

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

//go:embed builtin
var builtin embed.FS

// source returns the path of the configuration, which it first writes out unless it is the user's file.
func (s *Sandbox) source(o Options) (string, error) {
	path := filepath.Join(s.Dir, "builtin", "gateway.yaml")
	switch {
	case o.File != "":
		return o.File, nil
	case o.YAML != "":
		path = filepath.Join(s.Dir, "given.yaml")
		return path, os.WriteFile(path, []byte(o.YAML), 0o600)
	}
	return path, os.CopyFS(s.Dir, builtin)
}

// sections are top-level sections of a configuration, each as JSON, which is also YAML.
type sections map[string]json.RawMessage

func readSections(text []byte) (sections, error) {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	var all sections
	return all, json.Unmarshal(asJSON, &all)
}

func (s *Sandbox) load(path string, o Options) (*config.Config, error) {
	overlay, err := s.surroundings(o)
	if err != nil {
		return nil, err
	}
	own, err := fs.ReadFile(builtin, "builtin/gateway.yaml")
	if err != nil {
		return nil, err
	}
	defaults, err := readSections(own)
	if err != nil {
		return nil, err
	}
	overlay["people"] = defaults["people"]
	// What is wrong with the file is for LoadWith to say, which does it better.
	written, _ := config.ReadText(path)
	file, _ := readSections([]byte(written))
	lookup, err := config.Environment(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	if o.KeepModels && file["models"] != nil {
		delete(overlay, "models")
	}
	if strings.Contains(string(file["tools"]), toolsVariable) {
		overlay["tools"] = file["tools"]
	}
	if filled := withHookSecrets(file["triggers"], lookup); !bytes.Equal(filled, file["triggers"]) {
		overlay["triggers"] = filled
	}
	if o.Overlay != "" {
		given, err := readSections([]byte(o.Overlay))
		if err != nil {
			return nil, fmt.Errorf("the overlay: %w", err)
		}
		maps.Copy(overlay, given)
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return nil, err
	}
	if url, _ := lookup("TOOLS_URL"); url == "" || !o.KeepToolsURL {
		text = []byte(strings.ReplaceAll(string(text), toolsVariable, s.Tools.URL()))
	}
	return config.LoadWith(path, text)
}

const toolsVariable = "${TOOLS_URL}"

var hookSecret = regexp.MustCompile(`("(?:token|hmac_secret)":\s*)"\$\{(\w+)\}"`)

// withHookSecrets makes up each webhook's secret whose variable is unset. Firing by hand needs none of them.
func withHookSecrets(triggers []byte, lookup func(string) (string, bool)) []byte {
	return hookSecret.ReplaceAllFunc(triggers, func(entry []byte) []byte {
		parts := hookSecret.FindSubmatch(entry)
		value, _ := lookup(string(parts[2]))
		if file, _ := lookup(string(parts[2]) + "_FILE"); value+file != "" {
			return entry
		}
		return fmt.Appendf(nil, "%s%q", parts[1], rand.Text())
	})
}

// surroundings returns the sections that tie a gateway to the sandbox.
func (s *Sandbox) surroundings(o Options) (sections, error) {
	listen, admin, err := freeAddresses()
	if err != nil {
		return nil, err
	}
	listen = cmp.Or(o.Listen, listen)
	slack, email, sms := s.Slack.Config(), s.Mail.Config(), s.Twilio.Config()
	world := config.Config{
		Listen: listen, PublicURL: "http://" + listen,
		Admin:    config.Admin{Listen: cmp.Or(o.AdminListen, admin), Token: config.Secret(rand.Text())},
		Store:    config.Store{URL: config.Secret(cmp.Or(o.StoreURL, "file:"+filepath.Join(s.Dir, "threads.db"))), Lease: config.Duration(o.Lease)},
		Channels: config.Channels{Slack: &slack, Email: &email, SMS: &sms},
	}
	model := cmp.Or(o.RealModel, &config.Model{BaseURL: s.Model.URL(), Name: standin.Name})
	world.Models = map[string]config.Model{"default": *model}
	all := encoder{}.fields(reflect.ValueOf(world))
	// A sandbox's traces don't belong in the real collector, and its people write faster than real ones.
	all["telemetry"] = object{}
	all["channels"].(object)["email"].(object)["replies_per_hour"] = 0
	text, err := marshal(all)
	if err != nil {
		return nil, err
	}
	var overlay sections
	return overlay, json.Unmarshal(text, &overlay)
}
