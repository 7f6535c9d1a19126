package model

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	openai "github.com/sashabaranov/go-openai"

	"github.com/gateway/gateway/internal/remote"
)

const maxResponseBytes = 16 << 20

var (
	errNotSent  = errors.New("the request was only built")
	errTooLarge = errors.New("the response is larger than 16 MiB")
	errNoAnswer = errors.New("the response holds no answer")
)

var sharedTransport = remote.NewTransport()

// exchange is one request and its response. It keeps the response whole, since go-openai's types drop fields that
// providers need back, and its errors drop headers.
type exchange struct {
	http *http.Client // if nil, the request's body is kept and nothing is sent
	body []byte

	asked    bool // the request passed the library's checks
	status   int
	header   http.Header
	response []byte // set once it has all arrived
}

func (e *endpoint) library(x *exchange) *openai.Client {
	settings := openai.DefaultConfig(string(e.APIKey))
	settings.BaseURL = e.BaseURL
	settings.HTTPClient = x
	return openai.NewClientWithConfig(settings)
}

// post sends JSON to a path of the API. The response is left in x.
func (e *endpoint) post(ctx context.Context, x *exchange, path string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	if e.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+string(e.APIKey))
	}
	response, err := x.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errNoAnswer
	}
	return nil
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	x.asked = true
	if x.http == nil {
		body, err := io.ReadAll(request.Body)
		x.body = body
		return nil, errors.Join(errNotSent, err)
	}
	// Asking twice is harmless. The empty header isn't sent, and lets net/http replace a connection that died while idle.
	request.Header["Idempotency-Key"] = nil
	response, err := x.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	if err != nil {
		return nil, err
	}
	if len(body) > maxResponseBytes {
		return nil, errTooLarge
	}
	x.status = response.StatusCode
	x.header = response.Header
	x.response = body
	buffered := *response
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
}
