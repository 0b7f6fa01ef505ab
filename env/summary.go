package env

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// mark is a reading of an account at one instant.
type mark struct {
	ledger.Reading
	at                 time.Duration
	reward             float64
	decisions          int64
	watts, gpuReserved float64
}

func (e *Env) mark(a *ledger.Account) mark {
	return mark{a.Read(), e.grid.Clock.Now, e.Return(), e.journal.decisions, a.Watts(), a.Level(ledger.GPUReserved)}
}

func (e *Env) endWarmup() {
	e.journal.warm = []mark{e.mark(e.books.Account)}
	for i := range e.grid.Sites {
		e.journal.warm = append(e.journal.warm, e.mark(e.grid.Ledger.Site(i)))
	}
}

// measure is an account between two marks. Means and rates count from a third, at the end of the warm-up.
type measure struct{ from, warm, to *mark }

// measure takes the number of the account among the warm-up's marks.
func (e *Env) measure(from, to *mark, account int) measure {
	m := measure{from, from, to}
	if warm := e.journal.warm; warm != nil && warm[account].at >= to.at {
		m.warm = to
	} else if warm != nil && warm[account].at > from.at {
		m.warm = &warm[account]
	}
	return m
}

func (m measure) total(l ledger.Level) float64 { return m.to.Sum[l] - m.from.Sum[l] }
func (m measure) count(c ledger.Count) float64 { return m.to.Count[c] - m.from.Count[c] }
func (m measure) sum(l ledger.Level) float64   { return m.to.Sum[l] - m.warm.Sum[l] }
func (m measure) mean(l ledger.Level) *float64 {
	return ratio(m.sum(l), power.Seconds(m.to.at-m.warm.at))
}
func (m measure) share(l, of ledger.Level) *float64 { return ratio(m.sum(l), m.sum(of)) }
func (m measure) each(c, of ledger.Count) *float64  { return ratio(m.count(c), m.count(of)) }
func (m measure) kWh() float64                      { return (m.to.Joules - m.from.Joules) / power.JoulesPerKWh }

// cohort is the books of the jobs that arrived in one window.
type cohort struct {
	completed, running, waiting, unfit, refused, expired, late int64
	longestWait                                                time.Duration
	waitS, turnaroundS, slowdown, hops                         float64
}

func (m measure) cohort() cohort {
	whole := func(c ledger.Count) int64 { return int64(m.count(c)) }
	return cohort{completed: whole(ledger.JobsCompleted), unfit: whole(ledger.JobsUnfit), refused: whole(ledger.JobsRefused),
		expired: whole(ledger.JobsExpired), late: whole(ledger.DeadlinesMissed), waitS: m.total(ledger.JobsWaiting) - m.total(ledger.JobsInherited),
		turnaroundS: m.count(ledger.TurnaroundS), slowdown: m.count(ledger.Slowdown), hops: m.count(ledger.Forwards)}
}

// grown returns cohorts with one for each window.
func (e *Env) grown(cohorts []cohort) []cohort {
	return append(cohorts, make([]cohort, len(e.episode.Cuts)+1-len(cohorts))...)
}

// windowAt returns the number of the window that holds an instant.
func (e *Env) windowAt(at time.Duration) int {
	window, _ := slices.BinarySearch(e.episode.Cuts, at+1)
	return window
}

// enrol adds a job, as it stands now, to the cohort of its window.
func (e *Env) enrol(cohorts []cohort, vm *VM, outcome ledger.Count) {
	c, now := &cohorts[e.windowAt(vm.Arrival())], e.grid.Clock.Now
	c.waitS, c.hops = c.waitS+power.Seconds(vm.Waited(now)), c.hops+float64(e.world.Network.Hops(vm))
	c.longestWait = max(c.longestWait, vm.Waited(now))
	if startedLate(vm) {
		c.late++
	}
	switch {
	case outcome == completed:
		c.completed++
		c.turnaroundS += power.Seconds(now - vm.Arrival())
		c.slowdown += e.grid.Stay(vm).Slowdown()
	case outcome != unfinished:
		*[]*int64{&c.unfit, &c.refused, &c.expired}[outcome-ledger.JobsUnfit]++
	case vm.State().Waiting():
		c.waiting++
	default:
		c.running++
	}
}

