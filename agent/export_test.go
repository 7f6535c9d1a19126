package agent

import "github.com/gateway/gateway/internal/reducer"

// SetLedger puts the simulation between a replica and the store.
func (s *Service) SetLedger(l ledger) { s.ledger = l }

// PolicyFor returns the policy that a worker would use.
func (s *Service) PolicyFor(state *reducer.State) reducer.Policy {
	return s.policyOf(s.profileOf(state.Opened))
}
