package scorer

import (
	"context"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn"
)

// perturbed returns the initial model with normal noise on its weights, of so many units.
func (tr *Trainee) perturbed(spread float64, draw int) *Model {
	weights, rng := slices.Clone(tr.Initial.Weights), tr.Task.Rand("probe", draw)
	for j, unit := range tr.Units {
		weights[j] += unit * float32(spread*rng.NormFloat64())
	}
	return tr.Initial.With(weights)
}

// spans sums, for each input of each network, how far apart it lay for the candidates of a decision, over
// the decisions in which it differed at all.
type spans struct{ sums, counts []float64 }

func (s *spans) add(m *Model, d *Decision) {
	first, inputs := 0, m.Networks[d.Network].Inputs
	for _, n := range m.Networks[:d.Network] {
		first += n.Size()
	}
	for j := range inputs {
		least, most := d.Rows[j], d.Rows[j]
		for at := j; at < len(d.Rows); at += inputs {
			least, most = min(least, d.Rows[at]), max(most, d.Rows[at])
		}
		if most-least > 1e-4 {
			s.sums[first+j] += float64(most - least)
			s.counts[first+j]++
		}
	}
}

// leastSpan keeps a feature that hardly varies from being magnified without bound.
const leastSpan = 0.1

// probe sets the units of the weights, from a few roll-outs of random policies.
func (tr *Trainee) probe(ctx context.Context) error {
	const steps = 30_000
	t, m, probes := tr.Task, tr.Initial, min(2+tr.budget.Iterations/4, 8)
	tr.Units = slices.Repeat([]float32{1}, len(m.Weights))
	seen := make([]spans, probes)
	err := t.Each(ctx, probes, func(i int) error {
		seen[i] = spans{make([]float64, len(m.Weights)), make([]float64, len(m.Weights))}
		e, p := env.New(t.Config), tr.perturbed(1, i).Policy()
		err := e.Begin(p, t.Train[i*len(t.Train)/probes])
		for o, step := e.Observation(), 0; err == nil && !e.Done() && step < steps; step++ {
			d := p.Score(o)
			seen[i].add(m, d)
			_, err = e.Step(p.Take(o, d.Candidates[Best(d.Scores)]))
		}
		return err
	})
	if err != nil {
		return err
	}
	first := 0
	for _, n := range m.Networks {
		for j := first; j < first+n.Inputs; j++ {
			var sum, count float64
			for _, s := range seen {
				sum, count = sum+s.sums[j], count+s.counts[j]
			}
			tr.Units[j] = float32(count / (sum + leastSpan*count + 1e-9))
		}
		first += n.Size()
	}
	return nil
}

// rescale makes the scores of a network that does not start from zero a few units large, so that training
// neither forgets them at once nor fails to move them. A power of two changes no decision.
func (tr *Trainee) rescale() {
	const wanted = 3 // root mean square of the linear weights, in their units
	m := tr.Initial
	for i, n := range m.Networks {
		weights, units := m.Part(m.Weights, i), m.Part(tr.Units, i)
		var squares, count float64
		for j, unit := range units[:n.Inputs] {
			if unit > 0 {
				squares, count = squares+math.Pow(float64(weights[j]/unit), 2), count+1
			}
		}
		if squares > 0 {
			n.ScaleOutput(weights, float32(math.Exp2(math.Round(math.Log2(wanted/math.Sqrt(squares/count))))))
		}
	}
}

// weigh measures the work that an episode takes, leaves as many validation episodes as that allows, and favours the
// training episodes in which policies differ. Where there are many short ones, most are decided by the load alone,
// and teach nothing. It takes a few runs of each to find them.
func (tr *Trainee) weigh(ctx context.Context) error {
	const probes, shortEpisode, sampleJobs, validationWork = 4, 500, 5000, 1e6
	t := tr.Task
	tr.odds, tr.jobs = make([]float64, len(t.Train)), max(countJobs(t.Train)/float64(len(t.Train)), 1)
	short, share := tr.jobs < shortEpisode && tr.budget.Iterations > 0, min(sampleJobs/tr.jobs, 1)
	sample := []env.Episode{tr.part(t.Train[len(t.Train)/2], share, 0)}
	if short {
		sample = t.Train
	}
	outcomes, err := t.Play(ctx, probes, func(i int) env.Policy { return tr.perturbed(1, i).Policy() }, sample)
	if err != nil {
		return err
	}
	tr.work = learn.MeanWork(outcomes) / share
	if most := max(int(validationWork/tr.work), 2); !short && len(t.Validation) > most {
		t.Validation = t.Validation[:most]
	}
	typical, total := learn.TypicalReward(outcomes), 0.0
	for e := range tr.odds {
		var sizes [probes]float64
		for i := 0; short && i < probes; i++ {
			sizes[i] = math.Log(math.Abs(outcomes[i*len(t.Train)+e].Reward) + typical/5)
		}
		total += slices.Max(sizes[:]) - slices.Min(sizes[:]) + 0.01
		tr.odds[e] = total
	}
	return nil
}

func countJobs(episodes []env.Episode) (jobs float64) {
	for _, e := range episodes {
		jobs += float64(len(e.Workload.Jobs))
	}
	return jobs
}
