package experiments

import (
	"cmp"

	"github.com/joulegym/joulegym/experiments/scenario"
)

// Cell is one policy under one choice of settings and, for a learner, one training seed. It keeps no
// scenario, since a sweep may have a million cells.
type Cell struct {
	ID        string // stands for all that its results depend on
	Policy    string // as it was typed
	Learns    bool
	TrainSeed int64
	Windows   Windows
	// Original is set in a cell that runs a jittered copy of another's model, and Copy numbers those from 1.
	Original *Cell
	Copy     int
	// SharesModel says that other processes may train the same model in the same folder, and are waited for.
	SharesModel bool

	// Resolve returns its scenario and its policy, not yet trained.
	Resolve func() (*scenario.Scenario, *ResolvedPolicy, error)
	// ModelDir returns the folder for a learner's files.
	ModelDir func() (string, error)
}

// Plan numbers the rows of a comparison or sweep: by cell, then by seed, then by window.
type Plan struct {
	Cells []*Cell // all have the same number of windows
	Seeds []int64
	IDs   []string // of the rows

	episodes *sharedEpisodes // if all cells have one scenario. The runs are then made seed by seed
}

// NewPlan has every cell meet so many seeds from the first on, and gives each row its id.
func NewPlan(cells []*Cell, firstSeed int64, seeds int) *Plan {
	p := &Plan{Cells: cells, IDs: make([]string, 0, len(cells)*seeds*len(cells[0].Windows.Spans))}
	for n := range int64(seeds) {
		p.Seeds = append(p.Seeds, firstSeed+n)
	}
	for _, c := range cells {
		for _, seed := range p.Seeds {
			for window, span := range c.Windows.Spans {
				p.IDs = append(p.IDs, RunID(c.ID, seed, window, span))
			}
		}
	}
	return p
}

// Row returns what the i-th row is. The cell is given by its place in Cells.
func (p *Plan) Row(i int) (cell int, seed int64, window int) {
	windows := len(p.Cells[0].Windows.Spans)
	return i / windows / len(p.Seeds), p.Seeds[i/windows%len(p.Seeds)], i % windows
}

// RunOf returns the first row of the run that gives the i-th, and how many rows that run gives.
func (p *Plan) RunOf(i int) (first, rows int) {
	cell, _, window := p.Row(i)
	if w := &p.Cells[cell].Windows; w.Whole != nil {
		return i - window, len(w.Spans)
	}
	return i, 1
}

// trial returns the run that begins with a row, without its scenario and policy.
func (p *Plan) trial(first int) Trial {
	cell, seed, window := p.Row(first)
	_, rows := p.RunOf(first)
	w := &p.Cells[cell].Windows
	t := Trial{Seed: seed, Span: *cmp.Or(w.Whole, &w.Spans[window]), vary: w.Vary, episodes: p.episodes, Pictures: seed == p.Seeds[0] && window == 0}
	for i := range rows {
		t.Windows = append(t.Windows, Window{p.IDs[first+i], window + i, w.Spans[window+i]})
	}
	return t
}
