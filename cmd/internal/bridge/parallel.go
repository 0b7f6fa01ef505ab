package bridge

import (
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// inParallel calls do for 0 to n-1 on up to this many goroutines, the caller's among them. Each begins with
// its own share, which its core still has in cache from the last step, and then helps the others, so
// that one that wakes late holds nobody up.
func inParallel(n, workers int, do func(i int) error) error {
	const blocksEach = 8
	workers = max(min(workers, n), 1)
	taken := make([]atomic.Bool, workers*blocksEach)
	work := func(first int) error {
		for turn := range taken {
			block := (first + turn) % len(taken)
			if taken[block].Swap(true) {
				continue
			}
			for i := block * n / len(taken); i < (block+1)*n/len(taken); i++ {
				if err := do(i); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var others errgroup.Group
	for w := 1; w < workers; w++ {
		others.Go(func() error { return work(w * blocksEach) })
	}
	return errors.Join(work(0), others.Wait())
}
