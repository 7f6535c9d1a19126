package fakeslack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

const (
	maxSockets = 10
	// retirement is how long a connection stays open after it was told to expect the end.
	retirement = 10 * time.Second
)

// socket is one of the app's Socket Mode connections.
type socket struct {
	conn    *websocket.Conn
	closed  chan struct{}
	muted   atomic.Bool
	writing sync.Mutex
	waiting sync.Map // envelope id to chan json.RawMessage
}

func (c *socket) write(frame object) error {
	if c.muted.Load() {
		return nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	_ = c.conn.SetWriteDeadline(time.Now().Add(10 * time.Second)) // if this fails, so does the write
	return c.conn.WriteJSON(frame)
}

func (s *Server) openSocket(url.Values) result {
	ticket := rand.Text()
	s.tickets[ticket] = true
	return result{fields: object{"url": "ws" + strings.TrimPrefix(s.http.URL, "http") + "/link?ticket=" + ticket}}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ticket := r.URL.Query().Get("ticket")
	s.mu.Lock()
	admitted := s.tickets[ticket] && len(s.sockets) < maxSockets
	delete(s.tickets, ticket)
	s.mu.Unlock()
	if !admitted {
		http.Error(w, "the ticket is spent, or the app has too many connections", http.StatusForbidden)
		return
	}
	// Clients claim Slack's own origin. It is the ticket that admits them.
	upgrader := websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}
	conn, err := upgrader.Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}
	defer conn.Close()
	defer context.AfterFunc(s.running, func() { _ = conn.Close() })()
	c := &socket{conn: conn, closed: make(chan struct{})}
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error {
		if c.muted.Load() {
			return nil
		}
		return pong(data)
	})
	if c.write(object{"type": "hello", "connection_info": object{"app_id": "A0AGENT"}}) != nil {
		return
	}
	s.mu.Lock()
	s.sockets = append(slices.Clip(s.sockets), c)
	s.mu.Unlock()
	c.readAcknowledgements()
	s.mu.Lock()
	s.sockets = slices.DeleteFunc(slices.Clone(s.sockets), func(other *socket) bool { return other == c })
	s.mu.Unlock()
}

func (c *socket) readAcknowledgements() {
	defer close(c.closed)
	for {
		var ack struct {
			ID      string          `json:"envelope_id"`
			Payload json.RawMessage `json:"payload"`
		}
		if c.conn.ReadJSON(&ack) != nil {
			return
		}
		if waiter, ok := c.waiting.LoadAndDelete(ack.ID); ok {
			waiter.(chan json.RawMessage) <- ack.Payload
		}
	}
}

// sendEnvelope gives a payload to one connection, dead or alive, and returns that of its acknowledgement.
func (s *Server) sendEnvelope(ctx context.Context, kind string, payload json.RawMessage, retry int) ([]byte, error) {
	sockets := s.connections()
	if len(sockets) == 0 {
		return nil, errors.New("the app has no socket open")
	}
	c := sockets[s.turn.Add(1)%uint64(len(sockets))]
	id := s.newID("envelope-")
	acknowledged := make(chan json.RawMessage, 1)
	c.waiting.Store(id, acknowledged)
	defer c.waiting.Delete(id)
	err := c.write(object{"type": kind, "envelope_id": id, "payload": payload, "retry_attempt": retry, "accepts_response_payload": kind != kindEvent})
	if err != nil {
		return nil, err
	}
	select {
	case reply := <-acknowledged:
		return reply, nil
	case <-c.closed:
		if len(acknowledged) > 0 {
			return <-acknowledged, nil
		}
		return nil, errors.New("the socket closed before the app acknowledged")
	case <-time.After(s.options.Patience):
		return nil, errors.New("the app didn't acknowledge in time")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *Server) connections() []*socket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sockets
}

// Sockets returns how many connections the app has open.
func (s *Server) Sockets() int { return len(s.connections()) }

// DropSockets cuts the app's connections without warning.
func (s *Server) DropSockets() {
	for _, c := range s.connections() {
		_ = c.conn.Close()
	}
}

// MuteSockets leaves the app's present connections open, but lets nothing more reach the app by them.
func (s *Server) MuteSockets() {
	for _, c := range s.connections() {
		c.muted.Store(true)
	}
}

// RefreshSockets warns the app's connections that they will close, as Slack does every few hours, and then closes them.
func (s *Server) RefreshSockets() {
	for _, c := range s.connections() {
		_ = c.write(object{"type": "disconnect", "reason": "warning"}) // one that has failed needs no warning
		time.AfterFunc(retirement, func() { _ = c.conn.Close() })
	}
}
