package redistest

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Proxy stands between a server and its clients, as a network that can fail.
type Proxy struct {
	listener net.Listener
	muted    atomic.Bool
	clients  sync.Map // the open connections, as keys
}

// Proxy starts a proxy for the server, which lasts through its restarts.
func (s *Server) Proxy() *Proxy {
	s.tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.tb.Fatal(err)
	}
	p := &Proxy{listener: listener}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, s.Addr)
		}
	}()
	s.tb.Cleanup(func() {
		listener.Close()
		p.Cut(0)
	})
	return p
}

// URL is the store.url that leads through the proxy.
func (p *Proxy) URL() string { return "redis://" + p.listener.Addr().String() }

// Cut loses the server's answers for a time, and then drops every connection. The commands of that time are carried
// out, and their clients can't know.
func (p *Proxy) Cut(silence time.Duration) {
	p.muted.Store(true)
	defer p.muted.Store(false)
	time.Sleep(silence)
	for client := range p.clients.Range {
		client.(net.Conn).Close()
	}
}

func (p *Proxy) relay(client net.Conn, addr string) {
	defer client.Close()
	server, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	p.clients.Store(client, true)
	defer p.clients.Delete(client)
	go func() {
		_, _ = io.Copy(server, client) // either side may hang up
		server.Close()
	}()
	buffer := make([]byte, 32<<10)
	broken := false // as with TCP, nothing gets through after a loss
	for {
		n, err := server.Read(buffer)
		if err != nil {
			return
		}
		broken = broken || p.muted.Load()
		if !broken {
			_, _ = client.Write(buffer[:n]) // the copy above notices a client that is gone
		}
	}
}
