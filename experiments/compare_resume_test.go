package experiments_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
)

// interrupter counts the reports of training, and interrupts at one of them.
type interrupter struct {
	task        string
	reports, at int
	interrupt   func()
}

func (p *interrupter) Begin(task string) { p.task = task }

func (p *interrupter) Add(float64) {
	if p.task == "training" {
		p.reports++
	}
	if p.reports == p.at {
		p.interrupt()
	}
}

func (*interrupter) End() {}

func TestAnInterruptedComparisonResumesItsTraining(t *testing.T) {
	c := experiments.Comparison{Scenario: ownTrace(t, unchanged, "training.episode.length=12h"), Policies: quickly[:1], FirstSeed: 1}
	compare := func(out string, interruptAt int) (reports int, err error) {
		ctx, interrupt := context.WithCancel(context.Background())
		defer interrupt()
		progress := &interrupter{at: interruptAt, interrupt: interrupt}
		_, err = (&experiments.Runner{Out: out, Workers: 1, Log: "none", Progress: progress}).Compare(ctx, c)
		return progress.reports, err
	}
	whole, resumed := t.TempDir(), t.TempDir()
	all, err := compare(whole, -1)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := compare(resumed, 4); !errors.Is(err, context.Canceled) {
		t.Fatalf("it was not interrupted: %v", err)
	}
	// One report stands for the four that were made before.
	if rest, err := compare(resumed, -1); err != nil || rest != all-3 {
		t.Fatalf("going on took %d reports, against %d in all: %v", rest, all, err)
	}
	model := filepath.Join(results.ModelsDir, "policy1-seed1", learn.ModelFile)
	if !bytes.Equal(file(t, filepath.Join(whole, model)), file(t, filepath.Join(resumed, model))) {
		t.Error("the model differs from that of one command")
	}
	if _, err := os.Stat(filepath.Join(resumed, results.TrainingDir)); err == nil {
		t.Error("the folder of the trainings is left behind")
	}
}

// total adds up the progress that is shown.
type total struct {
	interrupter
	done float64
}

func (p *total) Add(share float64) { p.done += share }

func TestInterruptedWorkIsNotShownAsDone(t *testing.T) {
	shown := &total{}
	err := (&experiments.Runner{Progress: shown}).Each(t.Context(), "training", 1, func(_ context.Context, _ int, progress func(float64)) error {
		progress(0.25)
		return context.Canceled
	})
	if !errors.Is(err, context.Canceled) || shown.done != 0.25 {
		t.Errorf("the progress is %v, want 0.25: %v", shown.done, err)
	}
}

func TestAnInterruptedTrainingOnAnotherListHasAnotherFolder(t *testing.T) {
	s := ownFill(t, "2,64,256,8,T4\n", "a,1000,1,1,1000,\n")
	out := t.TempDir()
	for want := 1; want <= 2; want++ {
		ctx, interrupt := context.WithCancel(t.Context())
		runner := &experiments.Runner{Out: out, Workers: 1, Progress: &interrupter{at: 2, interrupt: interrupt}}
		_, err := runner.Compare(ctx, experiments.Comparison{Scenario: s, Policies: []string{"cmaes:iterations=4,population=4,jobs=20"}})
		if folders, _ := os.ReadDir(filepath.Join(out, results.TrainingDir)); !errors.Is(err, context.Canceled) || len(folders) != want {
			t.Fatalf("there are %d trainings, want %d: %v", len(folders), want, err)
		}
		if err := os.WriteFile(s.Input.Report.Path, []byte(podHeader+"b,2000,1,1,500,\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		s = load(t, "openb", scenario.Options{Trace: s.Input.Report.Path})
	}
}
