package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/joulegym/joulegym/results"
)

// Output says what becomes of a plan's runs.
type Output struct {
	Logs      *results.Logs
	Detail    results.Detail
	Decisions string // see Trial
	// TimelineFromSeed, if set, is the first seed of which no steps and jobs are logged.
	TimelineFromSeed *int64
	// KeepGoing turns the failure of a run or a training into rows with its cause, so that one policy's
	// bug does not end a night's work.
	KeepGoing bool
	// Save is given each row and its number, from several goroutines.
	Save func(i int, row results.Run) error

	// Make fills these in.
	Curves       []results.CurvePoint
	TrainingTime time.Duration
}

// attempt calls do. It returns a failure if that is to be recorded, and an error if it ends all the work,
// as an interrupt or a full disk does.
func (o *Output) attempt(ctx context.Context, do func() error) (failure, err error) {
	if !o.KeepGoing {
		return nil, do()
	}
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Errorf("panic: %v", cause)
		}
	}()
	failure = do()
	if _, system := errors.AsType[syscall.Errno](failure); failure != nil && (system || ctx.Err() != nil) {
		return nil, cmp.Or(ctx.Err(), failure)
	}
	return failure, nil
}

// activeCell is a cell that has runs to make. It is resolved by the first of them, and dropped by the last.
type activeCell struct {
	*Cell
	resolved func() (Trial, error)
	runsLeft atomic.Int64
	training *cellTraining
}

// cellTraining is the training of a cell, which its jittered copies share. It stays empty if the cell does not learn.
type cellTraining struct {
	*Cell
	trained *ResolvedPolicy
	failure error
}

func (c *activeCell) resolve() (Trial, error) {
	s, policy, err := c.Resolve()
	policy = cmp.Or(c.training.trained, policy)
	if err == nil && c.Copy > 0 && c.training.failure == nil {
		policy, err = policy.jittered(s, c.Copy)
	}
	return Trial{Scenario: s, Policy: policy}, err
}

// Make trains the learners of some rows, given in ascending order, and then makes the runs that give them.
func (r *Runner) Make(ctx context.Context, p *Plan, rows []int, o *Output) error {
	var firsts []int
	var learners []*cellTraining
	active, trainings := map[int]*activeCell{}, map[*Cell]*cellTraining{}
	for _, i := range rows {
		first, _ := p.RunOf(i)
		if len(firsts) > 0 && firsts[len(firsts)-1] == first {
			continue
		}
		firsts = append(firsts, first)
		cell, _, _ := p.Row(i)
		if active[cell] == nil {
			original := cmp.Or(p.Cells[cell].Original, p.Cells[cell])
			if trainings[original] == nil {
				trainings[original] = &cellTraining{Cell: original}
				if original.Learns {
					learners = append(learners, trainings[original])
				}
			}
			active[cell] = &activeCell{Cell: p.Cells[cell], training: trainings[original]}
			active[cell].resolved = sync.OnceValues(active[cell].resolve)
		}
		active[cell].runsLeft.Add(1)
	}
	if err := r.trainAll(ctx, learners, o); err != nil {
		return err
	}
	if p.episodes != nil {
		perCell := len(p.IDs) / len(p.Cells)
		slices.SortStableFunc(firsts, func(a, b int) int { return a%perCell - b%perCell })
	}
	return r.Each(ctx, "running", len(firsts), func(ctx context.Context, n int, progress func(float64)) error {
		cell, _, _ := p.Row(firsts[n])
		made, err := active[cell].run(ctx, p.trial(firsts[n]), o, progress)
		for i := 0; i < len(made) && err == nil; i++ {
			err = o.Save(firsts[n]+i, made[i])
		}
		return err
	})
}

func (c *activeCell) run(ctx context.Context, t Trial, o *Output, progress func(float64)) (rows []results.Run, err error) {
	resolved, err := c.resolved()
	if c.runsLeft.Add(-1) == 0 {
		c.resolved = nil
	}
	if err != nil {
		return nil, err
	}
	t.Scenario, t.Policy, t.Decisions = resolved.Scenario, resolved.Policy, o.Decisions
	failure := c.training.failure
	if failure == nil {
		failure, err = o.attempt(ctx, func() (err error) {
			rows, err = t.Record(ctx, o.Logs, o.detail(t.Seed), progress)
			return err
		})
	}
	if failure != nil {
		rows = t.Rows()
	}
	for i := range rows {
		rows[i].Policy = c.Policy
		if c.Learns {
			rows[i].TrainSeed = &c.TrainSeed
		}
		if failure != nil {
			rows[i].Error = failure.Error()
		}
	}
	return rows, err
}

// trainAll trains the cells side by side, which scales better than one training on many cores. Finished
// models are only read.
func (r *Runner) trainAll(ctx context.Context, cells []*cellTraining, o *Output) error {
	if len(cells) == 0 {
		return nil
	}
	started, workers := time.Now(), 1+(r.workers()-1)/len(cells)
	if r.Workers == 0 { // With all cores in use, a long training can also take those that a short one has left.
		workers = min(2*workers, r.workers())
	}
	err := r.Each(ctx, "training", len(cells), func(ctx context.Context, i int, progress func(float64)) error {
		c, trainer := cells[i], &Runner{Workers: workers, Progress: &share{tell: progress}}
		failure, err := o.attempt(ctx, func() error { return c.train(ctx, trainer) })
		if failure != nil {
			c.failure = fmt.Errorf("training: %w", failure)
		}
		return err
	})
	for _, c := range cells {
		if c.trained != nil {
			o.Curves = append(o.Curves, c.trained.Curve...)
		}
	}
	o.TrainingTime = time.Since(started)
	return err
}

func (c *cellTraining) train(ctx context.Context, r *Runner) error {
	s, policy, err := c.Resolve()
	if err != nil {
		return err
	}
	dir, err := c.ModelDir()
	if err != nil {
		return err
	}
	if c.SharesModel {
		// Where there are no locks, both train, and write the same files.
		lock := flock.New(filepath.Join(dir, ".lock"))
		_, _ = lock.TryLockContext(ctx, time.Second)
		defer lock.Close() //nolint:errcheck // nothing was written
	}
	c.trained, err = r.trained(ctx, s, policy, c.TrainSeed, dir)
	return err
}
