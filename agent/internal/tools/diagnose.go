package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/diagnosis"
)

// Diagnose connects to each MCP server that an agent uses, and lists its tools. It calls none.
func Diagnose(ctx context.Context, cfg *config.Config) []diagnosis.Finding {
	var used []string
	for _, agent := range cfg.Agents {
		used = append(used, agent.Tools...)
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.MCP)), func(name string) bool { return !slices.Contains(used, name) })
	findings := make([][]diagnosis.Finding, len(names))
	var checks sync.WaitGroup
	for i, name := range names {
		checks.Go(func() {
			findings[i] = diagnoseServer(ctx, cfg, name)
			for j := range findings[i] {
				findings[i][j].Check = "MCP server " + name
			}
		})
	}
	checks.Wait()
	return slices.Concat(findings...)
}

func diagnoseServer(ctx context.Context, cfg *config.Config, name string) []diagnosis.Finding {
	s, err := newServer(cfg, name, nil, cfg.Secrets(), slog.New(slog.DiscardHandler))
	if err != nil {
		return []diagnosis.Finding{{Problem: err.Error(), Fix: "Correct that key."}}
	}
	switch tools, problems, err := s.listOnce(ctx); {
	case err != nil:
		return s.failed(err)
	case len(problems) > 0:
		return problems
	case len(tools) == 0:
		return []diagnosis.Finding{{Problem: "it offers no tools", Fix: "Check the server's own settings.", Warning: true}}
	}
	return []diagnosis.Finding{{}}
}

// listOnce connects to the server, reads its tools and hangs up.
func (s *server) listOnce(ctx context.Context) ([]*Tool, []diagnosis.Finding, error) {
	link, err := s.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	offered, err := link.list(s.patience())
	if reason := link.close(err); err != nil {
		return nil, nil, reason
	}
	tools, problems := s.expose(offered)
	return tools, problems, nil
}

func (s *server) failed(err error) []diagnosis.Finding {
	problem := s.hide.describe(err)
	says := func(status int) bool { return strings.Contains(problem, http.StatusText(status)) } // the SDK keeps only the text
	var fix string
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		fix = "Install the program, or give the full path of an executable in mcp.%s.command."
	case s.cfg.URL == "":
		fix = "Run the command by hand. It must write only MCP to standard output, and any variable that it needs must be in mcp.%s.env."
	case says(http.StatusUnauthorized), says(http.StatusForbidden):
		fix = "Put credentials that the server accepts in mcp.%s.headers."
	default:
		fix = "Check that the server is running, and that mcp.%s.url is its streamable HTTP endpoint, which often ends in /mcp."
	}
	return []diagnosis.Finding{{Problem: problem, Fix: fmt.Sprintf(fix, s.name)}}
}
