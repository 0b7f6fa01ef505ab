package plan

import (
	"slices"
	"sort"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// Order keeps some of a pool's hosts sorted by a key and then by number, whatever order they were set in.
type Order struct {
	first   int // the ID of the pool's first host
	entries []Entry
	byHost  []Entry // zero for one that is not listed
}

// Entry is a host and its key.
type Entry struct {
	Key  float64
	Host *env.Host
}

// NewOrder returns an Order that lists no host.
func NewOrder(p *grid.Pool) Order {
	return Order{first: p.Hosts()[0].ID(), byHost: make([]Entry, len(p.Hosts()))}
}

// All returns the listed hosts. The slice is valid until the next Set.
func (o *Order) All() []Entry { return o.entries }

// From returns those whose keys are at least this.
func (o *Order) From(key float64) []Entry { return o.entries[o.find(key, 0):] }

// Set lists a host under a key, or takes it off the list.
func (o *Order) Set(h *env.Host, key float64, listed bool) {
	was, is := &o.byHost[h.ID()-o.first], Entry{}
	if listed {
		is = Entry{key, h}
	}
	if *was == is {
		return
	}
	if was.Host != nil {
		i := o.find(was.Key, h.ID())
		o.entries = slices.Delete(o.entries, i, i+1)
	}
	if listed {
		o.entries = slices.Insert(o.entries, o.find(key, h.ID()), is)
	}
	*was = is
}

func (o *Order) find(key float64, host int) int {
	return sort.Search(len(o.entries), func(i int) bool {
		e := o.entries[i]
		return e.Key > key || e.Key == key && e.Host.ID() >= host
	})
}
