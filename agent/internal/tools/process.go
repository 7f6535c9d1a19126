package tools

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/secrets"
)

// stopGrace is how long a child has to obey each request to stop.
const stopGrace = 2 * time.Second

// inherited are the variables that programs need in order to run, on Unix and on Windows. None holds a credential.
var inherited = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES",
}

// process is an MCP server's command. The SDK's own transport would stop only the command, and leave running the
// server that a launcher such as npx starts.
type process struct {
	stdin  io.WriteCloser
	stdout io.ReadCloser
	cmd    *exec.Cmd
	exited chan struct{}
	exit   error // how it ended; set before exited is closed
}

// startProcess calls onExit when the command has ended.
func startProcess(cfg config.MCPServer, scrubber *secrets.Scrubber, log *slog.Logger, onExit func(error)) (*process, error) {
	cmd := exec.Command(cfg.Command[0], cfg.Command[1:]...)
	cmd.Env = environment(cfg.Env)
	cmd.WaitDelay = time.Second // its own children may hold its output open
	ownGroup(cmd)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, stdoutEnd := io.Pipe()
	stderr, stderrEnd := io.Pipe()
	cmd.Stdout = stdoutEnd
	cmd.Stderr = stderrEnd
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	p := &process{stdin: stdin, stdout: stdout, cmd: cmd, exited: make(chan struct{})}
	lastWords := make(chan string, 1)
	go func() { lastWords <- logLines(stderr, scrubber, log) }()
	go func() {
		_ = cmd.Wait() // ProcessState says how it went
		killGroup(cmd.Process)
		stderrEnd.Close()
		p.exit = fmt.Errorf("the command ended (%s)", cmd.ProcessState)
		if words := <-lastWords; words != "" {
			p.exit = fmt.Errorf("%w after writing: %s", p.exit, words)
		}
		close(p.exited)
		onExit(p.exit)
		stdoutEnd.Close()
	}()
	return p, nil
}

// stop ends the command and all that it started, as gently as it can. If it had ended by itself, stop returns how.
func (p *process) stop() error {
	select {
	case <-p.exited:
		return p.exit
	default:
	}
	p.stdin.Close()
	p.stdout.Close()
	for _, insist := range []func(*os.Process){terminateGroup, killGroup} {
		select {
		case <-p.exited:
			if p.cmd.ProcessState.ExitCode() > 0 { // it was already failing
				return p.exit
			}
			return nil
		case <-time.After(stopGrace):
			insist(p.cmd.Process)
		}
	}
	<-p.exited
	return nil
}

func environment(configured map[string]config.Secret) []string {
	env := []string{} // nil would pass on all of ours
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range configured {
		env = append(env, name+"="+string(value))
	}
	return env
}

// logLines logs the start of each line until the end of input, and returns the last line.
func logLines(input io.Reader, scrubber *secrets.Scrubber, log *slog.Logger) (last string) {
	lines := bufio.NewReaderSize(input, 16<<10)
	for continued := false; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return last
		}
		if text := strings.TrimSpace(string(line)); text != "" && !continued {
			last = prefix(scrubber.Hide(text), 2000)
			log.Info("the MCP server wrote to standard error", "line", last)
		}
		continued = more
	}
}
