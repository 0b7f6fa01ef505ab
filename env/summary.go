package env

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/power"
)

// baseline is an account's integrals at the end of the warm-up.
type baseline map[grid.Level]float64

func (e *Env) endWarmup() {
	read := func(a *grid.Account) {
		b := baseline{}
		for _, l := range []grid.Level{grid.HostsOn, grid.HostsOverloaded, grid.CPUOn, grid.CPUServed, grid.CPUShort,
			grid.CPUDemanded, grid.CPUReserved, grid.CPUMigrating, grid.Utility} {
			b[l] = a.Sum(l)
		}
		e.journal.warm = append(e.journal.warm, b)
	}
	read(e.grid.Account())
	for i := range e.grid.Sites() {
		read(e.grid.Sites()[i].Account())
	}
}

// measure reads an account over the time since the warm-up, or since the start if that is not over.
type measure struct {
	*grid.Account
	before  baseline
	seconds float64
}

func (e *Env) measure(a *grid.Account, index int) measure {
	m := measure{Account: a, seconds: power.Seconds(e.grid.Now() - e.episode.From)}
	if e.journal.warm != nil {
		m.before, m.seconds = e.journal.warm[index], m.seconds-e.config.Warmup.Seconds()
	}
	return m
}

func (m measure) sum(l grid.Level) float64        { return m.Sum(l) - m.before[l] }
func (m measure) mean(l grid.Level) *float64      { return ratio(m.sum(l), m.seconds) }
func (m measure) share(l, of grid.Level) *float64 { return ratio(m.sum(l), m.sum(of)) }
func (m measure) each(c, of grid.Count) *float64  { return ratio(m.Count(c), m.Count(of)) }
func (m measure) count(c grid.Count) int64        { return int64(m.Count(c)) }
func (m measure) kWh() float64                    { return m.Joules() / power.JoulesPerKWh }
func (m measure) rejected() int64 {
	return m.count(grid.JobsUnfit) + m.count(grid.JobsRefused) + m.count(grid.JobsExpired)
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
	m, sites := e.measure(e.grid.Account(), 0), e.config.Grid.Sites
	s := record.Summary{
		DurationS: power.Seconds(e.grid.Now() - e.episode.From), Decisions: e.journal.decisions,
		Objective: e.config.Objective.Name, Reward: e.Return(), TrueLifetimes: e.config.TrueLifetimes,

		EnergyKWh:           m.kWh(),
		EnergyBoundKWh:      m.Sum(grid.CPUDemanded) * e.bestWattsPerCPU() / power.JoulesPerKWh,
		CarbonKg:            onlyIf(slices.ContainsFunc(sites, hasCarbon), new(m.Sum(grid.CarbonRate)/1000)),
		Cost:                onlyIf(slices.ContainsFunc(sites, hasPrice), new(m.Sum(grid.CostRate))),
		HostsOnMean:         m.mean(grid.HostsOn),
		Utilization:         m.share(grid.CPUServed, grid.CPUOn),
		ReservedUtilization: m.share(grid.CPUReserved, grid.CPUOn),

		JobsArrived: m.count(grid.JobsArrived), JobsCompleted: m.count(grid.JobsCompleted),
		JobsRunning: int64(m.Level(grid.JobsRunning)), JobsWaiting: int64(m.Level(grid.JobsWaiting)),
		JobsRejected: m.rejected(), JobsUnfit: m.count(grid.JobsUnfit),
		JobsRefused: m.count(grid.JobsRefused), JobsExpired: m.count(grid.JobsExpired),

		WaitTotalS:      m.Sum(grid.JobsWaiting),
		WaitMeanS:       ratio(m.Sum(grid.JobsWaiting), m.Count(grid.JobsArrived)),
		TurnaroundMeanS: m.each(grid.TurnaroundS, grid.JobsCompleted),
		DeadlinesMissed: m.count(grid.DeadlinesMissed),
		UtilityRate:     onlyIf(e.journal.hasUtility, m.mean(grid.Utility)),
		HopsMean:        onlyIf(len(sites) > 1, m.each(grid.Forwards, grid.JobsArrived)),

		Migrations:         m.count(grid.Migrations),
		MigrationEnergyKWh: m.Count(grid.MigrationJoules) / power.JoulesPerKWh,
		OverloadFraction:   m.share(grid.HostsOverloaded, grid.HostsOn),
		ShortfallFraction:  m.share(grid.CPUShort, grid.CPUDemanded),
		PDM:                m.share(grid.CPUMigrating, grid.CPUDemanded),

		HostFailures: m.count(grid.HostFailures), Recoveries: m.count(grid.Recoveries), Restarts: m.count(grid.Restarts),
		LostWorkS: m.Count(grid.LostWorkS), RecoveryDelayMeanS: m.each(grid.RecoveryDelayS, grid.Recoveries),
		Snapshots: m.count(grid.Snapshots), SnapshotCostS: m.Count(grid.SnapshotCostS), ReplayedBytes: m.count(grid.ReplayedBytes),
		SnapshotEveryMeanS: m.each(grid.SnapshotWorkS, grid.Snapshots), ProcessMoves: m.count(grid.ProcessMoves),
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
	m := e.measure(s.Account(), 1+site)
	return record.Site{
		Site: int32(site), Name: s.Name(), Hosts: int32(s.HostCount()),
		EnergyKWh: m.kWh(), HostsOnMean: m.mean(grid.HostsOn), Utilization: m.share(grid.CPUServed, grid.CPUOn),
		JobsArrived: m.count(grid.JobsArrived), JobsCompleted: m.count(grid.JobsCompleted),
		JobsRejected: m.rejected(), JobsForwarded: m.count(grid.Forwards), WaitTotalS: m.Sum(grid.JobsWaiting),
		UtilityRate: onlyIf(e.journal.hasUtility, m.mean(grid.Utility)),
		CarbonKg:    onlyIf(hasCarbon(config), new(m.Sum(grid.CarbonRate)/1000)),
		Cost:        onlyIf(hasPrice(config), new(m.Sum(grid.CostRate))),
		Reward:      e.SiteReturn(site),
	}
}
