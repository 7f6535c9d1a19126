// Package local holds what the sandbox's servers share.
package local

import (
	"net"
	"net/http"
	"slices"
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
