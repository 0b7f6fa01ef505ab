// Package parallel shares numbered pieces of work among goroutines.
package parallel

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// Each calls do for 0 to n-1, at most workers at a time, and stops at the first error. The context that
// do is given ends with that error.
func Each(ctx context.Context, workers, n int, do func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return do(running, i) })
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
