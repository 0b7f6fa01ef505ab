package backfill

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// A pass that looked at every job of a long queue would make a run take time in the square of its jobs. So such a
// queue has an index, with which a pass looks only at jobs that are narrow and short enough.

// A queue of up to shortQueue jobs is quicker to look through. Of a longer one that has parts of jobs the first
// few are looked at, since the pieces of wide jobs stand at the front, and are not in the index.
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
	if !s.indexed(site) {
		return none, false
	}
	return s.placeOfFirst(site, s.descend(site, key, s.reserved, 1)), true
}

// AppendAllowed appends the places of the first so many jobs of a queue that may be picked.
func (s *State) AppendAllowed(places []int, site, most int) []int {
	p := s.g.Pool(site)
	if s.reserved && s.indexed(site) {
		for _, f := range s.descend(site, nil, true, most) {
			places = append(places, p.PlaceInQueue(f.vm))
		}
		return places
	}
	for place := 0; place < p.QueueLen() && most > 0; place++ {
		if s.Allowed(p, place) {
			places, most = append(places, place), most-1
		}
	}
	return places
}

// indexed reports whether a queue is long, and all its jobs are in its index.
func (s *State) indexed(site int) bool {
	p := s.g.Pool(site)
	return p.QueueLen() > shortQueue && p.QueuedParts() == 0
}

// search is scan for all of a long queue.
func (s *State) search(site int, l limits) int {
	s.limits = l
	s.picks++
	few := 1
	if !s.indexed(site) {
		few = firstFew
	}
	if place := s.scan(s.g.Pool(site), few, l.cpu); place != none {
		return place
	}
	return s.placeOfFirst(site, s.descend(site, nil, true, 1))
}

func (s *State) placeOfFirst(site int, jobs []found) int {
	if len(jobs) == 0 {
		return none
	}
	return s.g.Pool(site).PlaceInQueue(jobs[0].vm)
}

// descent is a branch and bound through the index of a queue.
type descent struct {
	*State
	pool      *grid.Pool
	key       Key  // nil goes by the queue's order
	mustStart bool // only jobs that could start count
	most      int  // jobs to find
	class     *class
}

// found is a job that a descent has found.
type found struct {
	rank
	vm *grid.VM
}

// descend returns, in order, so many of a queue's jobs that have the least keys. They are valid until the next descent.
func (s *State) descend(site int, key Key, mustStart bool, most int) []found {
	p, x := s.g.Pool(site), &s.pool(site).index
	if !x.built || x.entries > 2*p.QueueLen()+4*shortQueue {
		*x = queueIndex{built: true}
		for place := range p.QueueLen() {
			x.add(s.g, p.Queued(place), s.Estimate(p.Queued(place)))
		}
	}
	s.found = s.found[:0]
	d := descent{State: s, pool: p, key: key, mustStart: mustStart, most: most}
	for i := 0; i < len(x.classes) && (!mustStart || x.classes[i].cpu <= s.limits.cpu); i++ {
		c := &x.classes[i]
		if c.pick != s.picks {
			c.pick, c.failed, c.triedSmallest = s.picks, c.failed[:0], false
			if c.cpu > s.limits.lateCPU {
				c.failed = append(c.failed, bounds{estimate: min(s.limits.length, gone-1) + 1})
			}
		}
		d.class = c
		if d.isOpen(1) {
			d.visit(1, d.rankOf(1))
		}
	}
	return s.found
}

// isOpen reports whether a node may have a job below it that counts.
func (d *descent) isOpen(node int) bool {
	b := &d.class.tree[node]
	for i := 0; d.mustStart && i < len(d.class.failed); i++ {
		if b.atLeast(&d.class.failed[i]) {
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
	if len(d.found) == d.most && !r.before(d.found[d.most-1].rank) {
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

// try adds a job to those that have been found, or learns from its failure.
func (d *descent) try(leaf int, r rank) {
	p, c, vm := d.pool, d.class, d.jobAt(leaf)
	switch own := c.tree[len(c.tree)/2+leaf]; {
	case vm == nil:
	case !d.mustStart:
		d.keep(found{r, vm})
	case !d.hasRoom(p, vm):
		d.learn(vm, bounds{memory: own.memory})
		d.trySmallest()
	case d.keepsItsTurn(p, vm) && d.sparesHead(vm):
		d.keep(found{r, vm})
	default: // All that would outlast the reservation fare alike.
		d.learn(vm, bounds{memory: own.memory, estimate: min(own.estimate-1, d.limits.length) + 1})
	}
}

// jobAt returns the job at a leaf of the class. If that has left the queue, it takes it out and returns nil.
func (d *descent) jobAt(leaf int) *grid.VM {
	c, vm := d.class, d.g.VM(d.class.jobs[leaf])
	if vm.State() != workload.Queued || vm.Ticket() != c.tree[len(c.tree)/2+leaf].ticket || d.g.Pool(vm.Site()) != d.pool {
		c.set(leaf, nobody)
		return nil
	}
	return vm
}

// trySmallest asks, once in a pick, whether the job of the class with the least memory has room. Where one job has none
// that is often so of all, which ever smaller failures would take long to show.
func (d *descent) trySmallest() {
	c := d.class
	if c.triedSmallest || !d.isOpen(1) {
		return
	}
	node, leaves := 1, len(c.tree)/2
	for node < leaves {
		node *= 2
		if c.tree[node].memory > c.tree[1].memory {
			node++
		}
	}
	vm := d.jobAt(node - leaves)
	c.triedSmallest = vm != nil
	if vm != nil && !d.hasRoom(d.pool, vm) {
		d.learn(vm, bounds{memory: c.tree[1].memory})
	}
}

// keep puts a job in its place among those that have been found. The last makes way if there are enough.
func (d *descent) keep(job found) {
	d.found = append(d.found[:min(len(d.found), d.most-1)], job)
	for i := len(d.found) - 1; i > 0 && job.before(d.found[i-1].rank); i-- {
		d.found[i], d.found[i-1] = d.found[i-1], job
	}
}

// learn rules out the jobs of a class that have at least these bounds, unless the one that has failed is special.
func (d *descent) learn(vm *grid.VM, b bounds) {
	job, _ := d.g.Job(vm)
	if _, isPart := vm.Parent(); !isPart && job.Details().AnyHost() {
		d.class.failed = append(slices.DeleteFunc(d.class.failed, func(f bounds) bool { return f.atLeast(&b) }), b)
	}
}
