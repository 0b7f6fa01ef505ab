// Package lifetime predicts how long VMs will run, from what is known when they start and from
// how long they have run so far.
//
// A regression tree sorts each new VM into a class. Each class has a life table, so a prediction
// is a distribution rather than a number, and it sharpens as the VM ages.
package lifetime

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync"
	"time"
)

// Horizons is the number of look-ahead times in an Outlook.
const Horizons = 4

// Horizon returns the k-th look-ahead time.
func Horizon(k int) time.Duration {
	return [Horizons]time.Duration{20 * time.Minute, 2 * time.Hour, 10 * time.Hour, 48 * time.Hour}[k]
}

// Outlook holds one figure for each horizon.
type Outlook [Horizons]float32

// Ages are binned by octave: the first bin ends at firstAge, and the last has no end.
const (
	ageBins  = 14
	firstAge = 100 * time.Second
)

func ageBin(age time.Duration) int { return min(bits.Len64(uint64(age/firstAge)), ageBins-1) }

func binStart(bin int) time.Duration { return firstAge * (1 << bin >> 1) }

// timeIn returns how much of a life from age 0 to age falls in the bin.
func timeIn(bin int, age time.Duration) time.Duration {
	if bin < ageBins-1 {
		age = min(age, binStart(bin+1))
	}
	return max(age-binStart(bin), 0)
}

// Model is a fitted predictor. Any number of roll-outs can share it.
type Model struct {
	// Nodes is the tree, each parent before its children.
	Nodes []Node `json:"nodes"`

	once      sync.Once
	forecasts [][ageBins]Forecast // of each leaf
}

// Node is a split of the tree, or a leaf if it has Hazards.
type Node struct {
	Trait     int     `json:"trait,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	Above     int     `json:"above,omitempty"` // the child for traits at or over the threshold; the other comes next
	// Hazards gives, for each age bin, the rate at which VMs of that age end, per hour.
	Hazards []float64 `json:"hazards,omitempty"`
}

// Check reports whether a model read from a file is whole.
func (m *Model) Check() error {
	if len(m.Nodes) == 0 {
		return errors.New("the lifetime tree is empty")
	}
	for i, n := range m.Nodes {
		leaf := len(n.Hazards) == ageBins && slices.Min(n.Hazards) >= 0
		split := n.Hazards == nil && n.Trait >= 0 && n.Trait < numTraits && n.Above > i+1 && n.Above < len(m.Nodes)
		if !leaf && !split {
			return errors.New("the lifetime tree is damaged")
		}
	}
	return nil
}

// leaf returns the index of the node that t falls in.
func (m *Model) leaf(t *traits) int {
	i := 0
	for n := &m.Nodes[0]; n.Hazards == nil; n = &m.Nodes[i] {
		if t[n.Trait] < n.Threshold {
			i++
		} else {
			i = n.Above
		}
	}
	return i
}

// survival returns the chance that a VM of the given age runs for ahead longer.
func (n *Node) survival(age, ahead time.Duration) float64 {
	risk := 0.0
	for bin, hazard := range n.Hazards {
		risk += hazard * (timeIn(bin, age+ahead) - timeIn(bin, age)).Hours()
	}
	return math.Exp(-risk)
}

// Forecast is what is expected of one VM.
type Forecast struct {
	// Runs is the chance that it still runs at each horizon.
	Runs Outlook
	// Hold is -log(1 - Runs). It adds up over VMs: exp(-sum) is the chance that all are gone.
	Hold Outlook
}

// forecast returns the forecasts, by age bin, for a VM with these traits.
func (m *Model) forecast(t *traits) *[ageBins]Forecast {
	m.once.Do(func() {
		m.forecasts = make([][ageBins]Forecast, len(m.Nodes))
		for i := range m.Nodes {
			if n := &m.Nodes[i]; n.Hazards != nil {
				m.forecasts[i] = tabulate(n.survival)
			}
		}
	})
	return &m.forecasts[m.leaf(t)]
}

func tabulate(survival func(age, ahead time.Duration) float64) (table [ageBins]Forecast) {
	for bin := range table {
		for k := range Horizons {
			runs := survival(binStart(bin)*7/5, Horizon(k)) // the bin's geometric middle
			table[bin].Runs[k], table[bin].Hold[k] = float32(runs), float32(-math.Log(1-min(runs, 0.999)))
		}
	}
	return table
}
