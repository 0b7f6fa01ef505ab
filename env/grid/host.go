package grid

import (
	"iter"
	"slices"
	"time"

	"github.com/joulegym/joulegym/power"
)

const none = -1

// Host is a physical server.
type Host struct {
	kind      *kind
	id        int32
	firstNode int32 // in the grid
	candidate int32 // of its first node, in its pool
	first     VMID  // heads the list of its residents
	residents int32
	inbound   int32 // VMs that hold room here while they move in

	free          Resources
	load          int64 // CPU asked of it, overhead included
	demanded      int64
	work, utility float64 // that its VMs do and earn in a second
	used          bool    // it has had a job
	wanting       bool    // a resident has less than it wants

	on      bool // on, or on its way there
	state   power.State
	rest    power.State // where it goes or has come from when not on
	outages int32
	since   time.Duration // when it last became empty
	changes time.Duration // when its change of state ends

	booked entry
}

// node is a NUMA node, or all of a host that has none.
type node struct {
	free    Resources
	host    int32
	changed uint64 // its latest entry in its pool's log
}

// seat is where a VM's reservation lies: on one node of a host, or across all of them.
type seat struct{ host, node int32 }

const allNodes = -1

var nowhere = seat{none, none}

func (g *Grid) addHosts(site int32) {
	config := &g.config.Sites[site]
	var kinds []*kind
	for i := range config.Hosts {
		kinds = append(kinds, g.newKind(site, &config.Hosts[i]))
	}
	if !config.Interleave {
		for _, k := range kinds {
			for i := range k.Count {
				g.addHost(k, i)
			}
		}
		return
	}
	for i := 0; len(kinds) > 0; i++ {
		for _, k := range kinds {
			g.addHost(k, i)
		}
		kinds = slices.DeleteFunc(kinds, func(k *kind) bool { return k.Count <= i+1 })
	}
}

func (g *Grid) addHost(k *kind, nth int) {
	id := int32(len(g.hosts))
	g.hosts = append(g.hosts, Host{kind: k, id: id, firstNode: int32(len(g.nodes)), first: none, free: k.limit})
	for range k.nodes {
		g.nodes = append(g.nodes, node{free: k.nodeLimit, host: id})
	}
	if nth == 0 {
		k.first = id
		g.kinds = append(g.kinds, k)
	}
}

// Specimens yields the first host of each group.
func (g *Grid) Specimens() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for _, k := range g.kinds {
			if !yield(&g.hosts[k.first]) {
				return
			}
		}
	}
}

// PUE returns its site's facility power over host power.
func (h *Host) PUE() float64 { return h.kind.pue }

// ID returns the host's number in the whole grid, from 0.
func (h *Host) ID() int { return int(h.id) }

// Site returns the number of its site.
func (h *Host) Site() int { return int(h.kind.site) }

// Group returns its description, which like hosts share. It must not be changed.
func (h *Host) Group() *HostGroup { return h.kind.HostGroup }

// Candidate returns the place candidate of its first NUMA node. Its other nodes follow.
func (h *Host) Candidate() int { return int(h.candidate) }

// Nodes returns its number of NUMA nodes, at least 1.
func (h *Host) Nodes() int { return int(h.kind.nodes) }

// Splits reports whether a VM of this size would take an equal share of each of its nodes.
func (h *Host) Splits(size Resources) bool { return h.kind.splits(size) }

// Suits reports whether its cores are fast enough for the VM, and its site has the VM's tags.
func (h *Host) Suits(vm *VM) bool { return h.kind.suits(vm.job) }

// Capacity returns its hardware. Memory or network is 0 where the scenario does not state it.
func (h *Host) Capacity() Resources { return h.kind.capacity }

// Limit returns what it may promise: its capacity, overcommitted as the scenario allows.
func (h *Host) Limit() Resources { return h.kind.limit }

