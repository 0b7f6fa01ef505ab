package learn

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/nn"
	"github.com/joulegym/joulegym/internal/trimmed"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

const (
	validations = 10 // in a training run, besides that of the untrained policy
	saveEvery   = 2 * time.Second
)

// Point is a point of a learning curve. Iteration 0 is the untrained policy.
type Point struct {
	Iteration         int
	Steps             int64 // training decisions so far
	WallS             float64
	Train, Validation *float64 // rewards of an episode, where they were measured
}

// Run is one training of one algorithm.
type Run struct {
	Algorithm Algorithm
	Task      *Task
	Origin    Origin
	Dir       string // for the checkpoint and the model
	// Report is told the curve so far after each iteration, before anything is saved.
	Report func(curve []Point, iterations int) error
}

// checkpoint is all that is needed to go on after the last point of its curve.
type checkpoint struct {
	Version int `json:"model_version"`
	ID      string
	Curve   []Point
	Best    *Model
	Leader  []float64 // the validation rewards, by episode, of the policy whose mean was highest
	Learner json.RawMessage
}

// Unfinished reports whether dir holds the checkpoint of the training with this id.
func Unfinished(dir, id string) bool {
	_, err := readCheckpoint(dir, id)
	return err == nil
}

func readCheckpoint(dir, id string) (*checkpoint, error) {
	c := &checkpoint{}
	if err := readJSON(filepath.Join(dir, CheckpointFile), c); err != nil {
		return nil, err
	}
	if c.Version != Version || c.ID != id || c.Best == nil || len(c.Curve) == 0 {
		return nil, fs.ErrNotExist
	}
	return c, nil
}

// Train trains, going on from the checkpoint in Dir if it is this training's, and writes the latest model
// that was not clearly worse on validation than the best. The result is the same whether or not it was interrupted.
func (r *Run) Train(ctx context.Context) (*Model, error) {
	began := time.Now()
	learner, err := r.Algorithm.Start(ctx, r.Task)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(r.Dir, CheckpointFile)
	c, err := readCheckpoint(r.Dir, r.Origin.ID)
	if err != nil {
		c = &checkpoint{Version: Version, ID: r.Origin.ID}
		// An earlier model must not pass for this one if it is interrupted.
		if err := os.Remove(filepath.Join(r.Dir, ModelFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	} else {
		if err := errors.Join(json.Unmarshal(c.Learner, learner), r.Report(c.Curve, learner.Iterations())); err != nil {
			return nil, fmt.Errorf("resuming from %s: %w", path, err)
		}
		began = began.Add(-time.Duration(c.Curve[len(c.Curve)-1].WallS * float64(time.Second)))
	}
	for saved := (time.Time{}); len(c.Curve) <= learner.Iterations(); {
		if err := r.advance(ctx, learner, c, began); err != nil {
			if len(c.Curve) > 0 {
				err = errors.Join(err, writeJSON(path, c))
			}
			return nil, err
		}
		if time.Since(saved) > saveEvery {
			if saved, err = time.Now(), writeJSON(path, c); err != nil {
				return nil, err
			}
		}
	}
	if err := writeJSON(filepath.Join(r.Dir, ModelFile), c.Best); err != nil {
		return nil, err
	}
	return c.Best, os.RemoveAll(path)
}

// advance adds the next point to a checkpoint, which it leaves as it was if it fails.
func (r *Run) advance(ctx context.Context, learner Learner, c *checkpoint, began time.Time) error {
	p, best, leader, total := Point{Iteration: len(c.Curve)}, c.Best, c.Leader, learner.Iterations()
	if p.Iteration > 0 {
		outcomes, err := learner.Iterate(ctx, p.Iteration-1)
		if err != nil {
			return err
		}
		p.Steps, p.Train = c.Curve[p.Iteration-1].Steps, new(r.Task.score(rewardsOf(outcomes)))
		for _, o := range outcomes {
			p.Steps += int64(o.Steps)
		}
	}
	state, err := json.Marshal(learner)
	if err != nil {
		return fmt.Errorf("%s diverged in iteration %d; try a lower learning rate: %w", r.Algorithm.Name, p.Iteration, err)
	}
	if p.Iteration == 0 || p.Iteration*validations/total > (p.Iteration-1)*validations/total {
		m, rewards, err := r.validate(ctx, learner)
		if err != nil {
			return err
		}
		m.Iteration, p.Validation = p.Iteration, &m.ValidationReward
		if best == nil || m.ValidationReward >= r.Task.score(leader) {
			leader = rewards
		}
		if !r.Task.clearlyWorse(rewards, leader) {
			best = m
		}
	}
	p.WallS = time.Since(began).Seconds()
	curve := append(c.Curve, p)
	if err := r.Report(curve, total); err != nil {
		return err
	}
	c.Curve, c.Best, c.Leader, c.Learner = curve, best, leader, state
	return nil
}

// validate measures the learner's policy as it would be read back from a file.
func (r *Run) validate(ctx context.Context, learner Learner) (m *Model, rewards []float64, err error) {
	stored, err := json.Marshal(learner.Model())
	if err != nil {
		return nil, nil, err
	}
	policy, err := r.Algorithm.Load(stored, r.Task.FeatureSets)
	if err != nil {
		return nil, nil, err
	}
	outcomes, err := r.Task.Play(ctx, 1, func(int) env.Policy { return policy() }, r.Task.Validation)
	rewards = rewardsOf(outcomes)
	return &Model{Version: Version, Algorithm: r.Algorithm.Name, Origin: r.Origin, Kernel: nn.Kernel(),
		ValidationReward: r.Task.score(rewards), Policy: stored}, rewards, err
}

func rewardsOf(outcomes []Outcome) (rewards []float64) {
	for _, o := range outcomes {
		rewards = append(rewards, o.Reward)
	}
	return rewards
}

// score returns the mean reward, without the task's share of the best and worst episodes.
func (t *Task) score(rewards []float64) float64 { return trimmed.Mean(rewards, t.Trim) }

// clearlyWorse reports whether rewards score below a leader's on the same episodes by more than two standard
// errors of their difference. The best of ten noisy scores is often just the luckiest, and a policy that has
// trained for longer is otherwise the better guess.
func (t *Task) clearlyWorse(rewards, leader []float64) bool {
	noise := 0.0
	if n := len(rewards); n > 1 {
		noise = stat.StdDev(floats.SubTo(make([]float64, n), rewards, leader), nil) / math.Sqrt(float64(n))
	}
	return t.score(rewards) < t.score(leader)-2*noise
}
