package env_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// chain is three sites of one host in a row: 2 s at 8 Mbit/s from the first to the second, and 3 s at
// 4 Mbit/s on to the third.
func chain(t *testing.T) env.Config {
	t.Helper()
	c := tenCores(1)
	c.Grid.Sites = slices.Repeat(c.Grid.Sites, 3)
	network, err := setup.NewNetwork(3, []setup.Link{
		{A: 0, B: 1, Path: setup.Path{Latency: 2 * sec, Bandwidth: 8e6}}, {A: 1, B: 2, Path: setup.Path{Latency: 3 * sec, Bandwidth: 4e6}}})
	if err != nil {
		t.Fatal(err)
	}
	c.Grid.Network, c.Grid.Routing, c.Agents = network, setup.Routing{MaxHops: 16, Retry: 7 * sec, MaxDefer: 20 * sec}, idleAfter(0)
	return c
}

// courier routes by a rule, places first-fit, and may listen.
type courier struct {
	needs env.Needs
	route env.PolicyFunc
	hear  func(*env.Observation, *env.Event)
}

func (c courier) Needs() env.Needs { return env.Needs{Kinds: env.Place}.With(c.needs) }

func (c courier) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Route {
		return c.route(o)
	}
	return firstFit.Act(o)
}

func (c courier) Listen(o *env.Observation, e *env.Event) {
	if c.hear != nil {
		c.hear(o, e)
	}
}

func onArrival(route env.PolicyFunc) courier {
	return courier{needs: env.Needs{Kinds: env.Route, RouteOnArrival: true}, route: route}
}

func sendTo(site int) courier {
	return onArrival(func(*env.Observation) env.Action { return env.Action{Candidate: site} })
}

// onwards takes the highest-numbered neighbour that it may.
var onwards = courier{needs: env.Needs{Kinds: env.Route}, route: func(o *env.Observation) env.Action {
	for _, to := range slices.Backward(o.Sites().Neighbours(nil, o.Site())) {
		if o.Allowed(to) {
			return env.Action{Candidate: to}
		}
	}
	return o.Pass()
}}

func detailed(job workload.Job, d workload.Detail) workload.Job {
	job.Detail = &d
	return job
}

func wantFate(t *testing.T, jobs []record.Job, id int64, site, hops int32, start, end float64) {
	t.Helper()
	j := jobs[slices.IndexFunc(jobs, func(j record.Job) bool { return j.JobID == id })]
	if j.Site != site || j.Hops != hops || j.StartS.Value != start || j.EndS.Value != end {
		t.Errorf("job %d: %+v, want site %d after %d hops, from %v to %v s", id, j, site, hops, start, end)
	}
}

func TestAPathAddsLatenciesAndTakesTheLeastBandwidth(t *testing.T) {
	n := chain(t).Grid.Network
	if got, want := n.Path(2, 0), (setup.Path{Latency: 5 * sec, Bandwidth: 4e6}); got != want || n.Linked(0, 2) || !n.Linked(2, 1) {
		t.Errorf("the path is %v, want %v over two links", got, want)
	}
	if got := n.Path(0, 2).Time(3, 1e6); got != 17*sec { // 3 × 5 s + 8 Mbit at 4 Mbit/s
		t.Errorf("the transfer takes %v", got)
	}
	_, err := setup.NewNetwork(3, []setup.Link{{A: 0, B: 2, Path: setup.Path{Bandwidth: math.Inf(1)}}})
	if !errors.Is(err, setup.Unreachable{Site: 1}) {
		t.Errorf("got %v, want site 1 unreachable", err)
	}
}

func TestAJobTriesEachSiteOnItsWay(t *testing.T) {
	whole := vmJob(0, 100*sec, 10, 1)
	s, rows := audited(t, chain(t), onwards, until(workload.Forever, whole, whole, whole))
	wantFate(t, rows.Jobs, 0, 0, 0, 0, 100)
	wantFate(t, rows.Jobs, 1, 1, 1, 2, 102)
	wantFate(t, rows.Jobs, 2, 2, 2, 5, 105)
	wantNear(t, "wait", s.WaitTotalS, 2+5)
	wantJoules(t, s, 3*200*100)
	if got := []int64{rows.Sites[0].JobsForwarded, rows.Sites[1].JobsForwarded, rows.Sites[2].JobsForwarded}; !slices.Equal(got, []int64{2, 1, 0}) {
		t.Errorf("the sites forwarded %v", got)
	}
}

