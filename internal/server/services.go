package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gateway/gateway/internal/server/snapshot"
)

// services runs what lasts as long as the gateway does. The first service to fail asks the gateway to stop, and the others go on
// until it has.
type services struct {
	ctx      context.Context
	cancel   context.CancelFunc
	shutDown context.CancelFunc
	group    errgroup.Group
}

func newServices(ctx context.Context, shutDown context.CancelFunc) *services {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &services{ctx: ctx, cancel: cancel, shutDown: shutDown}
}

func (s *services) start(name string, run func(context.Context) error) {
	s.group.Go(func() error {
		if err := run(s.ctx); err != nil && s.ctx.Err() == nil {
			s.shutDown()
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
}

// stop ends every service, and returns the first failure.
func (s *services) stop() error {
	s.cancel()
	return s.group.Wait()
}

// listen binds the address that a key of the configuration gives, and serves a handler there.
func (s *services) listen(snap *snapshot.Snapshot, key, address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return snap.Config.Errorf(key, "%v; choose another address, or stop what is using this one", err)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(snap.Log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		// This is what ends event streams.
		BaseContext: func(net.Listener) context.Context { return s.ctx },
	}
	dropSilent(server)
	s.start(key, func(context.Context) error { return server.Serve(listener) })
	s.start(key, func(ctx context.Context) error {
		<-ctx.Done()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
		defer cancel()
		return errors.Join(server.Shutdown(ctx), server.Close())
	})
	return nil
}

// dropSilent has a shutdown close the connections that never sent a request. Browsers and pools open such spares, and
// net/http would wait five seconds for them.
func dropSilent(server *http.Server) {
	var silent sync.Map
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew {
			silent.Store(conn, true)
		} else {
			silent.Delete(conn)
		}
	}
	server.RegisterOnShutdown(func() {
		for conn := range silent.Range {
			_ = conn.(net.Conn).Close()
		}
	})
}
