package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/suggest"
)

// Task is a fixed scenario, the decisions that may be taken in it, and the rules to beat.
type Task struct {
	Name    string
	Version int // raised by any change to its scenario, episodes or measures
	Doc     string

	Scenario string   // a built-in one
	Set      []string // overrides of it
	Trace    File     // zero if its jobs are generated

	Decisions env.Kind
	Rules     []string // they take no other decisions; a learner among them is trained once
	Ceiling   string   // a policy that is shown true lifetimes, if there is one for these decisions
	Measures  []Measure
}

// File is an input that users fetch themselves.
type File struct {
	Path string // below the data folder; it may also lie directly in it, and unpacked
	Rows int    // by which another file of that name is noticed
}

var (
	huaweiTrace = File{"huawei/Huawei-East-1-lt.csv", 116_313}

	placers      = []string{"first-fit", "best-fit", "worst-fit", "least-power", "dot-product", "lifetime-aware"}
	powerRules   = []string{"best-fit+spare", "least-power+spare", "best-fit+timeout", "best-fit+timeout:after=60s", "best-fit+timeout:after=300s,host_after=0"}
	orders       = []string{"fcfs", "sjf", "saf", "f1", "wfp3", "unicep"}
	plannedRules = []string{"fcfs+planned:after=0", "fcfs+planned", "fcfs+planned:after=900s", "fcfs+planned:after=1h", "sjf+planned:after=0", "sjf+planned:after=900s"}
	noMigration  = "migration=off"
)

// learningFrom gives learners the first so many jobs of a log, the last quarter of them for validation. The rest is the test.
func learningFrom(jobs int) []string {
	train := jobs * 3 / 4
	return []string{fmt.Sprintf("training.train={first_job: 0, jobs: %d}", train), fmt.Sprintf("training.validation={first_job: %d, jobs: %d}", train, jobs-train)}
}

// Tasks returns the suite.
func Tasks() []Task {
	return []Task{
		{Name: "place", Version: 1, Doc: "placement on grid200, under the 300 s agent",
			Scenario: "grid200", Set: []string{noMigration},
			Decisions: env.Place, Rules: placers, Measures: []Measure{energy}},

		{Name: "power", Version: 1, Doc: "placement and power on grid200",
			Scenario: "grid200", Set: []string{noMigration},
			Decisions: env.Place | env.Power, Rules: powerRules, Ceiling: "clairvoyant", Measures: []Measure{energy}},

		{Name: "slow-wake", Version: 1, Doc: "the same, where a host wakes in 150 s at its peak draw",
			Scenario: "grid200", Set: []string{noMigration,
				"sites.0.hosts.0.sleep.wake={time: 150s, joules: 17550}",  // at 117 W
				"sites.0.hosts.1.sleep.wake={time: 150s, joules: 20250}"}, // at 135 W
			Decisions: env.Place | env.Power, Rules: powerRules, Ceiling: "clairvoyant", Measures: []Measure{energy}},

		{Name: "cloud", Version: 1, Doc: "placement of bursts of VMs with heavy-tailed lifetimes",
			Scenario: "cloud", Set: []string{noMigration},
			Decisions: env.Place, Rules: placers, Measures: []Measure{energy}},

		{Name: "unequal", Version: 1, Doc: "the same VMs on three kinds of host",
			Scenario: "cloud", Set: []string{noMigration, "sites.0.interleave=true", "sites.0.hosts=[" +
				"{power: dell-r710, cores: 24, memory: 96GiB, count: 20}, " +
				"{power: huawei-rh2288h-v3, cores: 80, memory: 180GiB, count: 20}, " +
				"{power: dell-r730, cores: 88, memory: 128GiB, count: 20}]"},
			Decisions: env.Place, Rules: placers, Measures: []Measure{energy}},

		{Name: "migrate", Version: 1, Doc: "placement and migration on enacloud",
			Scenario:  "enacloud",
			Decisions: env.Place | env.Migrate, Rules: []string{"best-fit", "enacloud", "pabfd", "consolidate"}, Measures: []Measure{energy}},

		{Name: "huawei", Version: 1, Doc: "placement on the Huawei trace, from a warm start",
			Scenario: "huawei", Set: []string{noMigration}, Trace: huaweiTrace,
			Decisions: env.Place, Rules: placers, Measures: []Measure{energy}},

		{Name: "huawei-migrate", Version: 1, Doc: "the same, with a migration for each 100 jobs",
			Scenario: "huawei", Set: []string{"migration.budget=0.01"}, Trace: huaweiTrace,
			Decisions: env.Place | env.Migrate, Rules: []string{"least-power", "lifetime-aware", "consolidate"}, Measures: []Measure{energy}},

		{Name: "numa", Version: 1, Doc: "waiting time on a few NUMA hosts: the wide test, and SPANE's score",
			Scenario: "huawei-numa", Set: []string{noMigration, "workload.first_job=70000"}, Trace: huaweiTrace, // to the last row
			Decisions: env.Place, Rules: []string{"first-fit", "best-fit", "balance-fit"}, Measures: []Measure{wide, spane}},

		{Name: "kth", Version: 1, Doc: "the order of the queue on the KTH SP2 log, under EASY",
			Scenario: "batch", Set: learningFrom(14_240), Trace: File{"swf/KTH-SP2.swf.gz", 28_481},
			Decisions: env.Admit, Rules: orders, Measures: []Measure{slowdown}},

		{Name: "sdsc", Version: 1, Doc: "the same on the SDSC SP2 log",
			Scenario: "batch", Set: learningFrom(27_003), Trace: File{"swf/SDSC-SP2.swf.gz", 54_006},
			Decisions: env.Admit, Rules: orders, Measures: []Measure{slowdown}},

		{Name: "nasa", Version: 1, Doc: "order and timeouts on the NASA iPSC log, with slow nodes and planned power",
			Scenario: "batch-power", Set: append(learningFrom(14_452), "power.planned=true", fmt.Sprint("penalties.wait_w=", waitingWatts)),
			Trace:     File{"swf/NASA-iPSC-1993-3.1-cln.swf.gz", 18_066},
			Decisions: env.Admit | env.Power, Rules: plannedRules, Measures: []Measure{wasteAndWait}},

		{Name: "gpu", Version: 1, Doc: "allocation and power as Alibaba's GPU cluster fills",
			Scenario: "openb", Trace: File{"gpu/openb/openb_pod_list_default.csv.gz", 8152},
			Decisions: env.Place, Rules: []string{"fgd", "pwr", "pwr:fgd=0.9", "gpu-best-fit", "gpu-packing", "first-fit"}, Measures: []Measure{unallocated, gpuWatts}},
	}
}

// Select returns the tasks that have these names, or all if none is given.
func Select(names []string) ([]Task, error) {
	var known []string
	for _, t := range Tasks() {
		known = append(known, t.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, strings.ToLower(name)) {
			return nil, suggest.Unknown("task", name, known)
		}
	}
	return slices.DeleteFunc(Tasks(), func(t Task) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, t.Name) })
	}), nil
}
