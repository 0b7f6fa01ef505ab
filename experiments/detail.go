package experiments

import (
	"fmt"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// mostJobsLogged bounds the jobs of all runs whose steps and jobs a comparison logs unasked. They take about 35 bytes each.
const mostJobsLogged = 2_000_000

// limitDetail keeps a comparison's steps and jobs to its first seeds, if those of all would be large and nobody has
// asked for them. It returns a note that says so, or none.
func (r *Runner) limitDetail(s *scenario.Scenario, p *Plan, o *Output) (notes []string, err error) {
	if r.Log != "" || s.ChoosesLog() || len(p.Seeds) == 1 {
		return nil, nil
	}
	spans := p.Cells[0].Windows.Spans
	if whole := p.Cells[0].Windows.Whole; whole != nil {
		spans = []scenario.Span{*whole}
	}
	jobs := 0
	for _, span := range spans {
		episode, err := s.Episode(p.Seeds[0], span)
		if err != nil {
			return nil, err
		}
		jobs += len(episode.Workload.Jobs) * len(p.Cells)
	}
	seeds := max(mostJobsLogged/max(jobs, 1), 1)
	if seeds >= len(p.Seeds) {
		return nil, nil
	}
	o.TimelineFromSeed = &p.Seeds[seeds]
	return []string{fmt.Sprintf("steps/ and jobs/ hold only the first %d of the %d seeds, to save space: for all, add --log all", seeds, len(p.Seeds))}, nil
}

// detail returns how much of a seed's runs is logged.
func (o *Output) detail(seed int64) results.Detail {
	if o.TimelineFromSeed != nil && seed >= *o.TimelineFromSeed {
		return min(o.Detail, results.Timeline)
	}
	return o.Detail
}
