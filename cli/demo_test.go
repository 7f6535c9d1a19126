package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/gateway/gateway/config"
)

func TestDemoSaysHowToReachItAndLeavesNothing(t *testing.T) {
	inEmptyDir(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out, in := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- executeWith(ctx, in, in, "demo", "--listen", "127.0.0.1:0")
		_ = in.Close()
	}()
	printed := map[string]string{}
	for lines := bufio.NewScanner(out); lines.Scan() && !strings.Contains(lines.Text(), "Ctrl-C"); {
		name, value, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		printed[name] = strings.TrimSpace(value)
	}
	if !strings.HasPrefix(printed["Open"], "http://127.0.0.1:") || !strings.Contains(printed["model"], "stand-in") {
		t.Fatalf("it printed %q", printed)
	}
	cfg, err := config.Load(printed["config"])
	if err != nil {
		t.Fatal(err)
	}
	if "http://"+cfg.Admin.Listen != printed["console"] || string(cfg.Admin.Token) != printed["token"] {
		t.Errorf("the configuration doesn't lead to the console in %q", printed)
	}

	interrupt()
	if rest, _ := io.ReadAll(out); <-status != 0 {
		t.Errorf("it failed to stop: %s", rest)
	}
	if _, err := os.Stat(printed["config"]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the configuration is left: %v", err)
	}
	if files, _ := os.ReadDir("."); len(files) != 0 {
		t.Errorf("it left %v", files)
	}
}

func TestDemoMisuse(t *testing.T) {
	inEmptyDir(t)
	wantExit(t, "demo --listen 0.0.0.0:0", exitMisuse, "give a loopback address")
	wantExit(t, "demo --listen 127.0.0.1:0 --config missing.yaml", exitMisuse, "missing.yaml")
}
