package ledger

import (
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// Objective is what an episode is judged by; greater is better. A step's reward is the change in it, so
// the rewards add up to its final value.
type Objective struct {
	Name  string
	Doc   string
	Value func(*Books) float64
}

// Penalties price bad service in energy. Each that is nil follows from P, the greatest draw of any host
// that the run has used, and is set so that the fault costs more than it can save.
type Penalties struct {
	WaitW      *float64 `yaml:"wait_w" min:"0"`      // for each job that waits; P, and nothing for a job with a deadline
	OverloadW  *float64 `yaml:"overload_w" min:"0"`  // for each overloaded host, and each host's worth of CPU not served; 10 P
	RefusalW   *float64 `yaml:"refusal_w" min:"0"`   // for the host time of work left undone, and an hour for a missed deadline; 2 P
	MigrationJ float64  `yaml:"migration_j" min:"0"` // for each migration, beyond the energy that it takes

	// LongWait is the wait from which the slowdown objective charges steeply. The default is three days.
	LongWait units.Duration `yaml:"long_wait,omitempty" min:"1s"`
}

// Books is an account of the grid or of one site, and the scenario's prices for bad service.
type Books struct {
	*Account
	given *Penalties
	scale *scale
}

// Books returns one of the ledger's accounts with these prices.
func (l *Ledger) Books(a *Account, given *Penalties) Books { return Books{a, given, &l.scale} }

// PenaltyKWh returns the price of the bad service so far.
func (b *Books) PenaltyKWh() float64 {
	peak, given := b.scale.watts, b.given
	waited, wait, overload, refusal := b.Sum(JobsWaiting), peak, 10*peak, 2*peak
	if given.WaitW != nil {
		wait = *given.WaitW
	} else if b.uncommon {
		waited -= b.Sum(JobsDeferrable)
	}
	if given.OverloadW != nil {
		overload = *given.OverloadW
	}
	if given.RefusalW != nil {
		refusal = *given.RefusalW
	}
	overloaded := 0.0
	if b.uncommon {
		overloaded = b.Sum(HostsOverloaded) + b.Sum(CPUShort)/max(b.scale.cpu, 1)
	}
	joules := wait*waited + overload*overloaded + refusal*(b.Count(UnservedS)+b.Count(BehindS)+3600*b.Count(DeadlinesMissed)) +
		given.MigrationJ*b.Count(Migrations)
	return joules / power.JoulesPerKWh
}

// Objectives returns the built-in objectives. The first is the default.
func Objectives() []Objective {
	return []Objective{
		{"energy", "minus kWh, penalties included",
			func(b *Books) float64 { return -b.Joules()/power.JoulesPerKWh - b.PenaltyKWh() }},
		{"wait", "minus seconds waited; a job not served counts as blocking 1,000 others for its run time",
			func(b *Books) float64 { return -b.Sum(JobsWaiting) - b.Count(BehindS) - 1000*b.Count(UnservedS) }},
		{"utility", "utility earned by useful work",
			func(b *Books) float64 { return b.Sum(Utility) }},
		{"carbon", "minus kg of CO2, with penalties at the highest intensity",
			func(b *Books) float64 { return -(b.Sum(CarbonRate) + b.scale.Carbon*b.PenaltyKWh()) / 1000 }},
		{"cost", "minus money for energy, with penalties at the highest price",
			func(b *Books) float64 { return -b.Sum(CostRate) - b.scale.Price*b.PenaltyKWh() }},
		{"slowdown", "minus the sum of bounded slowdowns, with a steep price on starving a job", slowdown},
		{"allocation", "in a fill, minus the percent of all GPUs that is not allocated once 100% has been asked for", allocation},
		{"gpu-watts", "in a fill, minus the watts for each allocated GPU while 10 to 80% has been asked for", wattsPerGPU},
	}
}
