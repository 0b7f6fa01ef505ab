package recovery_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/power"
)

var (
	schedules     = flag.Int("schedules", 500, "how many random fault schedules to run; a lone one prints its events")
	firstSchedule = flag.Int("first-schedule", 0, "the seed of the first")
)

// dice draws small, crowded worlds. Site 0 can hold any one job and always comes back, so every job that
// has an end can reach it.
type dice struct{ *rand.Rand }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) seconds(most int) time.Duration { return time.Duration(d.IntN(most+1)) * time.Second }

func (d dice) grid() setup.Grid {
	c := setup.Grid{ReportEvery: time.Minute, VMs: setup.VMs{Boot: oneOf(d, 0, 20*time.Second), Reuse: d.IntN(6) == 0},
		Migration: setup.Migration{Budget: 3, Instant: d.IntN(3) == 0, Bandwidth: 2e8, JoulesPerMB: 1.5}}
	var links []setup.Link
	for site := range 1 + d.IntN(3) {
		hosts := setup.HostGroup{Count: 1 + d.IntN(3), Cores: oneOf(d, 2.0, 4, 6), MIPS: oneOf[int64](d, 1000, 2500), Memory: 8e9, Nodes: oneOf(d, 1, 1, 2),
			Start: oneOf(d, power.Off, power.On), Power: power.Model{Curve: power.Catalogue()[d.IntN(5)].Curve}}
		hosts.Power.Off.Wake = power.Change{Time: oneOf(d, 0, 30*time.Second), Joules: 900}
		other := hosts
		if other.Count, other.MIPS = 1, oneOf[int64](d, 1000, 4000); site == 0 {
			hosts.Count, hosts.Cores = 2+d.IntN(3), 4
		}
		c.Sites = append(c.Sites, setup.Site{Name: fmt.Sprint(site), Hosts: []setup.HostGroup{hosts, other}})
		for to := range site + 1 {
			links = append(links, setup.Link{A: site, B: to, Path: setup.Path{Latency: d.seconds(2), Bandwidth: oneOf(d, 1e8, 1e9)}})
		}
	}
	c.Network, _ = setup.NewNetwork(len(c.Sites), links)
	return c
}

func (d dice) faults(sites []setup.Site) (f setup.Faults) {
	if d.IntN(3) == 0 {
		f.Host = setup.Hazard{MTBF: 2 * time.Hour, Shape: oneOf(d, 0, 0.7), Repair: 5 * time.Minute}
	}
	if d.IntN(6) == 0 {
		f.Site = setup.Hazard{MTBF: 3 * time.Hour, Repair: 3 * time.Minute}
	}
	var at time.Duration
	for range 1 + d.IntN(12) {
		at += d.seconds(oneOf(d, 0, 10, 400)) // often together, or during the recovery from the last
		o := setup.Outage{At: at, For: d.seconds(oneOf(d, 5, 600)), Site: d.IntN(len(sites))}
		if o.Host = d.IntN(sites[o.Site].Hosts[0].Count + 1); d.IntN(8) == 0 {
			o.Host = setup.WholeSite
		}
		if o.Site > 0 && d.IntN(3) == 0 {
			o.For = workload.Forever
		}
		f.Outages = append(f.Outages, o)
	}
	return f
}

func cores(n int) workload.Resources {
	return workload.Resources{CPU: int64(n) * workload.Core, Memory: int64(n) * 2e8}
}

