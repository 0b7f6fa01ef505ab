package experiments

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/learn"
)

// How many episodes a learner is given, at full effort.
const (
	traceEpisodes     = 1000      // to train on; they share the trace, so they cost nothing
	copiedEpisodes    = 64        // in their place, where each has its own copy of its jobs
	generatedJobs     = 1_000_000 // to train on, at most, since these are kept in memory
	generatedEpisodes = 256
	validationJobs    = 200_000 // in all validation episodes of a trace
	mostValidations   = 300
	episodeJobs       = 25_000 // in one episode of a trace, about, unless the scenario sets its length
)

// addGeneratedEpisodes gives a task episodes from seeds that no run uses by default. They are the same for
// every training seed, as a trace would be.
func addGeneratedEpisodes(s *scenario.Scenario, t *learn.Task, effort float64) error {
	var episodes []env.Episode
	for jobs := 0; len(episodes) < 2 || len(episodes) < int(effort*generatedEpisodes) && jobs < int(effort*generatedJobs); {
		e, err := s.Episode(reservedSeed(len(episodes)), s.Span())
		if err != nil {
			return err
		}
		episodes, jobs = append(episodes, e), jobs+len(e.Workload.Jobs)
	}
	held := max(len(episodes)/8, 1)
	t.Validation, t.Train = episodes[:held], episodes[held:]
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

func reservedSeed(i int) int64 { return math.MinInt64 + int64(i) }

// addTraceEpisodes gives a task episodes of the scenario's trace.
func addTraceEpisodes(ctx context.Context, s *scenario.Scenario, t *learn.Task, effort float64) error {
	split, err := s.Split()
	if err != nil {
		return err
	}
	all, _ := s.Jobs(0, 0) // a trace is already read
	train := split.Train
	t.Jobs, t.End = all.Jobs[train.First:train.End], train.To
	length := time.Duration(s.File.Training.Episode.Length)
	if length == 0 {
		length = time.Duration(float64(train.To-train.From) * min(1.0/3, episodeJobs/float64(len(t.Jobs))))
	}
	count := traceEpisodes
	if s.File.Training.Episode.Complete {
		count = copiedEpisodes
	}
	if t.Train, err = episodesIn(ctx, s, t, train, length, int(effort*float64(count)), 0); err != nil {
		return err
	}
	jobs := 0
	for _, e := range t.Train {
		jobs += len(e.Workload.Jobs)
	}
	// Several episodes with staggered starts even out the luck of any one.
	total := min(int(effort*validationJobs), 16*(split.Validation.End-split.Validation.First))
	count = min(max(total*len(t.Train)/jobs, 1), mostValidations)
	length = min(length, (split.Validation.To-split.Validation.From)/4*3)
	t.Validation, err = episodesIn(ctx, s, t, split.Validation, length, count, traceEpisodes)
	return err
}

// episodesIn returns at most n episodes that lie within a stretch, their starts spread evenly over it.
func episodesIn(ctx context.Context, s *scenario.Scenario, t *learn.Task, in scenario.Stretch, length time.Duration, n, firstSeed int) ([]env.Episode, error) {
	afterBlock := s.File.Training.Episode.AfterBlock
	n, length = min(n, in.End-in.First), min(max(length, 1), in.To-in.From)
	episodes := make([]env.Episode, n)
	var history *env.History
	if afterBlock == 0 && !in.ByRows && !s.Span().ByRows { // where tests start empty, so does training
		history = s.History(reservedSeed(firstSeed))
	}
	err := t.Each(ctx, n, func(i int) (err error) {
		span := scenario.Span{ByRows: true, FirstJob: in.First + (in.End-in.First)*i/n}
		span.Jobs = in.End - span.FirstJob
		from := in.From + time.Duration(float64(in.To-in.From-length)*float64(i)/float64(max(n-1, 1)))
		if afterBlock == 0 {
			at, _ := s.Stretch(scenario.Span{From: from, To: from + length}) // one without jobs is left out
			span.FirstJob = max(at.First, in.First)
			if span.Jobs = min(at.End, in.End) - span.FirstJob; span.Jobs <= 0 {
				return nil
			}
		}
		e := &episodes[i]
		if *e, err = s.Episode(reservedSeed(firstSeed+i), span); err != nil {
			return err
		}
		if afterBlock > 0 {
			err = endAfterBlock(s, e, afterBlock)
		} else {
			e.From, e.History = from, history
		}
		if !e.UntilPlaced { // how its jobs fare after the window is not for the learner to see
			e.To = in.To
			if afterBlock == 0 {
				e.To = min(from+length, in.To)
			}
		}
		if s.File.Training.Episode.Complete && e.Workload != nil {
			keepComplete(e)
		}
		return err
	})
	if episodes = slices.DeleteFunc(episodes, func(e env.Episode) bool { return e.Workload == nil }); len(episodes) == 0 && err == nil {
		err = s.Errorf("training.episode", "no such episode lies within jobs %d to %d of the trace", in.First, in.End-1)
	}
	return episodes, err
}

// keepComplete drops the jobs that would outlive an episode. It empties one that has no others.
func keepComplete(e *env.Episode) {
	e.Workload.Jobs = slices.DeleteFunc(slices.Clone(e.Workload.Jobs), func(j workload.Job) bool { return j.Duration > e.To-j.Arrival })
	if len(e.Workload.Jobs) == 0 {
		e.Workload = nil
	}
}

// endAfterBlock ends an episode so many jobs after the first that has to wait under first-fit. It
// empties one that has too few.
func endAfterBlock(s *scenario.Scenario, episode *env.Episode, after int) error {
	e, policy, placed := s.NewEnv(), heuristic.FirstFit{}, 0
	err := e.Begin(policy, *episode)
	for o := e.Observation(); err == nil && !e.Done() && o.VM().Arrival() == o.Now(); placed++ {
		_, err = e.Step(policy.Act(o))
	}
	if jobs := &episode.Workload.Jobs; e.Done() || placed+after > len(*jobs) {
		episode.Workload = nil
	} else {
		*jobs = (*jobs)[:placed+after]
	}
	return err
}
