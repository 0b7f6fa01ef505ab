package backfill

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// A pass that looked at every job of a long queue would make a run take time in the square of its jobs. So such a
// queue has an index, with which a pass looks only at jobs that are narrow and short enough.

// A queue of up to shortQueue jobs is quicker to look through. Of a longer one the first few are looked at in any
// case, since the pieces of wide jobs stand at the front, and are not in the index.
const shortQueue, firstFew = 96, 8

// limits rule out the jobs that cannot start.
type limits struct {
	cpu     int64         // that is free
	lateCPU int64         // the most that a job may want and run for longer than length
	length  time.Duration // until the reservation
}

// Key orders jobs by a first figure, and then a second. Of the demand, only CPU and GPU are given. Neither figure may fall if the
// arrival or the estimate rises.
type Key func(arrival, estimate time.Duration, demand grid.Resources) (first, second float64)

// rank is a job's key, and then its place in the queue.
type rank struct {
	first, second float64
	ticket        int32
}

func (a rank) before(b rank) bool {
	return a.first < b.first || a.first == b.first && (a.second < b.second || a.second == b.second && a.ticket-b.ticket < 0)
}

// Least returns the place of the allowed job with the least key, the first of equals, or -1. It reports false if the
// queue is better looked through.
func (s *State) Least(site int, key Key) (place int, ok bool) {
	p := s.g.Pool(site)
	if p.QueueLen() <= shortQueue || p.QueuedParts() > 0 {
		return none, false
	}
	d := descent{State: s, site: site, key: key, mustStart: s.reserved, limits: limits{cpu: math.MaxInt64, lateCPU: math.MaxInt64}}
	if s.reserved {
		d.limits = s.limits
	}
	return d.run(), true
}

// search is scan for all of a long queue.
func (s *State) search(site int, l limits) int {
	s.limits = l
	if place := s.scan(s.g.Pool(site), firstFew, l.cpu); place != none {
		return place
	}
	d := descent{State: s, site: site, mustStart: true, limits: l}
	return d.run()
}

// descent is a branch and bound through the index of a queue.
type descent struct {
	*State
	site      int
	key       Key  // nil goes by the queue's order
	mustStart bool // only jobs that could start count
	limits    limits

	best  *grid.VM
	least rank

	class  *class
	failed []bounds // no job of the class can start that has at least the memory and the estimate of one of these
}

func (d *descent) run() int {
	p, x := d.g.Pool(d.site), &d.pool(d.site).index
	if !x.built || x.entries > 2*p.QueueLen()+4*shortQueue {
		*x = queueIndex{built: true}
		for place := range p.QueueLen() {
			x.add(p.Queued(place), d.Estimate(p.Queued(place)))
		}
	}
	for i := 0; i < len(x.classes) && x.classes[i].cpu <= d.limits.cpu; i++ {
		d.class, d.failed = &x.classes[i], d.failed[:0]
		if d.class.cpu > d.limits.lateCPU {
			d.failed = append(d.failed, bounds{estimate: min(d.limits.length, gone-1) + 1})
		}
		if d.isOpen(1) {
			d.visit(1, d.rankOf(1))
		}
	}
	if d.best == nil {
		return none
	}
	return p.PlaceInQueue(d.best)
}

// isOpen reports whether a node may have a job below it that counts.
func (d *descent) isOpen(node int) bool {
	b := &d.class.tree[node]
	for _, f := range d.failed {
		if b.estimate >= f.estimate && b.memory >= f.memory {
			return false
		}
	}
	return b.estimate != gone
}

// rankOf returns a rank that no job below a node comes before.
func (d *descent) rankOf(node int) (r rank) {
	b := &d.class.tree[node]
	if d.key != nil {
		r.first, r.second = d.key(b.arrival, b.estimate, grid.Resources{CPU: d.class.demand, GPU: d.class.gpu})
	}
	r.ticket = b.ticket
	return r
}

func (d *descent) visit(node int, r rank) {
	if d.best != nil && !r.before(d.least) {
		return
	}
	if leaves := len(d.class.tree) / 2; node >= leaves {
		d.try(node-leaves, r)
		return
	}
	near, far := 2*node, 2*node+1
	switch nearOpen, farOpen := d.isOpen(near), d.isOpen(far); {
	case nearOpen && farOpen:
		lower, higher := d.rankOf(near), d.rankOf(far)
		if higher.before(lower) {
			near, far, lower, higher = far, near, higher, lower
		}
		d.visit(near, lower)
		if d.isOpen(far) {
			d.visit(far, higher)
		}
	case nearOpen:
		d.visit(near, d.rankOf(near))
	case farOpen:
		d.visit(far, d.rankOf(far))
	}
}

// try takes a job as the best so far, or learns from its failure.
func (d *descent) try(leaf int, r rank) {
	p, vm := d.g.Pool(d.site), d.g.VM(d.class.jobs[leaf])
	switch own := d.class.tree[len(d.class.tree)/2+leaf]; {
	case vm.State() != workload.Queued || vm.Ticket() != own.ticket || d.g.Pool(vm.Site()) != p:
		d.class.set(leaf, nobody)
	case !d.mustStart || d.starts(p, p.PlaceInQueue(vm), vm):
		d.best, d.least = vm, r
	case !d.speaksForLarger(p, vm):
	case !d.hasRoom(p, vm):
		d.failed = append(d.failed, bounds{memory: own.memory})
	case d.limits.lateCPU != math.MaxInt64: // All that would outlast the reservation fare alike.
		d.failed = append(d.failed, bounds{memory: own.memory, estimate: min(own.estimate-1, d.limits.length) + 1})
	}
}

// speaksForLarger reports whether, if a job cannot start, neither can one of its class with more memory or a longer estimate.
func (s *State) speaksForLarger(p *grid.Pool, vm *grid.VM) bool {
	job, _ := s.g.Job(vm)
	hosts, _ := s.g.HostsOf(vm.Site())
	_, isPart := vm.Parent()
	return !isPart && !s.g.Setup.VMs.Reuse && p.Size() == len(hosts) && job.Details().AnyHost() && job.Demand.Network == 0
}
