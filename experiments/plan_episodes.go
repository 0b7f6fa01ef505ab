package experiments

import (
	"sync"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// sharedEpisodes keeps the episode that was asked for last, so that policies which run one after another on
// the same seed have its jobs generated once.
type sharedEpisodes struct {
	mu   sync.Mutex
	key  episodeKey
	last func() (env.Episode, error)
}

type episodeKey struct {
	scenario *scenario.Scenario
	seed     int64
	span     scenario.Span
}

func (e *sharedEpisodes) get(s *scenario.Scenario, seed int64, span scenario.Span) (env.Episode, error) {
	if e == nil {
		return s.Episode(seed, span)
	}
	e.mu.Lock()
	if key := (episodeKey{s, seed, span}); key != e.key {
		e.key, e.last = key, sync.OnceValues(func() (env.Episode, error) { return s.Episode(seed, span) })
	}
	episode := e.last
	e.mu.Unlock()
	return episode()
}
