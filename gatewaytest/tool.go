package gatewaytest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"testing"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/config"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/thread"
)

// CallTool runs a tool that one of the options adds, with no gateway, as if the model had called it for a person.
// The arguments are JSON, and must pass the tool's schema. It returns the result as text, or the schema's or the tool's error.
// Rules in the configuration, such as approval, take a [Sandbox] to test.
func CallTool(tb testing.TB, as thread.Sender, name, arguments string, options ...gateway.Option) (string, error) {
	tb.Helper()
	added := snapshot.Collect(options)
	built, err := snapshot.Build(&config.Config{}, added)
	if err != nil {
		tb.Fatal(err)
	}
	i := slices.IndexFunc(added.Tools, func(tool agent.Tool) bool { return tool.Name == name })
	if i < 0 {
		tb.Fatalf("no option adds a tool named %q", name)
	}
	if err := built.Catalog.CheckArguments(name, []byte(arguments)); err != nil {
		return "", err
	}
	conversation := thread.Conversation{Channel: as.Channel, Peer: as.Key()}
	return added.Tools[i].Run(tb.Context(), agent.Call{
		Key: rand.Text(), Thread: conversation.ID(), Arguments: json.RawMessage(cmp.Or(arguments, "{}")), Requesters: []thread.Sender{as},
	})
}
