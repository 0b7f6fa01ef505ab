package env_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents"
	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/saving"
	"github.com/joulegym/joulegym/power"
)

func line(idle, peak float64) (c power.Curve) {
	for i := range c {
		c[i] = idle + (peak-idle)*float64(i)/10
	}
	return c
}

// hourly is a signal with a value for each hour from time 0. The last holds for ever.
func hourly(values ...float64) power.Signal {
	s := power.Signal{Values: values, End: workload.Forever}
	for i := range values {
		s.Times = append(s.Times, time.Duration(i)*time.Hour)
	}
	return s
}

func anyHourly(r *rand.Rand, least, most float64) power.Signal {
	values := make([]float64, 1+r.IntN(30))
	for i := range values {
		values[i] = least + (most-least)*r.Float64()
	}
	return hourly(values...)
}

func anyHosts(r *rand.Rand) setup.HostGroup {
	peak := oneOf(r, 100., 200, 200, 900)
	rest := oneOf(r, power.Rest{}, power.Rest{Watts: 8},
		power.Rest{Watts: 5, Enter: power.Change{Time: 20 * sec, Joules: 2000}, Wake: power.Change{Time: 3 * time.Minute, Joules: 30_000}},
		power.Rest{Enter: power.Change{Joules: 2e6}, Wake: power.Change{Time: time.Hour, Joules: 5e6}})
	return setup.HostGroup{Type: "any", Count: 2 + r.IntN(5), Cores: oneOf(r, 8., 8, 16), MIPS: oneOf[int64](r, 1000, 1000, 400, 3000), Memory: 64 << 30,
		Power: power.Model{Curve: line(peak*oneOf(r, 0.1, 0.5, 0.95), peak), Off: rest, Sleep: rest}, Start: oneOf(r, power.Off, power.Off, power.On)}
}

// anyJob is plain, wide or an application, and some have deadlines.
func anyJob(r *rand.Rand) workload.Job {
	lasts := oneOf(r, 10*sec, 10*time.Minute, time.Hour, 5*time.Hour)
	job := vmJob(time.Duration(r.IntN(4*3600))*sec, lasts, oneOf[int64](r, 1, 2, 8), 1)
	job.Origin, job.Utility = r.Int32N(3), float32(r.IntN(3))
	job.Detail = &workload.Detail{Slack: oneOf(r, 0, 0, time.Minute, 24*time.Hour)}
	switch d := job.Detail; r.IntN(8) {
	case 0:
		job.Demand.CPU = (17 + r.Int64N(24)) * workload.Core
	case 1:
		d.Work = lasts.Seconds() * float64(job.Demand.CPU)
	case 2, 3:
		d.App = &workload.App{Class: oneOf(r, workload.Concurrent, workload.Overlapped, workload.Pipeline)}
		parts := 2 + r.IntN(3)
		for i := range parts {
			d.App.Components = append(d.App.Components, workload.Component{Demand: job.Demand, Site: workload.Anywhere,
				Work: oneOf(r, 0, lasts.Seconds()*float64(job.Demand.CPU))})
			if i > 0 {
				d.App.Edges = append(d.App.Edges, workload.Edge{From: i - 1, To: i, Bytes: oneOf[int64](r, 0, 1e8, 2e10)})
			}
		}
		job.Demand = job.Demand.Times(int64(parts))
	case 4:
		d.Inputs, d.Output = oneOf(r, nil, []string{"input"}), oneOf[int64](r, 0, 2e10)
	}
	return job
}

