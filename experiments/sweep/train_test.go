package sweep_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/results"
)

const learning = head + `policies: [first-fit, cmaes]
train_seeds: 2
set: {training.cmaes: {population: 4, jobs: 50}}
grid: {training.cmaes.iterations: [1, 6]}
`

// models returns when each model was written.
func models(t *testing.T, dir string) map[string]time.Time {
	written := map[string]time.Time{}
	for _, name := range glob(t, dir+"/sweep-state/models/*/model.json") {
		info, err := os.Stat(name)
		must(t, err)
		written[name] = info.ModTime()
	}
	return written
}

func TestEachModelIsTrainedOnce(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", learning+"seeds: 1")
	sweep(t, 0, "5 runs: 5 combinations of policy and settings x 1 seed, with 4 trained models", "s.yaml", "--out", "o")
	if got, want := column(load(t, "o"), "training.cmaes.iterations"), "first-fit/<nil> cmaes/1 cmaes/1 cmaes/6 cmaes/6"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	before := fmt.Sprint(models(t, "o"))
	write(t, "s.yaml", learning+"seeds: 3")
	sweep(t, 0, "5 done, 10 to make", "s.yaml", "--out", "o", "--workers", "5")
	if after := models(t, "o"); len(after) != 4 || fmt.Sprint(after) != before {
		t.Errorf("the models were %s, and are %v", before, after)
	}
	curve, err := results.ReadTable[results.CurvePoint]("o/" + results.LearningFile)
	must(t, err)
	if last := curve[len(curve)-1]; last.Policy != "cmaes (with training.cmaes.iterations=6)" || last.TrainSeed != 2 || last.Iteration != 6 {
		t.Errorf("the curves end with %+v", last)
	}

	for shard := 1; shard <= 4; shard++ {
		if sweep(t, 0, "", "s.yaml", "--out", "shards", "--workers", "1", fmt.Sprintf("--shard=%d/4", shard)); len(models(t, "shards")) != shard {
			t.Fatalf("after %d shards: %v", shard, models(t, "shards"))
		}
	}
	sweep(t, 0, "", "s.yaml", "--out", "shards", "--merge")
	sameTable(t, "o", "shards")

	for started := 1; started <= 4; started++ {
		p := process(t, "s.yaml", "--out", "killed", "--workers", "1")
		must(t, p.Start())
		await(t, "a training", func() bool { return len(glob(t, "killed/sweep-state/models/*/"+results.LearningFile)) >= started })
		_, _ = p.Process.Kill(), p.Wait()
	}
	sweep(t, 0, "", "s.yaml", "--out", "killed")
	sameTable(t, "o", "killed")
}

func TestWithALearnerAllRunOnUnseenJobs(t *testing.T) {
	trace := "arrival_s,duration_s,cores,memory_gib\n"
	for i := range 100 {
		trace += fmt.Sprintf("%d,900,%d,4\n", 360*i, 1+i%5)
	}
	workspace(t, "lab.yaml", traced, "vms.csv", trace, "s.yaml", learning+"seeds: 1")
	sweep(t, 0, "only on the jobs that training left unseen", "s.yaml", "--out", "o")
	for _, r := range load(t, "o") {
		if r.JobsArrived != 20 || *r.TestedOnTraining { // the last fifth
			t.Errorf("%s met %d jobs; trained on them: %t", r.Policy, r.JobsArrived, *r.TestedOnTraining)
		}
	}
}

func TestAChangedModelOrPowerCurveIsRunAgain(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", learning+"seeds: 1")
	sweep(t, 0, "", "s.yaml", "--out", "trained")
	trained := glob(t, "trained/sweep-state/models/*/model.json")
	curve := func(idle int) (text string) {
		for i := range 11 {
			text += fmt.Sprintf("%d,%d\n", 10*i, idle+i)
		}
		return "load,watts\n" + text
	}
	write(t, "a+b/lab.yaml", strings.Replace(generated, "huawei-rh2288h-v3", "curve.csv", 1), "a+b/curve.csv", curve(100),
		"a+b/s.yaml", head+"policies: [first-fit, model.json]\nseeds: 1")
	must(t, os.Rename(trained[0], "a+b/model.json"))
	sweep(t, 0, "0 done", "a+b/s.yaml")
	must(t, os.Rename(trained[1], "a+b/model.json"))
	sweep(t, 0, "1 done", "a+b/s.yaml")
	write(t, "a+b/curve.csv", curve(90))
	sweep(t, 0, "0 done", "a+b/s.yaml")
}
