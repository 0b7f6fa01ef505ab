package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// Penalties price bad service in energy. Each that is nil follows from P, the greatest draw of any host
// that the run has used, and is set so that the fault costs more than it can save.
type Penalties struct {
	WaitW      *float64 `yaml:"wait_w" min:"0"`      // for each job that waits; P, and nothing for a job with a deadline
	OverloadW  *float64 `yaml:"overload_w" min:"0"`  // for each overloaded host, and each host's worth of CPU not served; 10 P
	RefusalW   *float64 `yaml:"refusal_w" min:"0"`   // for the host time of work left undone, and an hour for a missed deadline; 2 P
	MigrationJ float64  `yaml:"migration_j" min:"0"` // for each migration, beyond the energy that it takes
}

// Books is an account of the grid or of one site, and the scenario's prices for bad service.
type Books struct {
	*grid.Account
	given  *Penalties
	used   *grid.Scale
	frugal grid.Scale // stands in until a host is used
	peak   float64    // watts of the hungriest host, used or not
}

func (e *Env) openBooks() {
	b := Books{Account: e.grid.Account(), given: &e.config.Penalties, used: e.grid.Scale(), peak: 1}
	for h := range e.grid.Specimens() {
		if b.frugal.CPU == 0 || h.Scale().Watts < b.frugal.Watts {
			b.frugal = h.Scale()
		}
		b.peak = max(b.peak, h.Scale().Watts)
	}
	e.books = b
}

func (b *Books) scale() *grid.Scale {
	if b.used.CPU == 0 {
		return &b.frugal
	}
	return b.used
}

// PenaltyKWh returns the price of the bad service so far.
func (b *Books) PenaltyKWh() float64 {
	scale, given := b.scale(), b.given
	waited, wait, overload, refusal := b.Sum(grid.JobsWaiting), scale.Watts, 10*scale.Watts, 2*scale.Watts
	if given.WaitW != nil {
		wait = *given.WaitW
	} else {
		waited -= b.Sum(grid.JobsDeferrable)
	}
	if given.OverloadW != nil {
		overload = *given.OverloadW
	}
	if given.RefusalW != nil {
		refusal = *given.RefusalW
	}
	joules := wait*waited + overload*(b.Sum(grid.HostsOverloaded)+b.Sum(grid.CPUShort)/scale.CPU) +
		refusal*(b.Count(grid.UnservedS)+b.Count(grid.BehindS)+3600*b.Count(grid.DeadlinesMissed)) +
		given.MigrationJ*b.Count(grid.Migrations)
	return joules / power.JoulesPerKWh
}

// overhead returns the host time, beyond its own length, that serving a job on a host could have cost:
// waking the host, booting, and the idle time after. It is at least an hour.
func (e *Env) overhead(h *Host) time.Duration {
	linger := e.config.Linger
	if linger > time.Hour {
		if linger = min(linger, e.horizon()-e.grid.Now()); h.Group().Start == power.On && e.config.Linger == workload.Forever {
			linger = 0 // it is on anyway
		}
	}
	return max(time.Hour, linger+3*e.delay(h))
}

// delay returns the longest that a job that is placed on a host may wait to start.
func (e *Env) delay(h *Host) time.Duration {
	off, sleep := &h.Group().Power.Off, &h.Group().Power.Sleep
	return e.config.Grid.VMs.Boot + max(off.Enter.Time+off.Wake.Time, sleep.Enter.Time+sleep.Wake.Time)
}

// switchingS returns the energy of waking a host and stopping it again, as seconds at its greatest draw.
func switchingS(h *Host) float64 {
	off, sleep := &h.Group().Power.Off, &h.Group().Power.Sleep
	return max(off.Enter.Joules+off.Wake.Joules, sleep.Enter.Joules+sleep.Wake.Joules) / max(h.Group().Power.Curve.Peak(), 1)
}

// horizon returns when the episode ends, or would if no job waited.
func (e *Env) horizon() time.Duration {
	if j := &e.journal; e.episode.To == workload.Forever && e.episode.Workload != nil && j.horizon == 0 {
		for _, job := range e.episode.Workload.Jobs {
			if j.horizon = max(j.horizon, job.Arrival); job.Duration != workload.Forever {
				j.horizon = max(j.horizon, job.Arrival+job.Duration)
			}
		}
	}
	if e.episode.To == workload.Forever {
		return max(e.journal.horizon, e.grid.Now())
	}
	return e.episode.To
}

// chargeUnserved charges for all of a job that was turned away or stranded, if the grid could have run it.
func (e *Env) chargeUnserved(vm *VM) {
	g, pieces := e.grid, e.grid.Pieces(vm)
	for _, p := range pieces {
		length := min(p.Length, units.MaxTime)
		if p.Length == workload.Forever {
			length = e.horizon() - g.Now()
		}
		g.Scale().Include(p.Host.Scale())
		g.Add(vm.Site(), grid.UnservedS, (length+e.overhead(p.Host)).Seconds()+switchingS(p.Host))
		g.Add(vm.Site(), grid.WorkUndone, length.Seconds()*float64(p.CPU))
		if e.episode.UntilPlaced {
			length = 0
		}
		e.journal.wouldEnd = max(e.journal.wouldEnd, g.Now()+e.delay(p.Host)+min(p.Before, units.MaxTime)+length)
	}
	if len(pieces) > 0 && !vm.Late() {
		g.Miss(vm)
	}
}

// chargeBehind charges a job, when time runs out, for what it would have done had it started on arrival,
// less what it did.
func (e *Env) chargeBehind(vm *VM) {
	g, age := e.grid, e.grid.Now()-vm.Arrival()
	for _, p := range g.Pieces(vm) {
		seconds := min(max(age-p.Before, 0), p.Length).Seconds() - p.Done*p.Length.Seconds()
		if p.Length == workload.Forever {
			seconds = vm.Waited(g.Now()).Seconds()
		}
		if vm.Inherited() {
			seconds = min(seconds, (g.Now() - e.episode.From).Seconds())
		}
		if seconds < 1e-6 { // less is rounding
			continue
		}
		g.Add(vm.Site(), grid.WorkUndone, seconds*float64(p.CPU))
		if !p.Placed {
			g.Scale().Include(p.Host.Scale())
			seconds += min(age, e.overhead(p.Host)).Seconds() + switchingS(p.Host)
		}
		g.Add(vm.Site(), grid.BehindS, seconds)
	}
	if _, started := vm.Started(); !started && vm.LatestStart() < g.Now() {
		g.Miss(vm)
	}
}

// chargeShortening charges for the time that the whole grid would have gone on drawing, had the jobs that
// were not served kept the run going. Their own price already covers the draw of one more host.
func (e *Env) chargeShortening() {
	g, peak := e.grid, max(e.books.scale().Watts, 1)
	short, draw := min(e.journal.wouldEnd, e.episode.To)-g.Now(), g.Account().Watts()
	if short <= 0 || draw == 0 {
		return
	}
	for site, config := range e.config.Grid.Sites {
		if share := g.Sites()[site].Account().Watts() / draw; share > 0 {
			g.Scale().Include(grid.Scale{Carbon: config.Carbon.Highest(), Price: config.Price.Highest()})
			g.Add(site, grid.BehindS, share*short.Seconds()*max(draw-peak, 0)/(2*peak))
		}
	}
}
