package grid

import (
	"iter"
	"math"

	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/internal/queue"
	"github.com/joulegym/joulegym/power"
)

// Pool is a queue and the hosts that serve it: those of one site, or of all if a policy joins them. Its
// candidates are the hosts' NUMA nodes in order, and so the hosts themselves where they have none.
type Pool struct {
	grid                 *Grid
	id                   int
	firstHost, firstNode int
	hosts                []Host
	room                 numa.Room // by candidate
	groups               []*group
	roomiest             Resources // the limit of one of its largest hosts
	mostNodes            int32
	hasGPUs              bool
	slowest              int64 // MIPS of a core

	queue    queue.Queue[VMID]
	tickets  int32 // given out to those who join it
	capacity index.Capacity
	changes  index.ChangeLog
	idle     *index.Idle[flavour] // nil until it has had an idle VM
	movable  int                  // VMs that are busy and not moving
	revision uint64
	parts    int // queued VMs that are parts of jobs
	empty    int // hosts that have no VM and could be given one
	witness  int // a candidate that had room when last asked
	found    int // the place in the queue that was last searched for
}

func (g *Grid) buildPools() {
	g.pools = make([]Pool, len(g.Sites))
	if g.Setup.OnePool {
		g.pools = make([]Pool, 1)
	}
	g.linkPools()
	for i := range g.Sites {
		s, p := &g.Sites[i], g.Pool(i)
		if p.grid == nil {
			*p = Pool{grid: g, id: i, firstHost: s.first, firstNode: int(s.Hosts[0].firstNode), slowest: math.MaxInt64}
		}
		for j := range s.Hosts {
			h := &s.Hosts[j]
			h.candidate = h.firstNode - int32(p.firstNode)
			p.hosts, p.room = g.Hosts[p.firstHost:h.id+1], g.Room[p.firstNode:h.firstNode+h.group.nodes.Count]
		}
		for _, first := range s.Groups {
			k := g.Hosts[first].group
			p.groups, p.mostNodes, p.slowest = append(p.groups, k), max(p.mostNodes, k.nodes.Count), min(p.slowest, k.MIPS)
		}
	}
	for i := range g.pools {
		p, most := &g.pools[i], Resources{}
		for _, k := range p.groups {
			most = most.Max(k.nodes.Limit)
			if k.limit.Covers(p.roomiest) {
				p.roomiest = k.limit
			}
		}
		p.capacity, p.changes, p.hasGPUs = index.NewCapacity(p.Size(), most), index.NewChangeLog(p.Size()), most.GPU > 0
	}
	g.Touched, g.crowded = index.NewSet(len(g.pools)), index.NewSet(len(g.pools))
}

func (g *Grid) linkPools() {
	g.poolOf = g.poolOf[:0]
	for site := range g.Sites {
		g.poolOf = append(g.poolOf, &g.pools[min(site, len(g.pools)-1)])
	}
}

// Hosts returns a new list of its hosts, in order.
func (p *Pool) Hosts() []*Host {
	hosts := make([]*Host, len(p.hosts))
	for i := range hosts {
		hosts[i] = &p.hosts[i]
	}
	return hosts
}

// Powered yields the hosts that are on, in order, without visiting the others.
func (p *Pool) Powered() iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		for c := p.capacity.Next(0, index.AnyRoom, true, false); c != none; {
			h := p.Host(c)
			if !yield(h) {
				return
			}
			c = p.capacity.Next(h.Candidate()+h.Nodes(), index.AnyRoom, true, false)
		}
	}
}

// Size returns its number of candidates.
func (p *Pool) Size() int { return len(p.room) }

// Host returns the host that a candidate is, or is a node of.
func (p *Pool) Host(candidate int) *Host {
	if p.mostNodes == 1 {
		return &p.hosts[candidate]
	}
	return &p.grid.Hosts[p.grid.hostOf[p.firstNode+candidate]]
}

// Alike returns how many hosts in a row, from this one on, no VM could tell apart: they are empty, and of
// one group, in one power state and at one level. It is at least 1.
func (p *Pool) Alike(h *Host) int {
	if !h.Empty() {
		return 1
	}
	rest := p.hosts[int(h.id)-p.firstHost:]
	for i := range rest {
		if !rest[i].emptyLike(h) {
			return i
		}
	}
	return len(rest)
}

// emptyLike reports whether no VM could tell a host from another, which is empty. Each group has levels of its own.
func (h *Host) emptyLike(o *Host) bool {
	return h.level == o.level && h.Empty() && h.on == o.on && h.state == o.state && h.rest == o.rest
}