// job returns one of any kind, which takes at least a minute.
func (d dice) job(narrow bool) workload.Job {
	work := func(n int) float64 { return float64(n*4000) * (60 + d.seconds(100).Seconds()) }
	n := 1 + d.IntN(2)
	job := workload.Job{Duration: time.Minute + d.seconds(600), Demand: cores(n), Detail: &workload.Detail{Output: oneOf[int64](d, 0, 1e8)}}
	switch kind := d.IntN(8); {
	case narrow || kind == 0:
		job.Demand, job.Detail = cores(1), nil
	case kind == 1:
		job.Detail.Work = work(n)
	case kind == 2:
		job.Demand = cores(7 + d.IntN(2)) // wider than any host
	case kind == 3:
		job.Detail.Work, job.Detail.Divisible = 3*work(n), true
	default:
		app := &workload.App{Class: oneOf(d, workload.Pipeline, workload.Concurrent, workload.Overlapped)}
		job.Demand = workload.Resources{}
		for i, n := range oneOf(d, []int{2, 2, 4}, []int{1, 1, 1, 1, 1, 1, 1}, []int{1, 3, 1, 3}, []int{2, 1}) {
			app.Components = append(app.Components, workload.Component{Demand: cores(n), Work: work(n), Site: oneOf(d, 0, -1, -1, -1, -1)})
			if job.Demand = job.Demand.Plus(cores(n)); i > 0 {
				app.Edges = append(app.Edges, workload.Edge{From: i - 1, To: i, Messages: 3, Bytes: 1e8})
			}
		}
		job.Detail.App = app
	}
	return job
}

func (d dice) agents() []env.Agent {
	idle, monitor, sentinel := &agents.IdleShutdown{}, &recovery.Monitor{}, &recovery.Sentinel{}
	idle.SetDefaults()
	monitor.SetDefaults()
	sentinel.SetDefaults()
	idle.After, monitor.Resume = units.Timer(d.seconds(100)), new(d.IntN(4) == 0)
	sentinel.SnapshotEvery = oneOf(d, recovery.Auto, recovery.Off, recovery.Interval(20*time.Second))
	sentinel.Copies, sentinel.FanOut, sentinel.ReviewEvery = 1+d.IntN(3), 1+d.IntN(4), units.Timer(time.Minute)
	sentinel.PingEvery = units.Duration(oneOf(d, time.Second, 5*time.Second, 2*time.Minute))
	return oneOf(d, []env.Agent{idle, monitor}, []env.Agent{idle, monitor, sentinel}, []env.Agent{sentinel, monitor, idle})
}

// splitter shares divisible jobs among all the sites that can take a share, and routes the rest at random.
type splitter struct{}

func (splitter) Needs() env.Needs { return env.Needs{Kinds: env.Route, RouteOnArrival: true} }

func (splitter) Act(o *env.Observation) (a env.Action) {
	var sites []int
	for site := range o.Sites().Count() {
		if o.Allowed(site) {
			sites = append(sites, site)
		}
	}
	for i := 0; i < len(sites) && o.VM().Divisible(); i++ {
		a.Shares = append(a.Shares, workload.Share{Site: sites[i], Fraction: 1 / float64(len(sites))})
	}
	a.Candidate = sites[o.Rand().IntN(len(sites))]
	return a
}

// witness follows the work of each VM apart from the grid's own books.
type witness struct {
	completed map[int64]int
	down      map[grid.VMID]bool
	err       error
}

func (x *witness) Clone() env.Agent { return x }

func (x *witness) Notice(w *agent.World, e *env.Event) {
	if *schedules == 1 && e.VM != nil {
		host, _ := e.VM.HostID()
		fmt.Printf("%v: event %d, job %d rank %d, state %d, site %d host %d\n", w.Now(), e.Kind, e.VM.JobID(), w.Rank(e.VM), e.VM.State(), e.Site, host)
	}
	switch e.Kind {
	case grid.Completed:
		if _, isPart := e.VM.Parent(); !isPart {
			x.completed[e.VM.JobID()]++
		}
	case agent.VMCrashed:
		x.down[e.VM.ID()] = true
	case grid.Started:
		delete(x.down, e.VM.ID())
	case grid.Ended:
		if x.down[e.VM.ID()] {
			x.err = fmt.Errorf("job %d ended without a host", e.VM.JobID())
		}
	}
}

