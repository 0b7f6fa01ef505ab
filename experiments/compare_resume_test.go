package experiments_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/joulegym/joulegym/experiments"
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