// HostOf returns the host of a VM that is resident in the pool.
func (p *Pool) HostOf(vm *VM) *Host { return &p.grid.Hosts[vm.seat.Host] }

func (p *Pool) candidateAt(s numa.Seat) int { return int(s.First) - p.firstNode }

// Free returns what a candidate can still promise.
func (p *Pool) Free(candidate int) Resources { return p.room[candidate] }

// Want returns the reservation that a VM needs wherever it is put.
func (p *Pool) Want(vm *VM) Resources {
	if vm.resident {
		return p.grid.want(vm)
	}
	return vm.reserved
}

// Residents yields a host's VMs, the newest first.
func (p *Pool) Residents(h *Host) iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		for id := h.first; id != none; {
			vm := p.grid.VM(id)
			id = vm.next // so that the simulator may remove the one that it is given
			if !yield(vm) {
				return
			}
		}
	}
}

// Movables returns the number of its VMs that could be migrated now.
func (p *Pool) Movables() int { return p.movable }

// QueueLen returns the number of VMs in its queue.
func (p *Pool) QueueLen() int { return p.queue.Len() }

// EmptyHosts returns how many of its hosts have no VM, and could be given one now.
func (p *Pool) EmptyHosts() int { return p.empty }

// Revision returns a number that rises whenever its queue or one of its hosts changes.
func (p *Pool) Revision() uint64 { return p.revision }

// QueuedParts returns how many of the VMs in its queue are parts of jobs.
func (p *Pool) QueuedParts() int { return p.parts }

// Queued returns the VM at a place in its queue, from 0.
func (p *Pool) Queued(place int) *VM { return p.grid.VM(p.queue.Items()[place]) }

// shortQueue is how many VMs are quicker to look through than to search.
const shortQueue = 48

// PlaceInQueue returns where a VM stands in its queue, or -1.
func (p *Pool) PlaceInQueue(vm *VM) int {
	ids := p.queue.Items()
	if len(ids) > 0 && ids[0] == vm.id {
		return 0
	}
	if p.found < len(ids) && ids[p.found] == vm.id { // A policy's search is followed by the environment's.
		return p.found
	}
	// Tickets rise along the queue. Their differences do so even where the numbers wrap round.
	place := 0
	for end := len(ids); end-place > shortQueue; {
		if middle := (place + end) >> 1; p.grid.VM(ids[middle]).ticket-vm.ticket < 0 {
			place = middle + 1
		} else {
			end = middle
		}
	}
	for end := min(place+shortQueue+1, len(ids)); place < end; place++ {
		if ids[place] == vm.id {
			p.found = place
			return place
		}
	}
	return none
}

func (p *Pool) push(vm *VM, front bool) {
	if front && p.QueueLen() > 0 {
		vm.ticket = p.Queued(0).ticket - 1
		p.queue.PushFront(vm.id)
	} else {
		vm.ticket, p.tickets = p.tickets, p.tickets+1
		p.queue.Push(vm.id)
	}
	if vm.parent != none {
		p.parts++
	}
	p.touch()
}

func (p *Pool) remove(vm *VM) {
	p.queue.RemoveAt(p.PlaceInQueue(vm))
	if vm.parent != none {
		p.parts--
	}
	p.touch()
}

// touch records a change to the pool's queue or hosts, so that an instant costs nothing at the sites where
// nothing happened.
func (p *Pool) touch() {
	p.revision++
	if p.QueueLen() > 0 {
		p.grid.Touched.Add(p.id)
		p.grid.crowded.Add(p.id)
	}
}

// index records a change to a host.
func (p *Pool) index(h *Host) {
	for c := h.Candidate(); c < h.Candidate()+h.Nodes(); c++ {
		var key index.Key
		if h.state != power.Failed {
			key = p.capacity.Key(p.grid.offer(h, int32(p.firstNode+c)))
		}
		p.capacity.Set(c, key, h.on)
		p.changes.Add(c)
	}
	p.countEmpty(h)
	p.touch()
}

// indexTwin is index for a host without NUMA nodes that is just like one that has been indexed.
func (p *Pool) indexTwin(twin, h *Host) {
	p.capacity.Set(twin.Candidate(), p.capacity.Room(h.Candidate()), twin.on)
	p.changes.Add(twin.Candidate())
	p.countEmpty(twin)
}

func (p *Pool) countEmpty(h *Host) {
	switch empty := h.Empty() && p.grid.open(h); {
	case empty == h.listedEmpty:
	case empty:
		h.listedEmpty, p.empty = true, p.empty+1
	default:
		h.listedEmpty, p.empty = false, p.empty-1
	}
}
