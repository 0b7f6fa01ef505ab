package env

import (
	"time"

	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

// What policies, agents and objectives are written with.
type (
	// Host is a physical server.
	Host = grid.Host
	// VM carries one job.
	VM = grid.VM
	// Event says what has just happened.
	Event = grid.Event
	// Move is one migration in a plan.
	Move = grid.Move
	// Agent acts unasked inside the grid.
	Agent = agent.Agent
	// Objective is what an episode is judged by.
	Objective = ledger.Objective
)

// Objectives returns the built-in objectives. The first is the default.
func Objectives() []Objective { return ledger.Objectives() }

// Config describes an environment. Package scenario builds it from a file, with checks and defaults.
type Config struct {
	Grid     setup.Grid
	Episodes func(seed int64) (Episode, error)
	Agents   []Agent       // each episode gets its own copies
	Default  func() Policy // takes the kinds of decision that the caller does not; may be nil

	Objective Objective // the zero value is energy
	Penalties ledger.Penalties

	Backfill      int           // queued jobs that may overtake a blocked one, without an admit policy
	EASY          bool          // the Admit decision follows that rule, unless its policy asks for Strict
	Planned       bool          // whoever takes the Power decision has Needs.Planned
	ReviewEvery   time.Duration // between timed migrate decisions
	PowerReview   time.Duration // between the reviews of the power decision; 0 means 15 s
	Warmup        time.Duration // left out of means and rates, but not of totals
	SampleEvery   time.Duration // between rows of the timeline; 0 logs none
	TrueLifetimes bool          // policies may see the future
}

// Episode is the jobs and the span of time of one run.
type Episode struct {
	Seed     int64
	Workload *workload.Workload // its jobs arrive from From to To
	From     time.Duration
	To       time.Duration // workload.Forever runs until the last job is done

	History     *History        // what ran before From; nil starts with an empty grid
	Cuts        []time.Duration // ascending; they divide the measurement into windows
	UntilPlaced bool            // ends the episode as soon as the last job has started

	// These take the place of the Config's, unless they are zero.
	Sites    []setup.Site  // as for a log that comes from another machine
	LongWait time.Duration // among the Penalties
}
