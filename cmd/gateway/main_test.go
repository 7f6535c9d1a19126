package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

// runCommandLine runs the command in this process, and returns its exit status and all that it printed.
func runCommandLine(ctx context.Context, args ...string) (int, string) {
	var out strings.Builder
	root := newRootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(strings.NewReader(""))
	root.SetOut(&out)
	root.SetErr(&out)
	return execute(ctx, root), out.String()
}

func wantExit(t *testing.T, commandLine string, status int, printed ...string) {
	t.Helper()
	got, out := runCommandLine(t.Context(), strings.Fields(commandLine)...)
	if got != status {
		t.Errorf("gateway %s: exit status %d, want %d; it printed\n%s", commandLine, got, status, out)
	}
	for _, want := range printed {
		if !strings.Contains(out, want) {
			t.Errorf("gateway %s: printed\n%s\nwant %q", commandLine, out, want)
		}
	}
}

// inEmptyDir keeps the developer's own files and accounts away from a test.
func inEmptyDir(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		prefix, _, _ := strings.Cut(name, "_")
		if slices.Contains(strings.Fields("GATEWAY OPENAI SLACK TWILIO EMAIL IMAP SMTP REDIS OTEL PORT"), prefix) {
			t.Setenv(name, "") // restores it afterwards
			_ = os.Unsetenv(name)
		}
	}
}

func TestCommandLine(t *testing.T) {
	wantExit(t, "", 0, "Available Commands")
	wantExit(t, "version", 0, runtime.GOOS+"/"+runtime.GOARCH)
	wantExit(t, "schema", 0, `"title": "gateway.yaml"`)
	wantExit(t, "completion bash", 0, "__start_gateway")
	wantExit(t, "verson", exitMisuse, "Did you mean this?")
	wantExit(t, "version --loud", exitMisuse, "See `gateway version --help`")
	wantExit(t, "version extra", exitMisuse)
}

func TestEveryCommandExplainsItself(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" || cmd.Run != nil {
			t.Errorf("%s needs a Short, and RunE in place of Run", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRootCommand())
}

func TestInit(t *testing.T) {
	inEmptyDir(t)
	wantExit(t, "init bot --channels sms", exitMisuse, "--public-url")
	wantExit(t, "init bot", 0, "slack-manifest.json", "Change to bot")
	wantExit(t, "init bot", exitFailed, "already exists")
}

func TestFirstSignalCancelsAndSecondExits(t *testing.T) {
	const child = "GATEWAY_TEST_SIGNALS"
	if os.Getenv(child) != "" {
		ctx := untilSignal()
		fmt.Println("started")
		<-ctx.Done()
		fmt.Println("stopping")
		time.Sleep(time.Minute) // a graceful stop that hangs
		return
	}
	if runtime.GOOS == "windows" {
		t.Skip("Windows can't send signals")
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(out)
	for _, want := range []string{"started", "stopping"} {
		if !lines.Scan() || lines.Text() != want {
			t.Fatalf("got %q, want %q", lines.Text(), want)
		}
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Errorf("got %v, want exit status %d", err, exitInterrupted)
	}
}
