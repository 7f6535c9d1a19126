package sandbox

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// A gateway's ports lie above those of redistest, and below those that systems hand to outgoing connections.
const (
	firstPort = 20000
	portCount = 12000
)

// reserveAddresses finds a gateway's two ports, which stay this sandbox's until it closes, also while the gateway is down.
// The lock on a TCP port is the UDP port of the same number. Sandboxes in other processes respect it, and the system
// lets it go when a process dies.
func (s *Sandbox) reserveAddresses() (public, admin string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var found []string
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", firstPort+rand.IntN(portCount))
		err = s.reserve(address)
		if err == nil {
			found = append(found, address)
		}
		if len(found) == 2 {
			return found[0], found[1], nil
		}
	}
	return "", "", fmt.Errorf("finding a free port: %w", err)
}

func (s *Sandbox) reserve(address string) error {
	lock, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = lock.Close() })
	listener, err := net.Listen("tcp", address) // some other program may have it
	if err != nil {
		return err
	}
	return listener.Close()
}
