package agent

import (
	"context"

	"github.com/gateway/gateway/store"
	"github.com/gateway/gateway/thread"
)

// ledger is every step by which a replica changes a thread or learns that it must. The simulation puts faults between them.
type ledger interface {
	Append(context.Context, store.Entry) (store.Appended, error)
	OnAppend(func(thread.ID))
	Due(ctx context.Context, limit int) (store.Schedule, error)
	Claim(context.Context, thread.ID) (*store.Lease, error)
	Commit(ctx context.Context, l *store.Lease, after int64, events []thread.Event, release *store.Release) ([]thread.Event, error)
}

type direct struct{ *store.Store }

func (direct) Commit(ctx context.Context, l *store.Lease, after int64, events []thread.Event, release *store.Release) ([]thread.Event, error) {
	return l.Commit(ctx, after, events, release)
}
