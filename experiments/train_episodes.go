package experiments

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/batch"
	"github.com/joulegym/joulegym/policies/learn"
)

// How much a learner is given, at full effort.
const (
	trainingJobs      = 1_000_000 // in all training episodes, which are kept in memory
	validationJobs    = 150_000   // in all validation episodes of a trace
	episodeJobs       = 25_000    // in one episode of a trace, about, unless the scenario sets its length
	generatedEpisodes = 256       // at most
)

// addGeneratedEpisodes gives a task episodes from seeds that no run uses by default. They are the same for
// every training seed, as a trace would be.
func addGeneratedEpisodes(s *scenario.Scenario, t *learn.Task, effort float64) error {
	var episodes []env.Episode
	for jobs := 0; len(episodes) < 2 || len(episodes) < int(effort*generatedEpisodes) && jobs < int(effort*trainingJobs); {
		e, err := s.Episode(reservedSeed(len(episodes)), s.Span())
		if err != nil {
			return err
		}
		episodes, jobs = append(episodes, e), jobs+len(e.Workload.Jobs)
	}
	held := max(len(episodes)/8, 1)
	t.Validation, t.Train = episodes[:held], episodes[held:]
	for i := 1; s.IsFill() && i < len(t.Train); i += 2 {
		var err error
		if t.Train[i].Workload, err = varyFill(s, t.Train[i]); err != nil {
			return err
		}
	}
	if t.Jobs, t.End = endToEnd(t.Train); len(t.Jobs) == 0 {
		return s.Errorf("workload", "it generates too few jobs to train on")
	}
	return nil
}

// endToEnd lays the jobs of the first few episodes one after another, each episode from a new day, for a
// predictor to be fitted on. It returns them and the time at which they end.
func endToEnd(episodes []env.Episode) (jobs []workload.Job, end time.Duration) {
	const enough = 100_000
	for _, e := range episodes {
		if len(jobs) >= enough || end > units.MaxTime {
			break
		}
		shift := (end + units.Day - 1).Truncate(units.Day)
		for _, job := range e.Workload.Jobs {
			job.Arrival += shift
			jobs, end = append(jobs, job), job.Arrival+1
		}
		if e.To != workload.Forever {
			end = e.To + shift
		}
	}
	return jobs, end
}

// jobsOf is endToEnd for stretches of traces.
func jobsOf(sources []scenario.Source) (jobs []workload.Job, end time.Duration) {
	var wholes []env.Episode
	for _, from := range sources {
		wholes = append(wholes, env.Episode{Workload: &workload.Workload{Jobs: from.TraceJobs()[from.In.First:from.In.End]}, To: from.In.To})
	}
	return endToEnd(wholes)
}

func reservedSeed(i int) int64 { return math.MinInt64 + int64(i) }

// addTraceEpisodes gives a task episodes of the traces that the scenario learns from.
func addTraceEpisodes(ctx context.Context, s *scenario.Scenario, t *learn.Task, effort float64) error {
	train, validation, err := s.Sources()
	if err != nil {
		return err
	}
	for _, source := range train {
		episodes, err := newCutter(source, 1.0/3, true).episodes(ctx, t, effort*trainingJobs/float64(len(train)), len(t.Train))
		if err != nil {
			return err
		}
		t.Train = append(t.Train, episodes...)
	}
	t.Jobs, t.End = jobsOf(train)
	// Several episodes with staggered starts even out the luck of any one.
	for _, source := range validation {
		jobs := min(effort*validationJobs/float64(len(validation)), 16*float64(source.In.End-source.In.First))
		episodes, err := newCutter(source, 3.0/4, false).episodes(ctx, t, jobs, len(t.Train)+len(t.Validation))
		if err != nil {
			return err
		}
		t.Validation = append(t.Validation, episodes...)
	}
	return nil
}

// boundWaits gives each episode its own long wait: the longest that it has under FCFS with EASY. With one figure for
// all, the price on starving would be all that counts in the loaded episodes, and nothing in the others.
func boundWaits(ctx context.Context, t *learn.Task) error {
	for _, episodes := range [][]env.Episode{t.Train, t.Validation} {
		err := t.Each(ctx, len(episodes), func(i int) error {
			e := env.New(t.Config)
			if err := e.Play(batch.FCFS(batch.Defaults()), episodes[i]); err != nil {
				return err
			}
			episodes[i].LongWait = max(units.Seconds(*cmp.Or(e.Summary().WaitMaxS, new(0.0))), time.Hour)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
