package env

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
)

// This file measures a fill (see workload.Fill) as its authors do: after each job, by the percentage of all GPUs
// that the jobs so far have asked for.

// A fill is judged by its allocation at fullLoad, and by its watts from lightLoad to heavyLoad, where hardly a job is dropped.
const lightLoad, heavyLoad, fullLoad, mostLoad = 10, 80, 100, 1000

// fillCurve sums the state of the grid after each job, for each whole percent.
type fillCurve struct {
	sums       []record.FillPoint
	unmeasured bool // a job has come since the last reading
}

// Mix returns the shapes of the workload's jobs, those to come too. The published GPU schedulers know them.
func (o *Observation) Mix() workload.Mix {
	if w := o.env.episode.Workload; w.Mix == nil {
		return workload.MixOf(w.Jobs)
	}
	return slices.Clone(o.env.episode.Workload.Mix)
}

// fill follows the arrival of a job in a fill, and reports whether it is to be dropped.
func (e *Env) fill(vm *VM) (drop bool) {
	e.grid.Ledger.Shift(vm.Site(), ledger.GPUArrived, float64(vm.Demand().GPU))
	e.journal.fill.unmeasured = true
	if pool := e.grid.Pool(vm.Site()); pool.Holds(vm, vm.Reserved()) {
		return !pool.HasRoom(vm)
	}
	return !vm.IsApp() && !wide.HasRoom(e.grid, vm, vm.Site())
}

// measureFill reads the grid once a job has been placed or dropped.
func (e *Env) measureFill() {
	c, l, capacity := &e.journal.fill, &e.grid.Ledger, float64(e.grid.GPUs*gpu.Whole)
	c.unmeasured = false
	arrived, reserved, watts := 100*e.books.Level(ledger.GPUArrived)/capacity, e.books.Level(ledger.GPUReserved), e.books.Watts()
	percent, allocated := int(math.RoundToEven(min(arrived, mostLoad+1))), 100*reserved/capacity
	if percent > mostLoad {
		return
	}
	for len(c.sums) <= percent {
		c.sums = append(c.sums, record.FillPoint{ArrivedPercent: int32(len(c.sums))})
	}
	p := &c.sums[percent]
	p.Jobs, p.AllocatedPercent, p.PowerW = p.Jobs+1, p.AllocatedPercent+math.RoundToEven(100*allocated)/100, p.PowerW+watts
	if percent <= fullLoad {
		l.Add(0, ledger.FillShortfall, min(arrived, fullLoad)-allocated-e.books.Count(ledger.FillShortfall))
	}
	if percent >= lightLoad && percent <= heavyLoad {
		l.Add(0, ledger.FillWatts, watts)
		l.Add(0, ledger.FillGPUs, reserved/gpu.Whole)
	}
}

// FillCurve returns the points of a fill so far, in order, or nil if the episode is no fill.
func (e *Env) FillCurve() (curve []record.FillPoint) {
	for _, p := range e.journal.fill.sums {
		if p.Jobs > 0 {
			p.AllocatedPercent, p.PowerW = p.AllocatedPercent/float64(p.Jobs), p.PowerW/float64(p.Jobs)
			curve = append(curve, p)
		}
	}
	return curve
}

// addGPUs gives a summary its figures of GPUs, if the grid has any.
func (e *Env) addGPUs(s *record.Summary, m measure) {
	capacity := float64(e.grid.GPUs * gpu.Whole)
	if capacity == 0 {
		return
	}
	s.GPUAllocation = new(m.to.gpuReserved / capacity)
	if mean := m.mean(ledger.GPUReserved); mean != nil && !e.episode.Workload.Fill {
		s.GPUAllocationMean = new(*mean / capacity)
	}
	var watts, gpus float64
	for _, p := range e.FillCurve() {
		if p.ArrivedPercent >= lightLoad && p.ArrivedPercent <= heavyLoad {
			watts, gpus = watts+p.PowerW, gpus+p.AllocatedPercent/100*capacity/gpu.Whole
		}
		if p.ArrivedPercent <= fullLoad {
			s.FillAllocation = new(p.AllocatedPercent / 100)
		}
	}
	s.PowerPerGPUW = ratio(watts, gpus)
}
