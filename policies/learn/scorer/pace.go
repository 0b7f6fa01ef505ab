package scorer

import (
	"cmp"
	"math"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/learn"
)

// Pace sizes a learner's iterations, so that each takes about the same work on any scenario. Work is counted
// and not timed, so training repeats exactly. A learner saves its pace with its state.
type Pace struct {
	WorkPerJob float64 // in the last iteration
}

// Episodes draws the episodes of an iteration. Unless the settings give a number of jobs, playing each episode
// once takes about the given work, in the unit of learn.Outcome.Work.
func (p *Pace) Episodes(tr *Trainee, iteration int, work float64) []env.Episode {
	const mostDraws = 1024
	jobs := cmp.Or(float64(tr.budget.Jobs), work/cmp.Or(p.WorkPerJob, tr.work))
	rng := tr.Task.Rand("episodes", iteration)
	episodes := make([]env.Episode, min(max(int(math.Round(jobs/tr.jobs)), 1), mostDraws))
	for i := range episodes {
		episodes[i] = tr.Task.Train[sort.SearchFloat64s(tr.odds, rng.Float64()*tr.odds[len(tr.odds)-1])]
	}
	if share := jobs / tr.jobs; share < 0.5 && tr.budget.Jobs == 0 {
		episodes[0] = shortened(episodes[0], share)
	}
	return episodes
}

// Note takes in the outcomes of playing each of some episodes equally often.
func (p *Pace) Note(episodes []env.Episode, outcomes []learn.Outcome) {
	p.WorkPerJob = learn.TotalWork(outcomes) / float64(len(outcomes)/len(episodes)) / max(countJobs(episodes), 1)
}

// shortened returns the first part of an episode.
func shortened(e env.Episode, share float64) env.Episode {
	part := *e.Workload
	keep := int(math.Ceil(share * float64(len(part.Jobs))))
	if e.To != workload.Forever && !e.UntilPlaced {
		e.To = e.From + 1 + time.Duration(share*float64(e.To-e.From))
		keep = sort.Search(len(part.Jobs), func(i int) bool { return part.Jobs[i].Arrival >= e.To })
	}
	part.Jobs, e.Workload = part.Jobs[:keep], &part
	return e
}
