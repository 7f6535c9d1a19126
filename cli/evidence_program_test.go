package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// screenplay is a program's rendering, which puts everything in one message.
type screenplay struct{}

func (screenplay) Render(t agent.Transcript) []agent.Message {
	var lines []string
	for _, item := range t.Items {
		lines = append(lines, fmt.Sprintf("SCENE %s %q", item.Kind, item.Text))
	}
	return []agent.Message{{Role: agent.RoleUser, Text: strings.Join(lines, "\n")}}
}

const (
	aboutLookUp = "Look an order up."
	aboutNumber = "the number on the receipt"
)

// clerkModel looks an order up, if it is offered the real tool, and then says whether it saw the result.
func clerkModel(r standin.Request) standin.Response {
	switch body := string(r.Body); {
	case !strings.Contains(body, "SCENE human_message"):
		return standin.Response{Status: http.StatusBadRequest, Text: "the program's renderer was not used"}
	case strings.Contains(body, "left the warehouse"):
		return standin.Say("It is on its way.")
	case strings.Contains(body, aboutLookUp) && strings.Contains(body, aboutNumber) && !strings.Contains(body, "SCENE intent_result"):
		return standin.Do("look_up", standin.Args{"number": 42})
	}
	return standin.Say("I don't know.")
}

// storeClerkThread writes, to clerk.db, a thread in which look_up ran.
func storeClerkThread(t *testing.T) string {
	t.Helper()
	opened := &thread.Opened{Conversation: thread.Conversation{Channel: thread.ChannelAPI, Topic: "one"}, Agent: "clerk"}
	api := []thread.Sender{{Channel: thread.ChannelAPI, Address: "api"}}
	var events []thread.Event
	for i, data := range []thread.Data{
		opened,
		&thread.HumanMessage{Channel: thread.ChannelAPI, From: api[0], Text: "Where is order 42?"},
		&thread.ModelResponse{Agent: "clerk", Through: 2, Requesters: api, Intents: []thread.Intent{{ID: "c1", Name: "look_up", Arguments: `{"number":42}`}}},
		&thread.ToolStarted{Call: "c1", Tool: "look_up"},
		&thread.ToolResult{Call: "c1", Tool: "look_up", Result: "It has left the warehouse."},
		&thread.ModelResponse{Agent: "clerk", Through: 5, Requesters: api, Text: "It is on its way."},
	} {
		events = append(events, thread.Event{Seq: int64(i + 1), At: time.Now(), Data: data})
	}
	threads, err := store.Open("file:clerk.db", store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer threads.Close()
	if err := threads.Create(t.Context(), opened.Conversation.ID(), events); err != nil {
		t.Fatal(err)
	}
	return string(opened.Conversation.ID())
}

func TestCommandsKnowAProgramsToolsAndRenderers(t *testing.T) {
	inEmptyDir(t)
	model, err := standin.Start(clerkModel)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	type order struct {
		Number int `json:"number" jsonschema:"the number on the receipt"`
	}
	clerk := newProgram(
		gateway.WithRenderer("screenplay", screenplay{}),
		gateway.WithTool("look_up", aboutLookUp, func(context.Context, order) (string, error) {
			t.Error("the real tool ran")
			return "", nil
		}),
		gateway.WithConfigFS(fstest.MapFS{"gateway.yaml": {Data: fmt.Appendf(nil, `
store: {url: "file:clerk.db"}
models: {default: {name: played, base_url: %q}}
agents: {clerk: {prompt: You look after orders., tools: [look_up], context: screenplay}}`, model.URL())}}, "gateway.yaml"),
	)
	run := func(commandLine string, printed ...string) string {
		t.Helper()
		var out, notes strings.Builder
		root := clerk.newRootCommand()
		root.SetArgs(strings.Fields(commandLine))
		root.SetOut(&out)
		root.SetErr(&notes)
		status := execute(t.Context(), root)
		for _, want := range printed {
			if status != 0 || !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
				t.Errorf("gateway %s: exit status %d, want 0 and %q in\n%s%s", commandLine, status, want, &out, &notes)
			}
		}
		return out.String()
	}
	id := storeClerkThread(t)

	run("context "+id, "look_up: "+aboutLookUp, aboutNumber, `SCENE intent_result "It has left the warehouse."`)
	run("export "+id, aboutLookUp, aboutNumber, "SCENE human_message")
	run("replay --exit-code "+id, "2 decisions: 2 same")
	recorded := run("eval record "+id, "look_up:", "It has left the warehouse.")
	saveFile(t, "case.yaml", recorded+"expect: {reply: {$contains: on its way}}")
	run("eval case.yaml", "ok case 1/1")
	run("eval case.yaml --ablate", "5 of 5 arms",
		"case full 2 1 0 no yes yes -",
		"case no tool definitions 1 0 0 no no yes yes",
		"case no tool results 2 1 0 no no yes yes: answer")
}
