package bridge

import (
	"fmt"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

// Part returns a scenario that runs only one part of a trace, as the built-in learners divide it.
func Part(s *scenario.Scenario, name string) (*scenario.Scenario, error) {
	if s.Trace == nil {
		return nil, fmt.Errorf("split needs a trace: %s generates new jobs for each seed, so test on seeds that you did not train on", s.Name)
	}
	split, err := s.Split()
	if err != nil {
		return nil, err
	}
	at, stated := split.Train, s.File.Training.Train
	switch name {
	case "train":
	case "validation":
		at, stated = split.Validation, s.File.Training.Validation
	case "test":
		return split.Test, nil
	default:
		return nil, suggest.Unknown("split", name, []string{"train", "validation", "test"})
	}
	part := *s
	if w := &part.File.Workload; stated != nil && stated.Jobs > 0 {
		w.FirstJob, w.Jobs = &at.First, new(at.End-at.First)
	} else {
		w.From, w.To, w.FirstJob, w.Jobs = units.Duration(at.From), new(units.Duration(at.To)), nil, nil
	}
	return &part, nil
}
