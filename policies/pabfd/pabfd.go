// Package pabfd is power-aware best-fit decreasing with its overload detectors and VM selectors, after
// Beloglazov and Buyya, "Optimal online deterministic algorithms and adaptive heuristics for energy and
// performance efficient dynamic consolidation of virtual machines in Cloud data centers" (CCPE 24(13), 2012).
package pabfd

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/internal/plan"
	"github.com/joulegym/joulegym/power"
)

// Options are the settings of the policy.
type Options struct {
	Detect string  `yaml:"detect" oneof:"thr iqr mad lr lrr"`
	Select string  `yaml:"select" oneof:"mmt mu mc rs"`
	P      float64 `yaml:"p" min:"0" max:"100"` // the detector's parameter; 0 is its usual one
}

// Defaults returns THR-MMT.
func Defaults() Options { return Options{Detect: "thr", Select: "mmt"} }

// Check refuses a threshold that was meant as a percentage.
func (o *Options) Check() error {
	if o.Detect == "thr" && o.P > 1 {
		return errors.New("p is the threshold of thr, a load of at most 1, such as 0.8")
	}
	return nil
}

type policy struct {
	Options
	detector
	remembers  bool // the detector or the selector reads histories
	cheapest   func(*grid.Pool, *env.VM) int
	leastPower env.Policy

	vms   sidetable.ByVM[history]
	blank history // of a host without VMs

	round
	correlation correlation
}

// New returns the policy.
func New(o Options) env.Policy { return newPolicy(o, nil) }

func (p *policy) Clone() env.Policy { return newPolicy(p.Options, slices.Clone(p.vms)) }

func newPolicy(o Options, vms sidetable.ByVM[history]) *policy {
	p := &policy{Options: o, vms: vms, detector: detectorNamed(o.Detect), leastPower: heuristic.LeastPower()}
	p.P, p.remembers = cmp.Or(o.P, p.usual), p.needs > 0 || o.Select == "mc"
	p.cheapest, p.pools = heuristic.ByAddedWatts(grid.NewRanking(p.rate)), map[*grid.Pool]*plan.Loads[slot]{}
	return p
}

func (p *policy) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Migrate, Random: p.Select == "rs"}
}

func (p *policy) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Migrate {
		p.review(o)
		return o.Plan(p.draft.Moves())
	}
	if c := p.cheapest(o.Pool, o.VM()); c >= 0 {
		return env.Action{Candidate: c}
	}
	return p.leastPower.Act(o) // it would overload any host
}

// rate scores a host for a new VM. That has no history, so the host is judged as one that has none.
func (p *policy) rate(pool *grid.Pool, vm *env.VM, candidate int) float64 {
	h := pool.Host(candidate)
	if float64(h.Used()+vm.Used()) > p.ceilingOf(h, &p.blank) {
		return math.Inf(1)
	}
	return float64(power.FromWatts(pool.AddedWatts(vm, h))) // rounded, so that the last bit settles no tie
}

func (p *policy) ceilingOf(h *env.Host, past *history) float64 {
	capacity := float64(h.Capacity().CPU)
	if past.length < p.needs {
		return youngCeiling * capacity
	}
	return p.ceiling(past, capacity, p.P)
}

// sample adds a VM's present use to its history.
func (p *policy) sample(o *env.Observation, vm *env.VM) *history {
	t := p.vms.At(vm)
	t.push(float64(vm.Used()))
	takes, _ := o.MigrationCost(vm)
	t.ahead = 1 + float64(takes)/float64(max(o.ReviewEvery(), 1))
	return t
}
