package env_test

import (
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/power"
)

const sec = time.Second

var firstFit = heuristic.FirstFit{PreferOn: true}

// tenCores is hosts of 10 cores and 10 GiB that draw 100 W, and 10 W more for each busy core.
func tenCores(count int) env.Config {
	return env.Config{Grid: setup.Grid{Sites: []setup.Site{{Name: "lab", Hosts: []setup.HostGroup{{
		Type: "ten", Count: count, Cores: 10, MIPS: 1000, Memory: 10 << 30,
		Power: power.Model{Curve: power.Curve{100, 110, 120, 130, 140, 150, 160, 170, 180, 190, 200}},
	}}}}}}
}

func hostsOf(c *env.Config) *setup.HostGroup { return &c.Grid.Sites[0].Hosts[0] }

func idleAfter(d time.Duration) []env.Agent {
	return []env.Agent{&agents.IdleShutdown{After: units.Timer(d)}}
}

func vmJob(at, lasts time.Duration, cores, gib int64) workload.Job {
	return workload.Job{Arrival: at, Duration: lasts, Demand: grid.Resources{CPU: cores * workload.Core, Memory: gib << 30}}
}

func until(to time.Duration, jobs ...workload.Job) env.Episode {
	for i := range jobs {
		jobs[i].ID = int64(i)
	}
	return env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: to}
}

func audited(t *testing.T, c env.Config, p env.Policy, e env.Episode) (record.Summary, *envtest.Rows) {
	t.Helper()
	summary, rows, err := envtest.Play(c, p, e)
	if err != nil {
		t.Fatal(err)
	}
	return summary, rows
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantJoules(t *testing.T, s record.Summary, want float64) {
	t.Helper()
	wantNear(t, "energy in joules", s.EnergyKWh*3.6e6, want)
}
