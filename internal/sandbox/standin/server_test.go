package standin_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/gateway/gateway/internal/sandbox/standin"
)

func serve(t *testing.T, respond standin.Func) *standin.Server {
	t.Helper()
	s, err := standin.Start(respond)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func post(t *testing.T, s *standin.Server, body string) (int, http.Header, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+"/chat/completions", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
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

func TestAnOpenAIClientReadsItsAnswers(t *testing.T) {
	s := serve(t, func(r standin.Request) standin.Response {
		return standin.Do("a", standin.Args{"heard": r.Last().Text}).And("b", nil)
	})
	config := openai.DefaultConfig("")
	config.BaseURL = s.URL()
	ask := func() (openai.ChatCompletionResponse, error) {
		return openai.NewClientWithConfig(config).CreateChatCompletion(t.Context(), openai.ChatCompletionRequest{
			Model: "any", Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "hi"}},
		})
	}
	response, err := ask()
	if err != nil {
		t.Fatal(err)
	}
	calls := response.Choices[0].Message.ToolCalls
	if len(calls) != 2 || calls[0].Function.Arguments != `{"heard":"hi"}` || calls[1].Function.Arguments != "{}" || calls[0].ID == calls[1].ID {
		t.Errorf("the calls are %+v", calls)
	}
	if response.Choices[0].FinishReason != openai.FinishReasonToolCalls || response.Usage.PromptTokens == 0 || response.Header().Get(standin.Header) != "true" {
		t.Errorf("the response is %+v", response)
	}

	s.Set(func(standin.Request) standin.Response { return standin.Response{Text: "Once upon", CutOff: true} })
	if response, err = ask(); err != nil || response.Choices[0].FinishReason != openai.FinishReasonLength {
		t.Errorf("a cut-off response: %+v, %v", response, err)
	}

	s.Set(func(standin.Request) standin.Response {
		return standin.Response{Status: http.StatusTooManyRequests, Code: "rate_limit_exceeded", RetryAfter: 1500 * time.Millisecond}
	})
	_, err = ask()
	if failure, ok := errors.AsType[*openai.APIError](err); !ok || failure.HTTPStatusCode != http.StatusTooManyRequests || failure.Code != "rate_limit_exceeded" {
		t.Errorf("a failure: %v", err)
	}
	if _, header, _ := post(t, s, `{"model": "any", "messages": [{"role": "user", "content": "hi"}]}`); header.Get("Retry-After") != "2" {
		t.Errorf("Retry-After is %q", header.Get("Retry-After"))
	}
}

func TestMalformedRequestsAreRefused(t *testing.T) {
	const (
		user   = `{"role": "user", "content": [{"type": "text", "text": "hi"}]}`
		call   = `{"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "t"}}]}`
		result = `{"role": "tool", "tool_call_id": "1", "content": "ok"}`
	)
	history := func(messages ...string) string {
		return `{"model": "any", "messages": [` + strings.Join(messages, ",") + `]}`
	}
	s := serve(t, standin.Echo)
	s.Record()
	bad := map[string]string{
		"not a chat completion":    "[]",
		"model is required":        `{"messages": [` + user + `]}`,
		"messages is empty":        history(),
		"unknown role":             history(`{"role": "robot", "content": "hi"}`),
		"neither content":          history(`{"role": "assistant", "content": null}`),
		"have no results":          history(user, call),
		"comes before the results": history(user, call, user, result),
		"no open call":             history(user, call, result, result),
		"the name of tools[0]":     `{"model": "any", "messages": [` + user + `], "tools": [{"function": {"name": "a.b"}}]}`,
	}
	for want, body := range bad {
		if status, _, text := post(t, s, body); status != http.StatusBadRequest || !strings.Contains(text, want) {
			t.Errorf("%s: got %d %s, want a refusal with %q", body, status, text, want)
		}
	}
	if status, _, text := post(t, s, history(user, call, result, user)); status != http.StatusOK || !strings.Contains(text, "echo: hi") {
		t.Errorf("a sound history: %d %s", status, text)
	}
	if len(s.Refusals()) != len(bad) || s.Count() != 1 || len(s.Requests()) != 1 {
		t.Errorf("%d refusals and %d requests, of which %d are kept", len(s.Refusals()), s.Count(), len(s.Requests()))
	}
}
