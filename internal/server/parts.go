package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/gateway/gateway/config"
)

// parts runs the listeners and adapters. The first that fails stops the gateway.
type parts struct {
	ctx     context.Context
	cancel  context.CancelFunc
	fail    context.CancelCauseFunc
	running sync.WaitGroup
}

type partError struct {
	part string
	err  error
}

func (e *partError) Error() string { return e.part + ": " + e.err.Error() }
func (e *partError) Unwrap() error { return e.err }

func newParts(ctx context.Context, fail context.CancelCauseFunc) *parts {
	p := &parts{fail: fail}
	p.ctx, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return p
}

func (p *parts) start(name string, run func(context.Context) error) {
	p.running.Go(func() {
		if err := run(p.ctx); err != nil && p.ctx.Err() == nil {
			p.fail(&partError{name, err})
		}
	})
}

func (p *parts) stop() {
	p.cancel()
	p.running.Wait()
}

func (p *parts) serve(cfg *config.Config, key, address string, handler http.Handler, log *slog.Logger) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return cfg.Errorf(key, "%v; choose another address, or stop what is using this one", err)
	}
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		// This is what ends event streams.
		BaseContext: func(net.Listener) context.Context { return p.ctx },
	}
	dropSilent(server)
	p.start(key, func(context.Context) error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	p.start(key, func(ctx context.Context) error {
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
