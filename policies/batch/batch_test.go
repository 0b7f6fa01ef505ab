package batch_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
)

// job is a row of a log. Times are in seconds, and memory in GiB.
type job struct{ submit, run, estimate, cores, memory int64 }

func episodeOf(log []job) env.Episode {
	w := &workload.Workload{Batch: true}
	for i, j := range log {
		w.Jobs = append(w.Jobs, workload.Job{ID: int64(i), Arrival: time.Duration(j.submit) * time.Second, Duration: time.Duration(j.run) * time.Second,
			Demand: workload.Resources{CPU: j.cores * workload.Core, Memory: j.memory << 30}, Detail: &workload.Detail{Estimate: time.Duration(j.estimate) * time.Second}})
	}
	return env.Episode{Workload: w, To: workload.Forever}
}

var registry = policies.Builtin()

func policy(tb testing.TB, spec string) policies.Maker {
	tb.Helper()
	maker, err := registry.Resolve(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return maker
}

// machine returns hosts that are on, and draw 100 W.
func machine(tb testing.TB, hosts int, cores float64, memory int64) env.Config {
	group := setup.HostGroup{Count: hosts, Cores: cores, MIPS: 1000, Memory: memory << 30, Start: power.On}
	for i := range group.Power.Curve {
		group.Power.Curve[i] = 100
	}
	return env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{group}}}}, Default: policy(tb, "first-fit")}
}

// slowToWake makes the hosts stop after 50 s. Stopping takes 20 s and waking 100 s, both at 100 W.
func slowToWake(c env.Config) env.Config {
	for i := range c.Grid.Sites[0].Hosts {
		c.Grid.Sites[0].Hosts[i].Power.Off = power.Rest{Enter: power.Change{Time: 20 * time.Second, Joules: 2000}, Wake: power.Change{Time: 100 * time.Second, Joules: 10000}}
	}
	c.Agents = append(c.Agents, &agents.IdleShutdown{After: units.Timer(50 * time.Second)})
	return c
}

func startsIn(rows *envtest.Rows) []int64 {
	starts := make([]int64, len(rows.Jobs))
	for _, row := range rows.Jobs {
		starts[row.JobID] = int64(row.StartS.Value)
	}
	return starts
}

// play runs a log with the grid audited.
func play(t *testing.T, c env.Config, spec string, log []job) (record.Summary, []int64) {
	t.Helper()
	s, rows, err := envtest.Play(c, policy(t, spec)(), episodeOf(log))
	if err != nil {
		t.Fatal(err)
	}
	return s, startsIn(rows)
}

// quickly is play without the audits.
func quickly(t *testing.T, c env.Config, spec string, log []job) []int64 {
	t.Helper()
	e, rows := env.New(c), &envtest.Rows{}
	e.Log(rows)
	if err := e.Play(policy(t, spec)(), episodeOf(log)); err != nil {
		t.Fatal(err)
	}
	return startsIn(rows)
}

