package experiments

import (
	"context"
	"os"
	"path/filepath"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// trainingFolders are where a comparison trains its learners. Unlike the draft of its results they outlast an
// interruption or a kill, and the same comparison finds them again.
type trainingFolders struct {
	root   string
	inputs string            // stands for the program and the files that it reads
	names  map[string]string // of the models among the results, by folder
}

func newTrainingFolders(out string, m *results.Manifest, s *scenario.Scenario) *trainingFolders {
	inputs := RunID(m.Version, m.Series)
	if s.Input != nil {
		inputs += s.Input.Report.SHA256
	}
	return &trainingFolders{filepath.Join(out, results.TrainingDir), inputs, map[string]string{}}
}

// add returns the folder for the training of a cell, whose model will have this name.
func (t *trainingFolders) add(c *Cell, name string) string {
	dir := filepath.Join(t.root, RunID(t.inputs, c.ID, c.TrainSeed))
	t.names[dir] = name
	return dir
}

// moveInto makes the finished trainings a part of the results.
func (t *trainingFolders) moveInto(folder *results.Folder) error {
	models := folder.Path(results.ModelsDir)
	if err := os.MkdirAll(models, 0o777); err != nil {
		return err
	}
	for dir, name := range t.names {
		if err := os.Rename(dir, filepath.Join(models, name)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trainingFolders) dropUnlessInterrupted(ctx context.Context) {
	if ctx.Err() == nil {
		_ = os.RemoveAll(t.root) // The next comparison in this folder tries again.
	}
}
