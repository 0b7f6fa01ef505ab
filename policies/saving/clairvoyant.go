package saving

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/internal/shortlist"
)

// Clairvoyant is a yardstick for placement and power together: it knows when every job will end, though not
// what will arrive. It charges a host's idle draw to its jobs by a concave function of how full the host will
// be, and puts each job where that adds least over its life. Idle VMs are kept as by Spare, but by how full
// their hosts are about to be.
type Clairvoyant struct {
	Spare `yaml:",inline"`
	// Exponent is the power to which a host's fill is raised. Near 0 only keeping a host on for longer counts; near 1, only the room taken.
	Exponent float64 `yaml:"exponent" above:"0" max:"1"`
}

// ClairvoyantDefaults returns the options that did best on generated days that no figure is measured on.
func ClairvoyantDefaults() Clairvoyant {
	return Clairvoyant{Spare{Keep: units.Duration(25 * time.Minute)}, 0.8}
}

// Policy returns the policy with these options.
func (c Clairvoyant) Policy() env.Policy {
	return &clairvoyant{c, shortlist.Search{Most: 32}} // Each host takes long to rate.
}

type clairvoyant struct {
	Clairvoyant
	shortlist.Search
}

func (c *clairvoyant) Clone() env.Policy { return &clairvoyant{c.Clairvoyant, c.Search.Clone()} }

func (*clairvoyant) Hears() grid.EventKinds { return grid.Events(grid.Freed) }

// Needs returns the place and power decisions.
func (Clairvoyant) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Power, EachPiece: true} }

// Suits refuses a scenario that does not grant true lifetimes.
func (Clairvoyant) Suits(c *env.Config) error {
	if !c.TrueLifetimes {
		return errors.New("it needs to know when jobs end: add --set true_lifetimes=true")
	}
	return nil
}

// secondsLeft returns how long a VM's job has yet to run.
func secondsLeft(o *env.Observation, vm *env.VM) float64 {
	const horizon = 30 * 24 * time.Hour // later ends are all alike
	left, _ := o.Lifetime(vm)
	if at, started := vm.Started(); started {
		left -= o.Now() - at
	}
	return min(max(left, 0), horizon).Seconds()
}

// Act places a job, or answers a power decision.
func (c *clairvoyant) Act(o *env.Observation) env.Action {
	const soon = 180 // seconds
	if o.Kind() == env.Place {
		return env.Action{Candidate: c.Cheapest(o, unlikeHosts, c.joules(o))}
	}
	if q := o.Power(); q.Topic == powering.IdleVM {
		fill := func(held grid.Resources) float64 { return held.ShareOf(q.Host().Limit()) }
		return c.keep(o, overTime(o, q.Host(), soon, fill)/soon)
	}
	return c.Spare.Act(o)
}

// joules returns the cost of a host for the open decision's VM.
func (c Clairvoyant) joules(o *env.Observation) func(*env.Host) float64 {
	vm := o.VM()
	length := secondsLeft(o, vm)
	return func(h *env.Host) float64 {
		added := func(held grid.Resources) float64 {
			return math.Pow(held.Plus(vm.Reserved()).ShareOf(h.Limit()), c.Exponent) - math.Pow(held.ShareOf(h.Limit()), c.Exponent)
		}
		joules := (h.WattsAt(h.Used()+vm.Used())-h.WattsAt(h.Used())+o.AddedGPUWatts(vm, h))*length + h.WattsAt(0)*overTime(o, h, length, added)
		if !h.On() {
			joules += h.Group().Power.Rest(h.State()).Wake.Joules
		}
		return joules * h.PUE()
	}
}

// unlikeHosts appends the candidates that the VM fits, but only those of the first in a row of like hosts that are empty.
func unlikeHosts(o *env.Observation, candidates []int) []int {
	for c := o.NextFit(o.VM(), 0, grid.AllHosts); c >= 0; c = o.NextFit(o.VM(), c+1, grid.AllHosts) {
		candidates = append(candidates, c)
		if h := o.Host(c); c == h.Candidate()+h.Nodes()-1 {
			c += (o.Alike(h) - 1) * h.Nodes()
		}
	}
	return candidates
}

// overTime integrates a function of what a host's jobs will hold, over the coming seconds.
func overTime(o *env.Observation, h *env.Host, seconds float64, f func(held grid.Resources) float64) (sum float64) {
	type job struct {
		ends float64
		size grid.Resources
	}
	jobs, held, at := make([]job, 0, 32), grid.Resources{}, 0.0
	for vm := range o.Residents(h) {
		if vm.State() != workload.Idle {
			jobs, held = append(jobs, job{min(secondsLeft(o, vm), seconds), vm.Reserved()}), held.Plus(vm.Reserved())
		}
	}
	slices.SortFunc(jobs, func(a, b job) int { return cmp.Compare(a.ends, b.ends) })
	for _, j := range append(jobs, job{ends: seconds}) {
		if j.ends > at {
			sum += f(held) * (j.ends - at)
		}
		held, at = held.Minus(j.size), j.ends
	}
	return sum
}