func TestStartsWorkedOutByHand(t *testing.T) {
	backfills := machine(t, 4, 1, 0)
	backfills.Backfill = 1
	blocked := []job{{0, 1000, 1000, 3, 0}, {1, 100, 100, 4, 0}, {2, 10, 10, 1, 0}, {3, 10, 2000, 1, 0}}
	for name, c := range map[string]struct {
		config env.Config
		spec   string
		log    []job
		want   []int64
	}{
		"a wide job holds nothing while it waits": {backfills, "first-fit", blocked, []int64{0, 1000, 2, 12}},
		"an estimate must end by the shadow":      {machine(t, 4, 1, 0), "fcfs", blocked, []int64{0, 1000, 2, 1100}},
		"nothing passes without backfilling":      {machine(t, 4, 1, 0), "fcfs:backfill=none", blocked, []int64{0, 1000, 1100, 1100}},
		// The head needs all of the first host. The long job must take the second, though first-fit would not.
		"a long job keeps off the head's host": {machine(t, 2, 4, 0), "fcfs",
			[]job{{0, 100, 100, 3, 0}, {0, 900, 900, 3, 0}, {1, 50, 50, 4, 0}, {2, 500, 500, 1, 0}, {3, 500, 500, 1, 0}}, []int64{0, 0, 100, 2, 150}},
		// Cores abound. At 100 s the head leaves 2 of the 10 GiB.
		"memory counts towards the extra room": {machine(t, 1, 16, 10), "fcfs",
			[]job{{0, 100, 100, 1, 5}, {1, 50, 50, 1, 8}, {2, 500, 500, 1, 3}, {3, 500, 500, 1, 2}}, []int64{0, 100, 150, 3}},
		// Seven cores are pieces of four and three, and so fit beside one core but not beside two.
		"the small piece takes a gap": {machine(t, 2, 4, 0), "fcfs", []job{{0, 100, 100, 1, 0}, {0, 50, 50, 1, 0}, {1, 10, 10, 7, 0}}, []int64{0, 0, 50}},
		// Two nodes are off from 70 s. The third job would end by 1,000 s if it did not have to wake one.
		"waking counts towards a job's end": {slowToWake(machine(t, 3, 1, 0)), "fcfs",
			[]job{{0, 1000, 1000, 1, 0}, {200, 10, 10, 3, 0}, {201, 750, 750, 1, 0}, {202, 10, 690, 1, 0}}, []int64{0, 1100, 1110, 302}},
		// The second node wakes at 900 s.
		"planned wakes just in time": {slowToWake(machine(t, 2, 1, 0)), "fcfs+planned", []job{{0, 1000, 1000, 1, 0}, {200, 10, 10, 2, 0}}, []int64{0, 1000}},
		"planned wakes for backfilling": {slowToWake(machine(t, 2, 1, 0)), "fcfs+planned",
			[]job{{0, 1000, 1000, 1, 0}, {200, 10, 10, 2, 0}, {300, 10, 10, 1, 0}}, []int64{0, 1000, 400}},
	} {
		if _, got := play(t, c.config, c.spec, c.log); !slices.Equal(got, c.want) {
			t.Errorf("%s: the jobs start at %v, want %v", name, got, c.want)
		}
	}
}

func TestAJobMayFillHostsOfUnequalSize(t *testing.T) {
	c := machine(t, 3, 4, 16)
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, machine(t, 1, 6, 24).Grid.Sites[0].Hosts...)
	// There are 18 cores, but room for only four pieces of four. 18 are nine pieces of two, and 17 are no fewer.
	log := []job{{0, 100, 100, 18, 72}, {0, 100, 100, 17, 0}, {0, 100, 100, 1, 0}, {0, 100, 100, 19, 0}}
	for _, spec := range []string{"fcfs", "best-fit"} {
		if s, starts := play(t, c, spec, log); s.JobsUnfit != 1 || !slices.Equal(starts[:3], []int64{0, 100, 100}) {
			t.Errorf("%s: %d jobs are unfit, and the starts are %v", spec, s.JobsUnfit, starts)
		}
	}
}

func TestAJobWithAllTheMemoryOfItsHostsNeedsNoMore(t *testing.T) {
	for hosts := int64(2); hosts < 120; hosts++ { // In floating point, 1/49*49 is less than 1.
		if s, _ := play(t, machine(t, int(hosts), 48, 187), "fcfs", []job{{0, 10, 10, 48 * hosts, 187 * hosts}}); s.JobsCompleted != 1 {
			t.Errorf("a job of %d whole hosts does not run on as many", hosts)
		}
	}
}

// Two hosts have 2 cores and one has 8. All are off from 70 s, and draw nothing then.
func TestPlannedWakesOnlyTheKindsThatAJobNeeds(t *testing.T) {
	c := machine(t, 2, 2, 0)
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, machine(t, 1, 8, 0).Grid.Sites[0].Hosts...)
	for name, want := range map[string]struct {
		log    []job
		starts []int64
		woken  float64
	}{
		"only the large host holds it":        {[]job{{200, 10, 10, 6, 0}}, []int64{300}, 1},
		"one small host will do":              {[]job{{200, 10, 10, 2, 0}}, []int64{300}, 1},
		"it takes both kinds":                 {[]job{{200, 10, 10, 12, 0}}, []int64{300}, 3},
		"small hosts are no use to the queue": {[]job{{200, 500, 500, 8, 0}, {201, 10, 10, 6, 0}}, []int64{300, 800}, 1},
		// The small hosts wake at 700 s, for when the large one comes free.
		"the other kind wakes just in time": {[]job{{200, 500, 500, 8, 0}, {201, 10, 10, 12, 0}}, []int64{300, 800}, 3},
	} {
		s, starts := play(t, slowToWake(c), "fcfs+planned", want.log)
		// Each host idles for 50 s and stops for 20, and a waking takes 100 s, all at 100 W.
		if joules := (3*70 + want.woken*100) * 100; !slices.Equal(starts, want.starts) || math.Abs(*s.EnergyWastedKWh*3.6e6-joules) > 1e-6 {
			t.Errorf("%s: the jobs start at %v and %v J are wasted, want %v and %v", name, starts, *s.EnergyWastedKWh*3.6e6, want.starts, joules)
		}
	}
}

