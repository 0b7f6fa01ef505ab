package scorer

import (
	"slices"

	"github.com/joulegym/joulegym/env"
)

// Rating is what a model made of one candidate.
type Rating struct {
	Candidate int
	Score     float32
	Features  []float32
}

// Ratings returns the names of the features for a kind of decision, and the candidates that Act last rated for one.
// It returns no ratings if there was only one candidate to take, and no names if the model does not take that kind.
func (p *Policy) Ratings(kind env.Kind) (features []string, ratings []Rating) {
	i := p.model.network(kind)
	if i < 0 {
		return nil, nil
	}
	h, n := &p.heads[i], &p.model.Networks[i]
	if h.ranking != nil { // It rated only what had changed, so show a shortlist beside its choice.
		p.Score(h.view, p.rank(h.view, h))
	}
	if len(h.Candidates) == 1 {
		return n.Columns, nil
	}
	for row, candidate := range h.Candidates {
		ratings = append(ratings, Rating{candidate, h.Scores[row], slices.Clone(h.Rows[row*n.Inputs:][:len(n.Columns)])})
	}
	return n.Columns, ratings
}