func TestAJobOnItsWayIsInTheBooks(t *testing.T) {
	s, rows := audited(t, chain(t), sendTo(2), until(4*sec, vmJob(0, sec, 1, 1)))
	if s.JobsArrived != 1 || s.JobsWaiting != 1 || s.WaitTotalS != 4 || rows.Jobs[0].Status != "waiting" {
		t.Errorf("%+v\n%+v", s, rows.Jobs)
	}
}

func TestHopsEndAtTheLimitOrWhereTheJobWouldExpire(t *testing.T) {
	whole := vmJob(0, 100*sec, 10, 1)
	c := chain(t)
	_, rows := audited(t, c, onwards, until(workload.Forever, whole, whole, detailed(whole, workload.Detail{MaxWait: 4 * sec})))
	if j := rows.Jobs[0]; j.JobID != 2 || j.Reason != "expired" || j.Hops != 1 || j.WaitS != 4 { // at 2 s, both links take too long
		t.Errorf("%+v", j)
	}
	c.Grid.Routing.MaxHops = 1
	_, rows = audited(t, c, onwards, until(workload.Forever, whole, whole, whole))
	wantFate(t, rows.Jobs, 2, 1, 1, 102, 202)
}

func TestAJobStartsOnceTheOneAheadOfItExpires(t *testing.T) {
	blocked := detailed(vmJob(0, 100*sec, 10, 1), workload.Detail{MaxWait: 4 * sec})
	e := env.New(chain(t)) // without an audit, which would ask for all events
	err := e.Play(firstFit, until(workload.Forever, vmJob(0, 100*sec, 6, 1), blocked, vmJob(0, 100*sec, 4, 1)))
	if end := e.Observation().Now(); err != nil || end != (4+100)*sec {
		t.Errorf("the last job ends at %v: %v", end, err)
	}
}

func TestAJobIsAskedAboutAgainOnlyWhereItFindsNoRoom(t *testing.T) {
	next := onArrival(func(o *env.Observation) env.Action { return env.Action{Candidate: o.Site() + 1} })
	jobs := until(workload.Forever, vmJob(0, 100*sec, 10, 1), vmJob(sec, 100*sec, 10, 1))
	_, rows := audited(t, chain(t), next, jobs)
	wantFate(t, rows.Jobs, 1, 1, 1, 102, 202)
	next.needs.Reroutes = true
	_, rows = audited(t, chain(t), next, jobs)
	wantFate(t, rows.Jobs, 0, 1, 1, 2, 102)
	wantFate(t, rows.Jobs, 1, 2, 2, 6, 106)
}

func TestDeferringEnds(t *testing.T) {
	stall := onArrival(func(o *env.Observation) env.Action {
		if o.Allowed(o.Pass().Candidate) {
			return o.Pass()
		}
		return env.Action{Candidate: 0}
	})
	_, rows := audited(t, chain(t), stall, until(workload.Forever, vmJob(0, sec, 1, 1)))
	wantFate(t, rows.Jobs, 0, 0, 0, 21, 22) // the first retry after 20 s
}

func TestInputComesFromTheQuickestCopyAndOutputGoesHome(t *testing.T) {
	c := chain(t)
	c.Grid.Data = map[string]setup.DataSet{"big": {Bytes: 10e6, Sites: []int{0, 1}}, "here": {Bytes: 1e12, Sites: []int{2}}}
	job := detailed(vmJob(0, 100*sec, 10, 1), workload.Detail{Inputs: []string{"big", "here"}, Output: 2e6})
	s, rows := audited(t, c, sendTo(2), until(workload.Forever, job))
	// It arrives at 5 s. 80 Mbit from the second site take 3 + 20 s, and 16 Mbit home 5 + 4 s.
	wantFate(t, rows.Jobs, 0, 2, 1, 28, 137)
	wantJoules(t, s, 100*23+200*100)
}

func TestSharesRunSideBySideWithTheirShareOfTheData(t *testing.T) {
	c := chain(t)
	c.Grid.Data = map[string]setup.DataSet{"in": {Bytes: 40e6, Sites: []int{0}}}
	job := detailed(vmJob(0, 0, 10, 1), workload.Detail{Work: 1e6, Inputs: []string{"in"}, Output: 80e6, Divisible: true})
	split := onArrival(func(*env.Observation) env.Action {
		return env.Action{Shares: []workload.Share{{Site: 0, Fraction: 0.5}, {Site: 1, Fraction: 0.5}}}
	})
	s, _ := audited(t, c, split, until(workload.Forever, job))
	// Each half computes for 50 s. The far one travels for 2 s, stages for 2 + 20 s and returns in 2 + 40 s.
	wantNear(t, "turnaround", *s.TurnaroundMeanS, 2+22+50+42)
	wantJoules(t, s, 2*200*50+100*22)
}