func TestPlannedWastesOnlyTheTimeoutAndOneCycle(t *testing.T) {
	s, _ := play(t, slowToWake(machine(t, 2, 1, 0)), "fcfs+planned", []job{{0, 1000, 1000, 1, 0}, {200, 10, 10, 2, 0}})
	if want := (50 + 20 + 100) * 100.0; math.Abs(*s.EnergyWastedKWh*3.6e6-want) > 1e-6 {
		t.Errorf("it wastes %v J, want %v", *s.EnergyWastedKWh*3.6e6, want)
	}
}

func TestPlannedCountsOnEveryEndThatAJobNeeds(t *testing.T) {
	// Two hosts idle for 50 s, stop for 20 s, and wake for 100 s just in time. A third idles from 1,000 s to 1,100 s.
	s, starts := play(t, slowToWake(machine(t, 4, 1, 0)), "fcfs+planned", []job{{0, 1000, 1000, 1, 0}, {0, 1100, 1100, 1, 0}, {200, 10, 10, 4, 0}})
	if got, want := *s.EnergyWastedKWh*3.6e6, 100.0*(2*170+100); math.Abs(got-want) > 1e-6 || starts[2] != 1100 {
		t.Errorf("the last job starts at %d s, and %v J are wasted, want %v", starts[2], got, want)
	}
}

func TestPlannedCountsOnlyOnThePiecesThatStillRun(t *testing.T) {
	c := machine(t, 1, 1, 0)
	slow := c.Grid.Sites[0].Hosts[0]
	slow.Power.Levels, slow.Level = []power.Level{{Speed: 0.5, Curve: slow.Power.Curve}}, 1
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, slow)
	// One piece ends at 1,000 s, and its host stops. That must wake at 1,900 s, for when the slow piece ends.
	if _, starts := play(t, slowToWake(c), "fcfs+planned", []job{{0, 1000, 2000, 2, 0}, {1100, 10, 10, 2, 0}}); starts[1] != 2000 {
		t.Errorf("the second job starts at %d s, want 2000", starts[1])
	}
}

func TestPlannedCountsOnNoHeadroomThatPiecesLack(t *testing.T) {
	// The pieces fill two hosts, and so have no headroom. The third host must wake at 900 s.
	log := []job{{0, 1000, 1000, 2, 0}, {200, 10, 10, 3, 0}}
	if _, starts := play(t, slowToWake(machine(t, 3, 1, 0)), "enacloud:alpha=0.5+fcfs+planned", log); starts[1] != 1000 {
		t.Errorf("the second job starts at %d s, want 1000", starts[1])
	}
}

func TestSlowdownAndTheLongestWait(t *testing.T) {
	c := machine(t, 2, 1, 0)
	c.Objective = env.Objectives()[slices.IndexFunc(env.Objectives(), func(o env.Objective) bool { return o.Name == "slowdown" })]
	c.Penalties.LongWait = units.Duration(100 * time.Second)
	// The waits are 0, 100 and 200 s. The last job runs for 5 s, which counts as 10.
	s, _ := play(t, c, "fcfs", []job{{0, 100, 100, 2, 0}, {0, 100, 100, 2, 0}, {0, 5, 5, 1, 0}})
	sum := 1 + 200.0/100 + 205.0/10
	if *s.SlowdownMean != sum/3 || *s.WaitMaxS != 200 || math.Abs(s.Reward+sum+100*(1+256)) > 1e-6 {
		t.Errorf("the slowdown is %v, the longest wait %v s and the reward %v", *s.SlowdownMean, *s.WaitMaxS, s.Reward)
	}
	episode := episodeOf([]job{{0, 100, 100, 2, 0}, {0, 100, 100, 2, 0}})
	episode.LongWait = 50 * time.Second
	if s, _, err := envtest.Play(c, policy(t, "fcfs")(), episode); err != nil || math.Abs(s.Reward+3+100*256) > 1e-6 {
		t.Errorf("with the episode's own long wait, the reward is %v: %v", s.Reward, err)
	}
}

