package env_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

func TestTwoJobsThatEachWantAllOfAHostTakeTwiceAsLong(t *testing.T) {
	c := tenCores(1)
	c.Grid.Overcommit.CPU = 2
	s, rows := audited(t, c, firstFit, until(workload.Forever, vmJob(0, 100*sec, 10, 1), vmJob(0, 100*sec, 10, 1)))
	wantFate(t, rows.Jobs, 0, 0, 0, 0, 200)
	wantFate(t, rows.Jobs, 1, 0, 0, 0, 200)
	wantJoules(t, s, 200*200)
	wantNear(t, "the bound", s.EnergyBoundKWh, s.EnergyKWh)

	// The first does 40 s alone and its other 60 in 120, and the second then has 40 s left.
	_, rows = audited(t, c, firstFit, until(workload.Forever, vmJob(0, 100*sec, 10, 1), vmJob(40*sec, 100*sec, 10, 1)))
	wantFate(t, rows.Jobs, 0, 0, 0, 0, 160)
	wantFate(t, rows.Jobs, 1, 0, 0, 40, 200)
}

// The first to end gives the host its full speed back, in an instant that is rounded to the nanosecond.
func TestJobsThatEndTogetherOnASlowedHostAllEnd(t *testing.T) {
	c := tenCores(1)
	c.Grid.Overcommit.CPU = 2
	for length := sec; length < sec+20; length++ {
		if s, _ := audited(t, c, firstFit, until(hour, vmJob(0, length, 6, 1), vmJob(0, length, 5, 1))); s.JobsCompleted != 2 {
			t.Errorf("of two jobs of %v, %d completed", length, s.JobsCompleted)
		}
	}
}

// tally adds up the share of its work that each VM is served, from the loads of the hosts alone, as a check on the
// grid's own account of progress.
type tally struct {
	since  time.Duration
	pace   map[grid.VMID]float64 // share of its work a second
	served map[grid.VMID]float64
	ended  []float64
}

func (a *tally) Clone() env.Agent { return a }

func (a *tally) Notice(w *agent.World, e *env.Event) {
	for id, pace := range a.pace {
		a.served[id] += pace * (w.Now() - a.since).Seconds()
	}
	if e.Kind == grid.Ended {
		a.ended = append(a.ended, a.served[e.VM.ID()])
		delete(a.served, e.VM.ID())
	}
	if e.Kind != agent.TimerFired { // to look again once all else in this instant has happened
		w.Routinely(1, 0)
	}
	a.since = w.Now()
	clear(a.pace)
	for i := range w.Hosts() {
		h := &w.Hosts()[i]
		for vm := range w.Pool(0).Residents(h) {
			if vm.State() == workload.Busy {
				a.pace[vm.ID()] = min(1, 1/h.Load()) / w.RunTime(vm).Seconds()
			}
		}
	}
}

func TestUnderAnyOvercommitACompletedJobHasHadAllItsWork(t *testing.T) {
	var slowed, moved, crashed int
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 17))
		c, episode := anyWorld(r)
		c.Grid.Overcommit = setup.Overcommit{CPU: oneOf(r, 1.2, 3, math.Inf(1)), Memory: oneOf(r, 2, math.Inf(1))}
		served := &tally{pace: map[grid.VMID]float64{}, served: map[grid.VMID]float64{}}
		c.Agents = append(idleAfter(20*sec), &recovery.Monitor{ReportEvery: units.Duration(5 * sec), Misses: 1, Resume: new(r.IntN(2) == 0)}, served)
		coreHours := 0.0
		for i := range episode.Workload.Jobs {
			job := &episode.Workload.Jobs[i]
			if job.Details().Work == 0 {
				job.Detail = nil // a job with a series keeps to the clock
			}
			if job.Detail == nil && r.IntN(5) == 0 {
				part := workload.Component{Demand: job.Demand, Site: workload.Anywhere}
				job.Detail = &workload.Detail{App: &workload.App{Class: oneOf(r, workload.Concurrent, workload.Pipeline), Components: []workload.Component{part, part}}}
				job.Demand = job.Demand.Times(2)
			}
			coreHours += job.Length(2000, false).Hours() * float64(job.Demand.CPU) / workload.Core
		}
		episode.Seed = int64(seed)
		s, _ := audited(t, c, oneOf[env.Policy](r, firstFit, shuffler{}), episode)
		if s.JobsCompleted != s.JobsArrived || s.EnergyKWh < s.EnergyBoundKWh || math.Abs(*s.WorkDoneCoreH-coreHours) > 1e-6*coreHours {
			t.Errorf("seed %d: %d of %d jobs completed, with %v core hours of %v, on %v kWh with a bound of %v",
				seed, s.JobsCompleted, s.JobsArrived, *s.WorkDoneCoreH, coreHours, s.EnergyKWh, s.EnergyBoundKWh)
		}
		for _, share := range served.ended {
			if share < 1-1e-6 || share > 1+1e-6 && s.HostFailures == 0 {
				t.Errorf("seed %d: a VM ended when it had been served %v of its work", seed, share)
			}
		}
		slowed, moved, crashed = slowed+int(math.Ceil(*s.OverloadFraction)), moved+int(min(s.Migrations, 1)), crashed+int(min(s.Recoveries, 1))
	}
	if min(slowed, moved, crashed) < 30 {
		t.Errorf("only %d runs had overload, %d moves and %d crashes", slowed, moved, crashed)
	}
}
