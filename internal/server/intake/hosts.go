package intake

import (
	"github.com/gateway/gateway/agent"
	"github.com/gateway/gateway/channels"
	"github.com/gateway/gateway/internal/server/snapshot"
	"github.com/gateway/gateway/store"
)

// Hosts builds an [Intake] from a literal. Prefer [New].
type Hosts struct {
	*snapshot.Snapshot
	Store   *store.Store
	Agents  *agent.Service
	Tracer  any
	Journal *Journal
	Health  *Health
}

// Health is not used.
type Health struct{}

// For returns the host of one channel.
func (h *Hosts) For(channel string) channels.Host {
	return New(h.Snapshot, h.Store, h.Agents, nil).Host(channel)
}
