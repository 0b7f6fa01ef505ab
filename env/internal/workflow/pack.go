package workflow

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// This file tells whether several VMs fit some hosts at once, by first-fit decreasing.

// bundle is VMs of one job that are to be packed, with like ones counted together.
type bundle []batch

type batch struct {
	like  *grid.VM // a host must suit it
	size  grid.Resources
	site  int // that they are pinned to, or workload.Anywhere
	count int
	vms   []*grid.VM // if they are to be placed
}

func (b *bundle) add(like *grid.VM, size grid.Resources, site int) *batch {
	if n := len(*b); n == 0 || (*b)[n-1].size != size || (*b)[n-1].site != site {
		*b = append(*b, batch{like: like, size: size, site: site})
	}
	last := &(*b)[len(*b)-1]
	last.count++
	return last
}

// cpu returns what all its VMs want.
func (b bundle) cpu() (sum int64) {
	for i := range b {
		sum += int64(b[i].count) * b[i].size.CPU
	}
	return sum
}

// addVM adds a VM that has been launched.
func (w *Workflow) addVM(b *bundle, vm *grid.VM, size grid.Resources) *batch {
	return b.add(vm, size, w.PinnedTo(vm))
}

// PinnedTo returns the site that a part must run at, or workload.Anywhere.
func (w *Workflow) PinnedTo(vm *grid.VM) int {
	if a, _ := w.partOf(vm); a != nil {
		return a.component(w.Rank(vm)).Site
	}
	return workload.Anywhere
}

// everywhere stands for all sites at once.
const everywhere = -1

// roomOf fills in what each node of a host could offer, and reports whether the host can be used.
type roomOf func(h *grid.Host, nodes numa.Room) bool

func whenEmpty(h *grid.Host, nodes numa.Room) bool {
	for i := range nodes {
		nodes[i] = h.NodeLimit()
	}
	return true
}

// roomWithout is the room of working hosts if some of their VMs left.
func (w *Workflow) roomWithout(leaves func(*grid.VM) bool) roomOf {
	return func(h *grid.Host, nodes numa.Room) bool {
		if h.State() == power.Failed {
			return false
		}
		w.roomAfter(leaves, h, nodes)
		return true
	}
}

func (w *Workflow) roomAfter(leaves func(*grid.VM) bool, h *grid.Host, nodes numa.Room) {
	_, first := w.g.NodesOf(h)
	copy(nodes, w.g.Room[first:])
	gpus := w.g.Pool(h.Site()).GPUs(h)
	for vm := range w.g.Pool(h.Site()).Residents(h) {
		if leaves(vm) {
			gpus = gpus.Without(-vm.Reserved().GPU, vm.GPUs())
			_, at := w.g.Job(vm)
			at.First -= first
			nodes.Change(at, vm.Reserved(), grid.Resources{})
		}
	}
	nodes[0].GPU = gpus.Largest()
}

// pack reports whether a site's pool has room for all of a bundle, which it uses up. Put, which may be nil, is
// told where each VM would go.
func (w *Workflow) pack(site int, b bundle, room roomOf, put func(b *batch, h *grid.Host, node int)) bool {
	slices.SortStableFunc(b, func(x, y batch) int {
		return cmp.Or(cmp.Compare(y.size.CPU, x.size.CPU), cmp.Compare(y.size.Memory, x.size.Memory))
	})
	hosts, _ := w.g.HostsOf(site)
	var nodes numa.Room
	for i := 0; i < len(hosts) && len(b) > 0; i++ {
		h := &hosts[i]
		nodes = slices.Grow(nodes[:0], h.Nodes())[:h.Nodes()]
		if !room(h, nodes) {
			continue
		}
		for j := range b {
			next := &b[j]
			for next.count > 0 && (next.site == workload.Anywhere || next.site == h.Site()) && h.Suits(next.like) {
				node := take(h, nodes, next.size)
				if node == none {
					break
				}
				next.count--
				if put != nil {
					put(next, h, node)
				}
			}
		}
		b = slices.DeleteFunc(b, func(x batch) bool { return x.count == 0 })
	}
	return len(b) == 0
}

// take subtracts a VM from the room on a host's nodes, and returns the node that places it, or none.
func take(h *grid.Host, nodes numa.Room, size grid.Resources) int {
	at := numa.Seat{Nodes: 1}
	if h.Splits(size) {
		at.Nodes = int32(len(nodes))
	}
	for ; int(at.First+at.Nodes) <= len(nodes); at.First++ {
		if nodes.Most(at, nil).Covers(size) {
			nodes.Change(at, grid.Resources{}, size)
			return int(at.First)
		}
	}
	return none
}

// Serves reports whether the hosts that are working at a site will ever have room for a VM, beside the
// parts there that are coupled to it and the VMs that never end.
func (w *Workflow) Serves(site int, vm *grid.VM) bool {
	g, whole, b := w.g, w.Whole(vm), w.scratch[:0]
	if vm.Wide() {
		cut := wide.Fewest(g, vm, site)
		if cut.Pieces == 0 {
			return false
		}
		b = bundle{{like: vm, size: cut.Reserved.Large, site: workload.Anywhere, count: cut.Larges},
			{like: vm, size: cut.Reserved.Small, site: workload.Anywhere, count: cut.Pieces - cut.Larges}}
	} else {
		w.addVM(&b, vm, g.Pool(vm.Site()).Want(vm))
	}
	if a, _ := w.gangOf(vm); a != nil {
		for rank := range a.parts {
			if a.parts[rank].vm == none {
				continue
			}
			peer := g.VM(a.parts[rank].vm)
			if peer != vm && (peer.Site() == site || g.Setup.OnePool) && peer.State() != workload.Crashed && peer.State() != workload.Returning {
				b.add(peer, peer.Reserved(), a.component(rank).Site)
			}
		}
	}
	w.scratch = b
	if all := g.Sites[site].Capacity.CPU; !g.Setup.OnePool && all > 0 && b.cpu() > all {
		return false // This settles most cases while many hosts are down.
	}
	return w.pack(site, b, w.roomWithout(func(other *grid.VM) bool {
		return other.State() == workload.Idle || other != whole && w.Whole(other) == whole || g.RunTime(other) != workload.Forever
	}), nil)
}
