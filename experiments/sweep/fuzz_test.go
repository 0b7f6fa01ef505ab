package sweep

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

// FuzzOpen checks that any sweep file is refused with a well-formed message, or lists runs that all differ.
func FuzzOpen(f *testing.F) {
	const start = "version: 1\nscenario: s.yaml\n"
	for _, text := range []string{
		"policies: [first-fit, random]\nseeds: 2\nfirst_seed: 5\ngrid: {agents.idle_shutdown.after: [60s, off], sites.0.hosts.0.count: [1, 2]}",
		"set: {workload.to: 1h}\nwindows: 3\nbaseline: best-fit\npolicies: [best-fit, first-fit]\ngrid: {policy.prefer_on: [true, false]}",
		"samples: 4\nsample_seed: 3\nrandom: {overcommit.cpu: {min: 1, max: 2, log: true}, queue.backfill: [0, 9]}\nsbatch: [--time=5]",
		"episodes: e.csv\npolicies: [cmaes]\ntrain_seeds: 2",
	} {
		f.Add(start + text)
	}
	folder := testdata.Folder(f, map[string]string{
		"s.yaml": "version: 1\nsites: [{name: a, hosts: [{cores: 4, power: dell-r710}]}]\nworkload: {trace: t.csv}",
		"t.csv":  "arrival,duration,cores\n" + strings.Repeat("0,9,1\n600,9,1\n5000,9,1\n9000,9,1\n", 5),
		"e.csv":  "first_job,jobs\n0,2\n",
	})
	leavesFolder, isLarge := regexp.MustCompile(`(^|\W)/|\.\.|\\`), regexp.MustCompile(`\d{4}|\d[eE]`)
	f.Fuzz(func(t *testing.T, text string) {
		if leavesFolder.MatchString(text) || isLarge.MatchString(text) {
			t.Skip("it might name a file of the machine, or rightly take long")
		}
		t.Chdir(folder)
		if err := os.WriteFile("sweep.yaml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		s, err := Open(t.Context(), &experiments.Runner{Workers: 1}, "sweep.yaml", scenario.Options{})
		if err != nil {
			if strings.Contains(err.Error(), "%!") && !strings.Contains(text, "%") || strings.Contains(err.Error(), "panic") {
				t.Fatal(err)
			}
			return
		}
		ids := map[string]bool{}
		for _, id := range s.plan.IDs {
			ids[id] = true
		}
		if len(ids) == 0 || len(ids) != len(s.plan.IDs) {
			t.Fatalf("%d runs have %d ids", len(s.plan.IDs), len(ids))
		}
	})
}
