package enacloud

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/internal/plan"
)

const nowhere = -1

// packer holds the paper's procedures for one pool. They work on a draft, and leave it half done when
// they fail.
type packer struct {
	*grid.Draft
	scale
	pool   *grid.Pool
	hosts  []*env.Host
	direct bool
	// For each class, the open hosts by the room that they would have once VMs of smaller classes left. For
	// the tiny class that is the room that is really free.
	byRoom []plan.Order

	displace bool   // smaller VMs may be pushed out
	budget   int    // of moves
	lifted   []item // a stack of the VMs that are off their hosts
	freeable []grid.Resources
}

func newPacker(d *grid.Draft, p *grid.Pool, o Options) *packer {
	k := &packer{Draft: d, scale: newScale(p.Hosts(), o.M), pool: p, hosts: p.Hosts(), direct: o.Direct}
	for range k.tiny() + 1 {
		k.byRoom, k.freeable = append(k.byRoom, plan.NewOrder(p)), append(k.freeable, grid.Resources{})
	}
	return k
}

func (k *packer) item(vm *env.VM) item { return item{vm, k.size(k.pool.Want(vm))} }

// insert puts a queued or lifted VM on a host, and returns the candidate. What it displaces is of a
// smaller class, so the recursion is less deep than there are classes.
func (k *packer) insert(x item) int {
	class, base, c := k.class(x.size), len(k.lifted), nowhere
	if class == 0 || class == k.tiny() {
		c = k.FirstFit(x.vm)
	} else {
		k.refresh()
		if k.direct || !k.displace {
			c = k.bestFit(x, k.tiny())
		}
		if c == nowhere && k.displace {
			c = k.bestFit(x, class)
		}
	}
	if c == nowhere {
		c = k.FirstEmpty(x.vm)
	}
	if c == nowhere {
		return nowhere
	}
	k.Put(x.vm, c)
	if !k.insertAll(base) {
		return nowhere
	}
	return c
}

// insertAll inserts the lifted VMs from base on, the largest first.
func (k *packer) insertAll(base int) bool {
	slices.SortFunc(k.lifted[base:], largestFirst)
	for i, end := base, len(k.lifted); i < end; i++ {
		if k.Len() > k.budget || k.insert(k.lifted[i]) == nowhere {
			return false
		}
	}
	k.lifted = k.lifted[:base]
	return true
}

// bestFit finds the open host with the least room for x if VMs of classes after the given one leave,
// and lifts as many of those as it must.
func (k *packer) bestFit(x item, class int) int {
	for _, entry := range k.byRoom[class].From(x.size) {
		h := k.hosts[entry.Host]
		if c := k.Fit(x.vm, h); c != nowhere {
			return c
		}
		if class == k.tiny() {
			continue
		}
		if c := k.makeRoom(x, class, h); c != nowhere {
			return c
		}
	}
	return nowhere
}

// makeRoom lifts smaller VMs from a host, the smallest first, until x fits. Room of the right size can
// still be of the wrong shape, and then it changes nothing.
func (k *packer) makeRoom(x item, class int, h *env.Host) int {
	base, mark := len(k.lifted), k.Mark()
	for vm := range k.Residents(h) {
		if y := k.item(vm); vm.Movable() && k.class(y.size) > class {
			k.lifted = append(k.lifted, y)
		}
	}
	slices.SortFunc(k.lifted[base:], smallestFirst)
	for i := base; i < len(k.lifted); i++ {
		k.Lift(k.lifted[i].vm)
		if c := k.Fit(x.vm, h); c != nowhere {
			k.lifted = k.lifted[:i+1]
			return c
		}
	}
	k.Undo(mark)
	k.lifted = k.lifted[:base]
	return nowhere
}

// pop takes the VMs off a host and inserts them again, one that has resized last. Those for which a
// host has to be opened get the same one, and so stay.
func (k *packer) pop(h *env.Host, resized *env.VM) bool {
	for vm := range k.Residents(h) {
		if vm.Movable() && vm != resized {
			k.lifted = append(k.lifted, k.item(vm))
		}
	}
	for _, x := range k.lifted {
		k.Lift(x.vm)
	}
	if resized == nil {
		return k.insertAll(0)
	}
	k.Lift(resized)
	return k.insertAll(0) && k.insert(k.item(resized)) != nowhere
}

// refresh brings byRoom up to date.
func (k *packer) refresh() {
	for h := range k.Changed() {
		clear(k.freeable)
		for vm := range k.Residents(h) {
			if vm.Movable() {
				class := k.class(k.item(vm).size)
				k.freeable[class] = k.freeable[class].Plus(k.Held(vm))
			}
		}
		free, empty := k.Free(h), k.Empty(h)
		for class := k.tiny(); class > 0; class-- {
			room := k.size(free)
			if empty {
				room = plan.Unlisted
			}
			k.byRoom[class].Set(h, room)
			free = free.Plus(k.freeable[class])
		}
	}
}