func TestOnlyTheRunTimeOfAJobWithoutAnEstimateIsShown(t *testing.T) {
	for estimate, want := range map[int64]bool{0: true, 7: false} {
		if s, _ := play(t, machine(t, 1, 1, 0), "sjf", []job{{0, 5, estimate, 1, 0}}); s.TrueLifetimes != want {
			t.Errorf("with an estimate of %d s, true_lifetimes is %v", estimate, s.TrueLifetimes)
		}
	}
}

// randomLog has many ties, and estimates that are too short as well as too long.
func randomLog(r *rand.Rand, jobs int, widest, longestGap int64) (log []job) {
	for submit := int64(0); len(log) < jobs; submit += r.Int64N(longestGap + 1) {
		run := 1 + r.Int64N(40)
		log = append(log, job{submit, run, max(run+r.Int64N(40)-8, 1), 1 + r.Int64N(1+r.Int64N(widest)), 0})
	}
	return log
}

// textbook is EASY as it is usually stated, on a machine that is only a number of cores.
func textbook(log []job, cores int64, key func(j job, wait float64) float64) []int64 {
	starts := make([]int64, len(log))
	var queue, running []int
	for now, next := int64(0), 0; next < len(log) || len(queue) > 0; now++ {
		before := len(running) + next
		running = slices.DeleteFunc(running, func(i int) bool { return starts[i]+log[i].run == now })
		changed := len(running)+next != before
		for ; next < len(log) && log[next].submit == now; next++ {
			queue, changed = append(queue, next), true
		}
		if !changed {
			continue
		}
		freeAt := func(at int64) int64 { // counting the jobs that are expected to have ended by then
			free := cores
			for _, i := range running {
				if max(now, starts[i]+log[i].estimate) > at {
					free -= log[i].cores
				}
			}
			return free
		}
		slices.SortFunc(queue, func(a, b int) int {
			return cmp.Or(cmp.Compare(key(log[a], float64(now-log[a].submit)), key(log[b], float64(now-log[b].submit))), a-b)
		})
		shadow, extra := int64(-1), int64(0)
		queue = slices.DeleteFunc(queue, func(i int) bool {
			j := log[i]
			late := shadow >= 0 && now+j.estimate > shadow
			if j.cores <= freeAt(now-1) && (!late || j.cores <= extra) {
				starts[i], running = now, append(running, i)
				if late {
					extra -= j.cores
				}
				return true
			}
			if shadow < 0 {
				for shadow = now; freeAt(shadow) < j.cores; {
					shadow++
				}
				extra = freeAt(shadow) - j.cores
			}
			return false
		})
	}
	return starts
}

func TestEachOrderIsTheTextbooks(t *testing.T) {
	keys := map[string]func(j job, wait float64) float64{
		"fcfs": func(j job, _ float64) float64 { return float64(j.submit) },
		"sjf":  func(j job, _ float64) float64 { return float64(j.estimate) },
		"saf":  func(j job, _ float64) float64 { return float64(j.estimate * j.cores) },
		"f1": func(j job, _ float64) float64 {
			return float64(float64(j.cores)*math.Log10(float64(j.estimate))) + float64(870*math.Log10(max(float64(j.submit), 0.1)))
		},
		"wfp3": func(j job, w float64) float64 { return -math.Pow(w/float64(j.estimate), 3) * float64(j.cores) },
		"unicep": func(j job, w float64) float64 {
			return -w / (float64(j.estimate) * math.Log2(max(float64(j.cores), 2)))
		},
	}
	for seed := range uint64(8) {
		// Without gaps the queue grows long enough to be indexed.
		log := randomLog(rand.New(rand.NewPCG(seed, 19)), 300, 12, []int64{0, 1, 12, 20}[seed%4])
		for order, key := range keys {
			want := textbook(log, 12, key)
			for name, c := range map[string]env.Config{"12 nodes": machine(t, 12, 1, 0), "one host of 12 cores": machine(t, 1, 12, 0)} {
				if got := quickly(t, c, order, log); !slices.Equal(got, want) {
					t.Fatalf("seed %d: %s on %s starts the jobs at\n%v, want\n%v", seed, order, name, got, want)
				}
			}
		}
	}
}

