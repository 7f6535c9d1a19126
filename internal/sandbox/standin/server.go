// Package standin is a model server with no model in it. It speaks Chat Completions on loopback, refuses the histories
// that OpenAI would, and answers through a Go function: a test's own, or the rules of a [Script].
package standin

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/gateway/gateway/internal/remote"
	"github.com/gateway/gateway/internal/sandbox/local"
)

const (
	// Name is the model's name in every response.
	Name = "stand-in"
	// Header is "true" on every response.
	Header = "X-Stand-In"

	maxBody       = 64 << 20
	bytesPerToken = 4
)

// Server is a running stand-in. Its methods are safe for concurrent use.
type Server struct {
	http *local.Server

	mu        sync.Mutex
	respond   Func
	recording bool
	requests  []Request
	refusals  []error
	count     int
}

// Start listens on a free port of 127.0.0.1.
func Start(respond Func) (*Server, error) {
	s := &Server{respond: respond}
	var err error
	s.http, err = local.Serve(http.HandlerFunc(s.serve))
	return s, err
}

// URL is the base URL, which ends in /v1.
func (s *Server) URL() string { return s.http.URL + "/v1" }

// Close stops the server, and ends the context of the requests under way.
func (s *Server) Close() { s.http.Close() }

// Set replaces the function that answers.
func (s *Server) Set(respond Func) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.respond = respond
}

// Record keeps every later request for Requests.
func (s *Server) Record() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recording = true
}

// Requests returns the well-formed requests since Record, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Count returns how many well-formed requests there have been.
func (s *Server) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Refusals returns what was wrong with each malformed request.
func (s *Server) Refusals() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(Header, "true")
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/chat/completions":
		s.complete(w, r)
	case "GET /v1/models":
		local.Answer(w, http.StatusOK, openai.ModelsList{Models: []openai.Model{{ID: Name, Object: "model"}}})
	default:
		fail(w, Response{Status: http.StatusNotFound, Text: "the stand-in serves only POST /v1/chat/completions"})
	}
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		fail(w, Response{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	request, err := parseRequest(body)
	request.ctx = r.Context()
	respond, n := s.note(request, err)
	if err != nil {
		fail(w, Response{Status: http.StatusBadRequest, Text: err.Error()})
		return
	}
	response := respond(request)
	if response.Delay > 0 && !remote.Pause(r.Context(), response.Delay) {
		return
	}
	if response.Status != 0 {
		fail(w, response)
		return
	}
	local.Answer(w, http.StatusOK, completion(response, n, len(body)))
}

func (s *Server) note(request Request, refusal error) (respond Func, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal != nil {
		s.refusals = append(s.refusals, refusal)
		return nil, 0
	}
	s.count++
	if s.recording {
		s.requests = append(s.requests, request)
	}
	return s.respond, s.count
}

func completion(r Response, n, requestBytes int) openai.ChatCompletionResponse {
	choice := openai.ChatCompletionChoice{
		Message:      openai.ChatCompletionMessage{Role: "assistant", Content: r.Text, ReasoningContent: r.Reasoning},
		FinishReason: openai.FinishReasonStop,
	}
	size := len(r.Text) + len(r.Reasoning)
	for i, call := range r.Calls {
		size += len(call.Name) + len(call.Arguments)
		choice.FinishReason = openai.FinishReasonToolCalls
		choice.Message.ToolCalls = append(choice.Message.ToolCalls, openai.ToolCall{
			ID: cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", n, i)), Type: openai.ToolTypeFunction,
			Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
		})
	}
	if r.CutOff {
		choice.FinishReason = openai.FinishReasonLength
	}
	in := requestBytes/bytesPerToken + 1
	out := size/bytesPerToken + 1
	return openai.ChatCompletionResponse{
		ID: "chatcmpl-" + strconv.Itoa(n), Object: "chat.completion", Created: time.Now().Unix(), Model: Name,
		Choices: []openai.ChatCompletionChoice{choice},
		Usage:   openai.Usage{PromptTokens: in, CompletionTokens: out, TotalTokens: in + out},
	}
}

func fail(w http.ResponseWriter, r Response) {
	if r.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(r.RetryAfter.Seconds()))))
	}
	kind := "invalid_request_error"
	if r.Status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	local.Answer(w, r.Status, openai.ErrorResponse{Error: &openai.APIError{
		Message: cmp.Or(r.Text, http.StatusText(r.Status)), Type: kind, Code: r.Code,
	}})
}
