package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// Config describes an environment. Package scenario builds it from a file, with checks and defaults.
type Config struct {
	Grid     grid.Config
	Episodes func(seed int64) (Episode, error)
	Agents   []Agent       // each episode gets its own copies
	Deputy   func() Policy // takes the kinds of decision that the caller does not; may be nil

	Objective Objective // the zero value is Energy
	Penalties Penalties
	Linger    time.Duration // how long a host stays on after its last job, or workload.Forever

	Backfill      int // queued jobs that may overtake a blocked one, without an admit policy
	Routing       RoutingRules
	ReviewEvery   time.Duration // between timed migrate decisions
	Warmup        time.Duration // left out of means and rates, but not of totals
	SampleEvery   time.Duration // between rows of the timeline; 0 logs none
	TrueLifetimes bool          // policies may see the future
}

// RoutingRules bound the route decision, so that no job wanders or waits for ever.
type RoutingRules struct {
	MaxHops  int
	Retry    time.Duration // until a job that was told to wait is routed again
	MaxDefer time.Duration // since arrival, after which a job without a maximum wait may not be told to
}

// Episode is the jobs and the span of time of one run.
type Episode struct {
	Seed     int64
	Workload *workload.Workload // its jobs arrive from From to To
	From     time.Duration
	To       time.Duration // workload.Forever runs until the last job is done

	History *History        // what ran before From; nil starts with an empty grid
	Cuts    []time.Duration // ascending; they divide the measurement into windows

	UntilPlaced bool // ends the episode as soon as the last job has started
}