// anyCluster returns hosts of several cores, perhaps with NUMA nodes and of two kinds, and jobs with memory for them.
func anyCluster(t *testing.T, r *rand.Rand, unequal bool) (env.Config, []job) {
	c := machine(t, 3+r.IntN(3), 4, 16)
	hosts := &c.Grid.Sites[0].Hosts
	(*hosts)[0].Nodes = 1 + r.IntN(2)
	if unequal {
		*hosts = append(*hosts, machine(t, 1, 10, 24).Grid.Sites[0].Hosts...)
	}
	log := randomLog(r, 40, 12, 8)
	for i := range log {
		log[i].memory = log[i].cores * r.Int64N(5)
	}
	return c, log
}

// watcher keeps the first reservation of each job.
type watcher struct {
	env.Policy
	promised map[int64]time.Duration
}

func (w watcher) Needs() env.Needs { return env.NeedsOf(w.Policy) }

func (w watcher) Act(o *env.Observation) env.Action {
	if r, reserved := o.Reservation(); reserved && w.promised[r.Job.JobID()] == 0 {
		w.promised[r.Job.JobID()] = r.At
	}
	return w.Policy.Act(o)
}

func TestBackfillingNeverDelaysTheHead(t *testing.T) {
	promises := 0
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 20))
		c, log := anyCluster(t, r, seed%2 == 0)
		for i := range log {
			log[i].estimate = max(log[i].estimate, log[i].run)
		}
		w := watcher{policy(t, "fcfs+"+[]string{"first-fit", "worst-fit", "random"}[seed%3])(), map[int64]time.Duration{}}
		e, rows := env.New(c), &envtest.Rows{}
		e.Log(rows)
		if err := e.Play(w, episodeOf(log)); err != nil || e.Summary().JobsCompleted != int64(len(log)) {
			t.Fatalf("seed %d: %d jobs completed: %v", seed, e.Summary().JobsCompleted, err)
		}
		starts := startsIn(rows)
		for id, at := range w.promised {
			promises++
			if time.Duration(starts[id])*time.Second > at {
				t.Errorf("seed %d: job %d was promised %v, and starts at %d s", seed, id, at, starts[id])
			}
		}
	}
	if promises < 500 {
		t.Errorf("only %d reservations were seen", promises)
	}
}

// lister compares the quick list of allowed jobs with the mask, and counts the lists that an index made.
type lister struct {
	env.Policy
	t       *testing.T
	indexed *int
}

func (l lister) Needs() env.Needs { return env.NeedsOf(l.Policy) }

func (l lister) Act(o *env.Observation) env.Action {
	const most = 5
	var want []int
	for c := 0; c < o.QueueLen() && len(want) < most; c++ {
		if o.Allowed(c) {
			want = append(want, c)
		}
	}
	if got := o.AppendAllowed(nil, most); !slices.Equal(got, want) {
		l.t.Fatalf("at %v the first allowed jobs are %v, want %v", o.Now(), got, want)
	}
	if _, reserved := o.Reservation(); reserved && o.QueueLen() > 100 {
		*l.indexed++
	}
	return l.Policy.Act(o)
}

func TestTheIndexOfALongQueueAgreesWithTheMask(t *testing.T) {
	indexed := 0
	for seed := range uint64(8) {
		r := rand.New(rand.NewPCG(seed, 23))
		c, _ := anyCluster(t, r, seed%2 == 0)
		c.Grid.VMs.Reuse = seed%4 == 0
		if hosts := &c.Grid.Sites[0].Hosts[0]; seed%4 == 1 {
			hosts.Nodes, hosts.SplitAbove = 2, 3<<30
		}
		log := randomLog(r, 300, 12, 1)
		for i := range log {
			log[i].memory = log[i].cores * r.Int64N(5)
		}
		if err := env.New(c).Play(lister{policy(t, []string{"fcfs", "wfp3"}[seed/4])(), t, &indexed}, episodeOf(log)); err != nil {
			t.Fatal(err)
		}
	}
	if indexed < 200 {
		t.Errorf("only %d lists came from the index", indexed)
	}
}

