package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/internal/testkit"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

func TestAToolIsToldWhoCallsIt(t *testing.T) {
	tool, err := agent.NewTool("greet", "", func(ctx context.Context, _ struct{}) (string, error) {
		return agent.CallFrom(ctx).Requesters[0].Person, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := tool.Run(t.Context(), agent.Call{Arguments: json.RawMessage("{}"), Requesters: []thread.Sender{{Person: "ada"}}})
	if got != "ada" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAToolSaysThatItMayHaveActed(t *testing.T) {
	unsure := firstEndOfCall(t, fmt.Errorf("no receipt: %w", agent.ErrUnknownOutcome))
	if result, ok := unsure.(*thread.ToolResult); !ok || !result.Unknown || !strings.Contains(result.Result, "no receipt") {
		t.Errorf("want an unknown outcome, got %#v", unsure)
	}
	failed := firstEndOfCall(t, errors.New("no funds"))
	if _, ok := failed.(*thread.Error); !ok {
		t.Errorf("want a plain failure, got %#v", failed)
	}
}

// firstEndOfCall has a model call a tool that fails, and returns the event that ends the call.
func firstEndOfCall(t *testing.T, failure error) thread.Data {
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"pay","arguments":"{}"}}]}}]}`)
	}))
	defer model.Close()
	cfg, err := config.Parse("pay.yaml", fmt.Appendf(nil, `
models: {default: {name: played, base_url: %q}}
tools: {pay: {for: [anyone]}}
agents: {main: {prompt: You help., tools: [pay]}}`, model.URL), func(string) (string, bool) { return "", false })
	must(t, err)
	pay, err := agent.NewTool("pay", "Pay.", func(context.Context, struct{}) (string, error) { return "", failure })
	must(t, err)
	snap, err := snapshot.Build(cfg, snapshot.Extensions{Tools: []agent.Tool{pay}, Logger: slog.New(slog.DiscardHandler)})
	must(t, err)
	threads, err := store.Open("file:"+filepath.Join(t.TempDir(), "pay.db"), store.Options{})
	must(t, err)
	defer threads.Close()

	service := agent.New(snap.Catalog, threads, nil)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { service.Run(ctx) })
	defer running.Wait()
	defer stop()

	opened := &thread.Opened{Conversation: thread.Conversation{Channel: thread.ChannelAPI}, Agent: "main"}
	id := opened.Conversation.ID()
	_, err = service.Append(ctx, store.Entry{Thread: id, Open: opened, Data: &thread.HumanMessage{
		Channel: thread.ChannelAPI, From: thread.Sender{Channel: thread.ChannelAPI, Address: "api"}, Text: "Pay.",
	}})
	must(t, err)

	var end thread.Data
	testkit.Eventually(t, "the call to end", func() bool {
		events, err := threads.Events(ctx, id, 0, 100)
		must(t, err)
		for _, event := range events {
			switch event.Data.(type) {
			case *thread.ToolResult, *thread.Error:
				end = event.Data
				return true
			}
		}
		return false
	})
	return end
}
