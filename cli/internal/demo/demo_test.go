package demo_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/cli/internal/demo"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/internal/testkit/browsertest"
)

// TestMain keeps the developer's own model and tools out of the tests.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OPENAI_") || strings.HasPrefix(name, "TOOLS_URL") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("GATEWAY_DOTENV", "")
	browsertest.Run(m)
}

// ownConfig is a user's file, with none of its variables set.
const ownConfig = `
public_url: ${DEMO_TEST_URL}
admin: {listen: "${DEMO_TEST_ADMIN}", token: "${DEMO_TEST_TOKEN}"}
store: {url: "${DEMO_TEST_REDIS}"}
telemetry: {otlp_endpoint: "${DEMO_TEST_URL}"}
models:
  smart: {base_url: "${DEMO_TEST_URL}", api_key: "${DEMO_TEST_TOKEN}", name: smart-1, api: chat}
channels:
  slack: {bot_token: "${DEMO_TEST_TOKEN}", app_token: "${DEMO_TEST_TOKEN}", api_url: "${DEMO_TEST_URL}"}
  sms: {account_sid: "${DEMO_TEST_TOKEN}", auth_token: "${DEMO_TEST_TOKEN}", from: "+14155550001", api_url: "${DEMO_TEST_URL}"}
  email:
    address: desk@example.com
    imap: {addr: "${DEMO_TEST_ADDR}", password: "${DEMO_TEST_TOKEN}"}
    smtp: {addr: "${DEMO_TEST_ADDR}", password: "${DEMO_TEST_TOKEN}"}
people:
  ann: {name: Ann Lee, slack: U0ANN, email: Ann@Example.com, phone: "+14155550177"}
agents:
  desk: {model: smart, prompt: Help., tools: [restock, close_shop]}
tools:
  restock:
    description: Order more.
    parameters: {type: object, properties: {count: {type: integer}}, required: [count]}
    http: {url: "${TOOLS_URL}/restock"}
  close_shop:
    description: Close for the day.
    http: {url: "${TOOLS_URL}/close_shop"}
    approval: {by: [requester], links: true}
triggers:
  outage: {webhook: {token: "${DEMO_TEST_TOKEN}"}, message: Something is down., contact: {to: ann, via: sms}}
`

func start(t *testing.T, o demo.Options) *demo.Demo {
	t.Helper()
	if o.Listen == "" {
		o.Listen = "127.0.0.1:0"
	}
	d, err := demo.Start(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}

func example(name string) string {
	return filepath.Join("..", "..", "..", "examples", name, "gateway.yaml")
}

// write puts pairs of a name and a text in a new directory, and returns the path of the first.
func write(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, files[0])
}

