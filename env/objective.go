package env

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/power"
)

// Objective is what an episode is judged by; greater is better. A step's reward is the change in it, so
// the rewards add up to its final value.
type Objective struct {
	Name  string
	Doc   string
	Value func(*Books) float64
}

// Books is an account of the grid or of one site, and the scenario's prices for bad service.
type Books struct {
	*grid.Account
	prices
}

// Penalties price bad service in energy. Each that is nil follows from P, the greatest draw of any
// host, and is set so that the fault costs more than it can save.
type Penalties struct {
	WaitW      *float64 `yaml:"wait_w" min:"0"`      // for each job that waits, unless it has a deadline; P
	OverloadW  *float64 `yaml:"overload_w" min:"0"`  // for each overloaded host, and each host's worth of CPU not served; 10 P
	RefusalW   *float64 `yaml:"refusal_w" min:"0"`   // for the run time, plus an hour, of a job not served; for an hour, of a missed deadline; 2 P
	MigrationJ float64  `yaml:"migration_j" min:"0"` // for each migration, beyond the energy that it takes
}

type prices struct {
	wait, overload, refusal, migration float64
	peak                               float64 // watts of the hungriest host
	hostCPU                            float64 // of the smallest host
	carbon, price                      float64 // the worst for a kWh
}

func newPrices(g *grid.Grid, given Penalties) prices {
	p, peak := prices{migration: given.MigrationJ, hostCPU: math.Inf(1)}, 0.0
	for h := range g.Specimens() {
		peak, p.hostCPU = max(peak, h.Group().Power.Curve.Peak()*h.PUE()), min(p.hostCPU, float64(h.Capacity().CPU))
	}
	for _, s := range g.Config().Sites {
		p.carbon, p.price = max(p.carbon, highest(s.Carbon.Values)), max(p.price, highest(s.Price.Values))
	}
	p.peak = max(peak, 1)
	p.wait = *cmp.Or(given.WaitW, &peak)
	p.overload = *cmp.Or(given.OverloadW, new(10*peak))
	p.refusal = *cmp.Or(given.RefusalW, new(2*peak))
	return p
}

func highest(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Max(values)
}

// UnservedS returns the run time of the jobs that were refused, expired or stranded, and an hour more
// for each, which outweighs what waking a host for it would have cost.
func (b *Books) UnservedS() float64 {
	jobs := b.Count(grid.JobsRefused) + b.Count(grid.JobsExpired) + b.Count(grid.JobsStranded)
	return b.Count(grid.UnservedS) + 3600*jobs
}

// PenaltyKWh returns the price of the bad service so far.
func (b *Books) PenaltyKWh() float64 {
	joules := b.wait*(b.Sum(grid.JobsWaiting)-b.Sum(grid.JobsDeferrable)) +
		b.overload*(b.Sum(grid.HostsOverloaded)+b.Sum(grid.CPUShort)/b.hostCPU) +
		b.refusal*(b.UnservedS()+3600*b.Count(grid.DeadlinesMissed)) +
		b.migration*b.Count(grid.Migrations)
	return joules / power.JoulesPerKWh
}

// Energy is the default objective.
func Energy() Objective {
	return Objective{"energy", "minus kWh, penalties included", func(b *Books) float64 {
		return -b.Joules()/power.JoulesPerKWh - b.PenaltyKWh()
	}}
}

// Objectives returns the built-in objectives.
func Objectives() []Objective {
	return []Objective{
		Energy(),
		{"wait", "minus seconds waited; a job not served counts as blocking 1,000 others for its run time",
			func(b *Books) float64 { return -b.Sum(grid.JobsWaiting) - 1000*b.UnservedS() }},
		{"utility", "utility earned by running jobs",
			func(b *Books) float64 { return b.Sum(grid.Utility) }},
		{"carbon", "minus kg of CO2, with penalties at the highest intensity",
			func(b *Books) float64 { return -(b.Sum(grid.CarbonRate) + b.carbon*b.PenaltyKWh()) / 1000 }},
		{"cost", "minus money for energy, with penalties at the highest price",
			func(b *Books) float64 { return -b.Sum(grid.CostRate) - b.price*b.PenaltyKWh() }},
	}
}

// Return returns the sum of the episode's rewards so far.
func (e *Env) Return() float64 { return e.config.Objective.Value(&e.books) }

// SiteReturn returns one site's share of Return.
func (e *Env) SiteReturn(site int) float64 {
	books := &e.journal.siteBooks
	*books = Books{e.grid.Sites()[site].Account(), e.books.prices}
	return e.config.Objective.Value(books)
}
