package bench

import (
	"cmp"
	"math"

	"github.com/joulegym/joulegym/internal/trimmed"
	"github.com/joulegym/joulegym/power"
	"github.com/joulegym/joulegym/results"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Measure is a set of episodes, and the way to score a model's runs on them. Less is better.
type Measure struct {
	Name, Unit string
	Figure     func(*results.Run) float64 // of one run
	Bound      func(*results.Run) float64 // which no policy's figure can be below
	Average    func(figures []float64) float64

	Drops bool // its protocol drops jobs, and its figure allows for that

	Copies   int  // of each model, jittered
	ByCopies bool // a model's score is the median of its copies'

	// Without Drawn, the episodes are the seeds of generated jobs, or the whole split of a trace.
	Drawn *Drawing
	// Published is a table of the test's episodes. The drawn ones then serve only for validation.
	Published File
}

var energy = Measure{Name: "energy", Unit: "kWh", Copies: 15,
	Figure:  func(r *results.Run) float64 { return r.EnergyKWh },
	Bound:   func(r *results.Run) float64 { return r.EnergyBoundKWh },
	Average: mean,
}

// wide has so many episodes that a few copies show its noise.
var wide = Measure{Name: "wide", Unit: "s", Copies: 3, Figure: totalWait, Bound: zero,
	Average: func(waits []float64) float64 {
		const shift = 20_000 // keeps the episodes with hardly any wait from ruling the mean
		floats.Scale(1.0/shift, waits)
		floats.AddConst(1, waits)
		return shift * (stat.GeometricMean(waits, nil) - 1)
	},
	Drawn: &Drawing{Episodes: 3000, Varied: true},
}

// spane is the score of arXiv 2504.14946. Its trim falls on a cliff, so that one model's score is largely luck.
var spane = Measure{Name: "spane", Unit: "s", Copies: 15, ByCopies: true, Figure: totalWait, Bound: zero,
	Average:   func(waits []float64) float64 { return trimmed.Mean(waits, 0.1) },
	Drawn:     &Drawing{Episodes: 1000},
	Published: File{"huawei/spane-episodes.csv", 1000},
}

var slowdown = Measure{Name: "slowdown", Copies: 15,
	Figure:  func(r *results.Run) float64 { return *cmp.Or(r.SlowdownMean, new(math.Inf(1))) },
	Bound:   func(*results.Run) float64 { return 1 },
	Average: mean,
}

// waitingWatts is the rate at which SPARS's power-aware scheduler trades waste for waiting on the test jobs of nasa,
// between its timeouts of 300 and 900 s (arXiv 2512.13268): 160.5 kWh for 292 s of each of 3,614 jobs.
const waitingWatts = 550

var wasteAndWait = Measure{Name: "waste", Unit: "kWh", Copies: 3, Bound: zero, Average: mean,
	Figure: func(r *results.Run) float64 { return *r.EnergyWastedKWh + waitingWatts*r.WaitTotalS/power.JoulesPerKWh },
}

var unallocated = Measure{Name: "unallocated", Unit: "%", Copies: 3, Bound: zero, Average: mean, Drops: true,
	Figure: func(r *results.Run) float64 { return 100 - 100**r.FillAllocation },
}

var gpuWatts = Measure{Name: "watts", Unit: "W a GPU", Copies: 3, Bound: zero, Average: mean, Drops: true,
	Figure: func(r *results.Run) float64 { return *cmp.Or(r.PowerPerGPUW, new(math.Inf(1))) },
}

func totalWait(r *results.Run) float64 { return r.WaitTotalS }

func zero(*results.Run) float64 { return 0 }

func mean(values []float64) float64 { return stat.Mean(values, nil) }
