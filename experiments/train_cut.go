package experiments

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/learn"
)

// cutter cuts episodes from a stretch of a trace.
type cutter struct {
	scenario.Source
	all    *workload.Workload
	length time.Duration
	warm   bool // episodes start warm, as the tests do
	varies bool // most episodes are a blend of two
}

// newCutter returns a cutter whose episodes take at most a share of the stretch, unless their length is set.
func newCutter(from scenario.Source, share float64, varies bool) *cutter {
	c := &cutter{Source: from, length: time.Duration(from.File.Training.Episode.Length)}
	c.all, _ = from.Jobs(0, 0) // a trace is already read
	c.warm = !c.In.ByRows && !c.Span().ByRows && c.File.Workload.WarmStart
	// A blend would part jobs from their parents.
	c.varies = varies && !slices.ContainsFunc(c.all.Jobs[c.In.First:c.In.End], func(j workload.Job) bool { return j.Details().Stage != nil })
	whole := c.In.To - c.In.From
	switch {
	case c.all.Jobs[c.In.First].Arrival == c.all.Jobs[c.In.End-1].Arrival:
		c.length, c.varies = whole, false // any later start would have no jobs
	case c.length == 0:
		c.length = time.Duration(float64(whole) * min(share, episodeJobs/float64(c.In.End-c.In.First)))
	}
	c.length = min(max(c.length, 1), whole)
	return c
}

// episodes returns episodes that hold about so many jobs in all, their starts spread evenly over the stretch.
func (c *cutter) episodes(ctx context.Context, t *learn.Task, jobs float64, firstSeed int) ([]env.Episode, error) {
	const mostEpisodes, fewestJobs = 4000, 400
	rules, rows := &c.File.Training.Episode, c.In.End-c.In.First
	inherited := len(c.earlier((c.In.From + c.In.To) / 2))
	each := float64(inherited) + float64(rows)*float64(c.length)/float64(c.In.To-c.In.From)
	if rules.AfterBlock > 0 {
		each = float64(rules.AfterBlock)
	}
	n := min(max(int(jobs/max(each, fewestJobs)), 2), mostEpisodes, rows)
	if c.length == c.In.To-c.In.From && rules.AfterBlock == 0 && !c.varies {
		n = 1
	}
	episodes, strays := make([]env.Episode, n), newStrays(c.all.Jobs[c.In.First:c.In.End])
	err := t.Each(ctx, n, func(i int) (err error) {
		var rng *rand.Rand
		if c.varies && i%8 > 0 {
			rng = stream.New(reservedSeed(firstSeed+i), "blend")
		}
		if rules.AfterBlock > 0 {
			episodes[i], err = c.untilBlocked(c.In.First+rows*i/n, reservedSeed(firstSeed+i), rng, strays)
		} else {
			from := c.In.From + time.Duration(float64(c.In.To-c.In.From-c.length)*float64(i)/float64(max(n-1, 1)))
			episodes[i], err = c.window(from, reservedSeed(firstSeed+i), rng)
		}
		return err
	})
	episodes = slices.DeleteFunc(episodes, func(e env.Episode) bool { return e.Workload == nil || len(e.Workload.Jobs) == 0 })
	if len(episodes) == 0 && err == nil {
		err = c.Errorf("training.episode", "no such episode lies within jobs %d to %d of the trace", c.In.First, c.In.End-1)
	}
	return episodes, err
}

// template returns the episode of the stretch from a row on. How its jobs fare after the stretch is not for
// the learner to see, so it ends by then.
func (c *cutter) template(row int, seed int64) (env.Episode, error) {
	e, err := c.Episode(seed, scenario.Span{ByRows: true, FirstJob: row, Jobs: c.In.End - row})
	if !e.UntilPlaced {
		e.To = c.In.To
	}
	return e, err
}

