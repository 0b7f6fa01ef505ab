// Package pabfd is power-aware best-fit decreasing with its overload detectors and VM selectors, after
// Beloglazov and Buyya, "Optimal online deterministic algorithms and adaptive heuristics for energy and
// performance efficient dynamic consolidation of virtual machines in Cloud data centers" (CCPE 24(13), 2012).
package pabfd

import (
	"cmp"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// Options are the settings of the policy.
type Options struct {
	Detect string  `yaml:"detect" oneof:"thr iqr mad lr lrr"`
	Select string  `yaml:"select" oneof:"mmt mu mc rs"`
	P      float64 `yaml:"p" min:"0" max:"100"` // the detector's parameter; 0 is its usual one
}

// Defaults returns THR-MMT.
func Defaults() Options { return Options{Detect: "thr", Select: "mmt"} }

type policy struct {
	Options
	detector
	remembers  bool // the detector or the selector reads histories
	leastPower env.Policy

	vms      []tracked // by VMID
	ceilings []float64 // of each host at its last review, by id; 0 if it has had none

	blank history // of a host without VMs

	round
	correlation correlation
}

type tracked struct {
	ref grid.Ref
	history
}

// New returns the policy.
func New(o Options) env.Policy {
	p := &policy{Options: o, detector: detectorNamed(o.Detect), leastPower: heuristic.LeastPower()}
	p.P, p.remembers = cmp.Or(o.P, p.usual), p.needs > 0 || o.Select == "mc"
	return p
}

func (p *policy) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Migrate, Random: p.Select == "rs"}
}

func (p *policy) Act(o *env.Observation) env.Action {
	p.draft.Begin(o.Pool)
	if last := o.Hosts()[len(o.Hosts())-1].ID(); last >= len(p.ceilings) {
		p.ceilings = append(p.ceilings, make([]float64, last+1-len(p.ceilings))...)
	}
	if o.Kind() == env.Migrate {
		p.review(o)
		return o.Plan(p.draft.Moves())
	}
	return p.place(o)
}

// place holds a newcomer, which has no history, to the ceilings of the last review. If it would overload
// every host, it goes where it adds least all the same.
func (p *policy) place(o *env.Observation) env.Action {
	vm, best, least := o.VM(), -1, math.Inf(1)
	consider := func(c int) {
		h := o.Host(c)
		ceiling := p.ceilings[h.ID()]
		if ceiling == 0 || h.Empty() {
			ceiling = p.ceilingOf(h, &p.blank)
		}
		if float64(h.Used()+vm.Used()) <= ceiling {
			if watts := h.AddedWatts(vm.Used()); watts < least-sameWatts {
				best, least = c, watts
			}
		}
	}
	for c := range o.Fitting(vm, grid.PoweredHosts) {
		consider(c)
	}
	for h := range p.draft.Spares() {
		if p.ceilings[h.ID()] = 0; o.Fits(vm, h.Candidate()) {
			consider(h.Candidate())
		}
	}
	if best < 0 {
		return p.leastPower.Act(o)
	}
	return env.Action{Candidate: best}
}

// sameWatts lets the host's number settle a tie, and not the last bit.
const sameWatts = 1e-9

func (p *policy) ceilingOf(h *env.Host, past *history) float64 {
	capacity := float64(h.Capacity().CPU)
	if past.length < p.needs {
		return youngCeiling * capacity
	}
	return p.ceiling(past, capacity, p.P)
}

func (p *policy) historyOf(vm *env.VM) *history { return &p.vms[vm.ID()].history }

// sample adds a VM's present use to its history.
func (p *policy) sample(o *env.Observation, vm *env.VM) *history {
	for int(vm.ID()) >= len(p.vms) {
		p.vms = append(p.vms, tracked{})
	}
	t := &p.vms[vm.ID()]
	if t.ref != vm.Ref() {
		t.ref, t.length = vm.Ref(), 0
	}
	t.push(float64(vm.Used()))
	takes, _ := o.MigrationCost(vm)
	t.ahead = 1 + float64(takes)/float64(max(o.ReviewEvery(), 1))
	return &t.history
}
