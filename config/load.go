package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
)

// Load reads a configuration file. Its variables come from the environment and from .env beside it.
// The error lists every problem, one a line, each with its place in the file.
func Load(path string) (*Config, error) { return LoadWith(path, nil) }

// LoadWith is Load for a file whose surroundings are replaced, as they are by a sandbox. Each top-level section of the
// overlay, which is YAML, stands in for the file's, so what the file lacks or leaves unset there is no error. But:
//
//   - each channel keeps the file's agent, routes and allow;
//   - the overlay's default model stands in for every model that the file names;
//   - the overlay's people are used only if the file has none.
func LoadWith(path string, overlay []byte) (*Config, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	lookup, err := Environment(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	root, err := parseTree(path, text)
	if err != nil {
		return nil, err
	}
	if overlay != nil {
		top, err := parseTree("overlay", overlay)
		if err != nil {
			return nil, err
		}
		root = overlaid(root, top)
	}
	return build(newSource(path), root, lookup)
}

// Parse reads a configuration from text. Errors cite name, and relative paths start from its directory.
// Variables come from lookup, which may be nil.
func Parse(name string, text []byte, lookup func(string) (string, bool)) (*Config, error) {
	root, err := parseTree(name, text)
	if err != nil {
		return nil, err
	}
	return build(newSource(name), root, lookup)
}

// loader fills a Config and gathers what is wrong with it.
type loader struct {
	*Config
	lookup   func(string) (string, bool)
	problems []problem
	// failed holds the keys that have a problem, so that one mistake is reported once.
	failed map[string]bool
	// given holds the keys that have a value of the user's, not a default.
	given map[string]bool
	// groups holds the keys of each group's members.
	groups map[string][]string
}

func build(src source, root *node, lookup func(string) (string, bool)) (*Config, error) {
	if lookup == nil {
		lookup = func(string) (string, bool) { return "", false }
	}
	l := &loader{
		Config: &Config{source: src}, lookup: lookup,
		failed: map[string]bool{}, given: map[string]bool{}, groups: map[string][]string{},
	}
	l.decode("", root, reflect.ValueOf(l.Config).Elem())
	l.checkService()
	l.checkModels()
	l.checkPeople()
	l.checkChannels()
	l.checkTools()
	l.checkAgents()
	l.checkTriggers()
	if err := l.err(); err != nil {
		return nil, err
	}
	return l.Config, nil
}

// path resolves a path from the configuration against the directory of its file.
func (s *source) path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(filepath.Dir(s.name), path)
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
