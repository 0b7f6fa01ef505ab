package plan

import (
	"math"
	"slices"
	"sort"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// Order keeps some of a pool's hosts sorted by a key, and then by number.
type Order struct {
	first   int // the ID of the pool's first host
	entries []Entry
	keys    []float64 // by host
}

// Entry is a listed host.
type Entry struct {
	key  float64
	Host int // its index in Pool.Hosts
}

// Unlisted is the key that keeps a host out of an Order.
const Unlisted = math.MaxFloat64

// NewOrder returns an Order that lists no host.
func NewOrder(p *grid.Pool) Order {
	return Order{first: p.Hosts()[0].ID(), keys: slices.Repeat([]float64{Unlisted}, len(p.Hosts()))}
}

// All returns the listed hosts. The slice is valid until the next Set.
func (o *Order) All() []Entry { return o.entries }

// From returns those whose keys are at least this.
func (o *Order) From(key float64) []Entry { return o.entries[o.find(key, 0):] }

// Set gives a host a key.
func (o *Order) Set(h *env.Host, key float64) {
	host := h.ID() - o.first
	was := o.keys[host]
	if was == key {
		return
	}
	o.keys[host] = key
	if was != Unlisted {
		i := o.find(was, host)
		o.entries = slices.Delete(o.entries, i, i+1)
	}
	if key != Unlisted {
		o.entries = slices.Insert(o.entries, o.find(key, host), Entry{key, host})
	}
}

func (o *Order) find(key float64, host int) int {
	entries := o.entries
	return sort.Search(len(entries), func(i int) bool { return entries[i].key > key || entries[i].key == key && entries[i].Host >= host })
}
