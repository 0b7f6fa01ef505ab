package env_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/batch"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/power"
)

// withGPUs is tenCores, on from the start, with GPUs that draw 20 W idle and 120 W busy.
func withGPUs(hosts, gpus int) env.Config {
	c := tenCores(hosts)
	h := hostsOf(&c)
	h.Start, h.GPUs, h.GPUModel, h.Power.GPU = power.On, gpus, "A", power.GPU{Idle: 20, Busy: 120}
	return c
}

// gpuJob has one core.
func gpuJob(at, lasts time.Duration, thousandths int64) workload.Job {
	job := vmJob(at, lasts, 1, 1)
	job.Demand.GPU = thousandths
	return job
}

func wantStarts(t *testing.T, rows *envtest.Rows, want ...float64) {
	t.Helper()
	for _, job := range rows.Jobs {
		if job.StartS.Value != want[job.JobID] {
			t.Errorf("job %d starts at %v s, want %v", job.JobID, job.StartS.Value, want[job.JobID])
		}
	}
}

func TestRemaindersOfGPUsDoNotAddUp(t *testing.T) {
	s, rows := audited(t, withGPUs(1, 2), firstFit, until(workload.Forever, gpuJob(0, 10*sec, 600), gpuJob(0, 20*sec, 600), gpuJob(0, 5*sec, 400), gpuJob(0, 5*sec, 700)))
	// The third joins the first. From 5 s on 800 is free, but as 400 on each GPU.
	wantStarts(t, rows, 0, 0, 0, 10)
	// The host for 20 s, 40 core seconds, both GPUs busy for 15 s, then one.
	wantJoules(t, s, 100*20+10*40+2*120*15+(120+20)*5)
	wantNear(t, "the mean allocation", *s.GPUAllocationMean, (0.6*10+0.6*20+0.4*5+0.7*5)/(2*20))
}

func TestAJobRunsOnlyOnAModelThatItAllows(t *testing.T) {
	c := withGPUs(1, 1)
	other := *hostsOf(&c)
	other.GPUModel = "B"
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, other)
	allowing := func(models string) workload.Job {
		return detailed(gpuJob(0, sec, 100), workload.Detail{GPUModels: gpu.ParseModels(models)})
	}
	s, rows := audited(t, c, firstFit, until(workload.Forever, allowing("c | b"), allowing("C")))
	if s.JobsUnfit != 1 || rows.Jobs[1].JobID != 0 || rows.Jobs[1].Host.Value != 1 {
		t.Errorf("the jobs are %+v", rows.Jobs)
	}
}

func TestAPolicyMayNameTheGPUs(t *testing.T) {
	e := env.New(withGPUs(1, 3))
	o, err := e.ResetTo(until(workload.Forever, gpuJob(0, sec, 600), gpuJob(0, sec, 2000)))
	if err != nil {
		t.Fatal(err)
	}
	for _, try := range []struct {
		on   gpu.Set
		fits bool
	}{{0b1000, false}, {0b011, false}, {0b010, true}, {0b011, false}, {0b100, false}} {
		if _, err := e.Step(env.Action{GPUs: try.on}); (err == nil) != try.fits {
			t.Errorf("GPUs %b: %v", try.on, err)
		}
	}
	if gpus := o.GPUs(o.Host(0)); gpus.Free()[1] != 400 || gpus.Untouched() != 2 {
		t.Errorf("%v is free", gpus.Free())
	}
}

func TestAJobWithMoreGPUsThanAHostRunsAcrossHosts(t *testing.T) {
	episode := until(workload.Forever, gpuJob(0, 10*sec, 100), gpuJob(0, 10*sec, 4000), gpuJob(0, 10*sec, 5000))
	episode.Workload.Batch = true
	s, rows := audited(t, withGPUs(2, 2), firstFit, episode)
	wantStarts(t, rows, 0, 10, 0) // the last is unfit
	// Two hosts and four idle GPUs for 20 s, 20 core seconds, and 50 busy GPU seconds.
	wantJoules(t, s, (2*100+4*20)*20+10*20+100*50)
}

func TestThePiecesOfAWideJobKeepToItsModels(t *testing.T) {
	c := withGPUs(2, 2)
	other := *hostsOf(&c)
	other.GPUModel = "B"
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, other)
	onlyB := workload.Detail{GPUModels: gpu.ParseModels("B")}
	episode := until(workload.Forever, detailed(gpuJob(0, 10*sec, 4000), onlyB), detailed(gpuJob(0, sec, 1000), onlyB))
	episode.Workload.Batch = true
	// This policy places each piece by itself, and likes the first hosts best.
	_, rows := audited(t, c, heuristic.Lowest(func(*grid.Pool, *env.VM, int) float64 { return 0 }), episode)
	wantStarts(t, rows, 0, 10)
}

