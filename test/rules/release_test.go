package rules

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/cli"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit"
)

// released holds what the last release's manual and help showed. People depend on it, so add to it and remove nothing.
const released = "testdata/release/"

const asGateway = "GATEWAY_TEST_MAIN"

// TestMain lets the test binary stand in for the command, which saves building that.
func TestMain(m *testing.M) {
	if os.Getenv(asGateway) != "" {
		cli.Main()
	}
	m.Run()
}

// runGateway returns what the command prints in an empty directory, with no variables but the given ones.
func runGateway(t *testing.T, variables []string, args ...string) string {
	t.Helper()
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = append([]string{asGateway + "=1", "GORACE=atexit_sleep_ms=0"}, variables...)
	out, _ := cmd.CombinedOutput() // the callers judge the text
	return string(out)
}

func releasedLines(t *testing.T, name string) []string {
	t.Helper()
	text, err := config.ReadText(released + name)
	if err != nil || text == "" {
		t.Fatalf("%s is empty or unreadable: %v", name, err)
	}
	return strings.Split(strings.TrimSpace(text), "\n")
}

func TestTheReleasedExamplesPass(t *testing.T) {
	const sum = "c568a826ac0c787d89bc2581ac9f2828d05fcb31ae2d91a9dc001288dce21872"
	text, err := config.ReadText(released + "example_test.go")
	if err != nil || fmt.Sprintf("%x", sha256.Sum256([]byte(text))) != sum {
		t.Fatalf("the released example_test.go was changed; mend the API in its place (%v)", err)
	}
	out, err := exec.CommandContext(t.Context(), testkit.Program(t, "go"), "test", "-v", "./"+released).CombinedOutput()
	if err != nil || strings.Count(string(out), "--- PASS: Example") != strings.Count(text, "\nfunc Example") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestTheReleasedCommandsAndFlagsExist(t *testing.T) {
	for _, line := range releasedLines(t, "commands.txt") {
		command, _, _ := strings.Cut(line, " --")
		// An unknown subcommand gets its parent's help, so the usage must name the command itself.
		_, help, _ := strings.Cut(runGateway(t, nil, append(strings.Fields(command), "--help")...), "Usage:\n")
		if !strings.HasPrefix(help, "  gateway "+command+" ") {
			t.Errorf("the command %q is gone", command)
			continue
		}
		_, flags, _ := strings.Cut(help, "\nFlags:\n")
		for flag := range strings.FieldsSeq(strings.TrimPrefix(line, command)) {
			if !regexp.MustCompile(`(?m)^ +(-\w, )?` + flag + ` `).MatchString(flags) {
				t.Errorf("the flag %s of %q is gone", flag, command)
			}
		}
	}
}

func TestTheReleasedKeysExist(t *testing.T) {
	isUnknown := func(key string) bool {
		text := "{" + strings.ReplaceAll(key, ".", ": {") + ": null" + strings.Repeat("}", strings.Count(key, ".")+1)
		_, err := config.Parse("gateway.yaml", []byte(text), nil)
		return strings.Contains(err.Error(), "unknown key") // there is always an error, since no agent is whole
	}
	if !isUnknown("tools.name.approval.ask.nothing") {
		t.Fatal("an unknown key goes unnoticed")
	}
	for _, key := range releasedLines(t, "keys.txt") {
		if isUnknown(key) {
			t.Errorf("the key %s is gone", key)
		}
	}
}

func TestTheReleasedVariablesAreRead(t *testing.T) {
	for _, name := range releasedLines(t, "variables.txt") {
		// With every channel on, a variable that is read fails for want of its file.
		set := map[string]string{"OPENAI_API_KEY": "x", "SLACK_BOT_TOKEN": "x", "TWILIO_ACCOUNT_SID": "x", "EMAIL_ADDRESS": "a@example.com"}
		delete(set, name)
		set[name+"_FILE"] = "missing"
		_, err := config.FromEnv(func(name string) (string, bool) { return set[name], set[name] != "" })
		if err == nil || !strings.Contains(err.Error(), name+"_FILE: ") {
			t.Errorf("%s is not read: %v", name, err)
		}
	}
	for _, name := range []string{"GATEWAY_CONFIG", "GATEWAY_DOTENV", "GATEWAY_ADMIN_URL"} {
		const unusable = "nothing://here"
		// Were the variable ignored, the command would stop at this address, which is none either.
		variables := []string{name + "=" + unusable, "GATEWAY_ADMIN_TOKEN=x", "GATEWAY_ADMIN_LISTEN=no port"}
		if out := runGateway(t, variables, "threads", "list"); !strings.Contains(out, unusable) {
			t.Errorf("%s is not read: %s", name, out)
		}
	}
}

const releasedBot = `
agents: {bot: {prompt: You help., tools: [deploy]}}
tools: {deploy: {http: {url: "${TOOLS_URL}/deploy"}, approval: {by: [ops], links: true}}}
triggers: {alerts: {webhook: {token: "${HOOK_TOKEN}"}}}
`

func TestTheReleasedRoutesExist(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{YAML: releasedBot, Model: standin.Echo})
	s.Text("rohit", "hello")
	s.AwaitText("rohit", "echo: hello")
	_, list := ask(t, s, http.MethodGet, s.Gateway.AdminURL()+"/v1/threads")
	id := regexp.MustCompile(`[0-9a-f]{24}`).FindString(list)
	ports := map[string]string{"public": s.Gateway.URL(), "admin": s.Gateway.AdminURL()}
	for _, line := range releasedLines(t, "routes.txt") {
		route := strings.Fields(strings.Replace(line, "{id}", id, 1)) // the port, the method and the path
		status, body := ask(t, s, route[1], ports[route[0]]+route[2])
		// The page for a link that has lapsed has the status 404 too.
		if status == http.StatusMethodNotAllowed || status == http.StatusNotFound && !strings.Contains(body, "<html") {
			t.Errorf("%s is gone: %d %s", line, status, body)
		}
	}
}

func TestTheReleasedMetricsExist(t *testing.T) {
	s := sandboxtest.Start(t, sandbox.Options{YAML: releasedBot})
	s.Text("+14155550199", "a stranger's text")
	s.Mention("rohit", "call deploy")
	s.Click("priya", s.AwaitSlack("Approval needed"), "Approve")
	s.AwaitSlack("answered")
	for _, name := range releasedLines(t, "metrics.txt") {
		testkit.Eventually(t, "the metric "+name, func() bool {
			_, metrics := ask(t, s, http.MethodGet, s.Gateway.AdminURL()+"/metrics")
			return strings.Contains(metrics, "# TYPE "+name+" ")
		})
	}
}

// ask sends an empty request with the admin token. It leaves a stream unread.
func ask(t *testing.T, s *sandboxtest.Story, method, url string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "Bearer "+s.Gateway.Token())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response.StatusCode, ""
	}
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, string(text)
}