func ratio(a, b float64) *float64 {
	if b == 0 {
		return nil
	}
	return new(a / b)
}

func onlyIf(defined bool, v *float64) *float64 {
	if !defined {
		return nil
	}
	return v
}

func hasCarbon(s setup.Site) bool { return s.Carbon.Present() }
func hasPrice(s setup.Site) bool  { return s.Price.Present() }

// Summary returns the outcome of the episode so far.
func (e *Env) Summary() record.Summary {
	m := e.measure(&mark{at: e.episode.From}, new(e.mark(e.books.Account)), 0)
	jobs := m.cohort()
	jobs.longestWait = e.grid.Ledger.LongestWait
	for vm := range e.jobs {
		if e.inherits(vm) {
			continue
		}
		jobs.longestWait = max(jobs.longestWait, vm.Waited(e.grid.Clock.Now))
		if vm.State().Waiting() {
			jobs.waiting++
		} else {
			jobs.running++
		}
	}
	s := e.summary(m, jobs, e.solveBounds(m))
	s.JobsInherited = e.journal.inherited
	addMakespans(&s, e.journal.makespans...)
	return s
}

// Windows returns the outcome so far in the windows that the episode's cuts make. Figures of time go by
// time, and a job's by its arrival, so each total adds up to that of Summary.
func (e *Env) Windows() []record.Summary {
	j := &e.journal
	if len(e.episode.Cuts) == 0 {
		return []record.Summary{e.Summary()}
	}
	cohorts := e.grown(slices.Clone(j.cohorts))
	for vm := range e.jobs {
		if !e.inherits(vm) {
			e.enrol(cohorts, vm, unfinished)
		}
	}
	marks := slices.Concat([]mark{{at: e.episode.From}}, j.marks, slices.Repeat([]mark{e.mark(e.books.Account)}, len(cohorts)-len(j.marks)))
	prices := e.solveBounds(e.measure(&marks[0], &marks[len(cohorts)], 0))
	windows := make([]record.Summary, len(cohorts))
	for i := range windows {
		windows[i] = e.summary(e.measure(&marks[i], &marks[i+1], 0), cohorts[i], prices)
		addMakespans(&windows[i], j.makespans.Get(i))
	}
	windows[0].JobsInherited = j.inherited
	return windows
}

