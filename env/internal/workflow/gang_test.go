package workflow_test

import (
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// gangAt returns a job whose parts, of so many cores each, run together for 100 s.
func gangAt(second time.Duration, cores ...int64) workload.Job {
	app := &workload.App{}
	for _, n := range cores {
		app.Components = append(app.Components, workload.Component{Demand: workload.Resources{CPU: n * workload.Core}, Site: workload.Anywhere})
	}
	return workload.Job{Arrival: second * time.Second, Duration: 100 * time.Second, Detail: &workload.Detail{App: app}}
}

func batchAt(second time.Duration, cores int64) workload.Job {
	return workload.Job{Arrival: second * time.Second, Duration: 100 * time.Second, Demand: workload.Resources{CPU: cores * workload.Core}}
}

func TestGangsStartTogetherAndNeverJam(t *testing.T) {
	outage := func(host int, at, length time.Duration) []setup.Outage {
		return []setup.Outage{{At: at * time.Second, For: length, Host: host}}
	}
	// Hosts have 4 cores. The monitor resubmits what has crashed after 10 s, to begin again.
	for name, c := range map[string]struct {
		hosts, nodes int
		jobs         []workload.Job
		outages      []setup.Outage
		ends         []float64 // of each job; 0 if it is unfit
	}{
		"one part waits for the other":      {2, 1, []workload.Job{batchAt(0, 4), gangAt(1, 4, 4)}, nil, []float64{100, 200}},
		"a wide job is cut into pieces":     {3, 1, []workload.Job{batchAt(0, 2), batchAt(1, 11), batchAt(2, 13)}, nil, []float64{100, 200, 0}},
		"its own parts are in the way":      {2, 1, []workload.Job{gangAt(0, 2, 2, 4)}, nil, []float64{100}},
		"parts that fit hosts but no nodes": {1, 2, []workload.Job{gangAt(0, 3, 1), gangAt(0, 2, 1, 1)}, nil, []float64{0, 100}},
		// The second gang takes the repaired host at 25 s, and must give it back at 30 s.
		"a junior gang takes the spare": {2, 1, []workload.Job{gangAt(0, 4, 4), gangAt(1, 4, 4)}, outage(1, 20, 5*time.Second), []float64{130, 230}},
		// Three hosts are left for two gangs of two. The second begins again when the first is through.
		"the first gang is left alone": {4, 1, []workload.Job{gangAt(0, 4, 4), gangAt(0, 4, 4)}, outage(3, 20, workload.Forever), []float64{100, 200}},
		// Each is left with one host, and the senior takes the other's.
		"both gangs lose a host for good": {4, 1, []workload.Job{gangAt(0, 4, 4), gangAt(0, 4, 4)},
			slices.Concat(outage(1, 20, workload.Forever), outage(3, 20, workload.Forever)), []float64{130, 230}},
	} {
		monitor := &recovery.Monitor{ReportEvery: 1e10, Misses: 1}
		config := env.Config{Agents: []env.Agent{monitor}, Grid: setup.Grid{Faults: setup.Faults{Outages: c.outages},
			Sites: []setup.Site{{Hosts: []setup.HostGroup{{Count: c.hosts, Cores: 4, MIPS: 1000, Nodes: c.nodes}}}}}}
		for i := range c.jobs {
			c.jobs[i].ID = int64(i)
		}
		_, rows, err := envtest.Play(config, heuristic.RoundRobin(), env.Episode{Workload: &workload.Workload{Jobs: c.jobs, Batch: true}, To: workload.Forever})
		ends := make([]float64, len(c.jobs))
		for _, job := range rows.Jobs {
			ends[job.JobID] = job.EndS.Value
		}
		if err != nil || !slices.Equal(ends, c.ends) {
			t.Errorf("%s: the jobs end at %v, want %v (%v)", name, ends, c.ends, err)
		}
	}
}
