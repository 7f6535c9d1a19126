// Package local holds what the sandbox's servers share.
package local

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server is an HTTP server on a free port of 127.0.0.1.
type Server struct {
	URL  string
	http *http.Server
}

// Serve starts a server.
func Serve(handler http.Handler) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listener.Addr().String(), http: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	go s.http.Serve(listener) //nolint:errcheck // it ends only with Close
	return s, nil
}

// Close hangs up on the requests under way, whose contexts end. It doesn't wait for their handlers.
func (s *Server) Close() { _ = s.http.Close() }

// Answer writes a JSON response.
func Answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller may have gone
}

// Reply is a response that has been read and closed.
type Reply struct {
	*http.Response
	Content []byte
}

// Call makes one request of a gateway, and reads up to a megabyte of the response.
func Call(ctx context.Context, client *http.Client, method, url string, header http.Header, body string) (Reply, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return Reply{}, err
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return Reply{response, content}, err
}

// Spend uses up one of a fault's remaining times, if it has any.
func Spend(times *int) bool {
	if *times <= 0 {
		return false
	}
	*times--
	return true
}

// Watchers are functions that are told of each new T. The zero value is ready, and safe for concurrent use.
type Watchers[T any] struct {
	mu  sync.Mutex
	all []*func(T)
}

// Add has see called with each later value, until stop is called.
func (w *Watchers[T]) Add(see func(T)) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all = append(w.all, &see)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.all = slices.DeleteFunc(slices.Clone(w.all), func(other *func(T)) bool { return other == &see })
	}
}

// Tell calls every watcher, with no lock held.
func (w *Watchers[T]) Tell(value T) {
	w.mu.Lock()
	all := w.all
	w.mu.Unlock()
	for _, see := range all {
		(*see)(value)
	}
}
