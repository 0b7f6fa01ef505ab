package grid

import (
	"iter"

	"github.com/joulegym/joulegym/env/internal/index"
)

// FirstFit returns the first candidate that a VM would fit on a host that would not be empty without
// it, or -1.
func (d *Draft) FirstFit(vm *VM) int {
	return d.firstTouched(vm, false, d.firstUntouched(vm, PoweredHosts, false))
}

// FirstEmpty returns a candidate that a VM would fit on a host that would be empty, or -1. It tries the
// hosts that the plan has emptied, then those that are on, then the others.
func (d *Draft) FirstEmpty(vm *VM) int {
	c := d.firstTouched(vm, true, none)
	if c == none {
		c = d.firstUntouched(vm, PoweredHosts, true)
	}
	if c == none {
		c = d.firstUntouched(vm, UnpoweredHosts, true)
	}
	return c
}

// firstUntouched uses the pool's index, which is right about every host that the plan leaves alone.
func (d *Draft) firstUntouched(vm *VM, among Among, empty bool) int {
	for c := range d.pool.Fitting(vm, among) {
		if h := d.pool.Host(c); !d.hosts[h.id].touched && d.Empty(h) == empty {
			return c
		}
	}
	return none
}

func (d *Draft) firstTouched(vm *VM, empty bool, first int) int {
	for _, h := range d.touched {
		if first == none || h.Candidate() < first {
			if c := d.Fit(vm, h); c != none && d.Empty(h) == empty {
				first = c
			}
		}
	}
	return first
}

// Spares yields, of each group of like hosts, the first that is not on and that the plan has no VM for.
func (d *Draft) Spares() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for _, k := range d.pool.groups {
			if h := d.spare(k); h != nil && !yield(h) {
				return
			}
		}
	}
}

func (d *Draft) spare(k *group) *Host {
	p := d.pool
	for c := p.grid.Hosts[k.first].Candidate(); ; c++ {
		c = p.capacity.Next(c, index.AnyRoom, false, true)
		if c == none || p.Host(c).id > k.last {
			return nil
		}
		if h := p.Host(c); h.group == k && d.hosts[h.id].guests == nil {
			return h
		}
	}
}

// watch is what a draft has yet to report of one pool.
type watch struct {
	seen  uint64 // its place in the pool's log of changes
	stale []*Host
}

func (d *Draft) watchOf(h *Host) *watch { return &d.watches[d.pool.grid.Pool(h.Site()).id] }

func (d *Draft) outdate(h *Host) {
	if hd := &d.hosts[h.id]; !hd.stale {
		w := d.watchOf(h)
		hd.stale, w.stale = true, append(w.stale, h)
	}
}

// Changed yields the hosts that have changed, really or in the draft, since it last yielded them; at
// first, all. With it a policy keeps its own figures for each host without visiting them all.
func (d *Draft) Changed() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		p := d.pool
		w := d.watchOf(&p.hosts[0])
		for _, c := range p.changes.Read(&w.seen) {
			d.outdate(p.Host(int(c)))
		}
		for more := true; more && len(w.stale) > 0; {
			h := w.stale[len(w.stale)-1]
			w.stale, d.hosts[h.id].stale = w.stale[:len(w.stale)-1], false
			more = yield(h)
		}
	}
}
