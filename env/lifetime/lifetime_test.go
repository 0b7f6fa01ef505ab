package lifetime

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// twoKinds returns a job a minute: small ones that live about five minutes, and large ones a day.
func twoKinds(n int) []workload.Job {
	rng, jobs := rand.New(rand.NewPCG(1, 1)), make([]workload.Job, n)
	for i := range jobs {
		cpu, life := int64(1000), 5*time.Minute
		if rng.IntN(2) == 0 {
			cpu, life = 8000, 24*time.Hour
		}
		jobs[i] = workload.Job{Arrival: time.Duration(i) * time.Minute, Duration: time.Duration(float64(life) * (0.9 + rng.Float64()/5)),
			Demand: workload.Resources{CPU: cpu, Memory: cpu << 20}}
	}
	return jobs
}

func fit(t *testing.T, jobs []workload.Job, end time.Duration) *Model {
	t.Helper()
	m, err := Fit(jobs, end)
	if err == nil {
		err = m.Check()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheTreeTellsKindsApart(t *testing.T) {
	jobs := twoKinds(6000)
	m := fit(t, jobs, 100*time.Hour)
	for i, l := range replay(jobs, 100*time.Hour)[3000:3050] {
		runs := m.forecast(&l.traits)[0].Runs
		if large := jobs[3000+i].Demand.CPU > 1000; large && (runs[2] < 0.9 || runs[3] > 0.35) || !large && runs[0] > 0.05 {
			t.Errorf("a VM that lives %v is given %v", jobs[3000+i].Duration, runs)
		}
	}
}

func TestNothingAfterTheWindowIsRead(t *testing.T) {
	const end = 30 * time.Hour
	jobs := twoKinds(3000)
	changed := slices.Clone(jobs)
	for i, j := range changed {
		if j.Arrival+j.Duration >= end {
			changed[i].Duration = workload.Forever
		}
	}
	a, b := fit(t, jobs, end), fit(t, changed[:2500], end)
	if len(a.Nodes) < 3 || !reflect.DeepEqual(a.Nodes, b.Nodes) {
		t.Errorf("trees of %d and %d nodes differ, or have no split", len(a.Nodes), len(b.Nodes))
	}
}

func TestLifeTableByHand(t *testing.T) {
	// In the bin from 100 s to 200 s, one VM ends, one is cut off after a fifth of it, and one passes
	// through: 1.2 of 2.2 pass. A prior that lets half pass adds 5 of 10.
	lives := []life{{lived: 150 * time.Second, ended: true}, {lived: 120 * time.Second}, {lived: time.Hour, ended: true}}
	got := lifeTable(lives, slices.Repeat([]float64{36 * math.Ln2}, ageBins))[1]
	if want := -36 * math.Log(6.2/12.2); math.Abs(got-want) > 1e-9 {
		t.Errorf("hazard %g an hour, want %g", got, want)
	}
	// From age 50 s for 100 s: 50 s at 36 an hour and 50 s at 72, so the risk is 0.5 + 1.
	n := Node{Hazards: []float64{36, 72, 1000}}
	if got := n.survival(50*time.Second, 100*time.Second); math.Abs(got-math.Exp(-1.5)) > 1e-12 {
		t.Errorf("survival %g, want exp(-1.5)", got)
	}
}

func TestAnOldVMIsExpectedToStay(t *testing.T) {
	jobs := twoKinds(6000)
	for i := range jobs {
		jobs[i].Demand = workload.Resources{CPU: 1000} // so only its age tells
	}
	table := fit(t, jobs, 100*time.Hour).forecast(&traits{traitCPU: 1000, traitGap: 60})
	if young, old := table[0].Runs[1], table[ageBin(time.Hour)].Runs[1]; young < 0.3 || young > 0.7 || old < 0.95 {
		t.Errorf("chance of two more hours: %g when new, want about a half; %g after an hour, want about 1", young, old)
	}
}

func TestDegenerateDataStillFits(t *testing.T) {
	same := twoKinds(1000)
	for i := range same {
		same[i].Arrival, same[i].Duration = 0, time.Hour
	}
	for name, jobs := range map[string][]workload.Job{"none": nil, "one": same[:1], "all alike": same} {
		for _, f := range fit(t, jobs, 48*time.Hour).forecast(&traits{}) {
			if !(f.Runs[0] >= f.Runs[3] && f.Runs[3] >= 0 && f.Runs[0] <= 1) {
				t.Errorf("%s: %v", name, f.Runs)
			}
		}
	}
}
