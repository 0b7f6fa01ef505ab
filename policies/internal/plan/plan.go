// Package plan keeps what the policies that migrate work out about each host while they draft moves.
package plan

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// Loads has a policy's record of the load on each host of a pool, as a draft would leave it.
type Loads[T any] struct {
	draft *grid.Draft
	first int // the ID of the pool's first host
	hosts []T

	trying bool
	edits  []edit[T]
}

type edit[T any] struct {
	record *T
	before T
}

// NewLoads returns a zero record for each host of a pool.
func NewLoads[T any](d *grid.Draft, p *grid.Pool) *Loads[T] {
	return &Loads[T]{draft: d, first: p.Hosts()[0].ID(), hosts: make([]T, len(p.Hosts()))}
}

// Of returns a host's record.
func (l *Loads[T]) Of(h *env.Host) *T { return &l.hosts[h.ID()-l.first] }

// At returns the record of a listed host.
func (l *Loads[T]) At(e Entry) *T { return &l.hosts[e.Host] }

// Save notes a record that is about to change, so that Try can restore it.
func (l *Loads[T]) Save(record *T) {
	if l.trying {
		l.edits = append(l.edits, edit[T]{record, *record})
	}
}

// Try calls change. If that reports failure, it takes back its moves, and restores the records that it saved.
func (l *Loads[T]) Try(change func() bool) bool {
	mark := l.draft.Mark()
	l.trying, l.edits = true, l.edits[:0]
	done := change()
	l.trying = false
	if done {
		return true
	}
	l.draft.Undo(mark)
	for i := range slices.Backward(l.edits) {
		*l.edits[i].record = l.edits[i].before
	}
	return false
}
