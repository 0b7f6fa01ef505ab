package heuristic_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/pabfd"
	"github.com/joulegym/joulegym/power"
)

// With this many sizes of host and VM the rules use their floors, which must hide no better host.
func TestRulesMatchAPlainSearchAmongUnequalHostsAndVMs(t *testing.T) {
	shares := func(r, of grid.Resources) (cpu, memory float64) {
		return float64(r.CPU) / float64(of.CPU), float64(r.Memory) / float64(of.Memory)
	}
	slack := func(h *env.Host, vm *env.VM) float64 {
		cpu, memory := shares(h.Free().Minus(vm.Reserved()), h.Limit())
		return cpu + memory
	}
	for name, rule := range map[string]struct {
		policy func() env.Policy
		score  func(*env.Host, *env.VM) float64
	}{
		"best-fit":    {heuristic.BestFit, slack},
		"worst-fit":   {heuristic.WorstFit, func(h *env.Host, vm *env.VM) float64 { return -slack(h, vm) }},
		"least-power": {heuristic.LeastPower, func(h *env.Host, vm *env.VM) float64 { return h.AddedWatts(vm.Used()) }},
		"pabfd": {func() env.Policy { return pabfd.New(pabfd.Options{Detect: "thr", Select: "mmt", P: 1}) },
			func(h *env.Host, vm *env.VM) float64 { return h.AddedWatts(vm.Used()) }},
		"dot-product": {heuristic.DotProduct, func(h *env.Host, vm *env.VM) float64 {
			cpu, memory := shares(vm.Reserved(), h.Limit())
			freeCPU, freeMemory := shares(h.Free(), h.Limit())
			return -cpu*freeCPU - memory*freeMemory
		}},
	} {
		for nodes := 1; nodes <= 2; nodes++ {
			r := rand.New(rand.NewPCG(1, 2))
			var site setup.Site
			for range 50 {
				site.Hosts = append(site.Hosts, setup.HostGroup{Count: 2, Cores: float64(20 + 2*r.IntN(20)), Memory: (40 + 2*r.Int64N(40)) << 30,
					Nodes: nodes, Start: power.On, Power: power.Model{Curve: power.Curve{50, 80, 95, 105, 112, 118, 130, 150, 180, 220, 270}}})
			}
			var w workload.Workload
			for i := range 3000 {
				w.Jobs = append(w.Jobs, workload.Job{Arrival: time.Duration(i) * time.Second, Duration: time.Duration(1+r.IntN(1000)) * time.Second,
					Demand: grid.Resources{CPU: 1000 * (1 + r.Int64N(12)), Memory: (1 + r.Int64N(20_000)) << 20}})
			}
			policy := rule.policy()
			checked := env.PolicyFunc(func(o *env.Observation) env.Action {
				best, least := env.Refuse, math.Inf(1)
				for c := range o.Size() {
					if score := rule.score(o.Host(c), o.VM()); o.Fits(o.VM(), c) && score < least-1e-11 {
						best, least = c, score
					}
				}
				a := policy.Act(o)
				if a.Candidate != best {
					t.Fatalf("%s, %d nodes, at %v: chose %d, not %d", name, nodes, o.Now(), a.Candidate, best)
				}
				return a
			})
			e := env.New(env.Config{Grid: setup.Grid{Sites: []setup.Site{site}}})
			if err := e.Play(checked, env.Episode{Workload: &w, To: time.Hour}); err != nil {
				t.Fatal(err)
			}
		}
	}
}
