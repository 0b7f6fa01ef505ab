package aware

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

func TestACrowdedPoolIsServedFromAShortlistNearlyAsWell(t *testing.T) {
	r, site, jobs := rand.New(rand.NewPCG(1, 2)), setup.Site{}, []workload.Job{}
	for range 300 {
		site.Hosts = append(site.Hosts, setup.HostGroup{Count: 1, Cores: float64(16 + r.IntN(32)),
			Power: power.Model{Curve: power.Curve{50, 80, 95, 105, 112, 118, 130, 150, 180, 220, 270}}})
	}
	for i := range 3000 {
		jobs = append(jobs, workload.Job{Arrival: time.Duration(i) * 4 * time.Second, Duration: time.Duration(1+r.IntN(4000)) * time.Second,
			Demand: workload.Resources{CPU: workload.Core * (1 + r.Int64N(8))}})
	}
	model, err := lifetime.Fit(jobs, 4*time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	energy := func(act func(a *policy, o *env.Observation) env.Action) float64 {
		a, e := &policy{Tracker: lifetime.NewTracker(model)}, env.New(env.Config{Grid: setup.Grid{Sites: []setup.Site{site}}})
		p := env.Watched(env.PolicyFunc(func(o *env.Observation) env.Action { return act(a, o) }), a)
		if err := e.Play(p, env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: 4 * time.Hour}); err != nil {
			t.Fatal(err)
		}
		return e.Summary().EnergyKWh
	}
	full := energy(func(a *policy, o *env.Observation) env.Action {
		cost := a.expectedWatts(o)
		return env.Action{Candidate: slices.MinFunc(differentHosts(o, nil), func(x, y int) int { return cmp.Compare(cost(o.Host(x)), cost(o.Host(y))) })}
	})
	most := 0
	short := energy(func(a *policy, o *env.Observation) env.Action {
		cost, rated := a.expectedWatts(o), 0
		best := a.search.Cheapest(o, differentHosts, func(h *env.Host) float64 { rated++; return cost(h) })
		most = max(most, rated)
		return env.Action{Candidate: best}
	})
	if most > 24 || short > 1.02*full {
		t.Errorf("rating up to %d hosts took %.2f kWh, and rating all %.2f", most, short, full)
	}
}
