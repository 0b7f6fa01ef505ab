// Package backfill is EASY backfilling (Lifka, 1995), for any order of the queue. A policy picks jobs one by one.
// The first that has no room becomes the head, and gets a reservation: the time by which running jobs are expected
// to have freed its room. After that, a job may start only if it does not delay the head.
package backfill

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/internal/workflow"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

const none = -1

// State is when jobs are expected to end, and the pass under way through one queue. Only the environment holds it.
type State struct {
	// Peeked says that a job had no estimate, so that its run time stood in.
	Peeked bool

	g     *grid.Grid
	jobs  *workflow.Workflow
	pools []pool
	delay time.Duration // the longest that a host may take to stop and wake again
	rests bool          // some hosts start at rest

	reserved    bool // in this pass
	reservation Reservation
	surplus
	limits limits // of the open pick, if its queue is long
	picks  int    // so far, from long queues

	seating wide.Seating // scratch
	cold    []coldHost   // scratch
	found   []found      // scratch
}

// pool is what is known of one queue and its hosts.
type pool struct {
	running []Running // by End; it keeps some that have ended
	limit   int       // of its length, at which those are cleared out
	head    grid.Ref  // the last job to have had a reservation, or none
	index   queueIndex

	// countable says that its hosts are alike and never fail, and that every job so far has taken whole ones. A
	// reservation then needs only their number.
	countable bool
}

// Running is a job that holds room, and when it is expected to end.
type Running struct {
	End time.Duration // may have passed, or be workload.Forever
	Ref grid.Ref

	hosts int
}

// Start begins to follow a grid, which may have jobs already.
func (s *State) Start(g *grid.Grid, jobs *workflow.Workflow) {
	*s = State{g: g, jobs: jobs, pools: make([]pool, len(g.Sites))}
	s.freed = make(numa.Room, len(g.Room))
	for site := range g.Sites {
		vms := &g.Setup.VMs
		s.pools[site].head = none
		s.pools[site].countable = len(g.Sites[site].Groups) == 1 && g.Pool(site).Size() == len(g.Sites[site].Hosts) && !g.Setup.Faults.Any() &&
			!vms.Reuse && vms.Headroom == 0 && !g.Setup.Overcommit.ByUse
		for _, first := range g.Sites[site].Groups {
			h := &g.Hosts[first]
			s.delay, s.rests = max(s.delay, g.WorstCycle(h).Time), s.rests || g.GroupOf(h).Start != power.On
		}
	}
	for vm := range g.VMs() {
		_, placed := vm.HostID()
		switch state := vm.State(); {
		case wide.IsPiece(g, vm):
		case state == workload.Queued:
			s.Enqueued(vm)
		case vm.Wide() || placed && (state == workload.Booting || state == workload.Busy):
			s.inspect(vm)
			s.Placed(vm)
		}
	}
}

// CopyFrom makes s a copy of another state, for a copy of its grid.
func (s *State) CopyFrom(from *State, g *grid.Grid, jobs *workflow.Workflow) {
	freed := s.freed
	*s = *from
	s.g, s.jobs, s.pools, s.seating, s.cold, s.found = g, jobs, slices.Clone(from.pools), wide.Seating{}, nil, nil
	s.freed, s.touched, s.gpus = append(freed[:0], from.freed...), slices.Clone(from.touched), maps.Clone(from.gpus)
	for i := range s.pools {
		s.pools[i].running, s.pools[i].index = slices.Clone(s.pools[i].running), queueIndex{}
	}
	if s.reserved {
		s.reservation.Job = g.VM(from.reservation.Job.ID())
	}
}

func (s *State) pool(site int) *pool {
	if s.g.Setup.OnePool {
		site = 0
	}
	return &s.pools[site]
}

// Estimate returns how long a job or a part is expected to run: what its user says, or else what it really takes.
func (s *State) Estimate(vm *grid.VM) time.Duration {
	if estimate := s.jobs.Whole(vm).Estimate(); estimate > 0 {
		return estimate
	}
	return s.g.RunTime(vm)
}