func TestAJobGoesOnlyWhereItsTagsAre(t *testing.T) {
	c := chain(t)
	c.Grid.Sites[2].Tags = []string{"gpu"}
	job := vmJob(0, sec, 1, 1)
	anywhere := courier{needs: env.Needs{Kinds: env.Route}, route: func(o *env.Observation) env.Action {
		return env.Action{Candidate: slices.Index(o.Mask(nil), true)}
	}}
	s, rows := audited(t, c, anywhere, until(workload.Forever,
		detailed(job, workload.Detail{Tags: []string{"gpu"}}), detailed(job, workload.Detail{Tags: []string{"fpga"}})))
	wantFate(t, rows.Jobs, 0, 2, 1, 5, 6)
	if s.JobsUnfit != 1 {
		t.Errorf("%d jobs were unfit", s.JobsUnfit)
	}
}

func TestAReportIsNeverSeenBeforeItCouldArrive(t *testing.T) {
	for every, want := range map[time.Duration][]time.Duration{
		0:        {13 * sec, 13 * sec, 13 * sec},
		10 * sec: {13 * sec, 10 * sec, 0},
		2 * sec:  {13 * sec, 10 * sec, 8 * sec}, // several rounds are on their way to the far site
	} {
		c := chain(t)
		c.Grid.ReportEvery = every
		var got []time.Duration
		look := onArrival(func(o *env.Observation) env.Action {
			got = []time.Duration{o.Sites().Report(0).At, o.Sites().Report(1).At, o.Sites().Report(2).At}
			return env.Action{}
		})
		audited(t, c, look, until(workload.Forever, vmJob(13*sec, sec, 1, 1)))
		if !slices.Equal(got, want) {
			t.Errorf("every %v: the reports are from %v, want %v", every, got, want)
		}
	}
}

func TestAMessageTakesItsPathsLatency(t *testing.T) {
	sent := sites.Message{To: 2, Topic: 7, Keys: [2]int{1, 2}, Value: 0.5}
	p := onArrival(func(o *env.Observation) env.Action {
		o.Sites().Send(sent)
		return env.Action{}
	})
	var heard []time.Duration
	p.hear = func(o *env.Observation, e *env.Event) {
		if e.Kind == sites.Delivered && o.Sites().Message() == sent && o.Site() == 2 {
			heard = append(heard, o.Now())
		}
	}
	audited(t, chain(t), p, until(workload.Forever, vmJob(sec, 100*sec, 1, 1), vmJob(3*sec, sec, 1, 1)))
	if !slices.Equal(heard, []time.Duration{6 * sec, 8 * sec}) {
		t.Errorf("heard at %v", heard)
	}
}

func TestCarbonAndCostFollowTheirSeriesAndThePUE(t *testing.T) {
	c := chain(t)
	hours := []time.Duration{0, time.Hour}
	c.Grid.Sites[0].PUE = 1.5
	c.Grid.Sites[0].Carbon = power.Signal{Name: "grid.csv", Times: hours, Values: []float64{100, 400}, End: 2 * time.Hour}
	c.Grid.Sites[0].Price = power.Signal{Name: "price.csv", Times: hours, Values: []float64{0.2, -0.1}, End: 3 * time.Hour}
	s, rows := audited(t, c, sendTo(0), until(workload.Forever, vmJob(30*time.Minute, 90*time.Minute, 10, 1)))
	// 300 W make 0.15 kWh in the first hour and 0.3 kWh in the second.
	wantNear(t, "carbon", *s.CarbonKg, (0.15*100+0.3*400)/1000)
	wantNear(t, "cost", *rows.Sites[0].Cost, 0.15*0.2-0.3*0.1)

	err := env.New(c).Play(sendTo(0), until(workload.Forever, vmJob(0, 2*time.Hour+sec, 1, 1)))
	if err == nil || !strings.Contains(err.Error(), "grid.csv does not cover the run at site lab") {
		t.Errorf("got %v", err)
	}
}
