package grid

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

// CopyFrom makes g an independent copy of another grid, future and all, in the memory that g already has.
// Every event of the other must have been read.
func (g *Grid) CopyFrom(from *Grid, hooks Hooks) {
	g.Setup, g.InMIPS, g.Fastest, g.Peak, g.Heard, g.hostOf = from.Setup, from.InMIPS, from.Fastest, from.Peak, from.Heard, from.hostOf
	g.Rested, g.Batch, g.GPUs, g.groups = from.Rested, from.Batch, from.GPUs, from.groups
	g.hooks, g.marked, g.notices, g.version = hooks, g.marked[:0], notices{events: g.notices.events[:0]}, g.version+1
	g.worstCycle, g.closed, g.gpus = from.worstCycle, from.closed, append(g.gpus[:0], from.gpus...)
	g.Clock.CopyFrom(&from.Clock)
	g.Ledger.CopyFrom(&from.Ledger, &g.Clock.Now)
	g.vms.CopyFrom(&from.vms)
	g.Sites, g.Hosts, g.Room = append(g.Sites[:0], from.Sites...), append(g.Hosts[:0], from.Hosts...), append(g.Room[:0], from.Room...)
	g.Used, g.Touched, g.crowded = append(g.Used[:0], from.Used...), append(g.Touched[:0], from.Touched...), append(g.crowded[:0], from.crowded...)
	for i := range g.Sites {
		s := &g.Sites[i]
		s.Hosts = g.Hosts[s.first:][:len(s.Hosts)]
	}
	g.slow = slices.Grow(g.slow[:0], len(from.slow))[:len(from.slow)]
	for i := range g.slow {
		g.slow[i].CopyFrom(&from.slow[i].Clock)
		g.slow[i].since, g.slow[i].due = from.slow[i].since, from.slow[i].due
	}
	g.pools = slices.Grow(g.pools[:0], len(from.pools))[:len(from.pools)]
	g.linkPools()
	for i := range g.pools {
		p, other := &g.pools[i], &from.pools[i]
		old := *p
		*p = *other
		p.grid, p.hosts, p.room = g, g.Hosts[p.firstHost:][:len(p.hosts)], g.Room[p.firstNode:][:len(p.room)]
		p.queue, p.capacity, p.changes, p.idle = old.queue, old.capacity, old.changes, other.idle.Clone()
		p.queue.CopyFrom(&other.queue)
		p.capacity.CopyFrom(&other.capacity)
		p.changes.CopyFrom(&other.changes)
	}
}

// Imagine replaces what no policy could know. Each job that is here runs for as long again as remaining says,
// unless it declares its work, and its use and size stay as they are now.
func (g *Grid) Imagine(remaining func(VMID) time.Duration) {
	g.Clock.Drop(func(k clock.Kind) bool { return k&clock.Secret != 0 })
	for i := range g.slow {
		g.slow[i].Clock, g.slow[i].due = clock.Clock{Now: g.slow[i].Now}, clock.Never
	}
	for i := range g.pools {
		g.pools[i].touch() // a VM that was to end may now stay
	}
	for vm := range g.VMs() {
		job, running := *vm.job(), vm.state == workload.Busy && vm.resident
		if job.Detail != nil {
			d := *job.Detail
			d.Usage, d.Resizes = d.Usage[:vm.usages], d.Resizes[:vm.resizes]
			job.Detail = &d
		}
		if running {
			g.carry(vm, -1)
		}
		vm.done = g.Progress(vm)
		if vm.Work() == 0 {
			job.Duration, vm.done = g.imagined(vm, remaining)
		}
		vm.request = workload.RequestOf(&job)
		if running {
			g.carry(vm, +1)
			g.run(vm)
		}
	}
	g.Refresh()
}

// imagined returns the duration of a job that has so much to go, and the share of it that is done.
func (g *Grid) imagined(vm *VM, remaining func(VMID) time.Duration) (time.Duration, float64) {
	if vm.state == workload.Idle {
		return 0, 0
	}
	left, ran := remaining(vm.id), max(g.Clock.Now-vm.started, 0)
	if left == workload.Forever || vm.parent != none || vm.state != workload.Busy || !vm.resident || ran+left == 0 {
		return left, 0
	}
	return ran + left, float64(ran) / float64(ran+left)
}

// TakeOver begins a span on a grid that has been running: the books start from nothing, and the jobs that are
// here are inherited. The description may differ from the old in its rules, but not in its sites.
func (g *Grid) TakeOver(s *setup.Grid) {
	regroups := g.Setup.OnePool != s.OnePool && len(g.Sites) > 1
	g.Setup = *s
	g.Ledger.Restart()
	if regroups {
		g.regroup()
	}
}

// regroup joins the sites' pools into one, or parts them again.
func (g *Grid) regroup() {
	var queued []*VM
	for i := range g.pools {
		for p := &g.pools[i]; p.QueueLen() > 0; {
			vm := p.Queued(0)
			g.leaveQueue(vm)
			queued, vm.state = append(queued, vm), workload.Pending
		}
	}
	slices.SortStableFunc(queued, func(a, b *VM) int { return cmp.Compare(a.Arrival(), b.Arrival()) })
	g.buildPools()
	g.version++
	for i := range g.Hosts {
		g.Hosts[i].listedEmpty = false
		g.mark(&g.Hosts[i], changed)
	}
	for vm := range g.VMs() {
		if vm.Movable() {
			g.Pool(vm.Site()).movable++
		} else if vm.state == workload.Idle {
			g.Pool(vm.Site()).listIdle(vm)
		}
	}
	for _, vm := range queued {
		site := vm.Site()
		for tried := 0; tried < len(g.Sites) && !g.Pool(site).Holds(vm, vm.reserved); tried++ {
			if pieces, _, _ := g.hooks.Cut(vm, site); pieces > 0 {
				break
			}
			site = (site + 1) % len(g.Sites)
		}
		g.Enqueue(vm, site, false)
	}
}
