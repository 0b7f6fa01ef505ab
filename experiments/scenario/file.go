package scenario

import (
	"time"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/results"
)

// Version is the version of the scenario format.
const Version = 1

// File is a scenario as it is written. docs/scenarios.md describes every key.
type File struct {
	Version     int    `yaml:"version" required:"true"`
	Description string `yaml:"description,omitempty"`

	Grid     `yaml:",inline"`
	Workload Workload `yaml:"workload" required:"true"`

	VMs        VMs        `yaml:"vms"`
	Overcommit Overcommit `yaml:"overcommit"`
	Queue      Queue      `yaml:"queue"`
	Migration  *Migration `yaml:"migration"`
	Power      Power      `yaml:"power"`
	Failures   *Failures  `yaml:"failures"`
	Agents     Agents     `yaml:"agents"`

	Policies      Policies         `yaml:"policies"`
	Objective     Objective        `yaml:"objective"`
	Penalties     ledger.Penalties `yaml:"penalties"`
	TrueLifetimes bool             `yaml:"true_lifetimes"`
	Measure       Measure          `yaml:"measure"`
	Training      Training         `yaml:"training"`
}

// Queue says how waiting jobs are served.
type Queue struct {
	Backfill int  `yaml:"backfill" min:"0" max:"100000"` // where no policy admits them
	EASY     bool `yaml:"easy,omitempty"`                // where one does
}

// Power sets the power decision.
type Power struct {
	Review  units.Duration `yaml:"review" min:"1s"`
	Planned bool           `yaml:"planned,omitempty"`
}

// Policies names the policies that commands use unless they are given others.
type Policies struct {
	Default string   `yaml:"default"` // also takes the kinds of decision that a given policy does not
	Compare []string `yaml:"compare"`
}

// Measure says what is recorded.
type Measure struct {
	Warmup      units.Duration `yaml:"warmup"`
	SampleEvery units.Duration `yaml:"sample_every" min:"1ms"`
	Log         string         `yaml:"log"`                // one of results.DetailNames
	Features    []string       `yaml:"features,omitempty"` // the sets of the decision log
}

// SetDefaults sets every key that a file may leave out, but for those that come from the registry.
func (f *File) SetDefaults() {
	*f = File{
		Workload:   Workload{WarmStart: true},
		Overcommit: Overcommit{CPU: 1, Memory: 1},
		Migration:  new(Migration),
		Power:      Power{Review: units.Duration(15 * time.Second)},
		Policies:   Policies{Default: "first-fit", Compare: []string{"first-fit", "best-fit", "worst-fit", "least-power"}},
		Objective:  Objective{"energy": 1},
		Measure:    Measure{SampleEvery: units.Duration(5 * time.Minute), Log: results.All.String()},
	}
	f.Grid.setDefaults()
	f.Migration.SetDefaults()
	f.Training.setDefaults()
}
