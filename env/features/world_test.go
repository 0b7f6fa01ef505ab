package features_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// The tests share one world. A small host has 10 cores, 10 GiB and 1,000 of network. It draws 42 W and 4 W for
// each of 7 cores, then 20 W for each, so at its best load of 0.7 a whole host's work costs 100 W: the unit of
// watts. The large host has twice the resources, and draws three times as much.
//
//	host 0, small: VM a (5 cores, 2 GiB, 200) from 0 h
//	host 1, small: off, and takes 50 s to wake
//	host 2, large: VM b (4 cores, 8 GiB) from 4 h, and c (2 cores, 2 GiB) from 8 h
//	host 3, small: on and empty
//
// At 8 h come d (4 cores, 3 GiB, 100), which goes to host 3, and e (5 cores, 1 GiB), which goes to host 0.
// At 9 h there is a review of migrations.
func world() (env.Config, []workload.Job) {
	small := setup.HostGroup{Type: "small", Count: 2, Cores: 10, MIPS: 1000, Memory: 10 << 30, Network: 1000,
		Power: power.Model{Curve: power.Curve{42, 46, 50, 54, 58, 62, 66, 70, 90, 110, 130}}}
	large, spare := small, small
	small.Power.Off.Wake = power.Change{Time: 50 * time.Second, Joules: 1}
	large.Type, large.Count, large.Cores, large.Memory, large.Network = "large", 1, 20, 20<<30, 2000
	for i := range large.Power.Curve {
		large.Power.Curve[i] *= 3
	}
	spare.Count, spare.Start = 1, power.On
	c := env.Config{ReviewEvery: 9 * time.Hour, Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{small, large, spare}}},
		Migration: setup.Migration{Budget: 1, Instant: true, JoulesPerMB: 1}}}
	return c, []workload.Job{job(a, 0, size(5, 2, 200)), job(b, 4, size(4, 8, 0)), job(vmC, 8, size(2, 2, 0)), job(d, 8, size(4, 3, 100)), job(e, 8, size(5, 1, 0))}
}

// The VMs' job ids.
const a, b, vmC, d, e = 0, 1, 2, 3, 4

func size(cores, gib, network int64) workload.Resources {
	return workload.Resources{CPU: cores * workload.Core, Memory: gib << 30, Network: network}
}

func job(id int64, hour time.Duration, demand workload.Resources) workload.Job {
	return workload.Job{ID: id, Arrival: hour * time.Hour, Duration: 100 * time.Hour, Demand: demand}
}

// profile has VMs end at a steady rate of 0.1 an hour.
func profile() *features.Profile {
	return &features.Profile{Largest: size(8, 8, 0), Typical: slices.Repeat([]workload.Resources{size(1, 1, 0), size(2, 4, 0)}, 3),
		Lifetimes: &lifetime.Model{Nodes: []lifetime.Node{{Hazards: slices.Repeat([]float64{0.1}, 14)}}}}
}

// The chances that a VM still runs in 20 minutes, 2 hours, 10 hours and 2 days.
var r20m, r2h, r10h, r2d = math.Exp(-0.1 / 3), math.Exp(-0.2), math.Exp(-1), math.Exp(-4.8)

// hold is lifetime.Forecast.Hold for a chance.
func hold(runs float64) float64 { return -math.Log(1 - runs) }

// smallWaste and largeWaste are what a host draws at a load, beyond 100 W for a small host's worth of work.
func smallWaste(load float64) float64 { return max(0.42-0.6*load, load-0.7) }
func largeWaste(load float64) float64 { return max(1.26-0.8*load, 4*load-2.1) }

func squash(x float64) float64 { return x / (1 + math.Abs(x)) }

// script puts each job on the candidate listed for it, admits in order, and migrates nothing.
type script struct {
	kinds  env.Kind
	places []int
}

func (s script) Needs() env.Needs { return env.Needs{Kinds: s.kinds | env.Place} }

func (s script) Act(o *env.Observation) env.Action {
	switch o.Kind() {
	case env.Place:
		return env.Action{Candidate: s.places[o.VM().JobID()]}
	case env.Admit:
		return env.Action{}
	}
	return o.Pass()
}

// scene is an episode that was stopped at a decision, with a set that was filled at each of its decisions.
type scene struct {
	*features.Scene
	env *env.Env
	set env.Features
}

func playUntil(t *testing.T, name string, c env.Config, jobs []workload.Job, places []int, stop func(*env.Observation) bool) scene {
	t.Helper()
	sets, err := features.Find(features.Sets(), []string{name})
	if err != nil {
		t.Fatal(err)
	}
	memory, policy := &env.Memory{}, script{sets[0].Kind, places}
	s := scene{features.SceneOf(memory, profile()), env.New(c), sets[0].With(memory)}
	err = s.env.Begin(env.Watched(policy, memory), env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: 10 * time.Hour})
	for o := s.env.Observation(); err == nil && (o.Kind() != s.set.Kind || !stop(o)); _, err = s.env.Step(policy.Act(o)) {
		if s.Survey(o, false); o.Kind() == s.set.Kind {
			s.rows()
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// inWorld plays the shared world.
func inWorld(t *testing.T, name string, stop func(*env.Observation) bool) scene {
	t.Helper()
	c, jobs := world()
	return playUntil(t, name, c, jobs, []int{0, 2, 2, 3, 0}, stop)
}

func placing(job int64) func(*env.Observation) bool {
	return func(o *env.Observation) bool { return o.VM().JobID() == job }
}

func (s scene) rows() [][]float32 {
	o := s.env.Observation()
	matrix := make([]float32, o.Candidates()*len(s.set.Columns))
	s.set.Fill(o, matrix)
	return slices.Collect(slices.Chunk(matrix, len(s.set.Columns)))
}

// columns gives each column's value for each of some candidates.
type columns map[string][]float64

// times returns each value times a factor.
func times(factor float64, values ...float64) (products []float64) {
	for _, v := range values {
		products = append(products, factor*v)
	}
	return products
}

// want checks every column of the set for some candidates. A column that is zero for all of them proves nothing.
func (s scene) want(t *testing.T, candidates []int, want columns) {
	t.Helper()
	rows := s.rows()
	for i, name := range s.set.Columns {
		if len(want[name]) != len(candidates) || slices.Max(want[name]) == 0 && slices.Min(want[name]) == 0 {
			t.Fatalf("%s: the test expects %v", name, want[name])
		}
		for at, c := range candidates {
			if got, want := float64(rows[c][i]), want[name][at]; !(math.Abs(got-want) <= 2e-6+1e-4*math.Abs(want)) {
				t.Errorf("%s of candidate %d is %v, want %v", name, c, got, want)
			}
		}
	}
}
