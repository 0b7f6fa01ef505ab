package cmd

import (
	"slices"
	"strings"
	"testing"
)

func TestTrainThenUseTheModel(t *testing.T) {
	inFolderWith(t, nil)
	small := []string{"cloud", "--set", "workload.to=2h", "--set", "training.cmaes={iterations: 2, population: 4, jobs: 1}"}
	if _, stderr, code := joulegym(slices.Concat([]string{"train"}, small, []string{"--seed", "7", "--out", "a+b"})...); code != 0 || !strings.Contains(stderr, "iteration 2 of 2") {
		t.Fatal(stderr)
	}
	runs := jsonRuns(t, slices.Concat([]string{"compare"}, small, []string{"--seed", "7", "--seeds", "1", "--policy", "cmaes", "--policy", "a+b/model.json", "--policy", "a+b"})...)
	for _, r := range runs {
		if r.EnergyKWh != runs[0].EnergyKWh || *r.TrainSeed != 7 || len(runs) != 3 {
			t.Errorf("%s: %g kWh from training seed %d, and cmaes %g", r.Policy, r.EnergyKWh, *r.TrainSeed, runs[0].EnergyKWh)
		}
	}
	for args, want := range map[string]string{
		"train cloud --out a+b":                 "is not empty",
		"train cloud --algo pop":                `did you mean "ppo"?`,
		"train cloud --set training.algo=pop":   "training.algo",
		"train cloud --algo ppo:hidden=10":      "16, 32, 48",
		"train cloud --algo cmaes:population=1": "population",
		"train cloud --algo lifetime-aware:x=1": "takes no options",
		"run grid200 --policy a+b":              "count CPU in cores, not MIPS",
		"run cloud --policy lost/model.json":    "lost",
	} {
		if _, stderr, code := joulegym(strings.Fields(args)...); code == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: %q, want %q", args, stderr, want)
		}
	}
}
