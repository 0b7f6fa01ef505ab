package scorer

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies/lifetime"
)

// migrateColumns describe moving a VM to the place that the scorer likes best for it. The row of
// the pass is all zero, so a linear scorer moves a VM when its score is positive.
func migrateColumns() []column {
	return []column{
		{name: "moves", migrating: -3},
		{name: "cost", migrating: -4.2},
		{name: "size", migrating: 0.5},
		{name: "budget_left", migrating: 6.2},
		{name: "budget_nearly_spent", migrating: -1.4},
		{name: "saves_2h", migrating: 0.9},
		{name: "saves_10h", migrating: 1.4},
		{name: "saves_later", migrating: -0.4},
		{name: "underused_per_vm_2h", migrating: 3.7},
		{name: "underused_loosely_held", migrating: 0.7},
		{name: "underused_by_share_2h", migrating: 1.2},
		{name: "drains_per_vm_20m", migrating: 2},
		{name: "drains_per_vm_2h", migrating: 1.7},
		{name: "drains_per_stayer", migrating: 2.1},
		{name: "drains_by_share_10h", migrating: 2.8},
		{name: "source_empties_2h", migrating: -1.1},
		{name: "target_empties_10h", migrating: -1},
		{name: "moves_by_sin", migrating: -1.8},
		{name: "moves_by_cos", migrating: 0.5},
		{name: "moves_by_trend", migrating: -2.3},
	}
}

// mostSources bounds the work of a review: only so many hosts, the most wasteful, offer VMs.
const mostSources = 12

// reviewGap is the least time between reviews that move anything. More frequent ones cost time
// and save nothing.
const reviewGap = 30 * time.Minute

// reviews reports whether VMs may be moved now.
func (v *view) reviews(now time.Duration) bool {
	if now-v.reviewed >= reviewGap {
		v.reviewed = now
	}
	return now == v.reviewed
}

// mover is a VM that might migrate.
type mover struct {
	candidate int
	vm        *env.VM
	from      *host
}

// movers appends the VMs worth scoring. A move costs the same share of the budget whatever it
// carries, so a host offers only the VM likeliest to stay in each of its three largest octaves of size.
func (v *view) movers(o *env.Observation, movers []mover) []mover {
	if o.MigrationsLeft() <= 0 {
		return movers
	}
	waste := func(h *host) float32 { return h.kind.excessAt(h.load) + ramp(h.load-1) }
	v.sources = append(v.sources[:0], v.powered...)
	v.sources = slices.DeleteFunc(v.sources, func(h *host) bool { return h.residents == 0 || waste(h) < 0.02 })
	slices.SortStableFunc(v.sources, func(a, b *host) int { return cmp.Compare(waste(b), waste(a)) })
	for _, h := range v.sources[:min(len(v.sources), mostSources)] {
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
			if vm != nil {
				movers = append(movers, mover{candidateOf(o, vm, h.ID()), vm, h})
			}
		}
	}
	return movers
}

// candidateOf finds a movable VM among the candidates of a Migrate decision, which are in host order.
func candidateOf(o *env.Observation, vm *env.VM, host int) int {
	c := sort.Search(o.Candidates()-1, func(c int) bool { return o.HostOf(o.Movable(c)).ID() >= host })
	for o.Movable(c) != vm {
		c++
	}
	return c
}

func (v *view) migrateRow(o *env.Observation, m mover, to *host, row []float32) {
	const unit = 6.5 // puts the waste of a nearly idle host near 1
	from, cpu, forecast := m.from, float32(m.vm.Used()), v.lives.VM(o, m.vm)
	runs, here, there := forecast.Runs, *v.lives.Host(from.Host), v.lives.Host(to.Host)
	change := func(h *host, load, cpu float32) float32 {
		return unit * (h.kind.excessAt(ramp(load+cpu*h.kind.perCPU)) - h.kind.excessAt(load))
	}
	waste, added := unit*from.kind.excessAt(from.load), change(to, to.load, cpu)
	if !to.On() {
		added += unit * to.kind.excess[0]
	}
	saves := -change(from, from.load, -cpu) - added
	if from.residents == 1 {
		saves = waste - added
	}
	savesLater := -change(from, here.CPU[in10h]*from.kind.perCPU, -cpu*runs[in10h]) - change(to, there.CPU[in10h]*to.kind.perCPU, cpu)
	share, residents := (cpu*from.kind.perCPU+1e-3)/(from.load+1e-3), float32(from.residents)
	underused := waste * flag(from.load < from.kind.best)
	// What emptying the host would save, if the rest of its load found places as good as this VM's.
	drains := ramp(waste - added*lesser(1/share, 4))
	_, joules := o.MigrationCost(m.vm)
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
	r[17], r[18], r[19] = v.sin/3, v.cos/3, v.trend/3
}
