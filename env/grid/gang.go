package grid

import (
	"cmp"
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// A gang is an app whose parts must run together. One that lacks a part holds room while it waits for
// more, so gangs can block each other, or themselves, for good. This file tells whether a gang can
// fit, and breaks such jams.

// load is VMs to be packed, with like ones counted together.
type load []batch

type batch struct {
	job   *workload.Job
	size  Resources
	site  int // that they are pinned to, or workload.Anywhere
	count int
	vms   []*VM // if they are to be placed
}

func (l *load) add(job *workload.Job, size Resources, site int) *batch {
	if n := len(*l); n > 0 {
		last := &(*l)[n-1]
		if last.size == size && last.site == site && (last.job == job || slices.Equal(last.job.Detail.Tags, job.Detail.Tags)) {
			last.count++
			return last
		}
	}
	*l = append(*l, batch{job: job, size: size, site: site, count: 1})
	return &(*l)[len(*l)-1]
}

// roomOf fills in what each node of a host could offer, and reports whether the host can be used.
type roomOf func(h *Host, nodes []Resources) bool

func whenEmpty(h *Host, nodes []Resources) bool {
	for i := range nodes {
		nodes[i] = h.kind.nodeLimit
	}
	return true
}

// packs reports whether first-fit decreasing finds room for all of a load, which it uses up.
func (p *Pool) packs(l load, room roomOf) bool { return p.pack(l, room, func(*batch, int) {}) }

func (p *Pool) pack(l load, room roomOf, put func(b *batch, candidate int)) bool {
	slices.SortStableFunc(l, func(a, b batch) int {
		return cmp.Or(cmp.Compare(b.size.CPU, a.size.CPU), cmp.Compare(b.size.Memory, a.size.Memory))
	})
	scratch := make([]Resources, p.mostNodes)
	for i := 0; i < len(p.hosts) && len(l) > 0; i++ {
		h := &p.hosts[i]
		nodes := scratch[:h.kind.nodes]
		if !room(h, nodes) {
			continue
		}
		for j := range l {
			b := &l[j]
			for b.count > 0 && (b.site == workload.Anywhere || b.site == h.Site()) && h.kind.suits(b.job) {
				node := h.kind.take(nodes, b.size)
				if node == none {
					break
				}
				b.count--
				put(b, h.Candidate()+node)
			}
		}
		l = slices.DeleteFunc(l, func(b batch) bool { return b.count == 0 })
	}
	return len(l) == 0
}

// take subtracts a VM from the room on a host's nodes, and returns the node that places it, or none.
func (k *kind) take(nodes []Resources, size Resources) int {
	if !k.splits(size) {
		node := slices.IndexFunc(nodes, func(room Resources) bool { return room.Covers(size) })
		if node != none {
			nodes[node] = nodes[node].Minus(size)
		}
		return node
	}
	each := divide(size, int64(len(nodes)))
	if slices.ContainsFunc(nodes, func(room Resources) bool { return !room.Covers(each) }) {
		return none
	}
	for i := range nodes {
		nodes[i] = nodes[i].Minus(each)
	}
	return 0
}

// Unjam frees one pool in which nothing would ever move again, and reports whether it changed
// anything. The senior gang in its queue goes first, and takes room from junior gangs or is packed
// anew if it must. Call it when all that could be placed has been.
func (g *Grid) Unjam() bool { return len(g.apps) > 0 && g.unjamAny() }

func (g *Grid) unjamAny() bool {
	for i := range g.stirred.unjam.all() {
		p := &g.pools[i]
		if p.QueueLen() == 0 {
			g.stirred.unjam.remove(i)
			continue
		}
		switch vm := p.leaver(); {
		case vm == nil && p.unjam():
			return true
		case vm != nil && !vm.moving:
			g.stirred.unjam.remove(i)
			if a := g.gangOf(vm); a != nil {
				a.trusted = true
			}
		}
	}
	return false
}

// doubt has Unjam look again at the pools of a gang that has come to lack this part.
func (g *Grid) doubt(part *VM) {
	if a := g.apps[part.parent]; a != nil && a.trusted {
		a.trusted = false
		for vm := range g.Parts(g.Whole(part)) {
			g.Pool(vm.Site()).stir()
		}
	}
}

// leaver returns a VM that will leave its host. It is nil if none will until a gang gets the parts that it lacks.
func (p *Pool) leaver() *VM {
	g, lacking := p.grid, VMID(none)
	for h := range p.Powered() {
		for vm := range g.Residents(h) {
			switch {
			case vm.moving:
				return vm
			case vm.state == Idle || vm.parent != none && vm.parent == lacking:
			case g.Coupled(vm) && g.lacksPart(g.Whole(vm)):
				lacking = vm.parent
			case g.RunTime(vm) != workload.Forever:
				return vm
			}
		}
	}
	return nil
}

func (g *Grid) lacksPart(whole *VM) bool {
	for vm := range g.Parts(whole) {
		if vm.state == Queued || vm.state == Crashed {
			return true
		}
	}
	return false
}

// senior ranks gangs that have started above those that have not, and then by launch.
func (g *Grid) senior(a, b *VM) bool {
	if started := a.state == Busy; started != (b.state == Busy) {
		return started
	}
	return g.apps[a.id].order < g.apps[b.id].order
}

func (p *Pool) unjam() bool {
	g := p.grid
	var first *VM
	last := VMID(none) // a gang's parts mostly stand in a row, and only the first of them counts
	for _, id := range p.queue.Items() {
		vm := g.VM(id)
		if vm.parent != last && g.Coupled(vm) && (first == nil || g.senior(g.Whole(vm), g.Whole(first))) {
			first = vm
		}
		last = vm.parent
	}
	switch {
	case first == nil:
		return false
	case p.HasRoom(first):
		if p.Queued(0) == first {
			return false // an admit policy keeps it waiting
		}
		p.remove(first)
		p.pushFront(first)
		g.notify(Event{Kind: Freed, Site: first.Site(), Host: &p.hosts[0]})
		return true
	}
	for site := range g.repairs {
		if g.Pool(site) == p {
			return false
		}
	}
	return p.seize(g.Whole(first), false) || p.seize(g.Whole(first), true)
}

// seize places all of a gang's queued parts in room that idle VMs and stuck junior gangs give up and,
// if anew, its own parts too. It changes nothing unless they fit.
func (p *Pool) seize(whole *VM, anew bool) bool {
	g, l := p.grid, load{}
	for vm := range g.Parts(whole) {
		if g.Pool(vm.Site()) == p && (vm.state == Queued || anew && vm.resident) {
			b := l.add(vm.job, g.Want(vm), workload.Anywhere)
			b.vms = append(b.vms, vm)
		}
	}
	yields := func(vm *VM) bool {
		if vm.parent == whole.id {
			return anew
		}
		return vm.state == Idle || g.Coupled(vm) && g.senior(whole, g.Whole(vm)) && g.lacksPart(g.Whole(vm))
	}
	var plan []Move
	if !p.pack(l, p.roomWithout(yields), func(b *batch, c int) { plan = append(plan, Move{b.vms[b.count], c}) }) {
		return false
	}
	for vm := range g.Parts(whole) {
		if anew && vm.resident && g.Pool(vm.Site()) == p {
			g.dislodge(vm)
		}
	}
	for _, m := range plan {
		h := p.Host(m.To)
		at := p.seat(m.To, m.VM.reserved)
		for vm := range g.Residents(h) {
			if vm.parent != whole.id && yields(vm) && !g.room(at).Covers(m.VM.reserved) {
				g.dislodge(vm)
			}
		}
		g.admit(m.VM, at)
		g.boot(m.VM, true)
	}
	return true
}

func (p *Pool) roomWithout(leaves func(*VM) bool) roomOf {
	return func(h *Host, nodes []Resources) bool {
		for i := range nodes {
			nodes[i] = p.Free(h.Candidate() + i)
		}
		for vm := range p.grid.Residents(h) {
			switch {
			case !leaves(vm):
			case vm.seat.node != allNodes:
				nodes[vm.seat.node-h.firstNode] = nodes[vm.seat.node-h.firstNode].Plus(vm.reserved)
			default:
				for i := range nodes {
					nodes[i] = nodes[i].Plus(divide(vm.reserved, int64(len(nodes))))
				}
			}
		}
		return h.outages == 0
	}
}

// dislodge takes a resident off its host. A part keeps its work, and is queued again.
func (g *Grid) dislodge(vm *VM) {
	switch vm.state {
	case Idle:
		g.ShutDown(vm)
	case Booting:
		g.vacated(g.evict(vm))
	default:
		g.vacated(g.halt(vm))
		g.requeue(vm, vm.site)
	}
}
