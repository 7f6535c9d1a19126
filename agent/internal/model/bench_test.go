package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/config"
)

// cannedAnswer is a transport that reads a request and gives a fixed response.
type cannedAnswer string

func (a cannedAnswer) RoundTrip(request *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, request.Body)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(a)))}, err
}

// typicalRequest has 6 tools and 10 messages.
func typicalRequest() Request {
	prose := func(sentences int) string {
		return strings.Repeat("A sentence of ordinary length stands here. ", sentences)
	}
	r := Request{Messages: []Message{{Role: RoleSystem, Text: prose(40)}}}
	for i := range 2 {
		id := fmt.Sprint("call_", i)
		r.Messages = append(r.Messages,
			Message{Role: RoleUser, Text: prose(4)},
			Message{Role: RoleAssistant, Calls: []Call{{ID: id, Name: "tool_0", Arguments: `{"order":"1042"}`}}},
			Message{Role: RoleTool, CallID: id, Text: `{"order":"1042","item":"glass teapot","price":48}`},
			Message{Role: RoleAssistant, Text: prose(3)})
	}
	r.Messages = append(r.Messages, Message{Role: RoleUser, Text: prose(4)})
	argument := fmt.Sprintf(`{"type":"string","description":%q}`, prose(1))
	schema := fmt.Sprintf(`{"type":"object","properties":{"order":%s,"item":%[1]s,"note":%[1]s},"required":["order"]}`, argument)
	for i := range 6 {
		r.Tools = append(r.Tools, Tool{Name: fmt.Sprint("tool_", i), Description: prose(3), Parameters: json.RawMessage(schema)})
	}
	return r
}

func BenchmarkComplete(b *testing.B) {
	const answer = `{"id":"chatcmpl-1","object":"chat.completion","created":1772452800,"model":"scripted",
		"choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Your order has shipped, and arrives on Monday."}}],
		"usage":{"prompt_tokens":1500,"completion_tokens":12,"total_tokens":1512}}`
	client := New(map[string]config.Model{"main": {BaseURL: "http://127.0.0.1/v1", APIKey: key, Name: "scripted"}}, cannedAnswer(answer))
	request := typicalRequest()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := client.Complete(b.Context(), "main", request); err != nil {
			b.Fatal(err)
		}
	}
}
