package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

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
	usual := "$GATEWAY_CONFIG, ./gateway.yaml, or the environment alone"
	if p.added.Config.Path != "" {
		usual = "$GATEWAY_CONFIG, or the embedded one"
	}
	cmd.PersistentFlags().StringVarP(&source.flag, "config", "c", "", "configuration `file` (default "+usual+")")
	_ = cmd.MarkPersistentFlagFilename("config", "yaml", "yml") // fails only for a flag that doesn't exist
	return source
}

// chosen returns the file that the user named, or else the embedded one. It has no Path if there is neither.
func (s *configSource) chosen() config.File {
	if path := cmp.Or(s.flag, os.Getenv("GATEWAY_CONFIG")); path != "" {
		return config.File{Path: path}
	}
	return s.program.added.Config
}

// file returns the chosen file, or else the working directory's. It has no Path if there is none.
func (s *configSource) file() config.File {
	if file := s.chosen(); file.Path != "" {
		return file
	}
	for _, path := range []string{"gateway.yaml", "gateway.yml"} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return config.File{Path: path}
		}
	}
	return config.File{}
}

// path names the file to the user, and is empty when there is none.
func (s *configSource) path() string {
	file := s.file()
	if file.FS != nil {
		return "the embedded " + file.Path
	}
	return file.Path
}

func (s *configSource) load() (*config.Config, error) {
	file := s.file()
	if file.Path == "" {
		return loadEnvironment()
	}
	return asMisuse(config.LoadFS(file.FS, file.Path))
}

// loadNeeded reads a configuration, and asks for credentials only in the parts that a command needs.
func loadNeeded(file config.File, needs config.Needs) (*config.Config, error) {
	if file.Path == "" {
		return loadEnvironment()
	}
	return asMisuse(file.LoadFor(needs))
}

func loadEnvironment() (*config.Config, error) {
	lookup, err := config.Environment(".")
	if err != nil {
		return nil, misuse{err}
	}
	return asMisuse(config.FromEnv(lookup))
}

func asMisuse(cfg *config.Config, err error) (*config.Config, error) {
	if err != nil {
		return nil, misuse{err}
	}
	return cfg, nil
}
