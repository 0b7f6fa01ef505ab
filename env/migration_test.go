package env_test

import (
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// migrating is tenCores whose hosts go off when empty, with reviews every 100 s. A GiB takes 10 s to move
// and costs 1,000 J.
func migrating(hosts int) env.Config {
	c := tenCores(hosts)
	c.Agents, c.ReviewEvery = idleAfter(0), 100*sec
	c.Grid.Migration = setup.Migration{Budget: math.Inf(1), Bandwidth: 8 << 30 / 10, JoulesPerMB: 1e9 / (1 << 30), Slowdown: 0.1}
	return c
}

// script puts each job on a given host. It makes its moves, each a job and a host, at the first review, or
// for the job numbered by with if that is not 0.
type script struct {
	hosts    []int
	moves    [][2]int
	with     int64
	headroom float64
	refusal  error
}

func (s *script) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Migrate, Headroom: s.headroom}
}

func (s *script) plan(o *env.Observation) (plan []env.Move) {
	for _, m := range s.moves {
		for h := range o.Powered() {
			for vm := range o.Residents(h) {
				if vm.JobID() == int64(m[0]) {
					plan = append(plan, env.Move{VM: vm, To: m[1]})
				}
			}
		}
	}
	s.moves = nil
	return plan
}

func (s *script) Act(o *env.Observation) env.Action {
	switch {
	case o.Kind() == env.Migrate && s.with == 0 && s.moves != nil:
		plan := s.plan(o)
		if s.refusal = o.Check(plan, nil, 0); s.refusal == nil {
			return o.Plan(plan)
		}
		return o.Pass()
	case o.Kind() == env.Migrate:
		return o.Pass()
	case s.with > 0 && s.with == o.VM().JobID() && s.moves != nil:
		return env.Action{Candidate: s.hosts[s.with], Moves: s.plan(o)}
	case o.Allowed(s.hosts[o.VM().JobID()]):
		return env.Action{Candidate: s.hosts[o.VM().JobID()]}
	}
	return firstFit.Act(o)
}

// wantAbout allows for a bandwidth that is a whole number of bits a second.
func wantAbout(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-8*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantHosts(t *testing.T, rows *envtest.Rows, want ...int32) {
	t.Helper()
	got := make([]int32, len(rows.Jobs))
	for _, job := range rows.Jobs {
		got[job.JobID] = job.Host.Value
	}
	if !slices.Equal(got, want) {
		t.Errorf("the jobs ended on hosts %v, want %v", got, want)
	}
}

func TestWhatAMoveCosts(t *testing.T) {
	// Job 0, of 2 cores and 3 GiB, joins job 1, of 4 cores, at 100 s. Apart they draw 120 + 140 W, and
	// together 160 W. The move takes 30 s and costs 3,000 J.
	for name, c := range map[string]struct {
		change     func(*env.Config, *workload.Job)
		joules     float64
		lostCoreS  float64
		migrations int64
	}{
		"timed":   {func(*env.Config, *workload.Job) {}, 260*130 + 160*70 + 3000, 0.2 * 30, 1},
		"instant": {func(c *env.Config, _ *workload.Job) { c.Grid.Migration.Instant = true }, 260*100 + 160*100 + 3000, 0, 1},
		"the VM ends on the way": {func(_ *env.Config, j *workload.Job) { j.Duration = 110 * sec },
			260*110 + 140*90 + 3000, 0.2 * 10, 1},
		"its use falls to 1 core on the way": {func(_ *env.Config, j *workload.Job) {
			j.Detail = &workload.Detail{Usage: []workload.Usage{{After: 110 * sec, CPU: 1000}}}
		}, 260*110 + 250*20 + 150*70 + 3000, 0.2*10 + 0.1*20, 1},
		"it grows to 5 cores on the way": {func(_ *env.Config, j *workload.Job) {
			j.Detail = &workload.Detail{Resizes: []workload.Resize{{After: 110 * sec, Demand: vmJob(0, 0, 5, 3).Demand}}}
		}, 260*110 + 290*20 + 190*70 + 3000, 0.2*10 + 0.5*20, 1},
		"there is no budget": {func(c *env.Config, _ *workload.Job) { c.Grid.Migration.Budget = 0.49 }, 260 * 200, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			config, mover := migrating(2), vmJob(0, time.Hour, 2, 3)
			c.change(&config, &mover)
			s, _ := audited(t, config, &script{hosts: []int{0, 1}, moves: [][2]int{{0, 1}}}, until(200*sec, mover, vmJob(0, time.Hour, 4, 1)))
			wantAbout(t, "energy in joules", s.EnergyKWh*3.6e6, c.joules)
			wantAbout(t, "migration energy in joules", s.MigrationEnergyKWh*3.6e6, 3000*float64(c.migrations))
			coreS := s.EnergyBoundKWh * 3.6e6 / 20 // a core is at best 20 W
			wantAbout(t, "core seconds lost", *s.PDM*coreS, c.lostCoreS)
			if s.Migrations != c.migrations {
				t.Errorf("%d migrations, want %d", s.Migrations, c.migrations)
			}
		})
	}
}

