package experiments

import (
	"sync"

	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies/learn"
)

// Profiler returns the profile of a scenario's training jobs, so that the features of a foreign policy know what
// those of a built-in learner do. It returns nil if the trace has no training split. It does so too if the spans that
// are to be run have jobs both of that split and of others: they are then a test, and would be shown its future.
type Profiler func(spans ...scenario.Span) (*features.Profile, error)

// NewProfiler returns one that fits the profile when it is first wanted.
func NewProfiler(s *scenario.Scenario) Profiler {
	fit := sync.OnceValues(func() (*features.Profile, error) { return fitProfile(s) })
	return func(spans ...scenario.Span) (*features.Profile, error) {
		if train := s.File.Training.Train; s.Trace == nil || train != nil && len(train.Traces) > 0 {
			return fit()
		}
		split, err := s.Split()
		if err != nil {
			return nil, nil //nolint:nilerr // no learner could be trained here either
		}
		var inside, outside bool
		for _, span := range spans {
			at, _ := s.Stretch(span) // a span without jobs is neither
			inside = inside || at.Overlaps(split.Train)
			outside = outside || at.First < at.End && (at.First < split.Train.First || at.End > split.Train.End)
		}
		if inside && outside {
			return nil, nil
		}
		return fit()
	}
}

func fitProfile(s *scenario.Scenario) (*features.Profile, error) {
	var task learn.Task
	if s.Trace == nil {
		const effort = 0.25 // more episodes than a predictor reads
		if err := addGeneratedEpisodes(s, &task, effort); err != nil {
			return nil, err
		}
	} else {
		train, _, err := s.Sources()
		if err != nil {
			return nil, err
		}
		task.Jobs, task.End = jobsOf(train)
	}
	profile, err := features.Fit(task.Jobs, task.End)
	return &profile, err
}
