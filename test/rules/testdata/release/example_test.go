package gateway_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/thread"
)

// A tool's schema comes from its argument struct.
func ExampleWithTool() {
	type order struct {
		Number int `json:"number" jsonschema:"the number on the receipt"`
	}
	lookUp := func(ctx context.Context, o order) (string, error) {
		return fmt.Sprintf("Order %d has shipped, %s.", o.Number, agent.CallFrom(ctx).Requesters[0].Name), nil
	}
	converse("tools: [look_up]", "Where is order 42?", gateway.WithTool("look_up", "Look an order up.", lookUp))
	// Output: to ada: The model read: Order 42 has shipped, Ada.
}

// terminal is a whole channel: it delivers one line, and prints what the agent sends.
type terminal struct {
	host     channels.Host
	line     string
	answered func()
}

func (t terminal) Run(ctx context.Context) error {
	opened, _ := t.Open(ctx, "ada", "")
	err := t.host.Deliver(ctx, channels.Inbound{
		Opened: opened, Key: "line-1", // the same key is stored once, however often it is delivered
		Message: thread.HumanMessage{From: thread.Sender{Address: "ada"}, Text: t.line},
	})
	if err == nil {
		<-ctx.Done()
	}
	return err
}

func (terminal) Traits() channels.Traits { return channels.Traits{} }

func (terminal) Open(_ context.Context, address, _ string) (thread.Opened, error) {
	return thread.Opened{Conversation: thread.Conversation{Channel: "terminal", Account: "tty", Peer: address}, Private: true}, nil
}

func (terminal) Split(m thread.Message) ([]thread.Message, error) {
	if m.Card != nil {
		return nil, fmt.Errorf("a terminal can't show the approval of %s", m.Card.Tool)
	}
	return []thread.Message{m}, nil
}

func (t terminal) Send(_ context.Context, out channels.Outbound) (string, error) {
	fmt.Printf("to %s: %s\n", out.Conversation.Peer, out.Text)
	t.answered()
	return out.ID.String(), nil
}

// A channel is five methods. The gateway does the admitting, storing, ordering and retrying.
func ExampleWithChannel() {
	cfg, cleanUp := configure("")
	defer cleanUp()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	err := gateway.Run(ctx, cfg, gateway.WithChannel("terminal", func(host channels.Host) (channels.Adapter, error) {
		return terminal{host: host, line: "Hello", answered: stop}, nil
	}))
	if err != nil {
		fmt.Println(err)
	}
	// Output: to ada: The model read: Hello
}

// screenplay shows the model a thread as lines of dialogue.
type screenplay struct{}

func (screenplay) Render(t agent.Transcript) []agent.Message {
	var lines []string
	for _, item := range t.Items {
		// Quoted, so that nobody's text can pass for another's line.
		lines = append(lines, fmt.Sprintf("%s %s %q", item.Kind, item.Field("person"), item.Text+item.Step.Text))
	}
	return []agent.Message{{Role: "user", Text: strings.Join(lines, "\n")}}
}

func ExampleWithRenderer() {
	converse("context: screenplay", "Hello", gateway.WithRenderer("screenplay", screenplay{}))
	// Output: to ada: The model read: human_message ada "Hello"
}

// converse runs a gateway until it has answered one line.
func converse(agentSetting, line string, option gateway.Option) {
	cfg, cleanUp := configure(agentSetting)
	defer cleanUp()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	err := gateway.Run(ctx, cfg, option, gateway.WithChannel("terminal", func(host channels.Host) (channels.Adapter, error) {
		return terminal{host, line, stop}, nil
	}))
	if err != nil {
		fmt.Println(err)
	}
}

// configure stands in for config.Load("gateway.yaml"), with a model that needs no key.
func configure(agentSetting string) (cfg *config.Config, cleanUp func()) {
	model := httptest.NewServer(http.HandlerFunc(parrot))
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	cfg, err = config.Parse(filepath.Join(dir, "gateway.yaml"), fmt.Appendf(nil, `
listen: 127.0.0.1:0
log: {level: error}
models: {default: {name: parrot, base_url: %q}}
people: {ada: {name: Ada, addresses: {terminal: ada}}}
channels: {custom: {terminal: {allow: [people]}}}
agents:
  assistant:
    prompt: You help.
    %s
`, model.URL, agentSetting), os.LookupEnv)
	if err != nil {
		log.Fatal(err)
	}
	return cfg, func() { model.Close(); os.RemoveAll(dir) }
}

// parrot looks up order 42 when asked, and otherwise repeats the last line that it is sent.
func parrot(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []struct{ Content string } }
	_ = json.NewDecoder(r.Body).Decode(&request)
	last := request.Messages[len(request.Messages)-1].Content
	if strings.HasSuffix(last, "order 42?") {
		fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"look_up","arguments":"{\"number\":42}"}}]}}]}`)
		return
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"content":%q}}]}`, "The model read: "+last[strings.LastIndex(last, "\n")+1:])
}
