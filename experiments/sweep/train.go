package sweep

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/results"
)

// training is a trained policy, or why there is none.
type training struct {
	contender *experiments.Contender
	err       error
}

// trainAll trains the cells side by side, which scales better than one training on many cores.
// Finished models are only read.
func (s *Sweep) trainAll(ctx context.Context, cells []*cell) (map[*cell]*training, error) {
	trained := map[*cell]*training{}
	for _, c := range cells {
		trained[c] = new(training)
	}
	workers := cmp.Or(s.lab.Workers, runtime.GOMAXPROCS(0))
	return trained, s.lab.Each(ctx, "training", len(cells), func(ctx context.Context, i int, progress func(float64)) error {
		c, t := cells[i], trained[cells[i]]
		lab := &experiments.Lab{Workers: 1 + (workers-1)/len(cells), Progress: &share{tell: progress}}
		t.err = guarded(func() (err error) {
			t.contender, err = s.train(ctx, lab, c)
			return err
		})
		if stops(ctx, t.err) {
			return cmp.Or(ctx.Err(), t.err)
		}
		return nil
	})
}

func (s *Sweep) train(ctx context.Context, lab *experiments.Lab, c *cell) (*experiments.Contender, error) {
	trial, err := s.setUp(c, nil)
	if err != nil {
		return nil, err
	}
	dir := s.modelDir(c)
	about := map[string]any{"version": 1, "policy": c.spec, "train_seed": c.trainSeed}
	for _, setting := range s.settings(c) {
		about[setting.Key] = results.Value([]results.Setting{setting}, setting.Key)
	}
	text, err := json.Marshal(about)
	if err := cmp.Or(err, os.MkdirAll(dir, 0o777), atomicfile.WriteFile(filepath.Join(dir, "settings.json"), text)); err != nil {
		return nil, err
	}
	return lab.Trained(ctx, trial.Scenario, trial.Policy, c.trainSeed, dir)
}

// modelDir holds the revision and the build in its name, for the same reason as the journal does.
func (s *Sweep) modelDir(c *cell) string {
	prefix := fmt.Sprint(c.id, "-r", revision, "-")
	name := prefix + s.program
	if _, missing := os.Stat(s.state(modelsDir, name)); missing != nil && s.AnyBuild {
		others, _ := fs.Glob(os.DirFS(s.state(modelsDir)), prefix+"*") // fails only on a bad pattern
		name = append(others, name)[0]
	}
	return s.state(modelsDir, name)
}

// share passes one training's progress on as its share of all.
type share struct {
	done float64
	tell func(done float64)
}

func (*share) Begin(string) {}
func (*share) End()         {}

func (s *share) Add(more float64) {
	s.done = min(s.done+more, 1)
	s.tell(s.done)
}

// writeLearning gathers the models' learning curves, each named by its policy and settings.
func (s *Sweep) writeLearning(to string) error {
	var all []results.CurvePoint
	for _, c := range s.cells {
		if !c.learns {
			continue
		}
		dir, name := s.modelDir(c), c.spec+s.within(c)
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
