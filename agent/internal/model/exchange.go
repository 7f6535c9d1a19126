package model

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

const maxResponseBytes = 16 << 20

var (
	errNotSent  = errors.New("the request was only built")
	errTooLarge = errors.New("the response is larger than 16 MiB")
	errNoAnswer = errors.New("the response holds no answer")
)

// sharedTransport keeps enough idle connections for every call in flight; net/http's default keeps two.
var sharedTransport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	TLSHandshakeTimeout: 10 * time.Second,
	MaxIdleConnsPerHost: 1024,
	WriteBufferSize:     8 << 10, // a short conversation with its tools, in one write
	IdleConnTimeout:     90 * time.Second,
}

// exchange is go-openai's HTTP client for one call. The library's types drop fields that providers need back,
// and its errors drop headers, so the exchange can send a fuller body and keeps the raw response.
type exchange struct {
	http *http.Client // nil builds the body and sends nothing
	body []byte       // if set beforehand, it replaces the library's

	asked    bool // the library accepted the request
	status   int
	header   http.Header
	response []byte // set once it has all arrived
}

func (e *endpoint) library(x *exchange) *openai.Client {
	settings := openai.DefaultConfig(string(e.APIKey))
	settings.BaseURL, settings.HTTPClient = strings.TrimRight(e.BaseURL, "/"), x
	return openai.NewClientWithConfig(settings)
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	x.asked = true
	if x.body != nil {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(x.body)), int64(len(x.body))
	}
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
	x.status, x.header, x.response = response.StatusCode, response.Header, body
	buffered := *response
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
}
