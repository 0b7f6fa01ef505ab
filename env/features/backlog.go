package features

import (
	"sort"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/queue"
)

// backlog sums the work in a queue without going through it at every decision. It has the queue as it last was.
type backlog struct {
	jobs     queue.Queue[queued]
	sum      float64
	capacity grid.Resources // of the site, on which the breadth of a job depends
}

type queued struct {
	ref    grid.Ref
	ticket int32
	work   float64
}

// work returns the sum, over the queued jobs, of the estimate in seconds times the breadth.
func (b *backlog) work(o *env.Observation) float64 {
	if capacity, _, _ := o.Sites().Own(); capacity != b.capacity {
		*b = backlog{capacity: capacity}
	}
	differs := func(place int) bool {
		was := &b.jobs.Items()[place]
		return place >= o.QueueLen() || o.Queued(place).Ref() != was.ref || o.Queued(place).Ticket() != was.ticket
	}
	// Jobs leave from anywhere, and from the first that has left on all places differ. If one has been put at the
	// front, the first place goes on differing, and so all are counted anew.
	for place := 0; place < b.jobs.Len(); {
		if differs(place) {
			b.sum -= b.jobs.Items()[place].work
			b.jobs.RemoveAt(place)
		} else {
			place = sort.Search(b.jobs.Len(), differs)
		}
	}
	if b.jobs.Len() == 0 {
		b.sum = 0
	}
	for place := b.jobs.Len(); place < o.QueueLen(); place++ {
		vm := o.Queued(place)
		work := float64(estimateS(o, vm) * o.Breadth(vm))
		b.jobs.Push(queued{vm.Ref(), vm.Ticket(), work})
		b.sum += work
	}
	return b.sum
}
