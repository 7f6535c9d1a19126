// Package snapshot builds, once, everything that follows from a configuration.
package snapshot

import (
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"os"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/people"
	"github.com/gateway/gateway/internal/secrets"
	"github.com/gateway/gateway/internal/server/builtin"
)

// Extensions are what a Go program adds to a configuration.
type Extensions struct {
	Tools     []agent.Tool
	Channels  map[string]channels.Factory
	Renderers map[string]agent.Renderer
	// Config is the embedded configuration, or has no Path.
	Config config.File
	// Logger replaces the one that the configuration describes.
	Logger *slog.Logger
	// Transport, if set, carries the models' requests.
	Transport http.RoundTripper
	// Err is what was wrong with any of them. Build returns it.
	Err error
}

// Collect applies a program's options.
func Collect[Option ~func(*Extensions)](options []Option) Extensions {
	var added Extensions
	for _, apply := range options {
		apply(&added)
	}
	return added
}

// Snapshot is a configuration with all that is built from it. Nothing in it changes, so any goroutine may read it.
type Snapshot struct {
	Config  *config.Config
	People  *people.Directory
	Secrets *secrets.Scrubber
	Log     *slog.Logger
	Catalog *agent.Catalog
	// Channels makes the adapter of each channel that is on.
	Channels map[string]channels.Factory
}

// Build checks a configuration against what the program adds to it. It opens and contacts nothing.
func Build(cfg *config.Config, added Extensions) (*Snapshot, error) {
	s := &Snapshot{
		Config:   cfg,
		People:   people.New(cfg.People),
		Secrets:  secrets.New(cfg.Secrets()...),
		Log:      added.Logger,
		Channels: builtin.Factories(cfg),
	}
	maps.Copy(s.Channels, added.Channels)
	if s.Log == nil {
		s.Log = newLogger(cfg.Log, s.Secrets)
	}
	catalog, err := agent.NewCatalog(cfg, agent.Parts{
		People:    s.People,
		Secrets:   s.Secrets,
		Logger:    s.Log,
		Tools:     added.Tools,
		Renderers: added.Renderers,
		Transport: added.Transport,
	})
	if err := errors.Join(added.Err, err); err != nil {
		return nil, err
	}
	s.Catalog = catalog
	return s, nil
}

func newLogger(cfg config.Log, scrubber *secrets.Scrubber) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(cfg.Level)) // the configuration allows only slog's own names
	out := scrubber.Writer(os.Stderr)
	options := &slog.HandlerOptions{Level: level}
	if cfg.Format == "text" {
		return slog.New(slog.NewTextHandler(out, options))
	}
	return slog.New(slog.NewJSONHandler(out, options))
}
