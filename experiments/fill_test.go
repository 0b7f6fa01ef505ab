package experiments_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

const podHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n"

// ownFill returns openb on made-up lists.
func ownFill(t *testing.T, nodes, pods string, set ...string) *scenario.Scenario {
	folder := testdata.Folder(t, map[string]string{"openb_node_list_gpu_node.csv": "count,cores,memory_gib,gpus,model\n" + nodes, "pods.csv": podHeader + pods})
	return load(t, "openb", scenario.Options{Trace: filepath.Join(folder, "pods.csv"), Set: set})
}

func TestTheGPUFeaturesByHand(t *testing.T) {
	s := ownFill(t, "1,32,64,2,T4\n1,32,64,2,G2\n", "a,8000,1024,1,600,\nb,8000,1024,1,300,T4\nc,8000,1024,2,1000,\nd,24000,1024,0,0,\n", asItIs)
	e, sets := s.NewEnv(), must(features.Find(features.Sets(), []string{"gpus"}))
	o := must(e.ResetTo(episode(t, s, 1)))
	set, rows := sets[0].With(&env.Memory{}), make([]float32, 2*len(sets[0].Columns))
	set.Fill(o, rows)
	for column, want := range map[string]float64{ // of the first pod on the first host
		// Before, only d can use nothing. After, 1.4 is free: a cannot use 0.4 of it, and c and d none.
		"fragmentation_added": (0.4+1.4+1.4)/4 - 2.0/4,
		// Of the 0.4 left, b's size takes 0.3 at odds of 1/4 against 0.02, and nothing takes the last 0.1.
		"waste_added":           (0.02*0.4 + 0.25*0.1) / 0.27,
		"room_for_several_lost": 2 * 2 / (1 + 2.9),
		"gpu_watts_added":       60.0 / 110, // a busy GPU draws (70 + 150) / 2 on average
		"host_watts_added":      105.0 / 110,
		"scarcity":              0.6 * (0.3 / 2.9) / 0.5,
		"host_opened":           1, "gpu_left": 0.7, "cpu_left": 0.75, "share_left": 0.4, "short_of_cpu_added": 0,
	} {
		if got := float64(rows[slices.Index(set.Columns, column)]); math.Abs(got-want) > 1e-3 {
			t.Errorf("%s is %v, want %v", column, got, want)
		}
	}
}

func TestALearnerOfFillsBeatsFirstFitAndTakesTheBestOfAllHosts(t *testing.T) {
	rng, pods := rand.New(rand.NewPCG(1, 2)), ""
	for i := range 200 {
		size := []string{"0,0", "1,250", "1,470", "1,810", "1,1000", "2,1000"}[rng.IntN(6)]
		pods += fmt.Sprintf("p%d,%d,4096,%s,\n", i, 4000<<rng.IntN(3), size)
	}
	s := ownFill(t, "20,64,256,2,T4\n10,96,384,8,G3\n10,96,384,8,G2\n", pods, "training.cmaes={iterations: 6, jobs: 500}")
	trained := must((&experiments.Runner{Out: t.TempDir()}).Train(t.Context(), s, "", 1))
	model := must(experiments.ResolvePolicy(s, trained.Path))
	e, player, judge := s.NewEnv(), model.New(), model.New().(*scorer.Policy)
	if err := e.Begin(player, episode(t, s, 1)); err != nil {
		t.Fatal(err)
	}
	for o := e.Observation(); !e.Done(); {
		action, all := player.Act(o), judge.Score(o, slices.Collect(o.Fitting(o.VM(), grid.AllHosts))...)
		if got, best := all.Scores[slices.Index(all.Candidates, action.Candidate)], slices.Max(all.Scores); got < best-1e-4 {
			t.Fatalf("at %v it takes a score of %v, where there is %v", o.Now(), got, best)
		}
		must(e.Step(action))
	}
	if rule := finished(t, s, "first-fit", episode(t, s, 1)).Return(); e.Return() < rule+5 {
		t.Errorf("its reward is %v, and first-fit's %v", e.Return(), rule)
	}
}

func TestAFillGrowsOrShrinksItsListToItsLimit(t *testing.T) {
	for to, want := range map[string]int{"50%": 2, "130%": 5, "off": 3} { // of 8 GPUs
		s := ownFill(t, "1,64,256,8,T4\n", "a,1000,1,2,1000,\nb,1000,1,2,1000,\nc,1000,1,2,1000,\n", "workload.fill.to="+to)
		if got := len(episode(t, s, 1).Workload.Jobs); got != want {
			t.Errorf("to %s there are %d pods, want %d", to, got, want)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAFillNumbersItsHostsAnewForEachSeed(t *testing.T) {
	s := ownFill(t, "20,64,256,2,T4\n20,96,384,8,G2\n", "a,1000,1,1,1000,\n")
	first, second := episode(t, s, 1).Sites[0].HostOrder(), episode(t, s, 2).Sites[0].HostOrder()
	if slices.Equal(first, second) || !slices.Equal(slices.Sorted(slices.Values(first)), s.Config().Grid.Sites[0].HostOrder()) {
		t.Errorf("the hosts' groups are %v, and then %v", first, second)
	}
}

func TestAFillGivesNoPolicyACapForNothing(t *testing.T) {
	s := ownFill(t, "2,64,256,8,V100\n", "a,1000,1,1,1000,\n", "sites.0.hosts.0.gpus={caps: [100]}")
	capping, plain := finished(t, s, "powersave+pwr", episode(t, s, 1)).Return(), finished(t, s, "pwr", episode(t, s, 1)).Return()
	if capping != plain {
		t.Errorf("the reward is %v with powersave, and %v without", capping, plain)
	}
}

func TestALearnerIsShownNoMixOfLaterJobs(t *testing.T) {
	// The splits have 60, 20 and 20 jobs, which take one, two and four GPUs.
	rows := "arrival,duration,cpu,gpus\n"
	for i := range 100 {
		rows += fmt.Sprintf("%d,50,1,%d\n", 100*i, 1<<max(i/20-2, 0))
	}
	var task *learn.Task
	spy := policies.DefineLearner("spy", "", struct{}{}, func(struct{}) learn.Algorithm {
		return learn.Algorithm{Kinds: env.Place, Start: func(_ context.Context, t *learn.Task) (learn.Learner, error) {
			task = t
			return nil, errors.New("it has seen enough")
		}}
	})
	s := load(t, "", scenario.Options{Trace: testdata.File(t, "jobs.csv", rows), Policies: policies.Builtin().Add(spy)})
	if _, err := (&experiments.Runner{Out: t.TempDir()}).Train(t.Context(), s, "spy", 1); task == nil {
		t.Fatal(err)
	}
	test := must(s.Episode(1, must(s.Part("test"))))
	for want, episodes := range map[int][]env.Episode{60: task.Train, 80: task.Validation, 100: {test}} {
		for _, e := range episodes {
			if mix := must(s.NewEnv().ResetTo(e)).Mix(); mix.Jobs() != want {
				t.Fatalf("the mix should be that of the first %d jobs, and is %v", want, mix)
			}
		}
	}
}
