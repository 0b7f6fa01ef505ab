package features

import (
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/lifetime"
)

// movesSet describes what moving a VM to its destination would save. The row of the pass is all zero, so
// a linear scorer moves a VM when its score is positive. So is the row of a VM that has nowhere to go.
func movesSet() env.Features {
	return set("moves", env.Migrate, eachMove(movesRow),
		"moves", "cost", "size", "budget_left", "budget_nearly_spent", "saves_2h", "saves_10h", "saves_later",
		"underused_per_vm_2h", "underused_loosely_held", "underused_by_share_2h",
		"drains_per_vm_20m", "drains_per_vm_2h", "drains_per_stayer", "drains_by_share_10h",
		"source_empties_2h", "target_empties_10h", "moves_by_sin", "moves_by_cos", "moves_by_trend")
}

// eachMove makes the rows of a Migrate decision from those of single moves.
func eachMove(row func(v *site, o *env.Observation, vm *env.VM, from, to *host, row []float32)) siteRows {
	return func(v *site, o *env.Observation, candidates []int, rows []float32, stride int) {
		v.survey(o)
		for i, c := range candidates {
			vm := o.Movable(c)
			if !o.HasRoom(vm) {
				continue
			}
			v.placing = o.Placing(vm)
			to := o.Host(v.Destination(&v.placing))
			row(v, o, vm, v.host(o.HostOf(vm)), v.host(to), rows[i*stride:])
		}
	}
}

// mostSources bounds the work of a review: only so many hosts, the most wasteful, offer VMs.
const mostSources = 12

// Movers appends the candidates of a Migrate decision that are worth rating. A move costs the same share of
// the budget whatever it carries, so a host offers only the VM likeliest to stay in each of its three
// largest octaves of size. A host for which spared returns true offers none.
func (s *Scene) Movers(o *env.Observation, spared func(*env.Host) bool, candidates []int) []int {
	if o.MigrationsLeft() <= 0 {
		return candidates
	}
	v := s.site(o)
	v.survey(o)
	for _, h := range v.mostWasteful(spared) {
		var picks [65]*env.VM
		var stays [65]float32
		top := 0
		for vm := range o.Residents(h.Host) {
			runs, octave := &v.lives.VM(o, vm).Runs, bits.Len64(uint64(vm.Used()))
			if stay := runs[in2h] + runs[in10h]; vm.Movable() && (picks[octave] == nil || stay > stays[octave]) {
				picks[octave], stays[octave], top = vm, stay, max(top, octave)
			}
		}
		for _, vm := range picks[max(top-2, 0) : top+1] {
			if vm != nil && o.HasRoom(vm) {
				candidates = append(candidates, candidateOf(o, vm, h.ID()))
			}
		}
	}
	return candidates
}

// mostWasteful returns the sources of a review, the most wasteful first, and of equals the lowest-numbered.
func (v *site) mostWasteful(spared func(*env.Host) bool) []source {
	v.sources = v.sources[:0]
	for _, h := range v.powered {
		waste, at := h.kind.excessAt(h.load())+ramp(h.load()-1), len(v.sources)
		for at > 0 && waste > v.sources[at-1].waste {
			at--
		}
		if at < mostSources && h.residents() != 0 && waste >= 0.02 && !spared(h.Host) {
			v.sources = slices.Insert(v.sources[:min(len(v.sources), mostSources-1)], at, source{h.Host, waste})
		}
	}
	return v.sources
}

// source is a host that might give up VMs, and the watts that it wastes.
type source struct {
	*env.Host
	waste float32
}

// candidateOf finds a movable VM among the candidates of a Migrate decision, which are in host order.
func candidateOf(o *env.Observation, vm *env.VM, host int) int {
	c := sort.Search(o.Candidates()-1, func(c int) bool { return o.HostOf(o.Movable(c)).ID() >= host })
	for o.Movable(c) != vm {
		c++
	}
	return c
}

func movesRow(v *site, o *env.Observation, vm *env.VM, from, to *host, row []float32) {
	const unit = 6.5 // puts the waste of a nearly idle host near 1
	cpu, forecast := float32(vm.Used()), v.lives.VM(o, vm)
	runs, here, there := forecast.Runs, *v.lives.Host(from.Host), v.lives.Host(to.Host)
	change := func(h *host, load, cpu float32) float32 {
		return unit * (h.kind.excessAt(ramp(load+cpu*h.kind.perCPU)) - h.kind.excessAt(load))
	}
	waste, added := unit*from.kind.excessAt(from.load()), change(to, to.load(), cpu)
	if !to.On() {
		added += unit * to.kind.excess[0]
	}
	saves := -change(from, from.load(), -cpu) - added
	if from.residents() == 1 {
		saves = waste - added
	}
	savesLater := -change(from, here.CPU[in10h]*from.kind.perCPU, -cpu*runs[in10h]) - change(to, there.CPU[in10h]*to.kind.perCPU, cpu)
	share, residents := (cpu*from.kind.perCPU+1e-3)/(from.load()+1e-3), float32(from.residents())
	underused := waste * flag(from.load() < from.kind.best)
	// What emptying the host would save, if the rest of its load found places as good as this VM's.
	drains := ramp(waste - added*lesser(1/share, 4))
	_, joules := o.MigrationCost(vm)
	left := float32(o.MigrationsLeft())

	r := (*[20]float32)(row)
	r[0] = 1
	r[1] = float32(joules/lifetime.Horizon(in20m).Seconds()) * v.perWatt * 3
	r[2] = float32(math.Sqrt(float64(5 * cpu * v.perCPU)))
	r[3], r[4] = left/(left+20)-0.5, 0.5-left/(left+3)
	r[5], r[6], r[7] = saves*runs[in2h], saves*runs[in10h], savesLater*runs[in10h]
	r[8] = underused * runs[in2h] / residents
	r[9] = underused * runs[in10h] / (1 + here.Hold[in10h])
	r[10] = underused * runs[in2h] * share
	r[11], r[12] = drains*runs[in20m]/residents, drains*runs[in2h]/residents
	r[13] = drains * runs[in10h] / (1 + ramp(here.VMs[in2h]-runs[in2h]))
	r[14] = drains * runs[in10h] * share
	r[15] = runs[in2h] * float32(math.Exp(-float64(ramp(here.Hold[in2h]-forecast.Hold[in2h]))))
	r[16] = runs[in2h] * there.Empty[in10h]
	r[17], r[18], r[19] = v.surveyed.sin/3, v.surveyed.cos/3, v.surveyed.trend/3
}