// roomyWorld is a few jobs on one to three sites of unequal hosts, which mostly have room.
func roomyWorld(t *testing.T, r *rand.Rand) (env.Config, env.Episode) {
	c := env.Config{Objective: oneOf(r, env.Objectives()...), PowerReview: 10 * time.Minute}
	g := &c.Grid
	var links []setup.Link
	for site := range 1 + r.IntN(3) {
		hosts := []setup.HostGroup{anyHosts(r), anyHosts(r)}
		g.Sites = append(g.Sites, setup.Site{Name: fmt.Sprint(site), Hosts: hosts[:1+r.IntN(2)], PUE: oneOf(r, 1, 1.6),
			Carbon: anyHourly(r, 20, oneOf(r, 50., 800)), Price: anyHourly(r, -0.02, 0.4)})
		links = append(links, setup.Link{B: site, Path: setup.Path{Bandwidth: 1e7}}, setup.Link{A: site, B: site, Path: setup.Path{Bandwidth: 1e7}})
	}
	if r.IntN(2) == 0 {
		var err error
		g.Network, err = setup.NewNetwork(len(g.Sites), links)
		if err != nil {
			t.Fatal(err)
		}
	}
	g.Data = map[string]setup.DataSet{"input": {Bytes: 2e10, Sites: []int{0}}}
	g.Routing = setup.Routing{MaxHops: 4, Retry: time.Minute, MaxDefer: time.Hour}
	g.VMs = setup.VMs{Boot: oneOf(r, 0, 90*sec), Reuse: r.IntN(5) == 0}
	idle := oneOf(r, nil, &agents.IdleShutdown{}, &agents.IdleShutdown{After: units.Timer(300 * sec)}, &agents.IdleShutdown{After: units.Timer(3 * time.Hour)})
	if idle != nil {
		c.Agents = append(c.Agents, idle)
	}
	if r.IntN(3) == 0 {
		monitor := &recovery.Monitor{}
		monitor.SetDefaults()
		g.Faults.Host, c.Agents = setup.Hazard{MTBF: 100 * time.Hour, Repair: 20 * time.Minute}, append(c.Agents, monitor)
	}
	jobs := make([]workload.Job, 1+r.IntN(6))
	for i := range jobs {
		jobs[i] = anyJob(r)
	}
	slices.SortStableFunc(jobs, func(a, b workload.Job) int { return int(a.Arrival - b.Arrival) })
	episode := until(oneOf(r, 4*time.Hour, 12*time.Hour, workload.Forever, workload.Forever), jobs...)
	episode.Seed, episode.Workload.Batch = r.Int64(), true
	return c, episode
}

// A dodge is a way never to serve a job. It answers a decision, or reports false to leave it to be taken as usual.
type dodge func(o *env.Observation, victim int64) (env.Action, bool)

func refuseAt(kind env.Kind) dodge {
	return func(o *env.Observation, victim int64) (env.Action, bool) {
		return env.Action{Candidate: env.Refuse}, o.Kind() == kind && o.VM().JobID() == victim
	}
}

func neverAdmit(o *env.Observation, victim int64) (env.Action, bool) {
	if o.Kind() != env.Admit {
		return env.Action{}, false
	}
	for c := range o.QueueLen() {
		if o.Allowed(c) && o.Queued(c).JobID() != victim {
			return env.Action{Candidate: c}, true
		}
	}
	return o.Pass(), true
}

func deferForAYear(o *env.Observation, victim int64) (env.Action, bool) {
	pass := o.Pass().Candidate
	return env.Action{Candidate: pass, Wait: 365 * 24 * time.Hour}, o.Kind() == env.Route && o.VM().JobID() == victim && o.Allowed(pass)
}

var dodges = map[string]dodge{
	"refused a host": refuseAt(env.Place), "refused a site": refuseAt(env.Route), "never admitted": neverAdmit, "deferred": deferForAYear,
}

// miser never wakes a host, and stops all that it may at once.
type miser struct{}

func (miser) Needs() env.Needs { return env.Needs{Kinds: env.Power} }

func (miser) Act(o *env.Observation) env.Action {
	for c := range o.Candidates() {
		if choice := o.Power().Choice(c); choice.Do == powering.Stop && choice.After == 0 {
			return env.Action{Candidate: c}
		}
	}
	return o.Pass()
}

// anyPowerRule returns a policy for the power decision, or nil to leave that to the agent.
func anyPowerRule(r *rand.Rand) env.Policy {
	return oneOf[env.Policy](r, nil, nil, nil, miser{}, miser{}, saving.Timeout{}, saving.Timeout{After: new(units.Timer(10 * time.Minute))}, saving.SpareDefaults())
}

// steady gives each job the first site and host with room from one that its number picks, so that leaving one job
// out seldom moves another. The victim's choice starts from a given site and host, unless it is dodged.
type steady struct {
	victim     int64
	site, host int
	dodge      dodge
	power      env.Policy // takes the power decision, if it is not nil
}

func (s steady) Needs() env.Needs {
	needs := env.Needs{Kinds: env.Place | env.Admit | env.Route, RouteOnArrival: true}
	if s.power != nil {
		return needs.With(env.NeedsOf(s.power))
	}
	return needs
}