func TestACapSlowsOnlyTheJobsThatHaveAGPU(t *testing.T) {
	c := withGPUs(1, 2)
	hostsOf(&c).Power.Levels, hostsOf(&c).Level = []power.Level{{Speed: 0.8, Cap: true, GPU: power.GPU{Busy: 70}}}, 1
	s, _ := audited(t, c, firstFit, until(workload.Forever, gpuJob(0, 80*sec, 1000), vmJob(0, 40*sec, 2, 1)))
	wantNear(t, "the turnaround", *s.TurnaroundMeanS, (100+40)/2)
	wantJoules(t, s, (100+10+70+20)*100+20*40)
	wantNear(t, "the work", *s.WorkDoneCoreH*3600, 80+2*40)
}

func TestAMeasuredCapIsLinearBetweenItsPoints(t *testing.T) {
	v100, _ := power.FindGPU("v100")
	level := v100.Capped(137.5)
	wantNear(t, "the stretch", 1/level.Speed, (1.173+1.112)/2)
	wantNear(t, "the draw", level.GPU.Busy, 177*(0.796/1.173+0.806/1.112)/2)
}

func TestTheBoundCountsGPUs(t *testing.T) {
	c := withGPUs(3, 2)
	hostsOf(&c).Start = power.Off
	// Two shares of 600 need 1.2 GPUs, and so 0.6 of a host, though they take all of one.
	s, _ := audited(t, c, firstFit, until(100*sec, gpuJob(0, workload.Forever, 600), gpuJob(0, workload.Forever, 600)))
	wantJoules(t, s, (100+20+2*120)*100)
	wantNear(t, "the bound", s.EnergyBoundKWh*3.6e6, (0.6*100+20+1.2*120)*100)
}

func TestBackfillingKeepsAGPUFreeForTheHead(t *testing.T) {
	c := withGPUs(1, 2)
	c.Default = func() env.Policy { return firstFit }
	// The head wants a whole GPU. At 10 s 1,000 is free in all, but only at 20 s is one GPU. The fourth job would
	// go to that one and stay, so it waits; the fifth ends in time.
	_, rows := audited(t, c, batch.FCFS(batch.Defaults()), until(workload.Forever,
		gpuJob(0, 20*sec, 600), gpuJob(0, 50*sec, 500), gpuJob(0, 10*sec, 450), gpuJob(1*sec, 100*sec, 1000), gpuJob(2*sec, 100*sec, 400), gpuJob(3*sec, 5*sec, 400)))
	wantStarts(t, rows, 0, 0, 0, 20, 20, 3)
}

func TestAPlanMayNotMoveAGPU(t *testing.T) {
	c := withGPUs(2, 1)
	c.Grid.Migration = setup.Migration{Budget: 10, Instant: true}
	e := env.New(c)
	o, _ := e.ResetTo(until(workload.Forever, gpuJob(0, 9*sec, 100), gpuJob(sec, sec, 100)))
	first := o.VM()
	if _, err := e.Step(env.Action{}); err != nil {
		t.Fatal(err)
	}
	if _, err := e.Step(env.Action{Moves: []env.Move{{VM: first, To: 1}}}); err == nil || !strings.Contains(err.Error(), "holds a GPU") || o.Movables() != 0 {
		t.Errorf("the plan gives %v, and %d VMs can move", err, o.Movables())
	}
}

func TestAFillIsMeasuredAfterEachJob(t *testing.T) {
	c := withGPUs(1, 2)
	jobs := []workload.Job{gpuJob(0, 0, 600), gpuJob(0, 0, 0), gpuJob(0, 0, 600), gpuJob(0, 0, 800), gpuJob(0, 0, 400)}
	for objective, want := range map[string]float64{"allocation": -40, "gpu-watts": -(250 + 260 + 370) / (0.6 + 0.6 + 1.2)} {
		c.Objective, _ = policies.Builtin().Objective(objective)
		e := env.New(c)
		if err := e.Play(firstFit, env.Episode{Workload: workload.Filling(jobs, nil), To: workload.Forever, UntilPlaced: true}); err != nil {
			t.Fatal(err)
		}
		// 30% has come after the first two jobs, then 60, 100 and 120. The job of 800 is dropped.
		s, curve := e.Summary(), e.FillCurve()
		if len(curve) != 4 || curve[0].PowerW != 255 || curve[2].ArrivedPercent != 100 || curve[3].AllocatedPercent != 80 || s.JobsExpired != 1 {
			t.Errorf("the curve is %+v, and %d jobs were dropped", curve, s.JobsExpired)
		}
		wantNear(t, objective, s.Reward, want)
		wantNear(t, "the allocation at 100%", *s.FillAllocation, 0.6)
		wantNear(t, "the allocation at the end", *s.GPUAllocation, 0.8)
		wantNear(t, "the watts for a GPU", *s.PowerPerGPUW, (255+370)/(0.6+1.2))
		wantNear(t, "the draw at the end", *s.PowerEndW, 100+40+240)
	}
}

