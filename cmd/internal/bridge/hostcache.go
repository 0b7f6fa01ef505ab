package bridge

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// hostCache keeps the basic place features and the mask for each recent size of VM. A row depends only on the host
// and that size, and few hosts change in a step, so most rows need only be copied. A single environment keeps them
// in shared pages, and so copies nothing: the rows that have not changed are then still in the cache of Python's core.
type hostCache struct {
	changes grid.Changes
	step    int32
	changed []int32 // the step at which each candidate last did
	sizes   []vmSize
	entries []cachedRows // beside the sizes
	shown   int          // the entry whose rows are in the shared arrays
	groups  []int        // a candidate of each group of hosts
}

type vmSize struct {
	want  grid.Resources
	used  int64
	plain bool // the mask too depends only on the host and the size
}

type cachedRows struct {
	rows []float32
	mask []bool
	step int32 // at which they were right
}

// cachedSizes returns how many sizes a cache would keep: none for a view that it would not speed up, or in which it
// would take too much memory.
func cachedSizes(v *view, copies int) int {
	const mostGroups, mostSizes, mostValues = 16, 32, 64 << 20
	if len(v.blocks) > 1 || !slices.Equal(v.blocks[0].Columns, env.FeatureSets()[0].Columns) || !v.oneSite || v.groups > mostGroups {
		return 0
	}
	return min(mostSizes, mostValues/(copies*v.actions*len(v.columns)))
}

// newHostCache returns nil if it would keep nothing.
func newHostCache(v *view, s *sharedArrays) *hostCache {
	sizes := cachedSizes(v, len(s.actions))
	if sizes == 0 {
		return nil
	}
	c := &hostCache{changed: make([]int32, v.actions), entries: make([]cachedRows, sizes)}
	for page := range s.pages {
		c.entries[page].rows = s.matrix(page)
	}
	return c
}

// forget is for a new episode, whose hosts may be in another order. The cache may be nil.
func (c *hostCache) forget() {
	if c != nil {
		c.sizes, c.step, c.groups = c.sizes[:0], 0, nil
		clear(c.changed)
	}
}

// show does what copyView.showAll does.
func (c *hostCache) show(o *env.Observation, w *copyView) {
	size := vmSize{o.Want(o.VM()), o.VM().Used(), !w.reuse && !o.Migrating() && c.suitsAll(o)}
	same := len(c.sizes) > 0 && c.sizes[c.shown] == size
	c.step++
	if !c.changes.Follows(o.Pool) {
		c.changes = grid.NewChanges(o.Pool)
	}
	for _, candidate := range c.changes.Read() {
		c.changed[candidate] = c.step
		if same {
			copy(w.matrix[int(candidate)*len(w.columns):], c.refresh(o, w, int(candidate)))
		}
	}
	if !same && !c.recall(o, w, size) {
		c.keep(o, w, size)
		return
	}
	c.entries[c.shown].step = c.step
	if size.plain {
		copy(w.mask, c.entries[c.shown].mask)
	} else {
		w.showMask(o)
	}
}

// recall shows the rows of a size, if they have been kept.
func (c *hostCache) recall(o *env.Observation, w *copyView, size vmSize) bool {
	c.shown = slices.Index(c.sizes, size)
	if c.shown < 0 {
		return false
	}
	since := c.entries[c.shown].step
	for candidate, step := range c.changed {
		if step > since {
			c.refresh(o, w, candidate)
		}
	}
	w.turnTo(c.shown)
	copy(w.matrix, c.entries[c.shown].rows) // which costs nothing if they are one page
	return true
}

// refresh works out a candidate's part of the entry on show, and returns its row.
func (c *hostCache) refresh(o *env.Observation, w *copyView, candidate int) []float32 {
	entry, width := &c.entries[c.shown], len(w.columns)
	row := entry.rows[candidate*width:][:width]
	w.open.Row(o, candidate, row)
	w.bounds.clip(row)
	entry.mask[candidate] = o.Allowed(candidate)
	return row
}

// suitsAll reports whether only a lack of room could keep the VM off a host.
func (c *hostCache) suitsAll(o *env.Observation) bool {
	if c.groups == nil {
		for candidate := range o.Size() {
			if !slices.ContainsFunc(c.groups, func(first int) bool { return o.Host(first).Group() == o.Host(candidate).Group() }) {
				c.groups = append(c.groups, candidate)
			}
		}
	}
	return !slices.ContainsFunc(c.groups, func(first int) bool { return !o.Host(first).Suits(o.VM()) })
}

// keep shows the rows of a new size, and stores them in place of the oldest if there is no room.
func (c *hostCache) keep(o *env.Observation, w *copyView, size vmSize) {
	at := len(c.sizes)
	if at == len(c.entries) {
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
	c.shown = at
	w.turnTo(at)
	w.showAll(o)
	c.entries[at] = cachedRows{append(c.entries[at].rows[:0], w.matrix...), append(c.entries[at].mask[:0], w.mask...), c.step}
}