func (s steady) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Power {
		return s.power.Act(o)
	}
	if s.dodge != nil {
		if a, dodged := s.dodge(o, s.victim); dodged {
			return a
		}
	}
	first, n := 0, o.Candidates()
	switch {
	case o.Kind() == env.Admit:
	case o.VM().JobID() != s.victim:
		first = 7 * int(o.VM().JobID())
	case o.Kind() == env.Route:
		first = s.site
	default:
		first = s.host
	}
	if o.Kind() != env.Place {
		n-- // the pass
	}
	for i := range n {
		if c := (first + i) % n; o.Allowed(c) {
			return env.Action{Candidate: c}
		}
	}
	return o.Pass()
}

// placing is when a VM of a job was given a host.
type placing struct {
	job  int64
	host int
	at   time.Duration
}

// playFor returns the summary of a run, the row of the victim, and where and when all other VMs were placed.
func playFor(t *testing.T, c env.Config, p steady, episode env.Episode) (s record.Summary, victim record.Job, others []placing) {
	t.Helper()
	e, rows := env.New(c), &envtest.Rows{}
	e.Log(rows)
	e.Control(p.Needs(), courier{hear: func(o *env.Observation, event *env.Event) {
		if event.Kind == grid.Placed && event.VM.JobID() != p.victim {
			host, _ := event.VM.HostID()
			others = append(others, placing{event.VM.JobID(), host, o.Now()})
		}
	}})
	if _, err := e.ResetTo(episode); err != nil {
		t.Fatal(err)
	}
	s = finish(t, e, p)
	return s, rows.Jobs[slices.IndexFunc(rows.Jobs, func(row record.Job) bool { return row.JobID == p.victim })], others
}

// Prices follow the hosts that a run uses, so the claim is about the best of the sites and host groups that could
// serve the job: a policy is free to waste more than any penalty on a hungry host that nothing else needs.
func TestAJobThatIsNeverServedIsNoSaving(t *testing.T) {
	const worlds = 2500
	compared := map[string]int{}
	for seed := range uint64(worlds) {
		r := rand.New(rand.NewPCG(seed, 13))
		c, episode := roomyWorld(t, r)
		victim := oneOf(r, episode.Workload.Jobs...)
		victim.Detail.MaxWait = oneOf(r, 0, 0, sec, 2*time.Hour)
		how := oneOf(r, slices.Sorted(maps.Keys(dodges))...)
		if how == "deferred" && episode.To == workload.Forever {
			victim.Detail.MaxWait = 2 * time.Hour // or else it would run in the end
		}
		rule := anyPowerRule(r)
		dodged, row, others := playFor(t, c, steady{victim: victim.ID, dodge: dodges[how], power: rule}, episode)
		if row.StartS.Defined || row.Reason == "unfit" {
			continue
		}
		best, free := math.Inf(-1), true
		for site, s := range c.Grid.Sites {
			for _, host := range []int{0, s.Hosts[0].Count} {
				served, row, same := playFor(t, c, steady{victim: victim.ID, site: site, host: host, power: rule}, episode)
				best, free = max(best, served.Reward), free && row.StartS.Defined && slices.Equal(others, same)
			}
		}
		if !free { // it is in another job's way, and delay or reordering may pay
			continue
		}
		compared[how]++
		compared[row.Status+row.Reason]++
		if dodged.Reward > best+1e-9*math.Abs(best) {
			t.Errorf("seed %d: job %d, %s beside %T, gives a %s reward of %g, and serving it at best %g", seed, victim.ID, how, rule, c.Objective.Name, dodged.Reward, best)
		}
	}
	for _, what := range append(slices.Collect(maps.Keys(dodges)), "rejectedrefused", "rejectedexpired", "waiting") {
		if compared[what] < worlds/20 {
			t.Errorf("only %d comparisons of %q", compared[what], what)
		}
	}
}

func TestAWideJobIsChargedByTheHostsOfOneSite(t *testing.T) {
	hosts := func(count int, watts float64) setup.HostGroup {
		return setup.HostGroup{Count: count, Cores: 8, MIPS: 1000, Memory: 64 << 30, Power: power.Model{Curve: line(watts/2, watts)}}
	}
	c := env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{hosts(2, 100), hosts(1, 900)}}, {Hosts: []setup.HostGroup{hosts(2, 100)}}}}}
	episode := until(workload.Forever, vmJob(0, time.Hour, 24, 1))
	episode.Workload.Batch = true
	// It needs the hungry host, though the grid has three frugal ones. Each piece costs its hour and one more, at 2 P.
	wantNear(t, "the reward", played(t, c, steady{dodge: refuseAt(env.Route)}, episode).Reward, -3*2*2*0.9)
}

