package env_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
)

func someJobs(seed uint64, n int) []workload.Job {
	r := rand.New(rand.NewPCG(seed, 0))
	jobs := make([]workload.Job, n)
	for i := range jobs {
		jobs[i] = vmJob(time.Duration(i)*10*sec, time.Duration(1+r.IntN(900))*sec, 1+r.Int64N(5), 1+r.Int64N(3))
	}
	return jobs
}

func begin(t *testing.T, c env.Config, episode env.Episode) (*env.Env, *env.Observation) {
	t.Helper()
	e := env.New(c)
	o, err := e.ResetTo(episode)
	if err != nil {
		t.Fatal(err)
	}
	return e, o
}

func finish(t *testing.T, e *env.Env, p env.Policy) record.Summary {
	t.Helper()
	if err := e.Finish(p); err != nil {
		t.Error(err)
	}
	return e.Summary()
}

func TestEndsComeBeforeTimersAndTimersBeforeArrivals(t *testing.T) {
	c := tenCores(2)
	c.Agents = idleAfter(300 * sec)
	var hosts []int
	var wasOn []bool
	watch := env.PolicyFunc(func(o *env.Observation) env.Action {
		a := firstFit.Act(o)
		hosts, wasOn = append(hosts, a.Candidate), append(wasOn, o.Host(a.Candidate).On())
		return a
	})
	audited(t, c, watch, until(workload.Forever, vmJob(0, 10*sec, 10, 1), vmJob(10*sec, 10*sec, 10, 1), vmJob(320*sec, sec, 1, 1)))
	if !slices.Equal(hosts, []int{0, 0, 0}) || !slices.Equal(wasOn, []bool{false, true, false}) {
		t.Errorf("placed on %v, which were on: %v", hosts, wasOn)
	}
}

func TestTheQueueKeepsItsOrderUnlessBackfillIsSet(t *testing.T) {
	for backfill, wait := range []float64{99 + 108, 99} {
		c := tenCores(1)
		c.Backfill = backfill
		s, _ := audited(t, c, firstFit, until(workload.Forever, vmJob(0, 100*sec, 6, 1), vmJob(sec, 10*sec, 10, 1), vmJob(2*sec, 10*sec, 1, 1)))
		wantNear(t, "wait", s.WaitTotalS, wait)
	}
}

func TestAJobThatFitsNoHostIsRejectedWithItsReason(t *testing.T) {
	s, rows := audited(t, tenCores(3), firstFit, until(workload.Forever, vmJob(0, sec, 11, 1), vmJob(0, sec, 1, 11), vmJob(0, sec, 10, 10)))
	if s.JobsRejected != 2 || s.JobsUnfit != 2 || s.JobsCompleted != 1 || rows.Jobs[0].Reason != "unfit" {
		t.Errorf("%d rejected, %d completed; the first is %+v", s.JobsRejected, s.JobsCompleted, rows.Jobs[0])
	}
}

func TestAVMAboveTheThresholdSpansItsHostsNodes(t *testing.T) {
	c := tenCores(1)
	hostsOf(&c).Nodes, hostsOf(&c).SplitAbove = 2, 3<<30
	e, o := begin(t, c, until(workload.Forever, vmJob(0, sec, 4, 4), vmJob(0, sec, 3, 1)))
	if mask := o.Mask(nil); !slices.Equal(mask, []bool{true, false}) {
		t.Fatalf("mask %v", mask)
	}
	if _, err := e.Step(env.Action{Candidate: 0}); err != nil {
		t.Fatal(err)
	}
	if want := (grid.Resources{CPU: 3000, Memory: 3 << 30}); o.Free(1).CPU != want.CPU || o.Free(0).Memory != want.Memory || !o.Allowed(1) {
		t.Errorf("the nodes have %v and %v free, want %v", o.Free(0), o.Free(1), want)
	}
}

func TestAJobThatArrivesInTheLastInstantIsInTheBooks(t *testing.T) {
	s, _ := audited(t, tenCores(1), firstFit, until(10*sec, vmJob(0, workload.Forever, 1, 1), vmJob(10*sec, workload.Forever, 1, 1)))
	if wantJoules(t, s, 110*10); s.JobsRunning != 2 {
		t.Errorf("%d jobs are running, want 2", s.JobsRunning)
	}
}

