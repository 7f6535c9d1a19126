package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/cli/internal/evidence"
	"github.com/gateway/gateway/config"
)

// configSource is where a command finds its configuration.
type configSource struct {
	program *program
	flag    string
}

// configFlag gives a command, and those below it, --config.
func (p *program) configFlag(cmd *cobra.Command) *configSource {
	source := &configSource{program: p}
	cmd.PersistentFlags().StringVarP(&source.flag, "config", "c", "",
		"configuration `file` (default $GATEWAY_CONFIG, ./gateway.yaml, or the environment alone)")
	_ = cmd.MarkPersistentFlagFilename("config", "yaml", "yml") // fails only for a flag that doesn't exist
	return source
}

// path is empty when there is no file.
func (s *configSource) path() string {
	if path := cmp.Or(s.flag, os.Getenv("GATEWAY_CONFIG")); path != "" {
		return path
	}
	for _, path := range []string{"gateway.yaml", "gateway.yml"} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func (s *configSource) load() (*config.Config, error) {
	cfg, err := loadConfig(s.path())
	if err != nil {
		return nil, misuse{err}
	}
	return cfg, nil
}

func loadConfig(path string) (*config.Config, error) {
	if path != "" {
		return config.Load(path)
	}
	lookup, err := config.Environment(".")
	if err != nil {
		return nil, err
	}
	return config.FromEnv(lookup)
}

// loadFor reads a configuration, and asks for credentials only in the parts that a command needs.
func loadFor(path string, needs evidence.Needs) (*config.Config, error) {
	if path == "" {
		return new(configSource).load()
	}
	cfg, err := evidence.Load(path, needs)
	if err != nil {
		return nil, misuse{err}
	}
	return cfg, nil
}
