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
	conns map[*portConn]struct{}
}

func listen() (*port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &port{Listener: listener, conns: map[*portConn]struct{}{}}, nil
}

func (p *port) Accept() (net.Conn, error) {
	for {
		accepted, err := p.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn := &portConn{accepted, p}
		p.mu.Lock()
		down := p.down
		p.conns[conn] = struct{}{}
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
	for conn := range p.conns {
		_ = conn.Conn.Close()
	}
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

type portConn struct {
	net.Conn
	port *port
}

func (c *portConn) Close() error {
	c.port.mu.Lock()
	delete(c.port.conns, c)
	c.port.mu.Unlock()
	return c.Conn.Close()
}
