package sweep

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/results"
)

// makeModelDir makes the folder for a learner's files, with a note of whose they are.
func (s *Sweep) makeModelDir(c *cell) (string, error) {
	dir := s.modelDir(c)
	about := map[string]any{"version": 1, "policy": c.Policy, "train_seed": c.TrainSeed}
	for _, setting := range s.settings(c) {
		about[setting.Key] = results.Value([]results.Setting{setting}, setting.Key)
	}
	text, err := json.Marshal(about)
	return dir, cmp.Or(err, os.MkdirAll(dir, 0o777), atomicfile.WriteFile(filepath.Join(dir, "settings.json"), text))
}

// modelDir holds the revision and the build in its name, for the same reason as the journal does.
func (s *Sweep) modelDir(c *cell) string {
	prefix := fmt.Sprint(c.ID, "-r", revision, "-")
	name, models := prefix+s.program, cmp.Or(s.design.Models, s.state(modelsDir))
	if _, missing := os.Stat(filepath.Join(models, name)); missing != nil && s.AnyBuild {
		others, _ := fs.Glob(os.DirFS(models), prefix+"*") // fails only on a bad pattern
		name = append(others, name)[0]
	}
	return filepath.Join(models, name)
}

// writeLearning gathers the models' learning curves, each named by its policy and settings.
func (s *Sweep) writeLearning(to string) error {
	var all []results.CurvePoint
	for _, c := range s.cells {
		if !c.Learns || c.Original != nil {
			continue
		}
		dir, name := s.modelDir(c), c.Policy+s.settingsText(c)
		for _, pattern := range []string{".", "*"} { // the second learner of a+b has a folder inside
			files, _ := fs.Glob(os.DirFS(dir), path.Join(pattern, results.LearningFile)) // fails only on a bad pattern
			for _, file := range files {
				curve, err := results.ReadTable[results.CurvePoint](filepath.Join(dir, file))
				if err != nil {
					return err
				}
				for _, point := range curve {
					point.Policy = name
					all = append(all, point)
				}
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	return results.WriteTable(to, all)
}
