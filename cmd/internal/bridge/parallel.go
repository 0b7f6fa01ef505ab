package bridge

import (
	"sync"
	"sync/atomic"
	"time"
)

// crew shares work out among goroutines. While batches follow each other closely, they linger for the next. Its zero value is ready.
type crew struct {
	latest  atomic.Pointer[batch]
	ended   time.Time      // the latest
	helpers []*atomic.Bool // whether each is there
}

// batch is calls of do for 0 to n-1, in blocks.
type batch struct {
	n      int
	do     func(i int) error
	prompt bool          // it came soon after the last
	taken  []atomic.Bool // for each block
	left   atomic.Int32  // blocks
	done   sync.WaitGroup
	err    atomic.Pointer[error]
}

const blocksEach = 8

// run calls do for 0 to n-1 on up to this many goroutines, the caller's among them, and returns one of the errors.
func (c *crew) run(n, workers int, do func(i int) error) error {
	if workers = min(workers, n); workers <= 1 {
		return doAll(0, n, do)
	}
	b := &batch{n: n, do: do, prompt: time.Since(c.ended) < patience, taken: make([]atomic.Bool, workers*blocksEach)}
	b.left.Store(int32(len(b.taken)))
	b.done.Add(1)
	c.latest.Store(b)
	for worker := 1; worker < workers; worker++ {
		if worker > len(c.helpers) {
			c.helpers = append(c.helpers, new(atomic.Bool))
		}
		if there := c.helpers[worker-1]; !there.Swap(true) {
			go c.help(worker, there)
		}
	}
	b.work(0)
	if finished := func() bool { return b.left.Load() == 0 }; !finished() {
		linger(finished, noFile)
	}
	b.done.Wait()
	c.ended = time.Now()
	if err := b.err.Load(); err != nil {
		return *err
	}
	return nil
}

// help works on each batch until there is none for a while, or one that needs fewer workers.
func (c *crew) help(worker int, there *atomic.Bool) {
	defer there.Store(false)
	for more := true; more; {
		b := c.latest.Load()
		more = b.work(worker) && b.prompt && linger(func() bool { return c.latest.Load() != b }, noFile)
	}
}

// work begins with the worker's own share, which its core still has in cache from the last step. It then takes
// from the ends of the others', so that one that comes late holds nobody up. It reports whether the worker has a share.
func (b *batch) work(worker int) bool {
	blocks, first := len(b.taken), worker*blocksEach
	if first >= blocks {
		return false
	}
	for turn := range blocks {
		block := first + turn
		if turn >= blocksEach {
			block = (first + blocks + blocksEach - 1 - turn) % blocks
		}
		if b.taken[block].Load() || b.taken[block].Swap(true) {
			continue
		}
		if err := doAll(block*b.n/blocks, (block+1)*b.n/blocks, b.do); err != nil {
			b.err.Store(new(err))
		}
		if b.left.Add(-1) == 0 {
			b.done.Done()
		}
	}
	return true
}

func doAll(from, to int, do func(i int) error) error {
	for i := from; i < to; i++ {
		if err := do(i); err != nil {
			return err
		}
	}
	return nil
}
