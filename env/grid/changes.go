package grid

// Changes tells a policy which of a pool's candidates have changed, so that it can keep an index of its own.
type Changes struct {
	pool *Pool
	of   identity
	seen uint64
}

// NewChanges returns the changes of a pool, in which at first every candidate has changed.
func NewChanges(p *Pool) Changes {
	return Changes{pool: p, of: identity{p.grid, p.grid.version}}
}

// Follows reports whether these are the changes of this pool, and not of one that it has replaced.
func (c *Changes) Follows(p *Pool) bool {
	return c.pool == p && c.of == identity{p.grid, p.grid.version}
}

// Read returns the candidates that have changed since the last Read. The slice is valid until the pool's next search.
func (c *Changes) Read() []int32 { return c.pool.changes.Read(&c.seen) }

// identity tells whether an index that a policy keeps is still of this grid.
type identity struct {
	grid    *Grid
	version int
}

// update makes it that of a pool's grid, and reports whether it was another's.
func (i *identity) update(p *Pool) bool {
	was := *i
	*i = identity{p.grid, p.grid.version}
	return was != *i
}
