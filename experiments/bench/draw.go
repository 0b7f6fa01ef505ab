package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/stream"
)

// Drawing is a way to draw episodes from the rows of a split. Each starts empty at a random row, and ends soon
// after first-fit first blocks: that is, has to keep a job waiting. They follow from fixed seeds.
type Drawing struct {
	Episodes int
	Varied   bool // each has its own number of hosts, pace and mix of VMs
}

const (
	afterBlock  = 40   // jobs in an episode from the one that blocks on
	beforeBlock = 1500 // the most jobs before it
	largeCPU    = 32 * workload.Core
	mostDraws   = 1000 // for one episode
)

// drawn is the episodes of a Drawing. It keeps their seeds, and makes their jobs again for each run.
type drawn struct {
	Drawing
	large   []workload.Job // the split's VMs of largeCPU or more
	spans   []scenario.Span
	sources []rand.PCG // as they were after the row was drawn
	lengths []int      // in jobs
}

func (w Drawing) draw(ctx context.Context, r *experiments.Runner, s *scenario.Scenario, split string) (*drawn, error) {
	span, err := s.Part(split)
	if err != nil {
		return nil, err
	}
	rows, err := s.Stretch(span)
	if err != nil {
		return nil, err
	}
	d := &drawn{Drawing: w, spans: make([]scenario.Span, w.Episodes), sources: make([]rand.PCG, w.Episodes), lengths: make([]int, w.Episodes)}
	d.large = slices.DeleteFunc(slices.Clone(s.TraceJobs()[rows.First:rows.End]), func(j workload.Job) bool { return j.Demand.CPU < largeCPU })
	return d, r.Each(ctx, "drawing episodes", w.Episodes, func(_ context.Context, i int, _ func(float64)) error {
		for attempt := range mostDraws {
			d.sources[i] = stream.Source(int64(i), fmt.Sprint("bench ", split, " ", attempt))
			first := rows.First + rand.New(&d.sources[i]).IntN(rows.End-rows.First)
			d.spans[i] = scenario.Span{ByRows: true, FirstJob: first, Jobs: rows.End - first}
			if fits, err := d.shorten(s, i); fits || err != nil {
				return err
			}
		}
		return errors.New("first-fit never blocks in the " + split + " rows of the trace, so no episode can be drawn")
	})
}

// shorten ends an episode after first-fit blocks, and reports whether that comes soon enough.
func (d *drawn) shorten(s *scenario.Scenario, i int) (bool, error) {
	whole, err := s.Episode(1, d.spans[i])
	if err != nil {
		return false, err
	}
	config, episode := s.Config(), whole
	d.lengths[i] = beforeBlock + afterBlock
	d.apply(i, &config, &episode)
	if len(episode.Workload.Jobs) == 0 {
		return false, nil
	}
	placed, err := experiments.JobsBeforeBlock(config, episode)
	if err != nil || placed+afterBlock > len(episode.Workload.Jobs) {
		return false, err
	}
	d.lengths[i] = placed + afterBlock
	d.spans[i].Jobs = d.apply(i, &config, &whole)
	return true, nil
}

// apply turns the episode of a span into the ith drawn one, and returns how many of its rows that takes.
func (d *drawn) apply(i int, c *env.Config, e *env.Episode) (rows int) {
	own, source := *e.Workload, d.sources[i]
	e.Workload = &own
	if !d.Varied {
		own.Jobs = own.Jobs[:min(len(own.Jobs), d.lengths[i])]
		return len(own.Jobs)
	}
	rng := rand.New(&source)
	c.Grid.Sites = slices.Clone(c.Grid.Sites)
	c.Grid.Sites[0].Hosts = slices.Clone(c.Grid.Sites[0].Hosts)
	c.Grid.Sites[0].Hosts[0].Count = 3 + rng.IntN(5)
	own.Jobs, rows = d.remix(own.Jobs, d.lengths[i], rng)
	return rows
}

// remix returns up to n jobs made from some rows, and how many rows it took. It changes their pace, thins out
// some flavours, and adds large VMs. The jobs for a smaller n are the first of those for a greater.
func (d *drawn) remix(rows []workload.Job, n int, rng *rand.Rand) (jobs []workload.Job, taken int) {
	scale, chanceOfLarge := math.Exp(0.5*rng.NormFloat64()), math.Exp(0.7*rng.NormFloat64())/200
	start, kept := rows[0].Arrival, map[workload.Resources]float64{} // the share of each flavour
	jobs = make([]workload.Job, 0, n+1)
	add := func(job workload.Job, at time.Duration) {
		job.ID, job.Arrival = int64(len(jobs)), start+time.Duration(scale*float64(at-start))
		jobs = append(jobs, job)
	}
	for ; taken < len(rows) && len(jobs) < n; taken++ {
		job := rows[taken]
		if _, met := kept[job.Demand]; !met {
			kept[job.Demand] = 1
			if job.Demand.CPU < largeCPU && rng.Float64() < 0.6 {
				kept[job.Demand] = rng.Float64()
			}
		}
		if rng.Float64() >= kept[job.Demand] {
			continue
		}
		add(job, job.Arrival)
		if rng.Float64() < chanceOfLarge && len(d.large) > 0 {
			add(d.large[rng.IntN(len(d.large))], job.Arrival)
		}
	}
	return jobs[:min(len(jobs), n)], taken
}
