package state

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/ledger"
)

// CostNames are the names of the Costs.
var CostNames = [...]string{"energy_j", "wait_s", "overload_s", "carbon_kg", "money", "migrations", "rejections", "deadlines_missed"}

// Costs are totals of the whole grid, counted as in a run's row of results.
type Costs [len(CostNames)]float64

// CostsSoFar returns the costs since the episode began.
func CostsSoFar(o *env.Observation) Costs {
	a := o.Sites().Totals()
	return Costs{
		a.Joules(),
		a.Sum(ledger.JobsWaiting) - a.Sum(ledger.JobsInherited),
		a.Sum(ledger.HostsOverloaded),
		a.Sum(ledger.CarbonRate) / 1000,
		a.Sum(ledger.CostRate),
		a.Count(ledger.Migrations),
		a.Count(ledger.JobsUnfit) + a.Count(ledger.JobsRefused) + a.Count(ledger.JobsExpired),
		a.Count(ledger.DeadlinesMissed),
	}
}
