package backfill

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/index"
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

// queueIndex has the jobs of a queue, by the CPU that they want. It keeps some that have left.
type queueIndex struct {
	built   bool
	classes []class // by cpu
	entries int
	last    int32 // the newest ticket
}

// class is the jobs that want the same CPU, in the queue's order.
type class struct {
	cpu       int64
	jobs      []queued
	estimates index.MinTree // of those
}

type queued struct {
	vm     grid.VMID
	ticket int32
}

// gone stands for the estimate of a job that has left, and every other is less.
const gone = workload.Forever

func (x *queueIndex) add(vm *grid.VM, estimate time.Duration) {
	if x.entries > 0 && vm.Ticket()-x.last <= 0 { // it was put at the front
		x.built = false
		return
	}
	cpu := vm.Wants().CPU
	at, found := slices.BinarySearchFunc(x.classes, cpu, func(c class, cpu int64) int { return cmp.Compare(c.cpu, cpu) })
	if !found {
		x.classes = slices.Insert(x.classes, at, class{cpu: cpu})
	}
	c := &x.classes[at]
	c.estimates.Append(min(estimate, gone-1))
	c.jobs, x.entries, x.last = append(c.jobs, queued{vm.ID(), vm.Ticket()}), x.entries+1, vm.Ticket()
}

// search is scan for all of a long queue.
func (s *State) search(site int, l limits) int {
	p, x := s.g.Pool(site), &s.pool(site).index
	if place := s.scan(p, firstFew, l.cpu); place != none {
		return place
	}
	if !x.built || x.entries > 2*p.QueueLen()+4*shortQueue {
		*x = queueIndex{built: true}
		for place := range p.QueueLen() {
			x.add(p.Queued(place), s.Estimate(p.Queued(place)))
		}
	}
	best := none
	for i := 0; i < len(x.classes) && x.classes[i].cpu <= l.cpu; i++ {
		c, length := &x.classes[i], gone-1
		if c.cpu > l.lateCPU {
			length = min(l.length, length)
		}
		for at := c.estimates.Next(0, length); at != none; at = c.estimates.Next(at+1, length) {
			vm := s.g.VM(c.jobs[at].vm)
			if vm.State() != workload.Queued || vm.Ticket() != c.jobs[at].ticket || s.g.Pool(vm.Site()) != p {
				c.estimates.Set(at, gone)
				continue
			}
			if best != none && vm.Ticket()-p.Queued(best).Ticket() >= 0 {
				break
			}
			if place := p.PlaceInQueue(vm); s.starts(p, place, vm) {
				best = place
				break
			}
		}
	}
	return best
}
