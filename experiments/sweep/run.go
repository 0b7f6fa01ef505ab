package sweep

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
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
				s.runner.Out, len(v.missing), count(len(s.plan.IDs), "run"))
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
	s.say("shard %v has %d of %s; %d to make", shard, len(numbers), count(len(s.plan.IDs), "run"), len(v.todo()))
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
	perCell := len(v.runs) / len(s.cells)
	for i, c := range s.cells {
		settings := s.settings(c)
		for j := range perCell {
			v.runs[i*perCell+j].Settings = settings
		}
	}
	if err := s.writeLearning(folder.Path(results.LearningFile)); err != nil {
		return err
	}
	m, err := s.runner.Manifest(s.base, s.started)
	if err != nil {
		return err
	}
	if m.Sweep, err = yamlfile.Plain(s.file); err != nil {
		return err
	}
	m.Seeds, m.Baseline, m.Traces, m.Notes = s.plan.Seeds, s.file.Baseline, s.traces, s.notes
	for _, c := range s.cells {
		maps.Copy(m.Series, c.series)
	}
	m.Timings["check"], m.Timings["total"] = checked.Sub(s.started).Seconds(), time.Since(s.started).Seconds()
	return folder.Finish(v.runs, m)
}

// make makes the runs that v lacks, and puts each in the journal and in v.
func (s *Sweep) make(ctx context.Context, numbers []int, v *saved) error {
	if err := s.setAsideOutdated(v); err != nil {
		return err
	}
	todo := v.todo()
	for n, at := range todo {
		todo[n] = numbers[at]
	}
	j := &journal{dir: s.state(journalDir), build: s.program}
	err := s.runner.Make(ctx, s.plan, todo, &experiments.Output{Logs: results.SharedLogs(s.runner.Out), Detail: s.detail(), KeepGoing: true,
		Save: func(i int, row results.Run) error {
			at, _ := slices.BinarySearch(numbers, i)
			v.runs[at] = row
			return j.add(row)
		},
	})
	return cmp.Or(err, j.close())
}
