package env

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/power"
)

// mark is a reading of an account at one instant.
type mark struct {
	grid.Reading
	at        time.Duration
	reward    float64
	decisions int64
}

func (e *Env) mark(a *grid.Account) mark {
	return mark{a.Read(), e.grid.Now(), e.Return(), e.journal.decisions}
}

func (e *Env) endWarmup() {
	e.journal.warm = []mark{e.mark(e.grid.Account())}
	for i := range e.grid.Sites() {
		e.journal.warm = append(e.journal.warm, e.mark(e.grid.Sites()[i].Account()))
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

func (m measure) total(l grid.Level) float64 { return m.to.Sum[l] - m.from.Sum[l] }
func (m measure) count(c grid.Count) float64 { return m.to.Count[c] - m.from.Count[c] }
func (m measure) sum(l grid.Level) float64   { return m.to.Sum[l] - m.warm.Sum[l] }
func (m measure) mean(l grid.Level) *float64 {
	return ratio(m.sum(l), power.Seconds(m.to.at-m.warm.at))
}
func (m measure) share(l, of grid.Level) *float64 { return ratio(m.sum(l), m.sum(of)) }
func (m measure) each(c, of grid.Count) *float64  { return ratio(m.count(c), m.count(of)) }
func (m measure) kWh() float64                    { return (m.to.Joules - m.from.Joules) / power.JoulesPerKWh }

// cohort is the books of the jobs that arrived in one window.
type cohort struct {
	completed, running, waiting, unfit, refused, expired, late int64
	waitS, turnaroundS, hops                                   float64
}

func (m measure) cohort() cohort {
	whole := func(c grid.Count) int64 { return int64(m.count(c)) }
	return cohort{completed: whole(grid.JobsCompleted), unfit: whole(grid.JobsUnfit), refused: whole(grid.JobsRefused),
		expired: whole(grid.JobsExpired), late: whole(grid.DeadlinesMissed), waitS: m.total(grid.JobsWaiting) - m.total(grid.JobsInherited),
		turnaroundS: m.count(grid.TurnaroundS), hops: m.count(grid.Forwards)}
}

// enrol adds a job, as it stands now, to the cohort of its window.
func (e *Env) enrol(cohorts []cohort, vm *VM, rejected bool) []cohort {
	if cohorts == nil {
		cohorts = make([]cohort, len(e.episode.Cuts)+1)
	}
	window, _ := slices.BinarySearch(e.episode.Cuts, vm.Arrival()+1)
	c, now := &cohorts[window], e.grid.Now()
	c.waitS, c.hops = c.waitS+power.Seconds(vm.Waited(now)), c.hops+float64(vm.Hops())
	if vm.Late() {
		c.late++
	}
	switch {
	case rejected:
		*[]*int64{&c.unfit, &c.refused, &c.expired}[vm.Rejection()-grid.JobsUnfit]++
	case vm.State().Waiting():
		c.waiting++
	case vm.State().Running():
		c.running++
	default:
		c.completed++
		c.turnaroundS += power.Seconds(now - vm.Arrival())
	}
	return cohorts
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

func hasCarbon(s grid.SiteConfig) bool { return s.Carbon.Present() }
func hasPrice(s grid.SiteConfig) bool  { return s.Price.Present() }

// Summary returns the outcome of the episode so far.
func (e *Env) Summary() record.Summary {
	m := e.measure(&mark{at: e.episode.From}, new(e.mark(e.grid.Account())), 0)
	jobs := m.cohort()
	for vm := range e.jobs {
		if !vm.Inherited() && vm.State().Waiting() {
			jobs.waiting++
		} else if !vm.Inherited() {
			jobs.running++
		}
	}
	s := e.summary(m, jobs)
	s.JobsInherited = e.journal.inherited
	return s
}

// Windows returns the outcome so far in the windows that the episode's cuts make. Figures of time go by
// time, and a job's by its arrival, so each total adds up to that of Summary.
func (e *Env) Windows() []record.Summary {
	j := &e.journal
	if len(e.episode.Cuts) == 0 {
		return []record.Summary{e.Summary()}
	}
	cohorts := make([]cohort, len(e.episode.Cuts)+1)
	copy(cohorts, j.cohorts)
	for vm := range e.jobs {
		if !vm.Inherited() {
			e.enrol(cohorts, vm, false)
		}
	}
	marks := slices.Concat([]mark{{at: e.episode.From}}, j.marks, slices.Repeat([]mark{e.mark(e.grid.Account())}, len(cohorts)-len(j.marks)))
	windows := make([]record.Summary, len(cohorts))
	for i := range windows {
		windows[i] = e.summary(e.measure(&marks[i], &marks[i+1], 0), cohorts[i])
	}
	windows[0].JobsInherited = j.inherited
	return windows
}

func (e *Env) summary(m measure, jobs cohort) record.Summary {
	sites, coreHour := e.config.Grid.Sites, 3600*e.grid.Core()
	rejected := jobs.unfit + jobs.refused + jobs.expired
	arrived := jobs.completed + jobs.running + jobs.waiting + rejected
	whole := func(c grid.Count) int64 { return int64(m.count(c)) }
	s := record.Summary{
		DurationS: power.Seconds(m.to.at - m.from.at), Decisions: m.to.decisions - m.from.decisions,
		Objective: e.config.Objective.Name, Reward: m.to.reward - m.from.reward, TrueLifetimes: e.config.TrueLifetimes,

		EnergyKWh:           m.kWh(),
		EnergyBoundKWh:      m.total(grid.CPUDemanded) * e.bestWattsPerCPU() / power.JoulesPerKWh,
		CarbonKg:            onlyIf(slices.ContainsFunc(sites, hasCarbon), new(m.total(grid.CarbonRate)/1000)),
		Cost:                onlyIf(slices.ContainsFunc(sites, hasPrice), new(m.total(grid.CostRate))),
		HostsOnMean:         m.mean(grid.HostsOn),
		Utilization:         m.share(grid.CPUServed, grid.CPUOn),
		ReservedUtilization: m.share(grid.CPUReserved, grid.CPUOn),

		JobsArrived: arrived, JobsCompleted: jobs.completed, JobsRunning: jobs.running, JobsWaiting: jobs.waiting,
		JobsRejected: rejected, JobsUnfit: jobs.unfit, JobsRefused: jobs.refused, JobsExpired: jobs.expired,
		WorkDoneCoreH: new(m.total(grid.Work) / coreHour), WorkUndoneCoreH: new(m.count(grid.WorkUndone) / coreHour),

		WaitTotalS:      jobs.waitS,
		WaitMeanS:       ratio(jobs.waitS, float64(arrived)),
		TurnaroundMeanS: ratio(jobs.turnaroundS, float64(jobs.completed)),
		DeadlinesMissed: jobs.late,
		UtilityRate:     onlyIf(e.journal.hasUtility, m.mean(grid.Utility)),
		HopsMean:        onlyIf(len(sites) > 1, ratio(jobs.hops, float64(arrived))),

		Migrations:         whole(grid.Migrations),
		MigrationEnergyKWh: m.count(grid.MigrationJoules) / power.JoulesPerKWh,
		OverloadFraction:   m.share(grid.HostsOverloaded, grid.HostsOn),
		ShortfallFraction:  m.share(grid.CPUShort, grid.CPUDemanded),
		PDM:                m.share(grid.CPUMigrating, grid.CPUDemanded),

		HostFailures: whole(grid.HostFailures), Recoveries: whole(grid.Recoveries), Restarts: whole(grid.Restarts),
		LostWorkS: m.count(grid.LostWorkS), RecoveryDelayMeanS: m.each(grid.RecoveryDelayS, grid.Recoveries),
		Snapshots: whole(grid.Snapshots), SnapshotCostS: m.count(grid.SnapshotCostS), ReplayedBytes: whole(grid.ReplayedBytes),
		SnapshotEveryMeanS: m.each(grid.SnapshotWorkS, grid.Snapshots), ProcessMoves: whole(grid.ProcessMoves),
	}
	if s.OverloadFraction != nil && s.PDM != nil {
		s.SLAV = new(*s.OverloadFraction * *s.PDM)
	}
	return s
}

func (e *Env) bestWattsPerCPU() float64 {
	best := math.Inf(1)
	for h := range e.grid.Specimens() {
		_, watts := h.Group().Power.Curve.Best()
		best = min(best, watts*h.PUE()/float64(h.Capacity().CPU))
	}
	return best
}

// SiteSummary returns one site's share of the episode so far.
func (e *Env) SiteSummary(site int) record.Site {
	s, config := &e.grid.Sites()[site], e.config.Grid.Sites[site]
	m := e.measure(&mark{at: e.episode.From}, new(e.mark(s.Account())), 1+site)
	jobs := m.cohort()
	return record.Site{
		Site: int32(site), Name: s.Name(), Hosts: int32(s.HostCount()),
		EnergyKWh: m.kWh(), HostsOnMean: m.mean(grid.HostsOn), Utilization: m.share(grid.CPUServed, grid.CPUOn),
		JobsArrived: int64(m.count(grid.JobsArrived)), JobsCompleted: jobs.completed,
		JobsRejected: jobs.unfit + jobs.refused + jobs.expired, JobsForwarded: int64(jobs.hops), WaitTotalS: jobs.waitS,
		UtilityRate: onlyIf(e.journal.hasUtility, m.mean(grid.Utility)),
		CarbonKg:    onlyIf(hasCarbon(config), new(m.total(grid.CarbonRate)/1000)),
		Cost:        onlyIf(hasPrice(config), new(m.total(grid.CostRate))),
		Reward:      e.SiteReturn(site),
	}
}
