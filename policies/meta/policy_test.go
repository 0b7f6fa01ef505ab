package meta_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
)

func play(t *testing.T, name string, set ...string) (record.Summary, *envtest.Rows) {
	t.Helper()
	s, err := scenario.Load(name, scenario.Options{Set: set})
	if err != nil {
		t.Fatal(err)
	}
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		t.Fatal(err)
	}
	summary, rows, err := envtest.Play(s.Config(), s.Config().Default(), episode)
	if err != nil {
		t.Fatal(err)
	}
	return summary, rows
}

const (
	pair    = "testdata/pair.yaml"
	app     = "workload.applications.0."
	oneSite = "policies.default=single-site"
)

// In testdata/pair.yaml, a computes for 100 s at slow, where it is pinned; b for 400 s there or 200 s at
// fast. Their edge takes 10 × 1 s + 50 MB at 1 MB/s = 60 s between the sites, and 5 s within one.
func TestSimulatedTimeByHand(t *testing.T) {
	const replicas = app + "components={name: r, replicas: 3, cores: 2, work: 4e5}"
	for name, c := range map[string]struct {
		set  []string
		want float64
	}{
		"concurrent":           {nil, 200 + 60},
		"overlap":              {[]string{app + "overlap=true"}, 200},
		"overlap, much data":   {[]string{app + "overlap=true", app + "edges.0.data=300MB"}, 10 + 300},
		"pipeline":             {[]string{app + "class=pipeline"}, 100 + 60 + 200},
		"too much data to try": {[]string{app + "edges.0.data=500MB"}, 400 + 50},
		"a speed-up":           {[]string{app + "components.b.speedup.slow=4"}, 100 + 5},
		"output":               {[]string{app + "output=9MB"}, 200 + 60 + 1 + 9},
		// Each replica computes for 100 s at fast, which holds two. All three would take 200 s at slow, so they
		// go there together, and each has two edges of 5 s.
		"parallel": {[]string{app + "class=parallel", replicas, app + "edges={from: r, to: r, data: 50MB, messages: 10}"}, 200 + 2*5},
		// At fast b draws 400 W for 200 s, and at slow 25 W for 400 s: 0.0194 kWh, for which 145 s are 2.07 hours a kWh.
		"energy is worth too little": {[]string{"policies.default=metascheduler:energy_weight=2"}, 260},
		"energy is worth enough":     {[]string{"policies.default=metascheduler:energy_weight=2.1"}, 405},
		"single-site keeps the pin":  {[]string{oneSite}, 260},
		"single-site":                {[]string{oneSite, app + "components.a={name: a, cores: 1, work: 1e6, speedup: {slow: 10}}"}, 400 + 5},
		"one pool keeps the pins":    {[]string{"policies.default=central", app + "components.b.site=fast"}, 260},
	} {
		if s, _ := play(t, pair, c.set...); s.JobsCompleted != 1 || math.Abs(s.DurationS-c.want) > 1e-6 {
			t.Errorf("%s: %d jobs completed in %g s, want 1 in %g s", name, s.JobsCompleted, s.DurationS, c.want)
		}
	}
}

func TestComponentsUseEnergyOnlyWhileTheyCompute(t *testing.T) {
	// A core draws 25 W at slow and 400 W at fast. CPU is counted in thousandths of a core, hence the margin.
	s, _ := play(t, pair)
	if got, want := s.EnergyKWh*3.6e6, 25*100+400*200.0; math.Abs(got/want-1) > 1e-3 {
		t.Errorf("%g J, want %g", got, want)
	}
}

func TestABusySiteIsAvoidedBeforeItReports(t *testing.T) {
	// The first job fills fast for 1,000 s. Waiting for that and running as long is worse than 1,600 s at slow.
	s, _ := play(t, pair, "workload.applications={at: [0s, 1s], origin: slow, components: {replicas: 2, cores: 2, work: 4e6, speedup: {slow: 1.25}}}")
	if s.DurationS != 1+1600 {
		t.Errorf("the jobs took %g s, want 1,601", s.DurationS)
	}
}

func TestWhatNoOneSiteHoldsIsSpreadOrUnfit(t *testing.T) {
	wide := []string{app + "components={replicas: 6, cores: 2, work: 4e5}", app + "edges=[]"}
	if s, _ := play(t, pair, wide...); s.JobsCompleted != 1 || s.DurationS != 200 {
		t.Errorf("metascheduler: %d completed in %g s, want 1 in 200 s", s.JobsCompleted, s.DurationS)
	}
	if s, _ := play(t, pair, append(wide, oneSite)...); s.JobsUnfit != 1 {
		t.Errorf("single-site: %d unfit, want 1", s.JobsUnfit)
	}
}

func TestPlainJobsGoWhereTheyEndSoonest(t *testing.T) {
	for _, policy := range []string{"metascheduler", "single-site"} {
		// Work is quicker at fast. A job of unknown length gains nothing by leaving.
		for length, site := range map[string]int32{"work: 1e5": 1, "duration: 100s": 0} {
			s, rows := play(t, pair, "policies.default="+policy,
				"workload={to: 1h, until: done, tasks: {types: {at: {slow: 5}, cores: 1, lengths: fixed, "+length+"}}}")
			for _, job := range rows.Jobs {
				if job.Site != site || s.JobsCompleted == 0 {
					t.Errorf("%s, %s: job %d ran at site %d", policy, length, job.JobID, job.Site)
				}
			}
		}
	}
}

func TestAPlainJobFindsAQuickSiteBehindManyNearerOnes(t *testing.T) {
	sites := "sites=["
	for i := range 30 {
		sites += fmt.Sprintf("{name: s%d, hosts: [{count: 4, cores: 2, mips: 1000, power: dell-r620}]}, ", i)
	}
	sites += "{name: fast, hosts: [{count: 40, cores: 2, mips: 2000, power: dell-r620}]}]"
	// From s15, fast is 15 links away round the ring. It saves 50 s of the 100.
	for latency, site := range map[string]int32{"3s": 30, "4s": 15} {
		s, rows := play(t, pair, sites, "links={topology: ring, latency: "+latency+"}",
			"workload={to: 1h, until: done, tasks: {types: {at: {s15: 5}, cores: 1, lengths: fixed, work: 1e5}}}")
		if s.JobsCompleted == 0 || rows.Jobs[0].Site != site {
			t.Errorf("with links of %s, the jobs are %+v", latency, rows.Jobs)
		}
	}
}

func TestMetaschedulerBeatsSingleSiteOnMetaApps(t *testing.T) {
	spread, _ := play(t, "meta-apps", "workload.to=1d")
	single, _ := play(t, "meta-apps", "workload.to=1d", oneSite)
	if spread.JobsCompleted != spread.JobsArrived || single.JobsCompleted != single.JobsArrived || *spread.TurnaroundMeanS > 0.75**single.TurnaroundMeanS {
		t.Errorf("%d and %d of %d jobs completed, in a mean of %g s and %g s", spread.JobsCompleted, single.JobsCompleted,
			spread.JobsArrived, *spread.TurnaroundMeanS, *single.TurnaroundMeanS)
	}
}
