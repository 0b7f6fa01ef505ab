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
	EpisodeWork float64 // that a whole episode took in the last iteration
	share       float64 // of each episode that was drawn last
}

// Episodes draws the episodes of an iteration. Unless the settings give a number of jobs, playing each episode
// once takes about the given work, in the unit of learn.Outcome.Work.
func (p *Pace) Episodes(tr *Trainee, iteration int, work float64) []env.Episode {
	const mostDraws = 1024
	wanted := cmp.Or(float64(tr.budget.Jobs)/tr.jobs, work/cmp.Or(p.EpisodeWork, tr.work))
	rng := tr.Task.Rand("episodes", iteration)
	episodes := make([]env.Episode, min(max(int(math.Round(wanted)), 1), mostDraws))
	for i := range episodes {
		episodes[i] = tr.Task.Train[sort.SearchFloat64s(tr.odds, rng.Float64()*tr.odds[len(tr.odds)-1])]
	}
	p.share = 1
	if wanted < 2.0/3 && tr.budget.Jobs == 0 && !episodes[0].Workload.Fill {
		p.share, episodes[0] = wanted, tr.part(episodes[0], wanted, rng.Float64())
	}
	return episodes
}

// Note takes in the outcomes of the episodes that were drawn last.
func (p *Pace) Note(outcomes []learn.Outcome) { p.EpisodeWork = learn.MeanWork(outcomes) / p.share }

// part returns a share of an episode, from its beginning (where is 0) to its end (1). A later part starts warm.
func (tr *Trainee) part(e env.Episode, share, where float64) env.Episode {
	part := *e.Workload
	jobs := part.Jobs
	before := func(at time.Duration) int { return workload.ArrivedBefore(jobs, at) }
	if e.To == workload.Forever || e.UntilPlaced {
		part.Jobs, e.Workload = jobs[:int(math.Ceil(share*float64(len(jobs))))], &part
		return e
	}
	length := time.Duration(math.Ceil(share * float64(e.To-e.From)))
	from := e.From + time.Duration(where*float64(e.To-e.From-length))
	if before(from) == before(from+length) || tr.Task.Config.Default == nil {
		from = e.From
	}
	if e.History == nil && from > e.From {
		e.History = env.NewHistory(e.Workload, e.Seed)
	}
	part.Jobs = jobs[before(from):before(from+length)]
	e.Workload, e.From, e.To = &part, from, from+length
	return e
}
