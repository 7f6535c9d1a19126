package intake

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Part is the state of one part of a channel, on this replica.
type Part struct {
	Channel string `json:"channel"`
	Part    string `json:"part"`
	// Problem is empty while the part is well.
	Problem string    `json:"problem,omitempty"`
	Since   time.Time `json:"since"`
}

// Health collects what adapters report. The zero value is ready to use.
type Health struct {
	mu    sync.Mutex
	parts map[[2]string]Part
}

func (h *Health) set(channel, part, problem string, log *slog.Logger) {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := [2]string{channel, part}
	old, known := h.parts[key]
	now := Part{channel, part, problem, old.Since}
	switch {
	case known && (old.Problem == "") == (problem == ""):
	case problem != "":
		now.Since = time.Now().UTC()
		log.Error("a channel has a problem", "part", part, "problem", problem)
	default:
		now.Since = time.Now().UTC()
		log.Info("a channel is well", "part", part)
	}
	if h.parts == nil {
		h.parts = map[[2]string]Part{}
	}
	h.parts[key] = now
}

// Parts returns every part that has reported, in order.
func (h *Health) Parts() []Part {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.parts), func(a, b Part) int {
		return cmp.Or(strings.Compare(a.Channel, b.Channel), strings.Compare(a.Part, b.Part))
	})
}
