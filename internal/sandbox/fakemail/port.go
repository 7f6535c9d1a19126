package fakemail

import (
	"crypto/tls"
	"net"
	"sync"
)

// port is a listener that can be taken down without giving up its address.
type port struct {
	net.Listener
	mu    sync.Mutex
	down  bool
	conns []net.Conn // since the last drop, whether or not they are still open
}

func listen() (*port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &port{Listener: listener}, nil
}

func (p *port) Accept() (net.Conn, error) {
	for {
		conn, err := p.Listener.Accept()
		if err != nil {
			return nil, err
		}
		p.mu.Lock()
		down := p.down
		p.conns = append(p.conns, conn)
		p.mu.Unlock()
		if !down {
			return conn, nil
		}
		_ = conn.Close()
	}
}

func (p *port) setDown(down bool) {
	p.mu.Lock()
	p.down = down
	p.mu.Unlock()
	if down {
		p.drop()
	}
}

func (p *port) drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}

// secured returns the listener to serve on, and the configuration to offer STARTTLS with, if any.
func (p *port) secured(options Options) (net.Listener, *tls.Config) {
	switch options.Security {
	case "tls":
		return tls.NewListener(p, options.TLS), nil
	case "starttls":
		return p, options.TLS
	}
	return p, nil
}
