package env_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/power"
)

// rowsAt plays an episode up to the first decision that stop accepts, and returns the rows of a built-in set there.
func rowsAt(t *testing.T, name string, c env.Config, p env.Policy, episode env.Episode, stop func(*env.Observation) bool) (columns []string, rows [][]float32) {
	t.Helper()
	sets := env.FeatureSets()
	set := sets[slices.IndexFunc(sets, func(f env.Features) bool { return f.Name == name })]
	e := env.New(c)
	err := e.Begin(p, episode)
	o := e.Observation()
	for err == nil && (o.Kind() != set.Kind || !stop(o)) {
		_, err = e.Step(p.Act(o))
	}
	if err != nil {
		t.Fatal(err)
	}
	matrix := make([]float32, o.Candidates()*len(set.Columns))
	set.Fill(o, matrix)
	return set.Columns, slices.Collect(slices.Chunk(matrix, len(set.Columns)))
}

// wantColumns checks every column, by its name, against its value for each candidate.
func wantColumns(t *testing.T, columns []string, rows [][]float32, want map[string][]float64) {
	t.Helper()
	for i, name := range columns {
		if len(want[name]) != len(rows) {
			t.Fatalf("%s has %d rows, want %d", name, len(rows), len(want[name]))
		}
		for c, row := range rows {
			if !(math.Abs(float64(row[i])-want[name][c]) <= 1e-6) {
				t.Errorf("%s of candidate %d is %v, want %v", name, c, row[i], want[name][c])
			}
		}
	}
}

// passing takes one more kind of decision beside first-fit's, and passes there.
type passing env.Kind

func (p passing) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Kind(p)} }

func (p passing) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Place {
		return firstFit.Act(o)
	}
	return o.Pass()
}

func TestHostColumns(t *testing.T) {
	// Host 0 runs 3 cores and 4 GiB, and host 1 is off. Two more cores add 20 W or 120 W, of a peak of 200.
	episode := until(time.Hour, vmJob(0, time.Hour, 3, 4), vmJob(10*sec, time.Hour, 2, 1))
	columns, rows := rowsAt(t, "hosts", tenCores(2), firstFit, episode, func(o *env.Observation) bool { return o.Now() > 0 })
	wantColumns(t, columns, rows, map[string][]float64{
		"on": {1, 0}, "cpu_free": {0.7, 1}, "memory_free": {0.6, 1}, "load": {0.3, 0},
		"vm_cpu": {0.2, 0.2}, "vm_memory": {0.1, 0.1}, "added_watts": {20.0 / 200, 120.0 / 200}, "empty": {0, 1},
	})
}

func TestMovableVMColumns(t *testing.T) {
	c := tenCores(2)
	c.Grid.Migration, c.ReviewEvery, c.Grid.Overcommit.CPU = setup.Migration{Budget: 1, Instant: true}, 100*sec, 2
	// The first two share host 0, whose newest VM comes first. The third needs the memory of host 1, and leaving
	// would save all of its 160 W. A host may promise 20 cores.
	episode := until(time.Hour, vmJob(0, time.Hour, 3, 4), vmJob(40*sec, time.Hour, 2, 1), vmJob(90*sec, time.Hour, 6, 7))
	columns, rows := rowsAt(t, "vms", c, passing(env.Migrate), episode, func(*env.Observation) bool { return true })
	day := math.Log(1 + 86400)
	wantColumns(t, columns, rows, map[string][]float64{
		"vm_cpu": {0.1, 0.15, 0.3, 0}, "vm_memory": {0.1, 0.4, 0.7, 0}, "vm_load": {0.2, 0.3, 0.6, 0},
		"age":       {math.Log(61) / day, math.Log(101) / day, math.Log(11) / day, 0},
		"host_load": {0.5, 0.5, 0.6, 0}, "host_share": {0.5, 0.5, 1, 0}, "saved_watts": {20.0 / 200, 30.0 / 200, 160.0 / 200, 0},
	})
}

func TestSiteColumns(t *testing.T) {
	c := chain(t)
	steady := func(value float64) power.Signal {
		return power.Signal{Times: []time.Duration{0}, Values: []float64{value}, End: 2 * time.Hour}
	}
	for i := range c.Grid.Sites {
		c.Grid.Sites[i].Carbon, c.Grid.Sites[i].Price = steady(100*float64(i+1)), steady(0.05*float64(i+1))
	}
	// Site 0 runs 7 cores and queues 5 and 6. The last job is forwarded once, finds site 1 full too, and has not queued there.
	jobs := until(time.Hour, vmJob(0, time.Hour, 7, 1), vmJob(0, time.Hour, 9, 1), vmJob(sec, time.Hour, 5, 1),
		vmJob(sec, time.Hour, 6, 1), vmJob(10*sec, time.Hour, 4, 1))
	p := onArrival(func(o *env.Observation) env.Action {
		return env.Action{Candidate: []int{0, 1, 0, 0, 1}[o.VM().JobID()]}
	})
	p.needs.Reroutes = true
	columns, rows := rowsAt(t, "sites", c, p, jobs, func(o *env.Observation) bool { return o.VM().JobID() == 4 && o.Sites().Hops(o.VM()) == 1 })
	minute := math.Log(61)
	wantColumns(t, columns, rows, map[string][]float64{
		"here": {0, 1, 0, 0}, "latency": {math.Log(3) / minute, 0, math.Log(4) / minute, 0},
		"cpu_free": {0.3, 0.1, 1, 0}, "cpu_queued": {math.Log2(2.1), 0, 0, 0},
		"carbon": {0.1, 0.2, 0.3, 0}, "price": {0.05, 0.1, 0.15, 0}, "vm_cpu": {0.4, 0.4, 0.4, 0}, "hops": {1.0 / 16, 1.0 / 16, 1.0 / 16, 0},
	})
}

func TestQueueColumns(t *testing.T) {
	episode := until(time.Hour, vmJob(0, time.Hour, 3, 4), vmJob(50*sec, time.Hour, 2, 1))
	episode.Workload.Jobs[1].Utility = 9
	columns, rows := rowsAt(t, "queue", tenCores(1), passing(env.Admit), episode, func(o *env.Observation) bool { return o.QueueLen() == 2 })
	wantColumns(t, columns, rows, map[string][]float64{
		"vm_cpu": {0.3, 0.2, 0}, "vm_memory": {0.4, 0.1, 0}, "utility": {0, math.Log(10) / math.Log(101), 0},
		"waited": {math.Log(51) / math.Log(1+86400), 0, 0},
	})
}