// window returns the episode that starts at a time. With a generator it is a blend of that and another.
func (c *cutter) window(from time.Duration, seed int64, rng *rand.Rand) (env.Episode, error) {
	e, err := c.template(c.In.First, seed)
	if err != nil {
		return e, err
	}
	e.From = from
	if !e.UntilPlaced {
		e.To = from + c.length
	}
	jobs := c.around(from)
	if rng != nil {
		// The other window starts at the same time of day, where the stretch allows.
		offset := c.In.From - from + time.Duration(rng.Int64N(int64(c.In.To-c.In.From-c.length)+1))
		offset = cmp.Or(offset.Truncate(units.Day), offset)
		jobs = blend(jobs, c.around(from+offset), -offset, rng)
	}
	if c.File.Training.Episode.Complete {
		jobs = slices.DeleteFunc(jobs, func(j workload.Job) bool { return j.Duration > e.To-j.Arrival })
	}
	whole := *e.Workload
	whole.Jobs, e.Workload.Jobs = jobs, jobs[workload.ArrivedBefore(jobs, from):]
	if c.warm {
		e.History = env.NewHistory(&whole, seed)
	}
	return e, nil
}

// around returns a copy of the jobs of the window that starts at a time, after the earlier ones.
func (c *cutter) around(from time.Duration) []workload.Job {
	first := max(workload.ArrivedBefore(c.all.Jobs, from), c.In.First)
	end := max(first, min(workload.ArrivedBefore(c.all.Jobs, from+c.length), c.In.End))
	return slices.Concat(c.earlier(from), c.all.Jobs[first:end])
}

// earlier returns the jobs that shape the grid for a warm start at a time: those that still run, or did not
// long before.
func (c *cutter) earlier(from time.Duration) (jobs []workload.Job) {
	for i := 0; c.warm && i < len(c.all.Jobs) && c.all.Jobs[i].Arrival < from; i++ {
		if j := c.all.Jobs[i]; j.Duration > from-c.length/8-j.Arrival {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// untilBlocked returns the episode from a row that ends so many jobs after the first that has to wait under
// first-fit, or one without jobs if the stretch ends too soon. With a generator it is a blend of that and another,
// mixed with strays.
func (c *cutter) untilBlocked(row int, seed int64, rng *rand.Rand, strays strays) (env.Episode, error) {
	episode, err := c.template(row, seed)
	other, blendSeed := row, uint64(0)
	if rng != nil {
		other, blendSeed = c.In.First+rng.IntN(c.In.End-c.In.First), rng.Uint64()
	}
	// Ever more rows are tried, since most episodes need few.
	for rows := 1024; err == nil; rows *= 4 {
		jobs, last := c.all.Jobs[row:min(row+rows, c.In.End)], max(row, other)+rows >= c.In.End
		if rng != nil {
			others := c.all.Jobs[other:min(other+rows, c.In.End)]
			shift := episode.From - others[0].Arrival
			end := min(jobs[len(jobs)-1].Arrival, others[len(others)-1].Arrival+shift)
			rng := rand.New(rand.NewPCG(blendSeed, 0))
			jobs = blend(jobs, others, shift, rng)
			jobs = strays.mix(jobs[:workload.ArrivedBefore(jobs, end)], rng)
		}
		episode.Workload.Jobs = jobs
		var placed int
		placed, err = JobsBeforeBlock(c.Config(), episode)
		if end := placed + c.File.Training.Episode.AfterBlock; end <= len(jobs) {
			episode.Workload.Jobs = slices.Clone(jobs[:end])
			return episode, err
		}
		if last {
			break
		}
	}
	return env.Episode{}, err
}

// JobsBeforeBlock returns how many jobs of an episode first-fit places before one has to wait, or the number of all
// its jobs if none does.
func JobsBeforeBlock(c env.Config, episode env.Episode) (placed int, err error) {
	e, policy := env.New(c), heuristic.FirstFit{}
	err = e.Begin(policy, episode)
	for o := e.Observation(); err == nil && !e.Done(); placed++ {
		if o.VM().Arrival() != o.Now() {
			return placed, nil
		}
		_, err = e.Step(policy.Act(o))
	}
	return len(episode.Workload.Jobs), err
}