func TestALongQueueOffersAJobThatOnlyItsOwnIdleVMCanTake(t *testing.T) {
	c := machine(t, 1, 4, 0)
	c.Grid.VMs.Reuse = true
	// From 10 s the second job's VM is idle, and only the last job is of its flavour.
	log := []job{{0, 1000, 1000, 3, 0}, {0, 10, 10, 1, 0}, {1, 10, 10, 4, 0}}
	log = append(log, slices.Repeat([]job{{1, 10, 10, 1, 0}}, 120)...)
	episode, last := episodeOf(log), len(log)-1
	episode.Workload.Jobs[1].Detail.MinMIPS, episode.Workload.Jobs[last].Detail.MinMIPS = 1000, 1000
	_, rows, err := envtest.Play(c, policy(t, "fcfs")(), episode)
	if start := startsIn(rows)[last]; err != nil || start != 10 {
		t.Errorf("the last job starts at %d s, want 10: %v", start, err)
	}
}

func TestAJobBackfillsIntoAnIdleVMOnOneNUMANode(t *testing.T) {
	c := machine(t, 1, 8, 0)
	c.Grid.Sites[0].Hosts[0].Nodes, c.Grid.VMs.Reuse = 2, true
	c.Grid.Sites[0].Hosts = append(c.Grid.Sites[0].Hosts, machine(t, 1, 0.25, 0).Grid.Sites[0].Hosts...)
	// The small host stops. The last two jobs would end too late on a host that had to wake, so backfilling seats them.
	// The first of them takes the free core, and the second the VM of three cores that is idle from 990 s.
	log := []job{{0, 1000, 1000, 4, 0}, {0, 990, 2000, 3, 0}, {1, 10, 10, 4, 0}, {980, 15, 15, 1, 0}, {991, 3, 3, 3, 0}}
	if _, starts := play(t, slowToWake(c), "fcfs", log); starts[4] != 991 {
		t.Errorf("the jobs start at %v", starts)
	}
}

func TestIdleVMsGiveWayToTheJobThatAnOrderPicks(t *testing.T) {
	c := machine(t, 1, 8, 0)
	c.Grid.VMs.Reuse = true
	// At 20 s two cores are free and four idle. The short job, behind the long one in the queue, needs all six.
	log := []job{{0, 1000, 1000, 2, 0}, {0, 10, 500, 4, 0}, {20, 2000, 2000, 1, 0}, {20, 5, 5, 6, 0}}
	for _, spec := range []string{"sjf", "sjf:backfill=none"} {
		if _, starts := play(t, c, spec, log); !slices.Equal(starts, []int64{0, 0, 25, 20}) {
			t.Errorf("%s: the jobs start at %v", spec, starts)
		}
	}
}

func TestAWideJobCountsIdleVMsOnTheirOwnNUMANode(t *testing.T) {
	c := machine(t, 2, 8, 0)
	c.Grid.Sites[0].Hosts[0].Nodes, c.Grid.VMs.Reuse = 2, true
	// The first VM stays idle for good, on one node. Each piece of the wide job needs both nodes of a host.
	if _, starts := play(t, c, "first-fit", []job{{0, 10, 10, 3, 0}, {20, 10, 10, 16, 0}}); starts[1] != 20 {
		t.Errorf("the jobs start at %v", starts)
	}
}

func TestAnIdleVMOfAnOddSizeGivesWayToAJobThatFillsItsHost(t *testing.T) {
	c := machine(t, 1, 8, 16)
	c.Grid.Sites[0].Hosts[0].Nodes, c.Grid.VMs.Reuse = 2, true
	episode := episodeOf([]job{{0, 10, 10, 6, 1}, {20, 10, 10, 8, 16}})
	episode.Workload.Jobs[0].Demand.Memory++ // so that its two shares are rounded up
	if s, _, err := envtest.Play(c, policy(t, "first-fit")(), episode); err != nil || s.JobsCompleted != 2 {
		t.Errorf("%d jobs complete: %v", s.JobsCompleted, err)
	}
}