func TestAMoveWaitsForItsHostToWake(t *testing.T) {
	c := migrating(2)
	hostsOf(&c).Power.Off.Wake = power.Change{Time: 20 * sec, Joules: 1000}
	s, _ := audited(t, c, &script{hosts: []int{0}, moves: [][2]int{{0, 1}}}, until(200*sec, vmJob(0, time.Hour, 2, 3)))
	// Host 0 wakes until 20 s and draws 120 W until 150 s. Host 1 wakes from 100 s, idles through the copy from
	// 120 s, and draws 120 W from 150 s.
	wantAbout(t, "energy in joules", s.EnergyKWh*3.6e6, 1000+120*130+1000+100*30+120*50+3000)
}

func TestAMoveHoldsRoomOnBothHosts(t *testing.T) {
	// The move of 6 cores lasts from 100 to 130 s, and until then neither host has room for 6 more.
	s, rows := audited(t, migrating(2), &script{hosts: []int{0, 0}, moves: [][2]int{{0, 1}}},
		until(200*sec, vmJob(0, time.Hour, 6, 3), vmJob(105*sec, time.Hour, 6, 1)))
	wantAbout(t, "the wait", s.WaitTotalS, 25)
	wantHosts(t, rows, 1, 0)
}

func TestANewcomerWaitsForAChainOfMoves(t *testing.T) {
	// Job 2 comes at 10 s and needs job 0's room, which needs job 1's. Job 1 takes 20 s to move, and job 0 30 s.
	for name, c := range map[string]struct {
		change     func(*env.Config, []workload.Job)
		wait       float64
		migrations int64
		hosts      []int32
	}{
		"timed":                 {func(*env.Config, []workload.Job) {}, 50, 2, []int32{1, 2, 0}},
		"instant":               {func(c *env.Config, _ []workload.Job) { c.Grid.Migration.Instant = true }, 0, 2, []int32{1, 2, 0}},
		"the first mover ends":  {func(_ *env.Config, j []workload.Job) { j[1].Duration = 15 * sec }, 5 + 30, 2, []int32{1, 1, 0}},
		"the second mover ends": {func(_ *env.Config, j []workload.Job) { j[0].Duration = 15 * sec }, 5, 1, []int32{0, 2, 0}},
		// All three steps are called off, and job 2 takes host 2 once that is repaired.
		"the far host fails": {func(c *env.Config, _ []workload.Job) {
			c.Grid.Faults.Outages = []setup.Outage{{At: 15 * sec, For: 60 * sec, Host: 2}}
		}, 65, 1, []int32{0, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			config := migrating(3)
			jobs := []workload.Job{vmJob(0, time.Hour, 6, 3), vmJob(0, time.Hour, 6, 2), vmJob(10*sec, time.Hour, 6, 1)}
			c.change(&config, jobs)
			s, rows := audited(t, config, &script{hosts: []int{0, 1, 0}, with: 2, moves: [][2]int{{0, 1}, {1, 2}}}, until(90*sec, jobs...))
			wantAbout(t, "the wait", s.WaitTotalS, c.wait)
			wantHosts(t, rows, c.hosts...)
			if s.Migrations != c.migrations {
				t.Errorf("%d migrations, want %d", s.Migrations, c.migrations)
			}
		})
	}
}