// NodeLimit returns what each of its NUMA nodes may promise.
func (h *Host) NodeLimit() Resources { return h.kind.nodeLimit }

// Free returns what it can still promise. That is negative while it owes room that VMs have yet to
// leave, or where reservations follow use and use has grown.
func (h *Host) Free() Resources { return h.free }

// Used returns the CPU that its VMs ask for now, which may be more than it has.
func (h *Host) Used() int64 { return h.load }

// Load returns Used as a share of its CPU.
func (h *Host) Load() float64 { return float64(h.load) / float64(h.kind.capacity.CPU) }

// Residents returns the number of its VMs.
func (h *Host) Residents() int { return int(h.residents) }

// Inbound returns the number of VMs that are moving to it.
func (h *Host) Inbound() int { return int(h.inbound) }

// Empty reports whether it has no VM, and none on its way.
func (h *Host) Empty() bool { return h.residents == 0 && h.inbound == 0 }

// EmptySince returns when it became empty, if it is.
func (h *Host) EmptySince() time.Duration { return h.since }

// On reports whether it is on or has been told to wake.
func (h *Host) On() bool { return h.on }

// State returns its power state.
func (h *Host) State() power.State { return h.state }

// Watts returns its draw, without the facility's overhead.
func (h *Host) Watts() float64 {
	model := &h.kind.Power
	switch h.state {
	case power.On:
		return h.WattsAt(h.load)
	case power.Stopping, power.Waking:
		change := h.change()
		return change.Joules / power.Seconds(change.Time)
	case power.Failed:
		return 0
	}
	return model.Rest(h.state).Watts
}

// WattsAt returns what it draws when on, with this much CPU in use.
func (h *Host) WattsAt(used int64) float64 {
	return h.kind.Power.Curve.Watts(used, h.kind.capacity.CPU)
}

// AddedWatts returns how much its draw would rise with this much more CPU in use, waking included.
func (h *Host) AddedWatts(cpu int64) float64 {
	if h.on {
		return h.WattsAt(h.load+cpu) - h.WattsAt(h.load)
	}
	return h.WattsAt(cpu) - h.kind.Power.Rest(h.rest).Watts
}

// room returns the largest reservation that a seat could take.
func (g *Grid) room(s seat) Resources {
	if s.node != allNodes {
		return g.nodes[s.node].free
	}
	h := &g.hosts[s.host]
	least := h.kind.nodeLimit
	for i := range h.kind.nodes {
		least = least.Min(g.nodes[h.firstNode+i].free)
	}
	return h.kind.whole(least)
}

// reserve changes a reservation at a seat from one size to another. The caller refreshes the host.
func (g *Grid) reserve(s seat, from, to Resources) {
	h := &g.hosts[s.host]
	freed := from.Minus(to)
	if s.node != allNodes {
		g.nodes[s.node].free = g.nodes[s.node].free.Plus(freed)
	} else {
		n := h.kind.nodes
		each := divide(from, int64(n)).Minus(divide(to, int64(n)))
		for i := range n {
			g.nodes[h.firstNode+i].free = g.nodes[h.firstNode+i].free.Plus(each)
		}
		freed = h.kind.whole(each)
	}
	h.free = h.free.Plus(freed)
	site := &g.sites[h.kind.site]
	site.free = site.free.Plus(h.kind.limited(freed))
}

// refresh books a host that has changed, and indexes it anew.
func (g *Grid) refresh(h *Host) {
	g.book(h)
	g.Pool(h.Site()).index(h)
}

// vacated follows anything that gave a host more room.
func (g *Grid) vacated(h *Host) {
	if h.wanting {
		g.regrow(h)
	}
	g.refresh(h)
	g.notifyHost(Freed, h)
	g.checkEmpty(h)
}

func (g *Grid) checkEmpty(h *Host) {
	if h.Empty() && h.state == power.On {
		h.since = g.clock.now
		g.notifyHost(HostEmptied, h)
	}
}