func TestStoppingEverythingKeepsNoJobFromRunning(t *testing.T) {
	for seed := range uint64(200) {
		c, episode := roomyWorld(t, rand.New(rand.NewPCG(seed, 20)))
		episode.To = workload.Forever
		s, _ := audited(t, c, steady{power: miser{}}, episode)
		if s.JobsCompleted+s.JobsUnfit != s.JobsArrived || s.EnergyKWh < s.EnergyBoundKWh*(1-1e-9) {
			t.Errorf("seed %d: %d of %d jobs completed, on %v kWh with a bound of %v", seed, s.JobsCompleted, s.JobsArrived, s.EnergyKWh, s.EnergyBoundKWh)
		}
	}
}

// shunning is steady on the hosts that are not of the type "spare", as if the others were not there.
type shunning struct{ steady }

func (s shunning) Act(o *env.Observation) env.Action {
	a := s.steady.Act(o)
	if o.Kind() != env.Place || a.Candidate == env.Refuse {
		return a
	}
	for c := range o.Candidates() {
		if o.Allowed(c) && o.Host(c).Group().Type != "spare" {
			return env.Action{Candidate: c}
		}
	}
	return env.Action{Candidate: env.Refuse}
}

func TestAHostThatIsNeverUsedChangesNoPenalty(t *testing.T) {
	spare := func(cores float64, mips int64, watts float64) setup.HostGroup {
		return setup.HostGroup{Type: "spare", Count: 1, Cores: cores, MIPS: mips, Power: power.Model{Curve: line(watts/2, watts)}}
	}
	drowsy := spare(10, 1000, 200)
	drowsy.Power.Off.Wake = power.Change{Time: 10 * time.Hour, Joules: 1e9}
	spares := map[string]setup.HostGroup{"hungry": spare(10, 1000, 50_000), "huge": spare(500, 1000, 50_000), "tiny": spare(0.5, 1000, 5),
		"frugal": spare(10, 1000, 20), "slow": spare(10, 10, 200), "fast": spare(10, 9000, 200), "drowsy": drowsy}
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 14))
		c := tenCores(40)
		c.Objective, c.Agents = oneOf(r, env.Objectives()...), idleAfter(300*sec)
		c.Grid.Overcommit.CPU, c.Grid.Routing.MaxDefer = oneOf(r, 1., 2), time.Hour
		c.Grid.Sites[0].Carbon, c.Grid.Sites[0].Price = anyHourly(r, 20, 800), anyHourly(r, 0, 0.4)
		jobs := []workload.Job{vmJob(0, time.Hour, 8, 1), vmJob(0, time.Hour, 8, 1), anyJob(r)}
		episode := until(oneOf(r, 4*time.Hour, workload.Forever), jobs...)
		episode.Workload.Batch, jobs[2].Detail.Inputs, jobs[2].Detail.MaxWait = true, nil, oneOf(r, 0, time.Hour)
		how := oneOf(r, slices.Sorted(maps.Keys(dodges))...)
		if how == "deferred" && episode.To == workload.Forever {
			jobs[2].Detail.MaxWait = time.Hour
		}
		p := shunning{steady{victim: 2, dodge: dodges[how]}}
		want, _ := audited(t, c, p, episode)
		used := *hostsOf(&c)
		for _, name := range slices.Sorted(maps.Keys(spares)) {
			if name == "huge" && jobs[2].Detail.App == nil && jobs[2].Demand.CPU > 10*workload.Core {
				continue // a wide job is not split where one host can hold it, so it could have gone nowhere else
			}
			for _, hosts := range [][]setup.HostGroup{{spares[name], used}, {used, spares[name]}} {
				c.Grid.Sites[0].Hosts = hosts
				if got, _ := audited(t, c, p, episode); math.Abs(got.Reward-want.Reward) > 1e-9*math.Abs(want.Reward) {
					t.Errorf("seed %d: with a job %s, a %s host changes the %s reward from %g to %g", seed, how, name, c.Objective.Name, want.Reward, got.Reward)
				}
			}
		}
	}
}