func TestEveryJobEndsWhateverElseHappens(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 21))
		planned := seed%2 == 0
		c, log := anyCluster(t, r, !planned || seed%4 == 0)
		c = slowToWake(c)
		c.Grid.VMs = setup.VMs{Boot: time.Duration(r.IntN(2)) * 5 * time.Second, Reuse: r.IntN(4) == 0}
		if r.IntN(2) == 0 {
			c.Grid.Faults.Host = setup.Hazard{MTBF: 20 * time.Minute, Repair: time.Minute}
			c.Agents = append(c.Agents, &recovery.Monitor{ReportEvery: units.Duration(10 * time.Second), Misses: 1})
		}
		for i := range log {
			log[i].submit *= int64(1 + seed%5*4) // so that hosts go off
		}
		spec := []string{"fcfs", "sjf", "wfp3:backfill=sjbf", "saf:backfill=none"}[r.IntN(4)] + []string{"", "+best-fit"}[r.IntN(2)]
		if planned {
			spec = []string{spec + "+", ""}[r.IntN(5)/4] + "planned"
		}
		episode := episodeOf(log[:25])
		episode.Seed = int64(seed)
		if s, err := envtest.Conform(c, policy(t, spec), episode); err != nil || s.JobsCompleted != 25 {
			t.Errorf("seed %d: %s completes %d jobs: %v", seed, spec, s.JobsCompleted, err)
		}
	}
}

func TestACopyGoesOnAlike(t *testing.T) {
	log := randomLog(rand.New(rand.NewPCG(1, 22)), 150, 6, 1)
	for i := 120; i < len(log); i++ {
		log[i].submit += int64(2000 + 100*(i-120))
	}
	e, p := env.New(slowToWake(machine(t, 6, 1, 0))), policy(t, "fcfs+planned")()
	var copies []*env.Env
	for step, err := 0, e.Begin(p, episodeOf(log)); err != nil || !e.Done(); step++ {
		if err != nil {
			t.Fatal(err)
		}
		if step%7 == 0 {
			copies = append(copies, e.Clone())
		}
		_, err = e.Step(p.Act(e.Observation()))
	}
	for i, c := range copies {
		if err := c.Finish(p); err != nil || !reflect.DeepEqual(c.Summary(), e.Summary()) {
			t.Fatalf("copy %d ends otherwise: %v", i, err)
		}
	}
}

// BenchmarkScale has ten times the nodes and jobs at the same load, and then a queue ten times as long.
func BenchmarkScale(b *testing.B) {
	for _, c := range []struct{ nodes, jobs, perSecond int }{{128, 20_000, 1}, {1280, 200_000, 10}, {128, 10_000, 10_000}, {128, 100_000, 100_000}} {
		r, log := rand.New(rand.NewPCG(1, 23)), make([]job, c.jobs)
		for i := range log {
			run := 1 + r.Int64N(1+r.Int64N(46))
			log[i] = job{int64(i / c.perSecond), run, run * (1 + r.Int64N(4)), 1 + r.Int64N(1<<r.IntN(7)), 0}
		}
		e, episode, fcfs := env.New(machine(b, c.nodes, 1, 0)), episodeOf(log), policy(b, "fcfs")
		b.Run(fmt.Sprintf("%d nodes, %d jobs", c.nodes, c.jobs), func(b *testing.B) {
			for b.Loop() {
				if err := e.Play(fcfs(), episode); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(*e.Summary().Utilization, "utilization")
		})
	}
}

func TestAWideJobIsOneStepUnlessThePolicyAsksForMore(t *testing.T) {
	for spec, want := range map[string]int64{"first-fit": 1, "fcfs+first-fit": 2, "best-fit": 50} {
		if s, _ := play(t, machine(t, 64, 1, 0), spec, []job{{0, 10, 10, 50, 0}}); s.Decisions != want || s.JobsCompleted != 1 {
			t.Errorf("%s takes %d steps, want %d", spec, s.Decisions, want)
		}
	}
}