func request(t *testing.T, method, url, body string, header ...string) (int, http.Header, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	if host := r.Header.Get("Host"); host != "" {
		r.Host = host
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, response.Header, string(text)
}

// converse has someone write on a channel, and waits for the agent to send a text there.
func converse(t *testing.T, d *demo.Demo, channel, who, text, want string) {
	t.Helper()
	if status, _, reason := request(t, http.MethodPost, d.URL+"/api/"+channel, `{"as": "`+who+`", "text": "`+text+`"}`); status != http.StatusNoContent {
		t.Fatalf("writing by %s: %d %s", channel, status, reason)
	}
	testkit.Eventually(t, want+" by "+channel, func() bool { return strings.Contains(said(d)[channel], want) })
}

func TestAProgramsOwnToolRuns(t *testing.T) {
	const text = "people: {ada: {name: Ada, phone: '+14155550111'}}\nagents: {clerk: {prompt: Help., tools: [greet]}}"
	greet := gateway.WithTool("greet", "Greet.", func(ctx context.Context, _ struct{}) (string, error) {
		return "Welcome, " + agent.CallFrom(ctx).Requesters[0].Name, nil
	})
	embed := func(text string) gateway.Option {
		return gateway.WithConfigFS(fstest.MapFS{"gateway.yaml": {Data: []byte(text)}}, "gateway.yaml")
	}
	for name, o := range map[string]demo.Options{
		"embedded": {Added: []gateway.Option{greet, embed(text)}},
		"named":    {Added: []gateway.Option{greet, embed("passed over")}, Config: write(t, "gateway.yaml", text)},
	} {
		t.Run(name, func(t *testing.T) {
			d := start(t, o)
			if _, _, setup := request(t, http.MethodGet, d.URL+"/api/setup", ""); !strings.Contains(setup, "call greet {}") {
				t.Errorf("the tool is not suggested: %s", setup)
			}
			converse(t, d, "sms", "ada", "call greet", "Welcome, Ada")
		})
	}
}

func said(d *demo.Demo) map[string]string {
	all := map[string]string{}
	for _, m := range d.Box.Slack.Snapshot().Messages {
		all["slack"] += m.Shown + "\n"
	}
	for _, m := range d.Box.Mail.Mails() {
		all["mail"] += m.Text + "\n"
	}
	for _, m := range d.Box.Twilio.Messages() {
		all["sms"] += m.Body + "\n"
	}
	return all
}

func TestUsersOwnServicesAreLeftAlone(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var calls atomic.Int32
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			calls.Add(1)
			_ = conn.Close()
		}
	}()
	address := listener.Addr().String()
	for name, variables := range map[string]map[string]string{
		"unset": nil,
		"set": {
			"DEMO_TEST_URL": "http://" + address, "DEMO_TEST_ADDR": address, "DEMO_TEST_ADMIN": address, "DEMO_TEST_TOKEN": "0123456789abcdef",
			"DEMO_TEST_REDIS": "redis://" + address, "REDIS_URL": "redis://" + address, "OTEL_EXPORTER_OTLP_ENDPOINT": "http://" + address,
		},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range variables {
				t.Setenv(name, value)
			}
			d := start(t, demo.Options{Config: write(t, "gateway.yaml", "\ufeff"+strings.ReplaceAll(ownConfig, "\n", "\r\n"))})
			for _, channel := range []string{"slack", "mail", "sms"} {
				converse(t, d, channel, "ann", "call restock", `answered: {"ok":true}`)
			}
		})
	}
	if n := calls.Load(); n != 0 {
		t.Errorf("the user's services got %d connections", n)
	}
}

func TestChoiceOfModel(t *testing.T) {
	model, err := standin.Start(func(standin.Request) standin.Response { return standin.Say("from the real one") })
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	own := write(t, "gateway.yaml", ownConfig)
	t.Setenv("DEMO_TEST_URL", model.URL())
	t.Setenv("DEMO_TEST_TOKEN", "0123456789abcdef")
	byURL := map[string]string{"OPENAI_BASE_URL": model.URL(), "OPENAI_MODEL": "local-1"}
	for name, c := range map[string]struct {
		options   demo.Options
		variables map[string]string
		who, want string
	}{
		"a URL":                   {demo.Options{}, byURL, "rohit", "local-1"},
		"a URL over the file's":   {demo.Options{Config: own}, byURL, "ann", "local-1"},
		"a key for the file's":    {demo.Options{Config: own}, map[string]string{"OPENAI_API_KEY": "sk-test"}, "ann", "smart-1"},
		"the file's by choice":    {demo.Options{Config: own, Model: demo.ModelConfig}, nil, "ann", "smart-1"},
		"the stand-in by choice":  {demo.Options{Model: demo.ModelStandIn}, byURL, "rohit", ""},
		"the stand-in by default": {demo.Options{Config: own}, nil, "ann", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for name, value := range c.variables {
				t.Setenv(name, value)
			}
			d := start(t, c.options)
			if d.Model != c.want {
				t.Fatalf("the model is %q, want %q", d.Model, c.want)
			}
			answer := "from the real one"
			if c.want == "" {
				answer = "You're welcome."
			}
			converse(t, d, "sms", c.who, "thanks", answer)
		})
	}
}

func TestThreadsOutliveADemoWithAStore(t *testing.T) {
	o := demo.Options{Store: "file:" + filepath.Join(t.TempDir(), "demo.db")}
	first := start(t, o)
	converse(t, first, "mail", "rohit", "How is prod?", "Prod is fine")
	if err := first.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(first.ConfigPath); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the temporary configuration is left: %v", err)
	}
	second := start(t, o)
	converse(t, second, "mail", "rohit", "hello", "Hello, Rohit")
	if _, _, threads := request(t, http.MethodGet, second.URL+"/v1/threads", ""); !strings.Contains(threads, "How is prod?") {
		t.Errorf("the threads are %s", threads)
	}
}

