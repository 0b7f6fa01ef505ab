package env

import (
	"time"

	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// This file charges for work that is left undone, so that leaving it is never a saving. Each charge takes the fate
// of the job's parents, if they did not complete, and returns the job's own.

// chargeUnserved charges for all of a job that was turned away or stranded, if the grid could have run it.
func (e *Env) chargeUnserved(vm *VM, parents precedence.Fate) precedence.Fate {
	if e.replaying || parents.Hopeless {
		return precedence.Fate{Hopeless: true}
	}
	l, j, now := &e.grid.Ledger, &e.journal, e.grid.Clock.Now
	j.pieces = e.world.Workflow.Pieces(j.pieces[:0], vm)
	fate := precedence.Fate{Hopeless: len(j.pieces) == 0}
	for _, p := range j.pieces {
		length := min(p.Length, units.MaxTime)
		if p.Length == workload.Forever {
			length = e.horizon() - now
		}
		l.Use(p.Host.Site(), p.Host.Peak(), p.Host.Capacity().CPU)
		l.Add(vm.Site(), ledger.UnservedS, (length+p.Transfer+e.overhead(vm, p.Host)).Seconds()+e.switchingS(p.Host))
		l.Add(vm.Site(), ledger.WorkUndone, length.Seconds()*float64(p.CPU))
		start := min(min(max(now, parents.End)+e.delay(p.Host), units.MaxTime)+min(p.Before+p.Transfer, units.MaxTime), units.MaxTime)
		fate.End = max(fate.End, min(start+length, units.MaxTime))
		if e.episode.UntilPlaced {
			length = 0
		}
		j.wouldEnd = max(j.wouldEnd, start+length)
	}
	if len(j.pieces) > 0 && vm.LatestStart() != workload.Forever && !startedLate(vm) {
		e.missDeadline(vm)
	}
	return fate
}

// chargeStranded charges a job that is left when nothing more can happen, unless it runs and is meant never to end.
func (e *Env) chargeStranded(vm *VM, parents precedence.Fate) precedence.Fate {
	if vm.State() == workload.Busy && e.grid.RunTime(vm) == workload.Forever {
		return precedence.Fate{Hopeless: true}
	}
	return e.chargeUnserved(vm, parents)
}

// chargeBehind charges a job, when time runs out, for what it would have done had neither it nor its ancestors
// ever waited, less what it did.
func (e *Env) chargeBehind(vm *VM, parents precedence.Fate) precedence.Fate {
	if parents.Hopeless {
		return parents
	}
	l, j, now := &e.grid.Ledger, &e.journal, e.grid.Clock.Now
	job, _ := e.grid.Job(vm)
	age := now - e.precedence.IdealStart(job)
	j.pieces = e.world.Workflow.Pieces(j.pieces[:0], vm)
	if parents.Unfinished && len(j.pieces) > 0 { // it arrives only now, so its slowdown would be 1 however late that is
		length := max(job.Length(e.grid.Fastest, e.grid.InMIPS), ledger.LeastRunTime)
		l.Add(vm.Site(), ledger.OtherSlowdown, max(float64(min(age, now-e.episode.From))/float64(length)-1, 0))
	}
	for _, p := range j.pieces {
		seconds := min(max(age-p.Before, 0), p.Length).Seconds() - p.Done*p.Length.Seconds()
		if p.Length == workload.Forever {
			seconds = (vm.Waited(now) + age - (now - vm.Arrival())).Seconds()
		}
		seconds = min(seconds, (now - e.episode.From).Seconds()) // an inherited job answers only for the span
		if seconds < 1e-6 {                                      // less is rounding
			continue
		}
		l.Add(vm.Site(), ledger.WorkUndone, seconds*float64(p.CPU))
		if !p.Placed {
			l.Use(p.Host.Site(), p.Host.Peak(), p.Host.Capacity().CPU)
			seconds += min(age, e.overhead(vm, p.Host)).Seconds() + e.switchingS(p.Host)
		}
		l.Add(vm.Site(), ledger.BehindS, seconds)
	}
	if _, started := vm.Started(); !started && vm.LatestStart() < now {
		e.missDeadline(vm)
	}
	return precedence.Fate{Hopeless: len(j.pieces) == 0}
}

// chargeShortening charges for what the whole grid would have gone on using, had the jobs that were not served
// kept the run going: its draw, and the stopping of its idle hosts. Their own price already covers the draw of
// one more host.
func (e *Env) chargeShortening() {
	l := &e.grid.Ledger
	short, draw, peak := min(e.journal.wouldEnd, e.episode.To)-e.grid.Clock.Now, e.books.Watts(), max(l.Peak(), 1)
	if short <= 0 || draw == 0 {
		return
	}
	hostsStop := e.config.linger() != workload.Forever
	for site := range e.grid.Sites {
		watts := l.Site(site).Watts()
		if watts <= 0 {
			continue
		}
		joules := watts / draw * short.Seconds() * max(draw-peak, 0)
		for i := range e.grid.Sites[site].Hosts {
			h := &e.grid.Sites[site].Hosts[i]
			if m := &e.grid.GroupOf(h).Power; h.On() && hostsStop {
				joules += max(m.Off.Enter.Joules, m.Sleep.Enter.Joules) * h.PUE()
			}
		}
		l.Use(site, 0, 0)
		l.Add(site, ledger.BehindS, joules/(2*peak)) // as host time at its default price
	}
}

func startedLate(vm *VM) bool {
	at, started := vm.Started()
	return started && at > vm.LatestStart()
}

// missDeadline counts the deadline of a job that has not started, and never will.
func (e *Env) missDeadline(vm *VM) {
	e.grid.Ledger.Tally(vm.Site(), vm.Arrival(), ledger.DeadlinesMissed, 1)
	if len(e.episode.Cuts) > 0 && !e.inherits(vm) {
		e.journal.cohorts = e.grown(e.journal.cohorts)
		e.journal.cohorts[e.windowAt(vm.Arrival())].late++
	}
}

// overhead returns the host time, beyond its own length, that serving a job on a host could have cost:
// waking the host, booting, and the idle time after. It is at least an hour.
func (e *Env) overhead(vm *VM, h *Host) time.Duration {
	linger := e.config.linger()
	endless := linger == workload.Forever
	if linger > time.Hour {
		linger = min(linger, e.horizon()-max(vm.Arrival(), e.episode.From))
		if e.grid.GroupOf(h).Start == power.On && endless {
			linger = 0 // it is on anyway
		}
	}
	// A served job pays for its delay three times: in energy, in waiting, and in being behind when time runs out.
	return max(time.Hour, linger+3*e.delay(h))
}

// delay returns the longest that a job may wait to start once it is placed, on this host or any that has been used.
func (e *Env) delay(h *Host) time.Duration {
	return e.config.Grid.VMs.Boot + e.grid.WorstCycle(h).Time
}

// switchingS returns the energy of waking such a host and stopping it again, as seconds at the greatest draw.
func (e *Env) switchingS(h *Host) float64 {
	return e.grid.WorstCycle(h).Joules / max(e.grid.Ledger.Peak(), 1)
}

// horizon returns when the episode ends, or would if no job waited.
func (e *Env) horizon() time.Duration {
	if j := &e.journal; e.episode.To == workload.Forever && j.horizon == 0 {
		for _, job := range e.episode.Workload.Jobs {
			j.horizon = max(j.horizon, job.EarliestStart())
			if job.Duration != workload.Forever {
				j.horizon = max(j.horizon, job.EarliestStart()+job.Duration)
			}
		}
	}
	if e.episode.To == workload.Forever {
		return max(e.journal.horizon, e.grid.Clock.Now)
	}
	return e.episode.To
}
