package bridge

import (
	"fmt"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/learn/scorer"
)

// rater is a policy that can say how it rated the candidates of its last decision.
type rater interface {
	Ratings(env.Kind) ([]string, []scorer.Rating)
}

// scoredCandidate is a row of the table of scores.
type scoredCandidate struct {
	Action   *int       `json:"action"` // nil if no action stands for it, as for a job that is far down the queue
	Chosen   bool       `json:"chosen"`
	Score    *float32   `json:"score"` // nil for the only candidate, which is taken unrated
	Features []*float32 `json:"features"`
}

// scores returns the reply that tells how the teacher rated the open decision. A problem does not end the process.
func (e *episode) scores() map[string]any {
	o := e.env.Observation()
	var model rater
	if e.teacher != nil {
		model, _ = env.MemberFor(e.teacher.policy, o.Kind()).(rater)
	}
	switch {
	case e.env.Done():
		return map[string]any{"problem": "the episode is over, so no decision is open"}
	case model == nil:
		return map[string]any{"problem": fmt.Sprintf("no model scores the %v decision: make the environment with teacher=MODEL, for a model that takes it", o.Kind())}
	}
	actions := map[int]*int{}
	for a := range e.open.actions {
		if e.mask[a] {
			actions[e.meaning(o, a).Candidate] = &a
		}
	}
	names, ratings := model.Ratings(o.Kind())
	chosen := e.teacher.answer.Candidate
	var rows []scoredCandidate
	for _, r := range ratings {
		row := scoredCandidate{Action: actions[r.Candidate], Chosen: r.Candidate == chosen, Score: &r.Score}
		for i := range r.Features {
			row.Features = append(row.Features, &r.Features[i])
		}
		rows = append(rows, row)
	}
	if rows == nil {
		rows = []scoredCandidate{{Action: actions[chosen], Chosen: true, Features: make([]*float32, len(names))}}
	}
	return map[string]any{"features": names, "candidates": rows}
}
