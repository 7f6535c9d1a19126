package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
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

const asGateway = "GATEWAY_TEST_MAIN"

// TestMain lets the test binary stand in for the command, which saves building that.
func TestMain(m *testing.M) {
	if os.Getenv(asGateway) != "" {
		Main()
	}
	m.Run()
}

// gatewayProcess is the command in a process of its own.
func gatewayProcess(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), asGateway+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// executeWith runs the command in this process, and returns its exit status.
func executeWith(ctx context.Context, stdout, stderr io.Writer, args ...string) int {
	root := newProgram().newRootCommand()
	root.SetArgs(append([]string{}, args...))
	root.SetIn(strings.NewReader(""))
	root.SetOut(stdout)
	root.SetErr(stderr)
	return execute(ctx, root)
}

// runCommandLine returns a command's exit status and all that it printed.
func runCommandLine(ctx context.Context, args ...string) (int, string) {
	var out strings.Builder
	status := executeWith(ctx, &out, &out, args...)
	return status, out.String()
}

// wantExit checks a command's exit status and what it printed, however that is spaced. It returns the standard output.
func wantExit(t *testing.T, commandLine string, status int, printed ...string) string {
	t.Helper()
	var out, notes strings.Builder
	got := executeWith(t.Context(), &out, &notes, strings.Fields(commandLine)...)
	all := out.String() + notes.String()
	missing := slices.DeleteFunc(slices.Clone(printed), func(want string) bool {
		return strings.Contains(all, want) || strings.Contains(strings.Join(strings.Fields(all), " "), want)
	})
	if got != status || len(missing) > 0 {
		t.Errorf("gateway %s: exit status %d, want %d; %q is missing from\n%s", commandLine, got, status, missing, all)
	}
	return out.String()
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
	wantExit(t, "", 0, "Set up and run:\n  demo ")
	wantExit(t, "version", 0, runtime.GOOS+"/"+runtime.GOARCH)
	wantExit(t, "schema", 0, `"title": "gateway.yaml"`)
	wantExit(t, "completion bash", 0, "__start_gateway")
	wantExit(t, "verson", exitMisuse, "Did you mean this?")
	wantExit(t, "version --loud", exitMisuse, "See `gateway version --help`")
	wantExit(t, "version extra", exitMisuse)
	wantExit(t, "chat --agent a --thread b", exitMisuse, "See `gateway chat --help`")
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
	visit(newProgram().newRootCommand())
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