func TestBusyPort(t *testing.T) {
	// If this fails, the port is busy all the same.
	if holder, err := net.Listen("tcp", "127.0.0.1:8090"); err == nil {
		defer holder.Close()
	}
	d, err := demo.Start(t.Context(), demo.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Close()
	if status, _, _ := request(t, http.MethodGet, d.URL, ""); status != http.StatusOK || !strings.HasPrefix(d.URL, "http://127.0.0.1:") {
		t.Errorf("%s answers %d", d.URL, status)
	}
	if _, err := demo.Start(t.Context(), demo.Options{Listen: strings.TrimPrefix(d.URL, "http://")}); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("asking for a busy port: %v", err)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	script := func(text string) demo.Options {
		return demo.Options{Config: write(t, "gateway.yaml", ownConfig, "demo.yaml", text)}
	}
	changed := func(from, to string) demo.Options {
		return demo.Options{Config: write(t, "gateway.yaml", strings.Replace(ownConfig, from, to, 1))}
	}
	for want, o := range map[string]demo.Options{
		"give a loopback address":       {Listen: "0.0.0.0:0"},
		"use auto, stand-in":            {Model: "best"},
		"needs --config":                {Model: demo.ModelConfig},
		"missing.yaml":                  {Config: filepath.Join(t.TempDir(), "missing.yaml")},
		":21: tools.restock.descripton": changed("description:", "descripton:"),
		":22: tools.restock.parameters": changed("type: integer", "type: whole"),
		":29: triggers.outage.contact":  changed("to: ann", "to: bob"),
		"DEMO_TEST_SHOP":                changed("${TOOLS_URL}", "${DEMO_TEST_SHOP}"),
		`no person or visitor "bob"`:    script("suggestions: [{as: bob, via: sms, text: hi}]"),
		`"ann" is also in people`:       script("visitors: [{key: ann}]"),
		"demo.yaml: rule 1: error pa":   script("rules: [{match: '('}]"),
	} {
		if o.Listen == "" {
			o.Listen = "127.0.0.1:0"
		}
		d, err := demo.Start(t.Context(), o)
		if err == nil {
			_ = d.Close()
		}
		if !errors.As(err, new(sandbox.UsageError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %q", err, want)
		}
	}
}

func TestRequestsThatAreRefused(t *testing.T) {
	d := start(t, demo.Options{Config: example("support")})
	const hello = `{"as": "omar", "text": "hello"}`
	for _, c := range []struct {
		path, body string
		header     []string
		status     int
		reason     string
	}{
		{"/api/sms", hello, []string{"Sec-Fetch-Site", "cross-site"}, http.StatusForbidden, "cross-origin"},
		{"/api/sms", hello, []string{"Host", "demo.example.com"}, http.StatusForbidden, "only as localhost"},
		{"/v1/threads", `{"text": "hello"}`, nil, http.StatusMethodNotAllowed, ""},
		{"/api/sms", "{", nil, http.StatusBadRequest, "reading the request"},
		{"/api/sms", `{"as": "nobody", "text": "hello"}`, nil, http.StatusBadRequest, `nobody called "nobody"`},
		{"/api/sms", `{"as": "omar", "text": " "}`, nil, http.StatusBadRequest, "empty"},
		{"/api/mail", hello, nil, http.StatusBadRequest, "Omar Haddad has no mail address"},
		{"/api/mail", `{"as": "dana", "text": "hello", "on": "gone"}`, nil, http.StatusBadRequest, "no such mail"},
		{"/api/trigger", `{"as": "dana", "on": "noon"}`, nil, http.StatusBadRequest, `no trigger named "noon"`},
	} {
		if status, _, reason := request(t, http.MethodPost, d.URL+c.path, c.body, c.header...); status != c.status || !strings.Contains(reason, c.reason) {
			t.Errorf("%s %s %q: got %d %q, want %d %q", c.path, c.body, c.header, status, reason, c.status, c.reason)
		}
	}
	if all := said(d); len(all) != 0 {
		t.Errorf("something was sent: %q", all)
	}
	if _, header, _ := request(t, http.MethodGet, d.URL, ""); !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'self';") {
		t.Errorf("the page's headers are %v", header)
	}
}
