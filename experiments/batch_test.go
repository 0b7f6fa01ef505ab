package experiments_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/results"
)

const kth, sdsc, nasa = "KTH-SP2.swf.gz", "SDSC-SP2.swf.gz", "NASA-iPSC-1993-3.1-cln.swf.gz"

func onLog(tb testing.TB, name, log string, set ...string) *scenario.Scenario {
	return load(tb, name, scenario.Options{Trace: testdata.Path(tb, "swf", log), Set: set})
}

func summaryOver(t *testing.T, s *scenario.Scenario, spec string, span scenario.Span) record.Summary {
	t.Helper()
	e := s.NewEnv()
	episode, err := s.Episode(1, span)
	if err == nil {
		err = e.Play(maker(t, spec)(), episode)
	}
	if err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

// The figures are those of a separate simulator. In pyss, which orders the events of one second otherwise, FCFS has
// a slowdown of 92.5765 and 87.8703.
func TestQueueOrdersOnRealLogs(t *testing.T) {
	for log, orders := range map[string]map[string][2]float64{
		kth: {"fcfs": {92.6877, 262_194}, "sjf": {42.3487, 678_723}, "saf": {39.1451, 4_192_524},
			"f1": {58.8512, 2_649_678}, "wfp3": {54.3283, 337_975}, "unicep": {50.0122, 367_847}},
		sdsc: {"fcfs": {87.8055, 459_740}, "wfp3": {51.7377, 703_346}},
	} {
		s := onLog(t, "", log)
		for order, want := range orders {
			if got := summaryOver(t, s, order, s.Span()); math.Abs(*got.SlowdownMean-want[0]) > 5e-5 || *got.WaitMaxS != want[1] {
				t.Errorf("%s on %s: a slowdown of %v and a longest wait of %v s, want %v", order, log, *got.SlowdownMean, *got.WaitMaxS, want)
			}
		}
	}
}

func TestRLSchedulersWindows(t *testing.T) {
	s, sum := onLog(t, "batch", "lublin_256.swf"), 0.0
	for _, first := range []int{1981, 2756, 4299, 8850, 3316, 2714, 5228, 7762, 4022, 7085} {
		sum += *summaryOver(t, s, "fcfs:backfill=none", scenario.Span{ByRows: true, FirstJob: first, Jobs: 1024}).SlowdownMean
	}
	if math.Abs(sum/10-7273.771360) > 1e-6 {
		t.Errorf("the mean slowdown is %v", sum/10)
	}
}

func TestPowerOnRealLogs(t *testing.T) {
	s := onLog(t, "batch-power", nasa, "workload.first_job=14452")
	got := summaryOver(t, s, "fcfs:backfill=none+first-fit:prefer_on=false", s.Span())
	if got.WaitTotalS != 108_964_766 || math.Abs(got.EnergyKWh*3.6e6-27_170_687_648) > 1 {
		t.Errorf("the jobs wait %v s, and the nodes use %v J", got.WaitTotalS, got.EnergyKWh*3.6e6)
	}
	// SPARS's power-aware scheduler wastes 1,908.7 kWh at a mean wait of 967.8 s, and 1,748.2 kWh at 1,259.8 s.
	got = summaryOver(t, s, "fcfs+planned", s.Span())
	if spars := 1908.7 - (*got.WaitMeanS-967.8)*160.5/292; *got.WaitMeanS > 1259.8 || *got.EnergyWastedKWh > 0.83*spars {
		t.Errorf("planned wastes %v kWh at a mean wait of %v s", *got.EnergyWastedKWh, *got.WaitMeanS)
	}
	s = onLog(t, "batch-power", kth, "workload.first_job=14240")
	if planned, plain := summaryOver(t, s, "fcfs+planned:after=0", s.Span()), summaryOver(t, s, "fcfs", s.Span()); planned.WaitTotalS > plain.WaitTotalS {
		t.Errorf("on a loaded log the mean wait is %v s with planned, and %v s without", *planned.WaitMeanS, *plain.WaitMeanS)
	}
}

// swf returns a log. Each job is its id, submit time, run time, processors given, processors asked for and estimate.
func swf(t *testing.T, header string, jobs ...[6]int) string {
	for _, j := range jobs {
		header += fmt.Sprintf("%d %d -1 %d %d -1 -1 %d %d -1 1 7 -1 -1 -1 -1 -1 -1\n", j[0], j[1], j[2], j[3], j[4], j[5])
	}
	return testdata.File(t, "made-up.swf", header)
}

func TestALogThatStatesItsMachineIsCleanedAndRunsOnIt(t *testing.T) {
	jobs := [][6]int{{9, 50, 100, 1, 4, 300}, {2, 50, 20, 2, -1, -1}, {3, 60, 0, 1, 1, 10}, {4, 70, 10, 5, 5, 10}}
	s := load(t, "", scenario.Options{Trace: swf(t, "; MaxNodes: 2\n; MaxProcs: 4\n", jobs...)})
	all := episode(t, s, 1).Workload.Jobs
	if s.Name != "batch" || len(all) != 2 || all[0].Detail.Estimate.Seconds() != 300 || all[1].Detail.Estimate.Seconds() != 20 || all[0].Detail.User != 7 {
		t.Fatalf("the scenario is %s, with the jobs %+v", s.Name, all)
	}
	// Job 9 comes first, and takes all four nodes from 50 s to 150 s.
	if got := summaryOver(t, s, "fcfs", s.Span()); got.WaitTotalS != 100 || got.DurationS != 120 || *got.HostsOnMean != 4 {
		t.Errorf("the jobs wait %v s, in a run of %v s on %v nodes", got.WaitTotalS, got.DurationS, *got.HostsOnMean)
	}
	bare := scenario.Options{Trace: swf(t, "", jobs...)}
	if s := load(t, "", bare); s.Name != "starter" || len(s.Trace.Jobs) != 4 {
		t.Errorf("without a header the scenario is %s, with %d jobs", s.Name, len(s.Trace.Jobs))
	}
	if _, err := scenario.Load("batch", bare); err == nil || !strings.Contains(err.Error(), "sites.0.hosts.0.count") {
		t.Errorf("without a header, batch says: %v", err)
	}
	bare.Set = []string{"sites.0.hosts.0.count=5"}
	if s := load(t, "batch", bare); len(episode(t, s, 1).Workload.Jobs) != 3 {
		t.Error("the job of five processors should run on five nodes")
	}
}

func TestALogToLearnFromRunsOnItsOwnMachine(t *testing.T) {
	machine := func(nodes int) string {
		return swf(t, fmt.Sprintf("; MaxProcs: %d\n", nodes), [6]int{1, 0, 100, nodes, nodes, 100}, [6]int{2, 5, 100, 1, 1, 100})
	}
	s := load(t, "batch", scenario.Options{Trace: machine(2), Set: []string{"training.train.traces=[" + machine(8) + "]", "training.validation.traces=[" + machine(4) + "]"}})
	train, _, err := s.Sources()
	if err != nil {
		t.Fatal(err)
	}
	e := s.NewEnv()
	for i, of := range []*scenario.Scenario{train[0].Scenario, s} {
		if err := e.Play(maker(t, "fcfs")(), episode(t, of, 1)); err != nil {
			t.Fatal(err)
		}
		if got, want := e.Summary(), []float64{8, 2}[i]; *got.HostsOnMean != want || got.JobsCompleted != 2 {
			t.Errorf("%d jobs completed on %v nodes, want 2 on %v", got.JobsCompleted, *got.HostsOnMean, want)
		}
	}
}

func BenchmarkBatch(b *testing.B) {
	s := onLog(b, "batch", kth)
	for _, spec := range []string{"fcfs", "wfp3"} {
		b.Run("kth/"+spec, func(b *testing.B) {
			benchTrial(b, s, spec, results.None)
			b.ReportMetric(float64(b.N*len(s.Trace.Jobs))/b.Elapsed().Seconds(), "jobs/s")
		})
	}
	window := onLog(b, "batch-power", nasa, "workload.first_job=14452")
	for _, spec := range []string{"fcfs:backfill=none+first-fit:prefer_on=false", "fcfs", "fcfs+planned"} {
		b.Run("nasa/"+spec, func(b *testing.B) { benchTrial(b, window, spec, results.None) })
	}
}
