package grid

import (
	"iter"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/power"
)

// Pool is a queue and the hosts that serve it: those of one site, or of all under Config.OnePool.
// Its candidates are the hosts' NUMA nodes in order, and so the hosts themselves where they have none.
type Pool struct {
	grid                 *Grid
	id                   int
	firstHost, firstNode int
	hosts                []Host
	nodes                []node
	kinds                []*kind
	mostNodes            int64
	slowest              int64 // MIPS of a core

	queue   queue.Queue[VMID]
	tickets int32 // given out to those who join it
	rooms   rooms
	changes changeLog
	idle    map[flavour]*idleSet
	idlers  bitSet    // the hosts that have idle VMs
	idleOn  []idleSum // by host
	movable int       // VMs that are busy and not moving
	witness int       // a candidate that had room when last asked
}

func (g *Grid) buildPools() {
	for i := range g.sites {
		s := &g.sites[i]
		if i == 0 || !g.config.OnePool {
			g.pools = append(g.pools, Pool{id: len(g.pools), firstHost: s.firstHost, firstNode: int(g.hosts[s.firstHost].firstNode), slowest: math.MaxInt64})
		}
		p := g.Pool(i)
		for id := s.firstHost; id < s.firstHost+s.hosts; id++ {
			h := &g.hosts[id]
			h.candidate = h.firstNode - int32(p.firstNode)
			p.hosts, p.nodes = g.hosts[p.firstHost:id+1], g.nodes[p.firstNode:h.firstNode+h.kind.nodes]
			if h.kind.first == h.id {
				p.kinds = append(p.kinds, h.kind)
				p.mostNodes, p.slowest = max(p.mostNodes, int64(h.kind.nodes)), min(p.slowest, h.kind.MIPS)
			}
		}
	}
	for i := range g.pools {
		p := &g.pools[i]
		p.rooms, p.changes = newRooms(len(p.nodes), p.kinds), newChangeLog(len(p.nodes))
	}
	g.stirred = stirred{newBitSet(len(g.pools)), newBitSet(len(g.pools))}
}

func (p *Pool) clone() Pool {
	c := *p
	c.queue, c.rooms, c.idle = p.queue.Clone(), p.rooms.clone(), cloneIdle(p.idle)
	c.changes.entries, c.idlers, c.idleOn = slices.Clone(p.changes.entries), slices.Clone(p.idlers), slices.Clone(p.idleOn)
	return c
}

// Hosts returns its hosts in order.
func (p *Pool) Hosts() []Host { return p.hosts }

// Powered yields the hosts that are on, in order, without visiting the others.
func (p *Pool) Powered() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for c := p.rooms.next(0, anyRoom, PoweredHosts); c != none; {
			h := p.Host(c)
			if !yield(h) {
				return
			}
			c = p.rooms.next(h.Candidate()+h.Nodes(), anyRoom, PoweredHosts)
		}
	}
}

// Size returns its number of candidates.
func (p *Pool) Size() int { return len(p.nodes) }

// Host returns the host that a candidate is, or is a node of.
func (p *Pool) Host(candidate int) *Host { return &p.grid.hosts[p.nodes[candidate].host] }

// Alike returns how many hosts in a row, from this one on, no VM could tell apart: they are empty, and of
// one group in one power state. It is at least 1.
func (p *Pool) Alike(h *Host) int {
	if !h.Empty() {
		return 1
	}
	rest := p.hosts[int(h.id)-p.firstHost:]
	for i := range rest {
		if o := &rest[i]; o.kind != h.kind || !o.Empty() || o.on != h.on || o.state != h.state || o.rest != h.rest {
			return i
		}
	}
	return len(rest)
}

// HostOf returns the host of a VM that is resident in the pool.
func (p *Pool) HostOf(vm *VM) *Host { return &p.grid.hosts[vm.seat.host] }

// CandidateOf returns where a VM that is resident in the pool sits.
func (p *Pool) CandidateOf(vm *VM) int { return p.candidateAt(vm.seat) }

// Free returns what a candidate can still promise.
func (p *Pool) Free(candidate int) Resources { return p.nodes[candidate].free }

// Want returns the reservation that a VM needs wherever it is put.
func (p *Pool) Want(vm *VM) Resources {
	if vm.resident {
		return p.grid.Want(vm)
	}
	return vm.reserved
}

// Residents yields a host's VMs, the newest first.
func (p *Pool) Residents(h *Host) iter.Seq[*VM] { return p.grid.Residents(h) }

// Residents yields a host's VMs, the newest first. The caller may remove the one that it is given.
func (g *Grid) Residents(h *Host) iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		for id := h.first; id != none; {
			vm := g.VM(id)
			if id = vm.next; !yield(vm) {
				return
			}
		}
	}
}

// Startable reports whether the VM at a place in the queue could be placed now. A component does not
// overtake one of another application, or each could hold the room that the other waits for.
func (p *Pool) Startable(place int) bool {
	vm := p.Queued(place)
	if vm.parent != none {
		for _, id := range p.queue.Items()[:place] {
			if parent := p.grid.VM(id).parent; parent != none && parent != vm.parent {
				return false
			}
		}
	}
	return p.HasRoom(vm)
}

// holds reports whether any host could take a VM of this size if it were empty.
func (p *Pool) holds(job *workload.Job, size Resources) bool {
	for _, k := range p.kinds {
		if k.limit.Covers(size) && k.suits(job) {
			return true
		}
	}
	return false
}

// mixesTags reports whether a VM's tags might suit only some of the pool's hosts.
func (p *Pool) mixesTags(vm *VM) bool { return p.grid.config.OnePool && len(vm.detail().Tags) > 0 }

// index records a change to a host.
func (p *Pool) index(h *Host) {
	for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
		n := &p.nodes[c]
		var key roomKey
		if h.state != power.Failed {
			key = p.rooms.key(n.free)
		}
		p.rooms.set(c, key, h.on)
		n.changed = p.changes.add(int32(c))
	}
	p.stir()
}