func TestTerminatedAndTruncatedAreDistinct(t *testing.T) {
	for to, want := range map[time.Duration]env.Result{workload.Forever: {Terminated: true}, 5 * sec: {Truncated: true}} {
		e, _ := begin(t, tenCores(1), until(to, vmJob(0, 10*sec, 1, 1)))
		got, err := e.Step(env.Action{})
		if got.Reward = 0; got != want || err != nil {
			t.Errorf("until %v: %+v, %v", to, got, err)
		}
		if _, err := e.Step(env.Action{}); !errors.Is(err, env.ErrDone) {
			t.Errorf("a step after the end: %v", err)
		}
	}
}

func TestAResetEnvEqualsAFreshOneAndEnvsRunSideBySide(t *testing.T) {
	c, episode := tenCores(20), until(workload.Forever, someJobs(1, 500)...)
	c.Agents = idleAfter(60 * sec)
	want, _ := audited(t, c, heuristic.Random(), episode)
	var group sync.WaitGroup
	for steps := range 8 {
		e, o := begin(t, c, until(time.Hour, someJobs(2, 300)...))
		group.Go(func() {
			for range steps * 30 {
				_, _ = e.Step(heuristic.Random().Act(o))
			}
			if err := e.Play(heuristic.Random(), episode); err != nil || !reflect.DeepEqual(e.Summary(), want) {
				t.Errorf("after %d steps of another episode: %v kWh, want %v; %v", steps*30, e.Summary().EnergyKWh, want.EnergyKWh, err)
			}
		})
	}
	group.Wait()
}

func TestACloneHasTheSameFutureAndLeavesTheOriginalAlone(t *testing.T) {
	c, episode := tenCores(20), until(workload.Forever, someJobs(1, 500)...)
	c.Agents, c.Grid.VMs.Reuse = idleAfter(60*sec), true
	want, _ := audited(t, c, heuristic.Random(), episode)
	e, o := begin(t, c, episode)
	for range 200 {
		_, _ = e.Step(heuristic.Random().Act(o))
	}
	if other := finish(t, e.Clone(), firstFit); other.EnergyKWh == want.EnergyKWh {
		t.Error("another policy in a clone gave the same energy")
	}
	for name, copied := range map[string]*env.Env{"the clone": e.Clone(), "the original": e} {
		if got := finish(t, copied, heuristic.Random()); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v kWh, want %v", name, got.EnergyKWh, want.EnergyKWh)
		}
	}
}

