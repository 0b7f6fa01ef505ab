package broker_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
)

// Each site has one host of 4 cores at 1,000 MIPS that draws 100 W. From a, b is 1 s away and c is 2 s.
const three = `version: 1
sites:
  - {name: a, hosts: [&host {cores: 4, mips: 1000, power: [100, 100, 100, 100, 100, 100, 100, 100, 100, 100, 100]}]}
  - {name: b, hosts: [*host]}
  - {name: c, hosts: [*host]}
links: {bandwidth: 8Mbit/s, edges: [{between: [a, b], latency: 1s}, {between: [b, c], latency: 1s}]}
workload: {to: 1s, arrivals: {per_hour: 1, flavours: [{cores: 1, lifetime: 1s}]}}
`

func config(t *testing.T, set ...string) env.Config {
	t.Helper()
	source, err := yamlfile.Parse("three", []byte(three))
	for i := 0; i < len(set) && err == nil; i++ {
		key, text, _ := strings.Cut(set[i], "=")
		value, _ := yamlfile.Flag(key, text)
		source, err = source.With(key, value)
	}
	if err != nil {
		t.Fatal(err)
	}
	s, err := scenario.Build("three", source, scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return s.Config()
}

func policy(t *testing.T, spec string) env.Policy {
	t.Helper()
	maker, err := policies.Builtin().Resolve(spec)
	if err != nil {
		t.Fatal(err)
	}
	return maker()
}

// play returns the jobs' rows in the order given.
func play(t *testing.T, c env.Config, spec string, jobs ...workload.Job) (record.Summary, []record.Job) {
	t.Helper()
	for i := range jobs {
		jobs[i].ID = int64(i)
	}
	s, rows, err := envtest.Play(c, policy(t, spec), env.Episode{Workload: &workload.Workload{Jobs: jobs}, To: workload.Forever})
	if err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(rows.Jobs, func(a, b record.Job) int { return int(a.JobID - b.JobID) })
	return s, rows.Jobs
}

// job fills a host for 1,000 s, unless it has work.
func job(at time.Duration, d workload.Detail) workload.Job {
	return workload.Job{Arrival: at, Duration: 1000 * time.Second, Demand: grid.Resources{CPU: 4 * workload.Core}, Detail: &d}
}

func wantSites(t *testing.T, rows []record.Job, want ...int32) {
	t.Helper()
	var got []int32
	for _, row := range rows {
		got = append(got, row.Site)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the jobs ran at sites %v, want %v", got, want)
	}
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

var plain = job(0, workload.Detail{})

func TestABurstIsSpreadBeforeAnyReportShowsIt(t *testing.T) {
	s, rows := play(t, config(t), "broker", plain, plain, plain)
	wantSites(t, rows, 0, 1, 2)
	wantNear(t, "wait", s.WaitTotalS, 0+1+2)
}

func TestAStaleReportCostsAHop(t *testing.T) {
	atB, late := plain, job(30*time.Second, workload.Detail{})
	atB.Origin = 1
	for every, hops := range map[string]int32{"1m": 2, "10s": 1} {
		_, rows := play(t, config(t, "routing.report_every="+every), "broker", plain, atB, late)
		if wantSites(t, rows, 0, 1, 2); rows[2].Hops != hops {
			t.Errorf("reports every %s: %d hops, want %d", every, rows[2].Hops, hops)
		}
	}
}

func TestItMatchesTagsAndHardware(t *testing.T) {
	_, rows := play(t, config(t, "sites.c.tags=[linux, gpu]", "sites.b.hosts.0.mips=3000"), "broker",
		job(0, workload.Detail{Tags: []string{"gpu"}}), job(0, workload.Detail{MinMIPS: 2000}))
	wantSites(t, rows, 2, 1)
}

func TestItWeighsStagingAgainstSpeedAndOutput(t *testing.T) {
	c := config(t, "data=[{name: d, size: 100MB, sites: c}]", "sites.b.hosts.0.mips=2000")
	in := []string{"d"}
	// 100 MB take 100 s over any path. 400,000 million instructions take 100 s at a or c, and 50 s at b.
	_, rows := play(t, c, "broker",
		job(0, workload.Detail{Work: 4e5, Inputs: in}),                        // b 152 s, c 102 s
		job(time.Hour, workload.Detail{Work: 4e6, Inputs: in}),                // b 602 s, c 1,002 s
		job(2*time.Hour, workload.Detail{Work: 4e5, Inputs: in, Output: 1e9})) // a 202 s, the others over 1,000 s
	wantSites(t, rows, 2, 1, 0)
}

func TestItSplitsOnlyWhereThatEndsSooner(t *testing.T) {
	// Each site would take 300 s, and they start at 0, 1 and 2 s: 3T - 3 = 300.
	s, _ := play(t, config(t), "broker", job(0, workload.Detail{Work: 1.2e6, Divisible: true}))
	wantNear(t, "turnaround", *s.TurnaroundMeanS, 101)
	s, _ = play(t, config(t), "broker:shares=2", job(0, workload.Detail{Work: 1.2e6, Divisible: true}))
	wantNear(t, "turnaround in two shares", *s.TurnaroundMeanS, 150.5)
	s, _ = play(t, config(t), "broker", job(0, workload.Detail{Work: 4000, Divisible: true}))
	wantNear(t, "hops of a job of 1 s", 1+*s.HopsMean, 1)
}

func TestItSplitsWhereThatCostsLess(t *testing.T) {
	c := config(t, "price=[1, 0.1, 5]", "sites.b.hosts.0.mips=500", "agents.idle_shutdown.after=0")
	// It takes 1,000 s at a and 2,000 s at b, which is too late. By 1,301 s, b does 65% of it.
	s, _ := play(t, c, "broker:goal=cost,patience=301s", job(0, workload.Detail{Work: 4e6, Divisible: true}))
	wantNear(t, "cost", *s.Cost, 0.1*(1300*0.1+350*1)/3600)
	_, rows := play(t, c, "broker:goal=cost,patience=301s", job(0, workload.Detail{Work: 4e6}))
	wantSites(t, rows, 0)
}

func TestAJobWiderThanTheSoonestSitesHostsGoesWhole(t *testing.T) {
	// As above, but a runs the job only in two pieces, and so cannot take what b would leave.
	c := config(t, "price=[1, 0.1, 5]", "sites.b.hosts.0.mips=500", "sites.a.hosts.0.count=2", "sites.a.hosts.0.cores=2")
	jobs := &workload.Workload{Jobs: []workload.Job{job(0, workload.Detail{Work: 4e6, Divisible: true})}, Batch: true}
	s, _, err := envtest.Play(c, policy(t, "broker:goal=cost,patience=301s"), env.Episode{Workload: jobs, To: workload.Forever})
	if err != nil {
		t.Fatal(err)
	}
	wantNear(t, "turnaround", *s.TurnaroundMeanS, 1000)
}

func TestCarbonAwareFillsTheCleanestSiteFirst(t *testing.T) {
	// With their PUE, the sites emit 300, 400 and 100 g for a kWh of computing.
	c := config(t, "carbon=[300, 200, 100]", "sites.b.pue=2")
	_, rows := play(t, c, "carbon-aware", plain, plain, plain)
	wantSites(t, rows, 2, 0, 1)
	_, rows = play(t, c, "carbon-aware", job(0, workload.Detail{Slack: 1500 * time.Millisecond}))
	wantSites(t, rows, 0) // c is too far for its deadline
	if err := env.Suits(policy(t, "carbon-aware"), new(config(t))); err == nil {
		t.Error("it suits a grid without carbon intensities")
	}
}
