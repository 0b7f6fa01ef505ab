package meta

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/internal/nearby"
)

// leaving is the seconds that a job must gain to leave its site.
const leaving = 1e-3

// routePlain sends a job that is no application to the site where it would end soonest, the first of equals.
// Past the nearest few sites, it reads the reports only of those that could be better if they were idle.
func (s *Scheduler) routePlain(o *env.Observation) int {
	vm, here := o.VM(), &s.sites[o.Site()]
	c := workload.Component{Demand: vm.Reserved(), Work: vm.Work()}
	if here.nearest == nil {
		here.nearest = nearby.Sites(o, 0)
	}
	quickest := computeTime(o, &c, s.fastest)
	best, least := env.Refuse, math.Inf(1)
	for i, number := range here.nearest {
		k, far := int(number), i >= manySites
		latency, gain := o.Sites().Path(o.Site(), k).Latency.Seconds(), leaving
		if i == 0 {
			gain = 0
		}
		if far && quickest+latency+gain >= least {
			break
		}
		seconds, share, price := s.estimate(o, &c, k)
		if far && seconds+latency+gain+price > least {
			continue
		}
		load := s.sites[k].load(o, k, s.typical)
		cost := seconds + load.wait(share) + latency + gain + o.Sites().ReturnTime(vm, k, 1).Seconds() + price
		if (cost < least || cost == least && k < best) && o.Allowed(k) {
			best, least = k, cost
		}
	}
	if best != env.Refuse {
		s.remember(o, &c, best, true)
	}
	return best
}
