package admin

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/gateway/gateway/store"
)

const (
	// maxScan is how many threads one request reads.
	maxScan = 1000
	// scanPage is how many it lists at a time, and scanWidth how many it reads at once.
	scanPage  = 100
	scanWidth = 8
)

// readAll reads threads side by side, and keeps their order. One that was deleted meanwhile gives the zero value.
func readAll[T any](ctx context.Context, threads []store.Listed, read func(context.Context, store.Listed) (T, error)) ([]T, error) {
	results := make([]T, len(threads))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(scanWidth)
	for i, t := range threads {
		group.Go(func() error {
			result, err := read(ctx, t)
			if errors.Is(err, store.ErrNotFound) {
				return nil
			}
			results[i] = result
			return err
		})
	}
	return results, group.Wait()
}
