package sweep

import (
	"context"

	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
)

type training struct {
	contender *experiments.Contender
	err       error
}

func (s *Sweep) contender(on *scenario.Scenario, spec string) (*experiments.Contender, error) {
	return experiments.NewContender(on, spec)
}
func learns(*experiments.Contender) bool                                       { return false }
func modelFiles(*experiments.Contender) []string                               { return nil }
func (s *Sweep) trainAll(context.Context, []*cell) (map[*cell]training, error) { return nil, nil }
func (s *Sweep) writeLearning(string) error                                    { return nil }
