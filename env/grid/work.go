package grid

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// Scale is what the prices of bad service follow from. It comes from the hosts that have had a job, so
// that a host that is never used changes no penalty.
type Scale struct {
	Watts         float64 // the greatest draw, facility overhead included
	CPU           float64 // of the smallest
	Carbon, Price float64 // the highest for a kWh at their sites
}

// Include widens the scale to take in another.
func (s *Scale) Include(o Scale) {
	if s.CPU == 0 || o.CPU > 0 && o.CPU < s.CPU {
		s.CPU = o.CPU
	}
	s.Watts, s.Carbon, s.Price = max(s.Watts, o.Watts), max(s.Carbon, o.Carbon), max(s.Price, o.Price)
}

// Scale returns that of the hosts that have had a job.
func (g *Grid) Scale() *Scale { return &g.scale }

// Scale returns that of this host alone.
func (h *Host) Scale() Scale { return h.kind.scale }

// Core returns the CPU units of the fastest core.
func (g *Grid) Core() float64 {
	if g.inMIPS {
		return float64(g.fastest)
	}
	return workload.Core
}

// lengthAt returns how long a job computes on cores of this speed.
func (g *Grid) lengthAt(job *workload.Job, mips int64) time.Duration {
	if job.Detail == nil || job.Detail.Work == 0 {
		return job.Duration
	}
	return g.ComputeTime(job.Detail.Work, job.Demand.CPU, mips)
}

// yield returns the work that a running VM does in a second, and the utility that it earns. Both count
// the time that the job would take on the fastest core, so a slow host adds nothing to either.
func (g *Grid) yield(vm *VM) (work, utility float64) {
	if vm.job.Detail == nil || vm.parent == none && vm.Work() == 0 {
		return float64(vm.used), vm.Utility()
	}
	pace := float64(g.lengthAt(vm.job, g.fastest)) / float64(max(g.RunTime(vm), 1))
	return float64(vm.job.Demand.CPU) * pace, vm.Utility() * pace
}

// forfeit takes a share of a VM's work off the books, and the utility that it earned.
func (g *Grid) forfeit(vm *VM, share float64) {
	seconds := share * g.lengthAt(vm.job, g.fastest).Seconds()
	for a := range g.books(vm.site) {
		a.sum[Work] -= seconds * float64(vm.job.Demand.CPU)
		a.sum[Utility] -= seconds * vm.Utility()
	}
}

// Piece is one VM's worth of a job.
type Piece struct {
	Host   *Host // where it is or, if it is nowhere, the most frugal that could take it
	Placed bool  // it has had a host
	CPU    int64
	Length time.Duration // on that host
	Before time.Duration // the length of the pieces that must end before it starts
	Done   float64
}

// Pieces returns a job as the VMs that it takes, or nil if no choice of sites and hosts could run it.
func (g *Grid) Pieces(whole *VM) []Piece {
	a, spec := g.apps[whole.id], whole.App()
	all := Pool{grid: g, hosts: g.hosts, nodes: g.nodes, kinds: g.kinds, mostNodes: 1}
	for _, k := range g.kinds {
		all.mostNodes = max(all.mostNodes, int64(k.nodes))
	}
	if spec == nil && g.batch && !all.holds(whole.job, whole.reserved) {
		spec = all.narrow(whole.job)
	}
	jobs, together := []workload.Job{*whole.job}, load{}
	if a != nil {
		jobs, spec = a.jobs, a.spec
	} else if spec != nil {
		jobs = nil
		for i := range spec.Components {
			jobs = append(jobs, partJob(whole.job, &spec.Components[i]))
			together.add(whole.job, spec.Components[i].Demand, spec.Components[i].Site)
		}
		if spec.Class != workload.Pipeline && !all.packs(together, whenEmpty) {
			return nil
		}
	}
	pieces, before, ahead := make([]Piece, len(jobs)), time.Duration(0), false
	for i := range jobs {
		p, vm := &pieces[i], whole
		if a != nil && a.parts[i].vm != none {
			vm, ahead = g.VM(a.parts[i].vm), a.shares == nil && !a.together()
		} else if a != nil && !ahead {
			p.Done = 1
		}
		if p.CPU = jobs[i].Demand.CPU; vm.seat.host != none {
			p.Host, p.Placed, p.Length, p.Done = &g.hosts[vm.seat.host], true, g.RunTime(vm), g.Progress(vm)
		} else if p.Host = g.frugal(&jobs[i], whole.reserved.Min(jobs[i].Demand)); p.Host != nil {
			p.Placed, p.Length = p.Done == 1, g.lengthAt(&jobs[i], p.Host.kind.MIPS)
		} else {
			return nil
		}
		if spec != nil && spec.Class == workload.Pipeline {
			p.Before, before = before, before+min(p.Length, math.MaxInt64-before)
		}
	}
	return pieces
}

// frugal returns a host of the group with the lowest draw that has room for a job, or else could have.
func (g *Grid) frugal(job *workload.Job, size Resources) (best *Host) {
	bestHasRoom := false
	for _, k := range g.kinds {
		if !k.limit.Covers(size) || !k.suits(job) {
			continue
		}
		p, hasRoom := g.Pool(int(k.site)), false
		for c := p.rooms.next(g.hosts[k.first].Candidate(), p.need(size), AllHosts); c != none && !hasRoom; c = p.rooms.next(c+1, p.need(size), AllHosts) {
			hasRoom = p.Host(c).kind == k
		}
		if best == nil || hasRoom && !bestHasRoom || hasRoom == bestHasRoom && k.scale.Watts < best.kind.scale.Watts {
			best, bestHasRoom = &g.hosts[k.first], hasRoom
		}
	}
	return best
}
