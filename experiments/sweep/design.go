package sweep

import (
	"context"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

// Design is a sweep that a program describes. It has no swept keys, and can do what a file cannot.
type Design struct {
	Name      string // of its scenario, in the results
	Scenario  string // a built-in one
	Entrants  []Entrant
	FirstSeed int64 // of the runs; those of training start at 1
	Seeds     int
	Split     string // of a trace
	// Episodes, if set, are the runs to make in place of the split, and Vary changes each of them.
	Episodes []scenario.Span
	Vary     func(episode int, c *env.Config, e *env.Episode)
	// Models is a folder for its models that other sweeps may share, so that each is trained once.
	Models string
}

// Entrant is a policy of a design.
type Entrant struct {
	Spec       string
	TrainSeeds int // if it learns
	Copies     int // of each of its models, jittered; their rows have a number in the column CopyKey
}

// CopyKey names the column that numbers the jittered copies of a model from 1.
const CopyKey = "jittered_copy"

// OpenDesign is Open for a design.
func OpenDesign(ctx context.Context, runner *experiments.Runner, d Design, o scenario.Options) (*Sweep, error) {
	f := &file{Version: fileVersion, Scenario: d.Scenario, Seeds: d.Seeds, FirstSeed: d.FirstSeed, TrainSeeds: 1,
		source: yamlfile.Literal(d.Name, "")}
	for _, e := range d.Entrants {
		f.Policies, f.TrainSeeds = append(f.Policies, e.Spec), max(f.TrainSeeds, e.TrainSeeds)
	}
	s := &Sweep{runner: runner, file: f, dir: ".", design: d, episodes: d.Episodes, firstTrainSeed: 1}
	return s, s.open(ctx, o)
}