func TestWhyAPlanIsRefused(t *testing.T) {
	swap := [][2]int{{0, 1}, {1, 0}}
	for name, c := range map[string]struct {
		moves   [][2]int
		instant bool
		budget  float64
		want    error
	}{
		"a timed swap":            {swap, false, 1, migration.ErrCyclic},
		"an instant swap":         {swap, true, 1, nil},
		"past the budget":         {swap, true, 0.5, migration.ErrBudget},
		"two for the room of one": {[][2]int{{0, 2}, {1, 2}}, true, 1, migration.ErrNoFit},
		"to its own host":         {[][2]int{{0, 2}, {1, 1}}, false, 1, migration.ErrNoFit},
	} {
		t.Run(name, func(t *testing.T) {
			config, p := migrating(3), &script{hosts: []int{0, 1}, moves: c.moves}
			config.Grid.Migration.Instant, config.Grid.Migration.Budget = c.instant, c.budget
			_, rows := audited(t, config, p, until(200*sec, vmJob(0, time.Hour, 6, 1), vmJob(0, time.Hour, 6, 1)))
			if !errors.Is(p.refusal, c.want) {
				t.Errorf("refused with %v, want %v", p.refusal, c.want)
			}
			if c.want == nil {
				wantHosts(t, rows, 1, 0)
			}
		})
	}
}

func TestWorkGoesOnAtTheSpeedOfTheNewHost(t *testing.T) {
	c := migrating(1)
	fast := *hostsOf(&c)
	fast.MIPS = 2000
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, fast)
	job := vmJob(0, 0, 1, 2)
	job.Detail = &workload.Detail{Work: 320_000}
	s, _ := audited(t, c, &script{hosts: []int{0}, moves: [][2]int{{0, 1}}}, until(workload.Forever, job))
	wantAbout(t, "the run time", *s.TurnaroundMeanS, 120+(320_000-120*1000)/2000)
}

func resizing(job workload.Job, cores ...int64) workload.Job {
	job.Detail = &workload.Detail{}
	for i, n := range cores {
		job.Detail.Resizes = append(job.Detail.Resizes, workload.Resize{After: time.Duration(i+1) * 10 * sec,
			Demand: grid.Resources{CPU: n, Memory: job.Demand.Memory}})
	}
	return job
}

func TestAVMGrowsAsFarAsItsHostHasRoom(t *testing.T) {
	// At 10 s job 0 wants 8 cores and gets 6. With 12 asked of 10, the last 20 s of job 1 take 24. Job 0 then
	// gets the rest before job 2 can.
	s, _ := audited(t, migrating(1), &script{hosts: []int{0, 0, 0}},
		until(50*sec, resizing(vmJob(0, time.Hour, 2, 1), 8000), vmJob(0, 30*sec, 4, 1), vmJob(20*sec, time.Hour, 3, 1)))
	wantJoules(t, s, 160*10+200*24+180*16)
	wantNear(t, "overload", *s.OverloadFraction, 24.0/50)
	wantNear(t, "reserved", *s.ReservedUtilization, (0.6*10+1*24+0.8*16)/50)
	wantNear(t, "the wait", s.WaitTotalS, 30)
}

func TestHeadroomAbsorbsResizesWithinItsBand(t *testing.T) {
	// With 25%, 4 cores reserve 5, and the band from 3 to 5 is closed. 6 cores reserve 7.5, and 9 all 10.
	s, _ := audited(t, migrating(1), &script{hosts: []int{0}, headroom: 0.25},
		until(50*sec, resizing(vmJob(0, time.Hour, 4, 1), 5000, 3000, 6000, 9000)))
	wantNear(t, "reserved", *s.ReservedUtilization, (0.5+0.5+0.5+0.75+1)/5)
	wantNear(t, "used", *s.Utilization, (0.4+0.5+0.3+0.6+0.9)/5)
}

func TestAVMThatOutgrowsEveryHostCanStillMove(t *testing.T) {
	_, rows := audited(t, migrating(2), &script{hosts: []int{0}, moves: [][2]int{{0, 1}}},
		until(200*sec, resizing(vmJob(0, time.Hour, 4, 1), 12_000)))
	wantHosts(t, rows, 1)
}

func TestAdmissionByUse(t *testing.T) {
	c := migrating(1)
	c.Grid.Overcommit = setup.Overcommit{ByUse: true, Memory: math.Inf(1)}
	job := vmJob(0, time.Hour, 8, 8)
	job.Detail = &workload.Detail{Usage: []workload.Usage{{CPU: 2000}, {After: 10 * sec, CPU: 6000}, {After: 30 * sec}}}
	// Two are let in at 2 cores each and grow to 12 in all, so a third waits until they fall to 0 at 30 s.
	late := job
	late.Arrival = 20 * sec
	s, _ := audited(t, c, firstFit, until(40*sec, job, job, late))
	wantJoules(t, s, 140*10+200*20+120*10)
	wantNear(t, "the wait", s.WaitTotalS, 10)
	wantNear(t, "shortfall", *s.ShortfallFraction, 2.0*20/(4*10+12*20+2*10))
}