func runSchedule(seed int, registry *policies.Registry) (recoveries int64, err error) {
	d := dice{rand.New(rand.NewPCG(uint64(seed), 6))}
	c := env.Config{Grid: d.grid(), Agents: d.agents(), Backfill: oneOf(d, 0, 3), ReviewEvery: time.Minute}
	c.Grid.Routing = setup.Routing{MaxHops: 4, Retry: time.Minute, MaxDefer: time.Hour}
	c.Grid.Faults = d.faults(c.Grid.Sites)
	jobs, endless, at := &workload.Workload{Batch: true}, oneOf(d, 0, 0, 0, 0, 0, 2), time.Duration(0)
	for id := range 3 + d.IntN(8) {
		job := d.job(endless > 0)
		if at += d.seconds(oneOf(d, 0, 300)); id < endless {
			job.Duration = workload.Forever
		}
		job.ID, job.Arrival, job.Origin = int64(id), at, int32(d.IntN(len(c.Grid.Sites)))
		jobs.Jobs = append(jobs.Jobs, job)
	}
	spec := oneOf(d, "metascheduler", "single-site", "splitter", "broker") + "+" + oneOf(d, "first-fit", "worst-fit", "random", "round-robin", "enacloud", "pabfd")
	if d.IntN(5) == 0 {
		spec = oneOf(d, "central", "greedy")
	}
	newPolicy, err := registry.Resolve(spec)
	if err != nil {
		return 0, err
	}
	c.Default, _ = registry.Resolve("first-fit")
	x := &witness{completed: map[int64]int{}, down: map[grid.VMID]bool{}}
	c.Agents = append(c.Agents, x)
	s, rows, err := envtest.Play(c, newPolicy(), env.Episode{Seed: int64(seed), Workload: jobs, To: workload.Forever})
	if err = cmp.Or(err, x.err); err != nil {
		return 0, fmt.Errorf("%s: %w", spec, err)
	}
	for _, row := range rows.Jobs {
		id, ends := row.JobID, row.JobID >= int64(endless)
		if ends && (x.completed[id] != 1 || row.EndS.Value-row.StartS.Value < 60-1e-6) || !ends && (row.Status != "running" || len(x.down) > 0) {
			return 0, fmt.Errorf("%s: job %d was completed %d times, and is %s", spec, id, x.completed[id], row.Status)
		}
	}
	if len(rows.Jobs) != len(jobs.Jobs) {
		return 0, fmt.Errorf("%s: %d rows for %d jobs", spec, len(rows.Jobs), len(jobs.Jobs))
	}
	return s.Recoveries, nil
}

func TestNoJobIsLostOrFinishedTwice(t *testing.T) {
	registry := policies.Builtin().Add(policies.Simple("splitter", "", func() splitter { return splitter{} }))
	var recoveries int64
	for seed := *firstSchedule; seed < *firstSchedule+*schedules; seed++ {
		n, err := runSchedule(seed, registry)
		if recoveries += n; err != nil {
			t.Errorf("schedule %d: %v", seed, err)
		}
	}
	if t.Logf("%d recoveries in %d schedules", recoveries, *schedules); recoveries < int64(*schedules) {
		t.Error("too few crashes to show anything")
	}
}

func TestAClonedEnvRecoversAlike(t *testing.T) {
	s := load(t, "faults", "workload.to=5d", "failures.hosts.mtbf=3d")
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		t.Fatal(err)
	}
	firstFit, _ := s.Policies().Resolve("first-fit")
	c := s.Config()
	c.Default = firstFit // it keeps no state, so clones need no copy of it
	e, p := env.New(c), firstFit()
	var clones []*env.Env
	for err = e.Begin(p, episode); err == nil && !e.Done(); _, err = e.Step(p.Act(e.Observation())) {
		clones = append(clones, e.Clone())
	}
	if err != nil || e.Summary().Recoveries < 5 {
		t.Fatal(err, e.Summary().Recoveries)
	}
	for i, clone := range clones {
		if err := clone.Finish(p); err != nil || !reflect.DeepEqual(clone.Summary(), e.Summary()) {
			t.Fatalf("the clone of step %d ends otherwise: %v", i, err)
		}
	}
}
