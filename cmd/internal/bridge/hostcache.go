package bridge

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// hostCache keeps the basic place features for each recent size of VM. Their rows depend only on the host and
// that size, and few hosts change in a step, so most rows need only be copied.
type hostCache struct {
	draft   grid.Draft // it only tells which hosts have changed
	step    int32
	changed []int32 // the step at which each candidate last did
	sizes   []vmSize
	entries []cachedRows // beside the sizes
	most    int
}

type vmSize struct {
	want grid.Resources
	used int64
}

type cachedRows struct {
	rows []float32
	step int32 // at which they were right
}

// newHostCache returns nil for a view that it would not speed up, or in which it would take too much memory.
func newHostCache(v *view, copies int) *hostCache {
	const leastActions, mostSizes, mostValues = 32, 32, 64 << 20
	b := &v.blocks[0]
	most := min(mostSizes, mostValues/(copies*v.actions*len(v.columns)))
	if len(v.blocks) > 1 || !slices.Equal(b.Columns, env.FeatureSets()[0].Columns) || !v.oneSite || v.actions < leastActions || most == 0 {
		return nil
	}
	return &hostCache{changed: make([]int32, v.actions), most: most}
}

// forget is for a new episode. The cache may be nil.
func (c *hostCache) forget() {
	if c != nil {
		c.sizes, c.step = c.sizes[:0], 0
		clear(c.changed)
	}
}

// fill does what copyView.fill does.
func (c *hostCache) fill(o *env.Observation, w *copyView, rows []float32) {
	c.step++
	c.draft.Begin(o.Pool)
	for h := range c.draft.Changed() {
		for node := range h.Nodes() {
			c.changed[h.Candidate()+node] = c.step
		}
	}
	size := vmSize{o.Want(o.VM()), o.VM().Used()}
	at := slices.Index(c.sizes, size)
	if at < 0 {
		w.fill(o, rows)
		c.keep(size, rows)
		return
	}
	entry, width := &c.entries[at], len(w.columns)
	for candidate, step := range c.changed {
		if step > entry.step {
			row := entry.rows[candidate*width:][:width]
			w.open.Row(o, candidate, row)
			w.bounds.clip(row)
		}
	}
	entry.step = c.step
	copy(rows, entry.rows)
}

// keep stores the rows of a new size, in place of the oldest if there is no room.
func (c *hostCache) keep(size vmSize, rows []float32) {
	at := len(c.sizes)
	if at == c.most {
		at = 0
		for i := range c.entries {
			if c.entries[i].step < c.entries[at].step {
				at = i
			}
		}
		c.sizes[at] = size
	} else {
		c.sizes = append(c.sizes, size)
	}
	if at == len(c.entries) {
		c.entries = append(c.entries, cachedRows{})
	}
	c.entries[at] = cachedRows{append(c.entries[at].rows[:0], rows...), c.step}
}
