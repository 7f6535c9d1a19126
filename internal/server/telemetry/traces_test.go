package telemetry_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	export "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gateway/gateway"
	"github.com/gateway/gateway/internal/sandbox"
	"github.com/gateway/gateway/internal/sandbox/fakemail"
	"github.com/gateway/gateway/internal/sandbox/sandboxtest"
	"github.com/gateway/gateway/internal/sandbox/standin"
	"github.com/gateway/gateway/thread"
)

// private is in everything that people, the model and tools say in these tests.
const private = "zanzibar"

const clerk = `
agents: {clerk: {prompt: Help., tools: [look]}}
tools: {look: {description: Look., parameters: {type: object, properties: {q: {type: string}}}, http: {url: "${TOOLS_URL}/look"}}}`

func looksThenAnswers(r standin.Request) standin.Response {
	if r.Last().Kind == standin.KindMessage {
		return standin.Do("look", standin.Args{"q": private})
	}
	return standin.Say("Found " + private)
}

func lookFails(box *sandbox.Sandbox) {
	box.Tools.Handle("look", func(context.Context, sandbox.ToolCall) (string, error) { return "", errors.New("no " + private) })
}

// sink collects what several goroutines write.
type sink struct {
	mu sync.Mutex
	bytes.Buffer
}

func (s *sink) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Buffer.Write(p)
}

func attributes(span *otlp.Span) map[string]string {
	all := map[string]string{}
	for _, a := range span.Attributes {
		if all[a.Key] = a.Value.GetStringValue(); all[a.Key] == "" {
			all[a.Key] = fmt.Sprint(a.Value.GetIntValue() > 0 || a.Value.GetBoolValue())
		}
	}
	return all
}

func smsThread(s *sandboxtest.Story, person string) string {
	return string(thread.Conversation{Channel: thread.ChannelSMS, Account: s.Twilio.Number(), Peer: s.Config.People[person].Phone}.ID())
}

func TestOneTraceRunsFromWebhookToSend(t *testing.T) {
	var exported sink // protobuf messages that are joined read as one
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil && r.URL.Path == "/v1/traces" && r.Header.Get("X-Key") == "collector-key" {
			_, _ = exported.Write(body)
		}
	}))
	defer collector.Close()
	s := sandboxtest.Start(t, sandbox.Options{
		YAML: clerk, Model: looksThenAnswers, Overlay: `telemetry: {otlp_endpoint: "` + collector.URL + `", headers: {X-Key: collector-key}}`,
	}, lookFails)
	s.Text("rohit", "Find "+private)
	s.AwaitText("rohit", "Found")
	_, _ = s.Twilio.Text(t.Context(), "+14155550199", "Let me in.")
	if err := s.Gateway.Stop(); err != nil {
		t.Fatal(err)
	}
	collector.Close()

	var request export.ExportTraceServiceRequest
	if err := proto.Unmarshal(exported.Bytes(), &request); err != nil {
		t.Fatal(err)
	}
	if text := exported.String(); strings.Contains(text, private) || strings.Contains(text, "4155550") {
		t.Errorf("the spans hold a message or an address: %v", &request)
	}
	var spans []*otlp.Span
	refusals := 0
	for _, batch := range request.ResourceSpans {
		for _, span := range batch.ScopeSpans[0].Spans {
			if attributes(span)["gen_ai.conversation.id"] == smsThread(s, "rohit") {
				spans = append(spans, span)
			} else if attributes(span)["gateway.refused"] == "true" && span.Status.GetCode() == otlp.Status_STATUS_CODE_UNSET {
				refusals++
			}
		}
	}
	if refusals == 0 {
		t.Error("the stranger's text has no span that is refused without being an error")
	}
	slices.SortFunc(spans, func(a, b *otlp.Span) int { return int(a.StartTimeUnixNano - b.StartTimeUnixNano) })
	var got []string
	for i, span := range spans {
		if i > 0 && (!bytes.Equal(span.TraceId, spans[0].TraceId) || !bytes.Equal(span.ParentSpanId, spans[0].SpanId)) {
			t.Errorf("%s is not a child of %s", span.Name, spans[0].Name)
		}
		all := attributes(span)
		delete(all, "gen_ai.conversation.id")
		got = append(got, fmt.Sprint(span.Name, " ", all))
	}
	const chat = "chat stand-in map[gen_ai.operation.name:chat gen_ai.provider.name:openai gen_ai.request.model:stand-in " +
		"gen_ai.usage.input_tokens:true gen_ai.usage.output_tokens:true]"
	want := []string{
		"receive sms map[gateway.channel:sms]",
		chat,
		"execute_tool look map[error.type:_OTHER gen_ai.operation.name:execute_tool gen_ai.tool.name:look]",
		chat,
		"send sms map[gateway.channel:sms]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestTracingCostsNothingWhenItIsOff(t *testing.T) {
	observer, ctx := untraced(t), t.Context()
	if allocations := testing.AllocsPerRun(100, func() {
		trace, finish := observer.Inbound(ctx, "sms", "id")
		if finish(nil); trace != "" {
			t.Errorf("the message would store the trace %q", trace)
		}
	}); allocations > 0 {
		t.Errorf("a message costs %v allocations", allocations)
	}
	if allocations := testing.AllocsPerRun(100, func() {
		if same, _ := observer.Effect(ctx, "id", "send", "sms", ""); same != ctx {
			t.Error("the context was wrapped")
		}
	}); allocations > 1 {
		t.Errorf("an effect costs %v allocations, and its metrics need one", allocations)
	}
}

func TestLogsNameThreadsAndQuoteNobody(t *testing.T) {
	var log sink
	s := sandboxtest.Start(t, sandbox.Options{YAML: clerk, Model: looksThenAnswers}, lookFails, func(box *sandbox.Sandbox) {
		box.Gateway.Options = []gateway.Option{gateway.WithLogger(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})))}
	})
	_, _ = s.Twilio.Text(t.Context(), "+14155550199", "A stranger's "+private)
	s.Mention("rohit", private)
	s.Text("rohit", private)
	s.Send(fakemail.Draft{From: "rohit@example.com", Subject: private, Text: private, Files: []fakemail.File{{Name: private + ".txt"}}})
	s.AwaitSlack("Found")
	s.AwaitText("rohit", "Found")
	s.AwaitMail("rohit@example.com", "Found")

	// A run that ends at its limit of errors has the most to explain.
	s.Model.Set(func(standin.Request) standin.Response { return standin.Do("look", standin.Args{"q": private}) })
	s.Text("priya", private)
	s.AwaitText("priya", "")
	if err := s.Gateway.Stop(); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, private) {
			t.Errorf("the log quotes: %s", line)
		}
	}
	for _, want := range []string{"msg=tool_started tool=look thread=" + smsThread(s, "rohit"), "msg=run_ended limit=errors", `msg="not answered"`} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("no %q in\n%s", want, &log)
		}
	}
}
