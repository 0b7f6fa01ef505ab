package faults_test

import (
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/power"
)

// failing plays an episode on hosts that draw 1 W while they work.
func failing(t *testing.T, hosts int, f setup.Faults, p env.Policy, to time.Duration, jobs ...workload.Job) record.Summary {
	t.Helper()
	monitor := &recovery.Monitor{}
	monitor.SetDefaults()
	group := setup.HostGroup{Count: hosts, Cores: 4, MIPS: 1000, Start: power.On, Power: power.Model{Curve: power.Curve{1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}}
	e := env.New(env.Config{Agents: []env.Agent{monitor}, Grid: setup.Grid{Faults: f, Sites: []setup.Site{{Hosts: []setup.HostGroup{group}}}}})
	if err := e.Play(p, env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: to}); err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

func TestOverlappingOutagesAddUp(t *testing.T) {
	// Host 0 is down from 10 to 70 s, and host 1 from 40 to 70 s.
	f := setup.Faults{Outages: []setup.Outage{{At: 10e9, For: 40e9, Host: 0}, {At: 40e9, For: 30e9, Host: setup.WholeSite}}}
	if s := failing(t, 2, f, heuristic.FirstFit{}, 100e9); math.Abs(s.EnergyKWh*3.6e6-(40+70)) > 1e-9 || s.HostFailures != 2 {
		t.Errorf("%g J and %d failures, want 110 and 2", s.EnergyKWh*3.6e6, s.HostFailures)
	}
}

func TestHazardsKeepTheirMeansUnderAnyPolicy(t *testing.T) {
	for _, shape := range []float64{0, 0.7, 3} {
		f := setup.Faults{Host: setup.Hazard{MTBF: 9 * time.Hour, Shape: shape, Repair: time.Hour}}
		// 100 hosts go through 100 cycles of 10 hours, and work for 90% of each.
		a := failing(t, 100, f, heuristic.FirstFit{}, 1000*time.Hour, batchAt(0, 1))
		b := failing(t, 100, f, heuristic.Random(), 1000*time.Hour, batchAt(0, 1), batchAt(5, 2))
		if math.Abs(float64(a.HostFailures)/1e4-1) > 0.05 || math.Abs(a.EnergyKWh/90-1) > 0.01 || a.HostFailures != b.HostFailures {
			t.Errorf("shape %g: %d and %d failures and %g kWh, want the same 10,000 or so and 90", shape, a.HostFailures, b.HostFailures, a.EnergyKWh)
		}
	}
}

func TestRepairsAloneDoNotKeepAnEpisodeGoing(t *testing.T) {
	endless := batchAt(0, 1)
	endless.Duration = workload.Forever
	f := setup.Faults{Host: setup.Hazard{MTBF: 9 * time.Hour, Repair: time.Hour}}
	if s := failing(t, 1000, f, heuristic.FirstFit{}, workload.Forever, endless, batchAt(3600, 1)); s.DurationS > 2*3600 || s.JobsRunning != 1 {
		t.Errorf("it ended after %g s with %d jobs running, want about 3,700 s and 1", s.DurationS, s.JobsRunning)
	}
}

func batchAt(second time.Duration, cores int64) workload.Job {
	return workload.Job{Arrival: second * time.Second, Duration: 100 * time.Second, Demand: workload.Resources{CPU: cores * workload.Core}}
}