func TestAnImaginedEnvSeesNoRealFuture(t *testing.T) {
	for _, lifetime := range []time.Duration{50 * sec, time.Hour} {
		first := vmJob(0, lifetime, 4, 1)
		first.Detail = &workload.Detail{Usage: []workload.Usage{{After: 20 * sec, CPU: 0}}}
		c := tenCores(1)
		c.Grid.Faults.Outages = []setup.Outage{{At: 30 * sec, For: lifetime}}
		e, o := begin(t, c, until(workload.Forever, first, vmJob(10*sec, lifetime, 2, 1), vmJob(lifetime, sec, 1, 1)))
		_, _ = e.Step(env.Action{})
		if _, granted := o.Lifetime(o.VM()); granted {
			t.Error("the view shows a true lifetime")
		}
		imagined := o.Imagine(func(*env.VM) time.Duration { return 100 * sec }, nil)
		// 10 s as it was, then both VMs for the imagined 100 s.
		wantJoules(t, finish(t, imagined, firstFit), 140*10+160*100)
		if _, err := imagined.Reset(1); err == nil {
			t.Error("an imagined env can be reset to the real workload")
		}
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	for name, p := range map[string]env.Policy{"first-fit": firstFit, "best-fit": heuristic.BestFit(), "random": heuristic.Random()} {
		c := tenCores(40)
		c.Agents = idleAfter(60 * sec)
		e, o := begin(t, c, until(workload.Forever, someJobs(1, 20000)...))
		features := env.FeatureSets()[0]
		matrix, mask := make([]float32, 40*len(features.Columns)), make([]bool, 40)
		steps := func() {
			for range 3000 {
				features.Fill(o, matrix)
				o.Mask(mask[:0])
				if _, err := e.Step(p.Act(o)); err != nil {
					t.Fatal(err)
				}
			}
		}
		steps() // buffers grow to the size of the load
		if allocations := testing.AllocsPerRun(3, steps); allocations > 0 {
			t.Errorf("%s: %v allocations in 3,000 steps", name, allocations)
		}
	}
}

// The indexes are checked against plain scans, on hosts of several shapes and jobs of many sizes.
func TestIndexedSearchesEqualScans(t *testing.T) {
	key := func(p *grid.Pool, _ *env.VM, c int) float64 {
		if h := p.Host(c); h.On() {
			return float64(h.Free().CPU / 2000)
		}
		return math.Inf(1)
	}
	score := func(p *grid.Pool, vm *env.VM, c int) float64 {
		return key(p, vm, c) - float64(vm.Reserved().CPU*p.Host(c).Limit().CPU)/2e7
	}
	jobs := someJobs(3, 3000)
	for i := range jobs {
		jobs[i].Arrival /= 4
		jobs[i].Demand.Memory = jobs[i].Demand.Memory*2 + int64(i%40) // more sizes than a ranking keeps
	}
	for _, nodes := range []int{1, 2} {
		c := tenCores(90)
		big := *hostsOf(&c)
		big.Count, big.Cores, big.Nodes, big.SplitAbove = 15, 24, nodes, 4<<30
		c.Grid.Sites[0].Hosts, c.Grid.Sites[0].Interleave = append(c.Grid.Sites[0].Hosts, big), true
		c.Agents = idleAfter(sec)
		byCPU := grid.NewRanking(score)
		byCPU.ByCPU = true
		indexes := []func(*grid.Pool, *env.VM) int{grid.NewRanking(score).Best, byCPU.Best, grid.NewOrder(score, key).Best}
		for e, o := begin(t, c, until(workload.Forever, jobs...)); !e.Done(); {
			var fitting []int
			best, least := -1, math.Inf(1)
			for c, allowed := range o.Mask(nil) {
				if s := score(o.Pool, o.VM(), c); allowed && s < least {
					best, least = c, s
				}
				if allowed {
					fitting = append(fitting, c)
				}
			}
			if got := slices.Collect(o.Fitting(o.VM(), grid.AllHosts)); !slices.Equal(got, fitting) {
				t.Fatalf("at %v the index finds %v, and a scan %v", o.Now(), got, fitting)
			}
			for i, index := range indexes {
				if got := index(o.Pool, o.VM()); got != best {
					t.Fatalf("at %v index %d picks %d, and a scan %d", o.Now(), i, got, best)
				}
			}
			if _, err := e.Step(env.Action{Candidate: fitting[o.Rand().IntN(min(len(fitting), 3))]}); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestTwinHostsShareRowsThatEachWouldGet(t *testing.T) {
	c := tenCores(20)
	numa := *hostsOf(&c)
	numa.Count, numa.Nodes, numa.SplitAbove = 10, 2, 2<<30
	c.Grid.Sites[0].Hosts, c.Agents = append(c.Grid.Sites[0].Hosts, numa), idleAfter(60*sec)
	e, o := begin(t, c, until(workload.Forever, someJobs(1, 2000)...))
	shared, each, random := env.FeatureSets()[0], env.FeatureSets()[0], heuristic.Random()
	each.Anonymous = false
	got, want := make([]float32, 40*len(each.Columns)), make([]float32, 40*len(each.Columns))
	for !e.Done() {
		shared.Fill(o, got)
		if each.Fill(o, want); !slices.Equal(got, want) {
			t.Fatalf("at %v the rows are %v, not %v", o.Now(), got, want)
		}
		if _, err := e.Step(random.Act(o)); err != nil {
			t.Fatal(err)
		}
	}
}
