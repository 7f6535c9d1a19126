package agent

import (
	"crypto/subtle"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/reducer"
	"github.com/gateway/gateway/thread"
)

// View answers questions about a thread, as the loop would.
type View struct {
	Opened thread.Opened
	// Agent is the one that would answer now.
	Agent  string
	Status thread.Status
	// Waits are the contact_started and approval_requested events that it is waiting on.
	Waits []thread.Event
	// Unfinished says that something is still to happen in it, or that it holds an opt-out.
	Unfinished bool

	state *reducer.State
}

// View folds a thread's events, either all of them or those that the store loads.
func (s *Service) View(id thread.ID, events []thread.Event) View {
	state, now := reducer.Fold(id, events), time.Now()
	return View{
		Opened: state.Opened, Agent: s.AgentOf(state.Opened), Status: state.Status(now),
		Waits: state.Waits(), Unfinished: state.Unfinished(now), state: state,
	}
}

// Unsent reports whether the message queued at this seq has no outcome yet.
func (v View) Unsent(message int64) bool { return v.state.Unsent(message) }

// Linked returns the card whose personal link ends in token, the seq of its message, and whether it can still be decided.
// The seq is zero if there is no such card.
func (v View) Linked(token string) (card thread.Card, message int64, open bool) {
	return v.state.Linked(func(link string) bool {
		return link != "" && subtle.ConstantTimeCompare([]byte(link[strings.LastIndexByte(link, '/')+1:]), []byte(token)) == 1
	})
}