// Every rule meets shares, whole GPUs and wide jobs on unequal hosts, with the grid audited after each event.
func TestRulesKeepToTheGPUsOnRandomGrids(t *testing.T) {
	registry := policies.Builtin()
	names := registry.Names()
	for seed := range uint64(6 * len(names)) {
		r := rand.New(rand.NewPCG(seed, 20))
		c := withGPUs(1+r.IntN(20), 4)
		small, none := *hostsOf(&c), tenCores(2).Grid.Sites[0].Hosts[0]
		small.GPUs, small.GPUModel, small.Count, small.Start = 1, "B", 2, power.Off
		small.Power.Levels, small.Level = []power.Level{{Speed: 0.7, Cap: true, GPU: power.GPU{Busy: 60}}}, r.IntN(2)
		c.Grid.Sites[0].Hosts, c.Grid.Sites[0].Interleave = append(c.Grid.Sites[0].Hosts, small, none), r.IntN(2) == 0
		c.Grid.VMs = setup.VMs{Reuse: r.IntN(3) == 0, Boot: oneOf(r, 0, 5*sec)}
		c.Grid.Migration, c.ReviewEvery = setup.Migration{Budget: 5, Instant: r.IntN(2) == 0, Bandwidth: 1e9}, 50*sec
		c.Agents, c.Default = idleAfter(30*sec), func() env.Policy { return firstFit }
		var jobs []workload.Job
		for i := range 120 {
			job := vmJob(time.Duration(i)*4*sec, time.Duration(1+r.IntN(200))*sec, 1+r.Int64N(3), 1+r.Int64N(3))
			job.Demand.GPU = oneOf[int64](r, 0, 250, 400, 700, 1000, 1000, 2000, 5000)
			if job.Demand.GPU > 0 && job.Demand.GPU <= gpu.Whole && r.IntN(4) == 0 {
				job.Detail = &workload.Detail{GPUModels: gpu.ParseModels(oneOf(r, "A", "B"))}
			}
			jobs = append(jobs, job)
		}
		episode, name := until(workload.Forever, jobs...), names[seed%uint64(len(names))]
		episode.Workload.Batch = true
		maker, _ := registry.Resolve(name)
		if env.Suits(maker(), &c) != nil {
			continue
		}
		s, _, err := envtest.Play(c, maker(), episode)
		if err != nil || s.JobsCompleted != 120 || s.EnergyBoundKWh > s.EnergyKWh*(1+1e-9) {
			t.Errorf("seed %d, %s: %d jobs completed, with %v kWh and a bound of %v: %v", seed, name, s.JobsCompleted, s.EnergyKWh, s.EnergyBoundKWh, err)
		}
	}
}

func TestAFillLetsNobodyPutOffAJob(t *testing.T) {
	e := env.New(withGPUs(1, 2))
	jobs := workload.Filling([]workload.Job{gpuJob(0, 0, 600), gpuJob(0, 0, 600)}, nil)
	if err := e.Play(putOff{}, env.Episode{Workload: jobs, To: workload.Forever, UntilPlaced: true}); err != nil {
		t.Fatal(err)
	}
	if s := e.Summary(); s.JobsRunning != 2 || s.WaitTotalS != 0 {
		t.Errorf("%d jobs run, after waits of %g s", s.JobsRunning, s.WaitTotalS)
	}
}

// putOff passes wherever it may, and places on the first host.
type putOff struct{}

func (putOff) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Admit | env.Route, RouteOnArrival: true}
}

func (putOff) Act(o *env.Observation) env.Action {
	if last := o.Candidates() - 1; o.Allowed(last) {
		return env.Action{Candidate: last}
	}
	return env.Action{}
}
