package heuristic_test

import (
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/power"
)

type vm struct{ candidate, cores, gib int }

// lastDecision places all but the last VM as given, on hosts of 10 cores and 10 GiB, and returns the
// decision for the last.
func lastDecision(t *testing.T, hosts, nodes int, vms ...vm) *env.Observation {
	t.Helper()
	curve := power.Curve{50, 80, 95, 105, 112, 118, 130, 150, 180, 220, 270}
	e := env.New(env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{
		{Count: hosts, Cores: 10, Memory: 10 << 30, Nodes: nodes, Power: power.Model{Curve: curve}}}}}}})
	var w workload.Workload
	for _, v := range vms {
		w.Jobs = append(w.Jobs, workload.Job{Duration: time.Hour, Demand: grid.Resources{CPU: int64(v.cores) * 1000, Memory: int64(v.gib) << 30}})
	}
	o, err := e.ResetTo(env.Episode{Workload: &w, To: time.Hour})
	for i := 0; err == nil && i < len(vms)-1; i++ {
		_, err = e.Step(env.Action{Candidate: vms[i].candidate})
	}
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestEachRuleOnACaseWorkedByHand(t *testing.T) {
	// A VM of 1 core and 2 GiB. Host 0 is off.
	//   host   free      left   added watts   dot product
	//    1     6,  3      6      118-112= 6    6+ 6 = 12
	//    2     2,  2      1      220-180=40    2+ 4 =  6
	//    3     9,  6     12       95- 80=15    9+12 = 21
	//    4     4,  9     10      150-130=20    4+18 = 22
	//    5     6,  3      6      118-112= 6    6+ 6 = 12
	for _, size := range []int{6, 60} { // the larger grid is searched through its index
		o := lastDecision(t, size, 1, vm{1, 4, 7}, vm{2, 8, 8}, vm{3, 1, 4}, vm{4, 6, 1}, vm{5, 4, 7}, vm{cores: 1, gib: 2})
		for name, c := range map[string]struct {
			policy env.Policy
			want   int
		}{
			"first-fit": {heuristic.FirstFit{PreferOn: true}, 1}, "first-fit of any": {heuristic.FirstFit{}, 0},
			"best-fit": {heuristic.BestFit(), 2}, "worst-fit": {heuristic.WorstFit(), 3},
			"least-power": {heuristic.LeastPower(), 1}, "dot-product": {heuristic.DotProduct(), 4},
			"least free memory": {heuristic.Lowest(func(p *grid.Pool, _ *env.VM, c int) float64 { return float64(p.Free(c).Memory) }), 2},
		} {
			if got := c.policy.Act(o).Candidate; got != c.want {
				t.Errorf("%s of %d hosts takes %d, want %d", name, size, got, c.want)
			}
		}
	}
}

func TestLeastPowerWakesAHostWhenThatIsCheaper(t *testing.T) {
	// 3 more cores add 270 - 150 = 120 W at 70% load, and 105 W on a host that is off.
	if got := heuristic.LeastPower().Act(lastDecision(t, 3, 1, vm{0, 7, 1}, vm{cores: 3})).Candidate; got != 1 {
		t.Errorf("takes %d, want 1", got)
	}
}

func TestBalanceFitEvensTheMostUnevenHost(t *testing.T) {
	// The nodes' rooms are 0.8 and 1 on host 0, and 0.4 and 0.8 on host 1.
	o := lastDecision(t, 3, 2, vm{0, 1, 1}, vm{2, 1, 3}, vm{3, 1, 1}, vm{cores: 1, gib: 1})
	if got := heuristic.BalanceFit().Act(o).Candidate; got != 3 {
		t.Errorf("takes %d, want 3", got)
	}
}

func TestRoundRobinSkipsFullHostsAndRandomReachesAllOthers(t *testing.T) {
	o := lastDecision(t, 4, 1, vm{1, 10, 1}, vm{cores: 1})
	turns, random, drawn := heuristic.RoundRobin(), heuristic.Random(), map[int]int{}
	for i := range 3000 {
		if got, want := turns.Act(o).Candidate, []int{0, 2, 3}[i%3]; got != want {
			t.Fatalf("turn %d takes %d, want %d", i, got, want)
		}
		drawn[random.Act(o).Candidate]++
	}
	if len(drawn) != 3 || min(drawn[0], drawn[2], drawn[3]) < 900 {
		t.Errorf("drew %v", drawn)
	}
}
