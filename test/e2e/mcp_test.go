package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/redistest"
)

// The reference server, @modelcontextprotocol/server-everything, shares no code with the Go SDK.
func TestEverythingServer(t *testing.T) {
	t.Parallel()
	program := testkit.Program(t, "mcp-server-everything")
	t.Run("stdio", func(t *testing.T) { useEverything(t, "command: ["+strconv.Quote(program)+", stdio]") })
	t.Run("streamable HTTP", func(t *testing.T) { useEverything(t, "url: "+strconv.Quote(serveEverything(t, program))) })
}

func useEverything(t *testing.T, transport string) {
	s := start(t, `
agents: {assistant: {prompt: Help., tools: [all]}}
mcp: {all: {`+transport+`, tools: [echo, get-sum], exempt: [echo], approval: {by: [priya]}}}`)
	s.on("echo", standin.Do("all_echo", standin.Args{"message": "héllo"}))
	s.on("add", standin.Do("all_get-sum", standin.Args{"a": 2, "b": 40}))
	s.write("rohit", sms, "echo")
	s.await("rohit", sms, "heard: Echo: héllo")
	if r := s.request("echo"); r.Offers("all_get-env") {
		t.Errorf("a tool that isn't exposed is offered: %v", r.Tools)
	}

	s.write("rohit", sms, "add")
	card := s.awaitDM("priya", "all_get-sum")
	s.wantInbox("rohit", sms, "Echo", "needs approval")
	s.Restart()
	s.Click("priya", card, "Approve")
	s.await("rohit", sms, "heard: The sum of 2 and 40 is 42.")
}

// serveEverything returns the server's URL once it listens.
func serveEverything(t *testing.T, program string) string {
	// The server has no setting for its host, and would listen on every interface.
	loopback := filepath.Join(t.TempDir(), "loopback.cjs")
	script := `const server = require("net").Server.prototype, listen = server.listen
server.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done) }`
	if err := os.WriteFile(loopback, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	port := redistest.FreePort(t)
	server := testkit.Command(program, "streamableHttp")
	server.Env = []string{"PATH=" + os.Getenv("PATH"), "PORT=" + port, "NODE_OPTIONS=--require " + strconv.Quote(loopback)}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	testkit.Eventually(t, "the server to listen", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
	return "http://127.0.0.1:" + port + "/mcp"
}
