package meta

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/internal/nearby"
)

// leaving is the seconds that a job must gain to leave its site.
const leaving = 1e-3

// routePlain sends a job that is no application to the site where it would end soonest, the first of equals.
// Past the nearest few sites, it reads the reports only of those that could be better if they were idle. With a
// price on energy, any site could be: it then stops after the most promising ones, if the best of them has room.
func (s *Scheduler) routePlain(o *env.Observation) int {
	vm, here := o.VM(), &s.sites[o.Site()]
	c := workload.Component{Demand: vm.Reserved(), Work: vm.Work()}
	if here.nearest == nil {
		here.nearest = s.promisingFirst(o)
	}
	quickest := computeTime(o, &c, s.fastest)
	best, least, waits := env.Refuse, math.Inf(1), true
	for i, number := range here.nearest {
		k, far := int(number), i >= manySites
		latency, gain := o.Sites().Path(o.Site(), k).Latency.Seconds(), leaving
		if i == 0 {
			gain = 0
		}
		if far && s.EnergyWeight == 0 && quickest+latency+gain >= least || s.EnergyWeight > 0 && i >= 2*manySites && !waits {
			break
		}
		seconds, share, price := s.estimate(o, &c, k)
		if far && seconds+latency+gain+price > least {
			continue
		}
		load := s.sites[k].load(o, k, s.typical)
		cost := seconds + load.wait(share) + latency + gain + o.Sites().ReturnTime(vm, k, 1).Seconds() + price
		if (cost < least || cost == least && k < best) && o.Allowed(k) {
			best, least, waits = k, cost, load.wait(share) > load.Staging
		}
	}
	if best != env.Refuse {
		s.remember(o, &c, best, true)
	}
	return best
}

// promisingFirst returns the sites, the deciding one first. The others go by latency, plus the price of a typical job.
func (s *Scheduler) promisingFirst(o *env.Observation) []int32 {
	sites := nearby.Sites(o, 0)
	if s.EnergyWeight == 0 {
		return sites
	}
	typical, costs := workload.Component{Demand: workload.Resources{CPU: int64(4 * o.Sites().CPUPerCore())}}, make([]float64, len(sites))
	for k := range costs {
		_, _, price := s.estimate(o, &typical, k)
		costs[k] = price + o.Sites().Path(o.Site(), k).Latency.Seconds()
	}
	slices.SortStableFunc(sites[1:], func(a, b int32) int { return cmp.Compare(costs[a], costs[b]) })
	return sites
}
