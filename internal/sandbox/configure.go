package sandbox

import (
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"

	"github.com/goccy/go-yaml"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox/standin"
)

//go:embed builtin
var builtin embed.FS

//go:embed builtin/gateway.yaml
var builtinConfig []byte

// source returns the configuration's file, which it first writes out unless it is the user's.
func (s *Sandbox) source(o Options) (config.File, error) {
	switch {
	case o.File != "":
		return config.File{FS: o.FS, Path: o.File}, nil
	case o.YAML != "":
		file := config.File{Path: filepath.Join(s.Dir, "given.yaml")}
		return file, os.WriteFile(file.Path, []byte(o.YAML), 0o600)
	}
	return config.File{Path: filepath.Join(s.Dir, "builtin", "gateway.yaml")}, os.CopyFS(s.Dir, builtin)
}

// sections are top-level sections of a configuration, each as JSON, which is also YAML.
type sections map[string]json.RawMessage

// add sets the sections that a YAML text has.
func (all sections) add(text []byte) error {
	asJSON, err := yaml.YAMLToJSON(text)
	if err != nil {
		return err
	}
	return json.Unmarshal(asJSON, &all)
}

func (s *Sandbox) load(file config.File, o Options) (*config.Config, error) {
	surroundings, err := s.surroundings(o)
	if err != nil {
		return nil, err
	}
	own := sections{}
	if err := own.add(builtinConfig); err != nil {
		return nil, err
	}
	all := sections{"people": own["people"]}
	if err := json.Unmarshal(surroundings, &all); err != nil {
		return nil, err
	}
	if err := all.add([]byte(o.Overlay)); err != nil {
		return nil, fmt.Errorf("the overlay: %w", err)
	}
	text, err := json.Marshal(all)
	if err != nil {
		return nil, err
	}
	overlay := config.Overlay{Sections: text, Defaults: []string{"people"}}
	if o.KeepModels {
		overlay.Defaults = append(overlay.Defaults, "models")
	}
	overlay.Substitute = func(key, name, value string) string {
		switch {
		case name == "TOOLS_URL" && (value == "" || !o.KeepToolsURL):
			return s.Tools.URL()
		case value == "" && hookSecret.MatchString(key): // firing by hand needs none of them
			return rand.Text()
		}
		return value
	}
	return file.LoadWith(overlay)
}

var hookSecret = regexp.MustCompile(`^triggers\..*\.webhook\.(token|hmac_secret)$`)

// surroundings returns the sections that tie a gateway to the sandbox.
func (s *Sandbox) surroundings(o Options) ([]byte, error) {
	listen, admin, err := s.reserveAddresses()
	if err != nil {
		return nil, err
	}
	world := config.Config{
		Listen: listen, PublicURL: "http://" + listen,
		Admin:    config.Admin{Listen: admin, Token: config.Secret(rand.Text())},
		Store:    config.Store{URL: config.Secret(cmp.Or(o.StoreURL, "file:"+filepath.Join(s.Dir, "threads.db"))), Lease: config.Duration(o.Lease)},
		Channels: config.Channels{Slack: new(s.Slack.Config()), Email: new(s.Mail.Config()), SMS: new(s.Twilio.Config())},
	}
	model := cmp.Or(o.RealModel, &config.Model{BaseURL: s.Model.URL(), Name: standin.Name})
	world.Models = map[string]config.Model{"default": *model}
	all := encoder{}.fields(reflect.ValueOf(world))
	// A sandbox's traces don't belong in the real collector, and its people write faster than real ones.
	all["telemetry"] = object{}
	all["channels"].(object)["email"].(object)["replies_per_hour"] = 0
	return marshal(all)
}
