package agent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

const (
	// pollEvery bounds how late a replica learns of what others scheduled. No reply waits for it: an append claims.
	pollEvery = 500 * time.Millisecond
	dueBatch  = 256
)

// schedule claims the threads whose time has come or whose worker has died, until ctx ends.
func (s *Service) schedule(ctx context.Context) {
	failing := false
	for ctx.Err() == nil {
		wait, err := s.claimDue(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			s.log.Error("the store doesn't answer; nothing is acknowledged until it does", "error", err)
		case err == nil && failing:
			s.log.Info("the store answers again")
		}
		failing = err != nil
		select {
		case <-time.After(wait):
		case <-s.sooner:
		case <-ctx.Done():
		}
	}
}

// claimDue returns how long to wait before the next look.
func (s *Service) claimDue(ctx context.Context) (time.Duration, error) {
	due, err := s.ledger.Due(ctx, dueBatch)
	if err != nil {
		return pollEvery, err
	}
	s.observer.Scheduled(due.Oldest, s.pool.size())
	var group errgroup.Group
	group.SetLimit(16)
	var claimed atomic.Bool
	for _, id := range due.Threads {
		group.Go(func() error {
			ok, err := s.claim(ctx, id)
			claimed.CompareAndSwap(false, ok)
			return err
		})
	}
	switch err := group.Wait(); {
	case len(due.Threads) == dueBatch && claimed.Load():
		return 0, err
	case due.Next >= 0:
		return min(max(due.Next, time.Millisecond), pollEvery), err
	default:
		return pollEvery, err
	}
}

func (s *Service) claim(ctx context.Context, id thread.ID) (bool, error) {
	if ctx.Err() != nil || !s.pool.reserve(id) {
		return false, nil
	}
	defer s.pool.unreserve()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), appendTimeout)
	defer cancel()
	lease, err := s.ledger.Claim(ctx, id)
	if errors.Is(err, store.ErrNewerFormat) {
		s.log.Warn("leaving a thread to a newer version of the gateway", "thread", id)
		return false, nil
	}
	if lease != nil {
		s.start(lease)
	}
	return lease != nil, err
}