// Enqueued follows a VM that has joined a queue.
func (s *State) Enqueued(vm *grid.VM) {
	s.inspect(vm)
	switch index := &s.pool(vm.Site()).index; {
	case !index.built || wide.IsPiece(s.g, vm):
	case s.g.Pool(vm.Site()).QueueLen() < shortQueue/2:
		*index = queueIndex{}
	default:
		index.add(s.g, vm, s.Estimate(vm))
	}
}

// inspect notes what is unusual about a job that is new to its pool.
func (s *State) inspect(vm *grid.VM) {
	s.Peeked = s.Peeked || vm.Work() == 0 && s.jobs.Whole(vm).Estimate() == 0
	if p, pool := s.pool(vm.Site()), s.g.Pool(vm.Site()); p.countable {
		job, _ := s.g.Job(vm)
		p.countable = vm.Wants().CPU == int64(vm.Width())*pool.Host(0).Limit().CPU && len(job.Details().Resizes) == 0
	}
}

// Placed follows a VM that has been given a host, or a wide job that has been given all of its.
func (s *State) Placed(vm *grid.VM) {
	g, p := s.g, s.pool(vm.Site())
	start, started := vm.Started()
	if !started {
		start = g.Clock.Now
		for holder := range s.Holders(vm) {
			start = max(start, g.Pool(holder.Site()).HostOf(holder).ReadyAt(g.Clock.Now))
		}
		start = workload.After(start, g.Setup.VMs.Boot)
	}
	if len(p.running) >= p.limit {
		p.running = slices.DeleteFunc(p.running, func(r Running) bool { return g.Find(r.Ref) == nil })
		p.limit = len(p.running) + len(p.running)/2 + 4
	}
	entry := Running{workload.After(start, s.Estimate(vm)), vm.Ref(), vm.Width()}
	if vm.Wide() && !started && g.Setup.Faults.Any() && slices.ContainsFunc(p.running, func(r Running) bool { return r.Ref == entry.Ref }) {
		return // a piece has lost its host to a failure before the start
	}
	at := sort.Search(len(p.running), func(i int) bool { return p.running[i].End > entry.End })
	p.running = slices.Insert(p.running, at, entry)
}

// HoldsItsSize reports whether the holders of a running job have just what it reserves itself. The pieces of a wide job
// may have less: they end apart on hosts of unequal speed, and have only the headroom that a host leaves them.
func (s *State) HoldsItsSize(vm *grid.VM) bool {
	return !vm.Wide() || s.g.Setup.VMs.Headroom == 0 && s.jobs.PartsLeft(vm) == vm.Width()
}

// Holders yields the VMs that hold room for a job: itself or, if it is wide, its pieces.
func (s *State) Holders(vm *grid.VM) func(func(*grid.VM) bool) {
	return func(yield func(*grid.VM) bool) {
		if !vm.Wide() {
			yield(vm)
			return
		}
		for piece := range s.jobs.Parts(vm) {
			if state := piece.State(); (state == workload.Busy || state == workload.Booting) && !yield(piece) {
				return
			}
		}
	}
}

// Running returns the jobs that hold room in a site's pool, by their expected end. Those whose Ref has lapsed
// are to be passed over.
func (s *State) Running(site int) []Running {
	p := s.pool(site)
	for len(p.running) > 0 && s.g.Find(p.running[0].Ref) == nil { // Most end in order, and every reservation would meet them.
		p.running = p.running[1:]
	}
	return p.running
}

// Head returns the job of a site's queue that last had a reservation, or nil if it has left the queue.
func (s *State) Head(site int) *grid.VM {
	if vm := s.g.Find(s.pool(site).head); vm != nil && vm.State() == workload.Queued && s.g.Pool(vm.Site()) == s.g.Pool(site) {
		return vm
	}
	return nil
}
