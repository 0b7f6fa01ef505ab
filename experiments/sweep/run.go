package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/results"
)

// Run makes the runs that the folder lacks, and writes the table of all. A run that fails is a row
// with its cause; see [Failures].
func (s *Sweep) Run(ctx context.Context) error {
	return s.complete(func(v *saved) error { return s.make(ctx, s.numbers(Shard{1, 1}), v) })
}

// Merge writes the table of runs that shards have made. It refuses if any is missing.
func (s *Sweep) Merge() error {
	return s.complete(func(v *saved) error {
		if len(v.missing) > 0 {
			return fmt.Errorf("%s lacks %d of %s: start the sweep or its shards again to make only those",
				s.lab.Out, len(v.missing), count(len(s.ids), "run"))
		}
		return nil
	})
}

// RunShard makes the runs of one shard that the folder lacks. Any number of shards may run at once.
func (s *Sweep) RunShard(ctx context.Context, shard Shard) error {
	if err := s.checkFolder(); err != nil {
		return err
	}
	if err := os.MkdirAll(s.state(journalDir), 0o777); err != nil {
		return err
	}
	numbers := s.numbers(shard)
	v, err := s.load(numbers)
	if err != nil {
		return err
	}
	s.say("shard %v has %d of %s; %d to make", shard, len(numbers), count(len(s.ids), "run"), len(v.todo()))
	if err := s.make(ctx, numbers, v); err != nil {
		return err
	}
	return Failures(v.runs)
}

// Failures returns an error that counts the failed runs and gives the first one's cause, or nil.
func Failures(runs []results.Run) error {
	failed, first := 0, ""
	for i := range runs {
		if cause := runs[i].Error; cause != "" {
			failed, first = failed+1, cmp.Or(first, cause)
		}
	}
	if failed == 0 {
		return nil
	}
	return fmt.Errorf("%d of %s failed; the first: %s", failed, count(len(runs), "run"), first)
}

// complete publishes the sweep's results, once fill has seen to the runs that are missing.
func (s *Sweep) complete(fill func(*saved) error) error {
	checked := time.Now()
	folder, err := s.claim()
	if err != nil {
		return err
	}
	defer folder.Abort()
	v, err := s.loadAll()
	if err != nil {
		return err
	}
	if err := fill(v); err != nil {
		return err
	}
	for i, c := range s.cells {
		settings := s.settings(c)
		for j := range s.perCell() {
			v.runs[i*s.perCell()+j].Settings = settings
		}
	}
	if err := s.writeLearning(folder.Path(results.LearningFile)); err != nil {
		return err
	}
	m, err := s.lab.Manifest(s.base, s.started)
	if err != nil {
		return err
	}
	if m.Sweep, err = yamlfile.Plain(s.file); err != nil {
		return err
	}
	m.Seeds, m.Baseline, m.Traces, m.Notes = s.seeds, s.file.Baseline, s.traces, s.notes
	for _, c := range s.cells {
		maps.Copy(m.Series, c.series)
	}
	m.Timings["check"], m.Timings["total"] = checked.Sub(s.started).Seconds(), time.Since(s.started).Seconds()
	return folder.Finish(v.runs, m)
}

// bench is a cell that is ready to run. It is set up by its first run and dropped by its last.
type bench struct {
	trial func() (experiments.Trial, error)
	left  atomic.Int64
}

// make makes the runs that v lacks, and puts each in the journal and in v.
func (s *Sweep) make(ctx context.Context, numbers []int, v *saved) error {
	if err := s.setAsideOutdated(v); err != nil {
		return err
	}
	todo, benches := v.todo(), map[*cell]*bench{}
	var learners []*cell
	for _, at := range todo {
		c, _, _ := s.run(numbers[at])
		if benches[c] == nil {
			if benches[c] = new(bench); c.learns {
				learners = append(learners, c)
			}
		}
		benches[c].left.Add(1)
	}
	trained, err := s.trainAll(ctx, learners)
	if err != nil {
		return err
	}
	for c, b := range benches {
		b.trial = sync.OnceValues(func() (experiments.Trial, error) { return s.setUp(c, trained[c]) })
	}
	j, logs, detail := &journal{dir: s.state(journalDir), build: s.program}, results.SharedLogs(s.lab.Out), s.detail()
	err = s.lab.Each(ctx, "running", len(todo), func(ctx context.Context, n int, progress func(float64)) error {
		i := numbers[todo[n]]
		c, seed, window := s.run(i)
		b := benches[c]
		trial, err := b.trial()
		if b.left.Add(-1) == 0 {
			b.trial = nil
		}
		if trial.Scenario == nil {
			return err
		}
		trial.ID, trial.Seed, trial.Window, trial.Span = s.ids[i], seed, window, c.spans[window]
		row := trial.Row()
		if err == nil {
			err = guarded(func() (err error) {
				row, err = trial.Record(ctx, logs, detail, progress)
				return err
			})
		}
		if stops(ctx, err) {
			return cmp.Or(ctx.Err(), err)
		}
		if row.Policy = c.spec; err != nil {
			row.Error = err.Error()
		}
		if c.learns {
			row.TrainSeed = &c.trainSeed
		}
		v.runs[todo[n]] = row
		return j.add(row)
	})
	return cmp.Or(err, j.close())
}

// setUp returns what a cell's runs share. If its training failed, that is the error beside it.
func (s *Sweep) setUp(c *cell, t *training) (trial experiments.Trial, err error) {
	built, _, err := s.build(c)
	if err != nil {
		return trial, err
	}
	if t != nil && t.err == nil {
		return experiments.Trial{Scenario: built, Policy: t.contender}, nil
	}
	if trial.Policy, err = s.policy(c, built); err != nil {
		return trial, err
	}
	if trial.Scenario = built; t != nil {
		err = fmt.Errorf("training: %w", t.err)
	}
	return trial, err
}

// guarded turns a panic into an error, so that one policy's bug does not end a night's work.
func guarded(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return do()
}

// stops reports whether an error is no fault of the run, such as an interrupt or a full disk. It
// ends the sweep, and is not recorded.
func stops(ctx context.Context, err error) bool {
	_, system := errors.AsType[syscall.Errno](err)
	return err != nil && (system || ctx.Err() != nil)
}
