package sweep

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/policies"
)

// maxKeys is the limit on the keys of one sweep. Its runs are limited to [experiments.MaxRuns].
const maxKeys = 32

// Sweep is a checked sweep file, and the runner that it runs in.
type Sweep struct {
	// AnyBuild accepts saved runs that another build of the program made. Otherwise they are made
	// again, since a changed policy or model would give other results under the same ids.
	AnyBuild bool
	// Say, if set, is told what was found in the folder before the work starts.
	Say func(format string, args ...any)

	runner  *experiments.Runner
	options scenario.Options
	started time.Time
	program string // the hash of this build
	file    *file
	dir     string // of the file
	design  Design // zero if there is a file

	firstTrainSeed int64

	name     string
	source   *yamlfile.Value    // the scenario before any key is swept
	base     *scenario.Scenario // with the first value of each key
	axes     []*axis
	policies []*sweptPolicy
	learns   bool // any of them
	episodes []scenario.Span
	inputs   inputs

	cells  []*cell
	models int // cells that are trained
	plan   *experiments.Plan
	traces []trace.Report
	notes  []string
}

// Open reads a sweep file and checks every run of it. It writes nothing.
func Open(ctx context.Context, runner *experiments.Runner, path string, o scenario.Options) (*Sweep, error) {
	f, err := readFile(path)
	if err != nil {
		return nil, err
	}
	s := &Sweep{runner: runner, file: f, dir: filepath.Dir(path), firstTrainSeed: f.FirstSeed}
	return s, s.open(ctx, o)
}

func (s *Sweep) open(ctx context.Context, o scenario.Options) (err error) {
	o.Policies, o.Files = cmp.Or(o.Policies, policies.Builtin()), cmp.Or(o.Files, &scenario.Files{})
	s.options, s.started = o, time.Now()
	if s.program, err = program(); err != nil {
		return err
	}
	if s.axes, err = s.file.axes(o); err != nil {
		return err
	}
	if s.name, s.source, err = s.file.openScenario(o); err != nil {
		return err
	}
	s.name = cmp.Or(s.design.Name, s.name)
	for _, step := range []func() error{s.listPolicies, s.readEpisodes, s.checkSize, s.listCells, func() error { return s.check(ctx) }, s.listRuns} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sweep) readEpisodes() (err error) {
	if s.file.Episodes == "" {
		return nil
	}
	if s.episodes, err = experiments.ReadEpisodes(s.file.source.At("episodes").Path(), s.base); err != nil {
		return s.file.fail("episodes", err)
	}
	return nil
}

func (s *Sweep) windows() int { return max(1, s.file.Windows, len(s.episodes)) }

// shape returns the number of values of each key of the grid, and then of samples. What does not
// concern the policy counts as one.
func (s *Sweep) shape(e *sweptPolicy) []int {
	shape := slices.Repeat([]int{1}, len(s.axes)+1)
	for i, a := range s.axes {
		if e.usesKey[i] {
			shape[s.dimension(i)] = len(a.values)
		}
	}
	return shape
}

func (s *Sweep) dimension(axis int) int {
	if s.axes[axis].random {
		return len(s.axes)
	}
	return axis
}

// checkSize counts the runs without listing them. Seeds that the file leaves open count as one
// until it is known whether anything is random.
func (s *Sweep) checkSize() error {
	runs := 0.0
	for _, e := range s.policies {
		n := float64(max(1, s.file.Seeds)) * float64(s.windows()) * float64(e.trainSeeds*(1+e.copies))
		for _, size := range s.shape(e) {
			n *= float64(size)
		}
		runs += n
	}
	if runs > experiments.MaxRuns {
		return s.file.source.Errorf("the sweep has %.0f runs, past the limit of %d: split it, or draw a random sample", runs, experiments.MaxRuns)
	}
	return nil
}

// listCells orders the cells by their settings, the last key changing fastest, and then by policy.
func (s *Sweep) listCells() error {
	type placed struct {
		at []int
		*cell
	}
	var all []placed
	for _, e := range s.policies {
		shape := s.shape(e)
		for at := make([]int, len(shape)); at != nil; at = next(at, shape) {
			values := make([]*value, len(s.axes))
			for i, a := range s.axes {
				if e.usesKey[i] {
					values[i] = &a.values[at[s.dimension(i)]]
				}
			}
			for n := range e.trainSeeds {
				original := &cell{Cell: experiments.Cell{Policy: e.spec, Learns: e.learns, TrainSeed: s.firstTrainSeed + int64(n)}, values: values}
				all = append(all, placed{at, original})
				for nth := range e.copies {
					c := *original
					c.Original, c.Copy = &original.Cell, nth+1
					all = append(all, placed{at, &c})
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b placed) int { return slices.Compare(a.at, b.at) })
	for _, p := range all {
		s.cells = append(s.cells, p.cell)
	}
	return nil
}

// next returns the position after at in a grid of a shape, or nil after the last.
func next(at, shape []int) []int {
	at = slices.Clone(at)
	for i := len(at) - 1; i >= 0; i-- {
		if at[i] = (at[i] + 1) % shape[i]; at[i] > 0 {
			return at
		}
	}
	return nil
}

// listRuns drops samples that were drawn twice, settles the seeds, and gives each run its id.
func (s *Sweep) listRuns() error {
	f, seen, traces := s.file, map[string]bool{}, map[*trace.Trace]bool{nil: true}
	s.traces = []trace.Report{}
	s.cells = slices.DeleteFunc(s.cells, func(c *cell) bool {
		defer func() { seen[c.ID] = true }()
		return seen[c.ID]
	})
	var planned []*experiments.Cell
	for _, c := range s.cells {
		planned = append(planned, &c.Cell)
		if c.random {
			f.Seeds = cmp.Or(f.Seeds, experiments.DefaultSeeds)
		}
		if c.Learns && c.Original == nil {
			s.models++
		}
		c.model = s.models - 1 // copies follow their original
		if !traces[c.trace] {
			traces[c.trace], s.traces = true, append(s.traces, c.trace.Report)
		}
		for _, note := range c.notes {
			if len(s.notes) < mostNotes && !slices.Contains(s.notes, note) {
				s.notes = append(s.notes, note)
			}
		}
	}
	f.Seeds = max(1, f.Seeds)
	if err := s.checkSize(); err != nil {
		return err
	}
	s.plan = experiments.NewPlan(planned, f.FirstSeed, f.Seeds)
	return nil
}

// mostNotes keeps a note that names a swept value from being made a thousand times.
const mostNotes = 20

// cellOf returns the cell of the sweep's i-th row.
func (s *Sweep) cellOf(i int) *cell {
	cell, _, _ := s.plan.Row(i)
	return s.cells[cell]
}
