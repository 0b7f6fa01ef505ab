package grid

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// A running VM has the time at which it ends. On a host at full speed that is the grid's time. A host that is
// slowed has a clock of its own, which runs at its rate, and its VMs end by that: so a further change of rate
// touches no VM.

// slowClock is the time of a slowed host, and the ends of its VMs.
type slowClock struct {
	clock.Clock
	since time.Duration // the grid's time when Now was set
	due   time.Duration // the grid's time of the slowEndDue event that counts, or clock.Never
}

// RunTime returns how long all of a VM's work takes at its host's full speed.
func (g *Grid) RunTime(vm *VM) time.Duration {
	mips := g.Pool(vm.Site()).slowest
	if vm.seat.Host != none {
		mips = g.Hosts[vm.seat.Host].group.MIPS
	}
	computing := vm.job().Length(mips, g.InMIPS)
	if vm.parent != none {
		return g.hooks.RunTime(vm, computing)
	}
	return computing
}

// Progress returns the share of its work that a VM has done.
func (g *Grid) Progress(vm *VM) float64 {
	if !vm.ticking() {
		return vm.done
	}
	return max(0, 1-float64(vm.end-g.timeOf(vm))/float64(max(g.RunTime(vm), 1)))
}

// ticking reports whether a VM is on its way to an end.
func (v *VM) ticking() bool {
	return v.state == workload.Busy && v.resident && v.end != workload.Forever
}

// Pause keeps a VM from making progress until as many calls with paused false. It holds its room and keeps
// using its CPU meanwhile, as a process does that polls for a message.
func (g *Grid) Pause(vm *VM, paused bool) {
	if vm.resident {
		g.carry(vm, -1)
		defer g.carry(vm, +1)
	}
	if paused {
		if vm.ticking() {
			vm.done, vm.end = g.Progress(vm), workload.Forever
		}
		vm.pauses++
		return
	}
	vm.pauses--
	if vm.pauses == 0 && vm.state == workload.Busy {
		g.run(vm)
		if vm.hooked {
			g.hooks.Changed(vm, workload.Busy)
		}
	}
}

// RollBack sets a VM back to a lesser share of its work.
func (g *Grid) RollBack(vm *VM, kept float64) {
	g.forfeit(vm, g.Progress(vm)-kept)
	g.Pause(vm, true)
	vm.done = kept
	g.Pause(vm, false)
}

// output returns the work that a running VM does in a second, and the utility that it earns. Both count the
// time that the job would take on the fastest core, so a slow host adds nothing to either.
func (g *Grid) output(vm *VM) (work, utility float64) {
	job := vm.job()
	if vm.parent == none && job.Detail.Work == 0 {
		return float64(vm.used), vm.Utility()
	}
	share := float64(job.Length(g.Fastest, g.InMIPS)) / float64(max(g.RunTime(vm), 1))
	return float64(job.Demand.CPU) * share, vm.Utility() * share
}

// forfeit takes a share of a VM's work off the books, and the utility that it earned.
func (g *Grid) forfeit(vm *VM, share float64) {
	if share > 0 {
		seconds := share * vm.job().Length(g.Fastest, g.InMIPS).Seconds()
		g.Ledger.Correct(vm.Site(), ledger.Work, -seconds*float64(vm.job().Demand.CPU))
		g.Ledger.Correct(vm.Site(), ledger.Utility, -seconds*vm.Utility())
	}
}

// run sets the end of a busy VM from the work that it has left.
func (g *Grid) run(vm *VM) {
	left := g.RunTime(vm)
	if left == workload.Forever || vm.pauses > 0 {
		vm.end = workload.Forever
		return
	}
	if vm.done > 0 {
		left = time.Duration(math.Round(float64(left) * (1 - vm.done)))
	}
	g.endIn(vm, left)
}

// endIn makes a VM end when it has done the work of so long at full speed.
func (g *Grid) endIn(vm *VM, left time.Duration) {
	vm.end = g.timeOf(vm) + max(left, 0) // a slowed clock may have been rounded past its end
	if g.slowed(vm) {
		g.slow[vm.seat.Host].Schedule(vm.end, vmEnds, int64(vm.Ref()))
	} else {
		g.Clock.Schedule(vm.end, vmEnds, int64(vm.Ref()))
	}
}

// slowed reports whether a resident goes by a slowed host's clock.
func (g *Grid) slowed(vm *VM) bool {
	return len(g.slow) > 0 && g.Hosts[vm.seat.Host].rate != 1 && !g.Hosts[vm.seat.Host].keepsTime(vm)
}

// keepsTime reports whether a resident keeps to the grid's time however slow the host is. It does if its job has a
// series of use or of sizes, or if it has no GPU and only those can be slowed.
func (h *Host) keepsTime(vm *VM) bool {
	d := vm.job().Detail
	return d != nil && len(d.Usage)+len(d.Resizes) > 0 || h.group.capped && vm.reserved.GPU == 0
}

// timeOf returns the time on the clock that a resident goes by.
func (g *Grid) timeOf(vm *VM) time.Duration {
	if g.slowed(vm) {
		return g.slowTime(&g.Hosts[vm.seat.Host])
	}
	return g.Clock.Now
}

func (g *Grid) slowTime(h *Host) time.Duration {
	s := &g.slow[h.id]
	return s.Now + time.Duration(math.Round(float64(g.Clock.Now-s.since)*h.rate))
}

// pace gives a host the rate that its level and its load allow, and arranges the next end on it.
func (g *Grid) pace(h *Host) {
	if len(g.slow) == 0 {
		g.slow = make([]slowClock, len(g.Hosts))
	}
	s, rate := &g.slow[h.id], h.level.Speed/max(1, h.Load())
	if rate != h.rate {
		g.setRate(h, rate)
	}
	if due := g.nextSlowEnd(h); due < s.due {
		s.due = due
		g.Clock.Schedule(due, slowEndDue, int64(h.id))
	}
}

func (g *Grid) setRate(h *Host, rate float64) {
	s, was := &g.slow[h.id], g.Clock.Now
	if h.rate != 1 {
		was = g.slowTime(h)
	}
	changesClock := h.rate == 1 || rate == 1
	h.rate, s.Now, s.since = rate, was, g.Clock.Now
	if !changesClock {
		return
	}
	s.CopyFrom(&clock.Clock{Now: was})
	s.due = clock.Never
	for vm := range g.Pool(h.Site()).Residents(h) {
		if vm.ticking() && !h.keepsTime(vm) {
			g.endIn(vm, vm.end-was)
		}
	}
}

// nextSlowEnd returns the grid's time at which the next VM on a host would end at its present rate.
func (g *Grid) nextSlowEnd(h *Host) time.Duration {
	s := &g.slow[h.id]
	if s.Next() == clock.Never {
		return clock.Never
	}
	return max(g.Clock.Now, s.since+time.Duration(min(math.Ceil(float64(s.Next()-s.Now)/h.rate), float64(units.MaxTime))))
}

// endSlowed ends the next VM on a slowed host, unless the host has been slowed further since.
func (g *Grid) endSlowed(h *Host) {
	s := &g.slow[h.id]
	if s.due != g.Clock.Now {
		return
	}
	s.due = clock.Never
	g.mark(h, changed)
	if g.nextSlowEnd(h) == g.Clock.Now {
		e := s.Pop()
		if vm := g.Find(Ref(e.Key)); vm != nil && vm.seat.Host == h.id && vm.end == e.At {
			g.end(vm)
		}
	}
}