func (e *Env) summary(m measure, jobs cohort, prices bounds) record.Summary {
	sites, coreHour := e.config.Grid.Sites, 3600.0*workload.Core
	if e.grid.InMIPS {
		coreHour = 3600 * float64(e.grid.Fastest)
	}
	rejected := jobs.unfit + jobs.refused + jobs.expired
	arrived := jobs.completed + jobs.running + jobs.waiting + rejected
	whole := func(c ledger.Count) int64 { return int64(m.to.Count[c]) - int64(m.from.Count[c]) }
	s := record.Summary{
		DurationS: power.Seconds(m.to.at - m.from.at), Decisions: m.to.decisions - m.from.decisions,
		Objective: e.config.Objective.Name, Reward: m.to.reward - m.from.reward, TrueLifetimes: e.config.TrueLifetimes || e.backfill.Peeked,

		EnergyKWh:           m.kWh(),
		PowerEndW:           new(m.to.watts),
		CarbonKg:            onlyIf(slices.ContainsFunc(sites, hasCarbon), new(m.total(ledger.CarbonRate)/1000)),
		Cost:                onlyIf(slices.ContainsFunc(sites, hasPrice), new(m.total(ledger.CostRate))),
		HostsOnMean:         m.mean(ledger.HostsOn),
		Utilization:         m.share(ledger.CPUServed, ledger.CPUOn),
		ReservedUtilization: m.share(ledger.CPUReserved, ledger.CPUOn),

		JobsArrived: arrived, JobsCompleted: jobs.completed, JobsRunning: jobs.running, JobsWaiting: jobs.waiting,
		JobsRejected: rejected, JobsUnfit: jobs.unfit, JobsRefused: jobs.refused, JobsExpired: jobs.expired,
		WorkDoneCoreH: new(m.total(ledger.Work) / coreHour), WorkUndoneCoreH: new(m.count(ledger.WorkUndone) / coreHour),

		WaitTotalS:      jobs.waitS,
		WaitMeanS:       ratio(jobs.waitS, float64(arrived)),
		TurnaroundMeanS: ratio(jobs.turnaroundS, float64(jobs.completed)),
		WaitMaxS:        onlyIf(arrived > 0, new(power.Seconds(jobs.longestWait))),
		SlowdownMean:    ratio(jobs.slowdown, float64(jobs.completed)),
		DeadlinesMissed: jobs.late,
		UtilityRate:     onlyIf(e.journal.hasUtility, m.mean(ledger.Utility)),
		HopsMean:        onlyIf(len(sites) > 1, ratio(jobs.hops, float64(arrived))),

		Migrations:         whole(ledger.Migrations),
		MigrationEnergyKWh: m.count(ledger.MigrationJoules) / power.JoulesPerKWh,
		OverloadFraction:   m.share(ledger.HostsOverloaded, ledger.HostsOn),
		ShortfallFraction:  m.share(ledger.CPUShort, ledger.CPUDemanded),
		PDM:                m.share(ledger.CPUMigrating, ledger.CPUDemanded),

		HostFailures: whole(ledger.HostFailures), Recoveries: whole(ledger.Recoveries), Restarts: whole(ledger.Restarts),
		LostWorkS: m.count(ledger.LostWorkS), RecoveryDelayMeanS: m.each(ledger.RecoveryDelayS, ledger.Recoveries),
		Snapshots: whole(ledger.Snapshots), SnapshotCostS: m.count(ledger.SnapshotCostS), ReplayedBytes: whole(ledger.ReplayedBytes),
		SnapshotEveryMeanS: m.each(ledger.SnapshotWorkS, ledger.Snapshots), ProcessMoves: whole(ledger.ProcessMoves),
	}
	addEnergyParts(&s, m, prices)
	e.addGPUs(&s, m)
	if s.OverloadFraction != nil && s.PDM != nil {
		s.SLAV = new(*s.OverloadFraction * *s.PDM)
	}
	return s
}

// siteSummary returns one site's share of the episode so far.
func (e *Env) siteSummary(site int) record.Site {
	config := e.config.Grid.Sites[site]
	m := e.measure(&mark{at: e.episode.From}, new(e.mark(e.grid.Ledger.Site(site))), 1+site)
	jobs := m.cohort()
	return record.Site{
		Site: int32(site), Name: config.Name, Hosts: int32(len(e.grid.Sites[site].Hosts)),
		EnergyKWh: m.kWh(), HostsOnMean: m.mean(ledger.HostsOn), Utilization: m.share(ledger.CPUServed, ledger.CPUOn),
		JobsArrived: int64(m.count(ledger.JobsArrived)), JobsCompleted: jobs.completed,
		JobsRejected: jobs.unfit + jobs.refused + jobs.expired, JobsForwarded: int64(jobs.hops), WaitTotalS: jobs.waitS,
		UtilityRate: onlyIf(e.journal.hasUtility, m.mean(ledger.Utility)),
		CarbonKg:    onlyIf(hasCarbon(config), new(m.total(ledger.CarbonRate)/1000)),
		Cost:        onlyIf(hasPrice(config), new(m.total(ledger.CostRate))),
		Reward:      e.SiteReturn(site),
	}
}
