package features

import (
	"math"

	"github.com/joulegym/joulegym/env"
)

// repackingSet has the columns of movesSet, and then what a move does to how tightly hosts are packed in all
// resources, and to overload.
func repackingSet() env.Features {
	return set("repacking", env.Migrate, eachMove(repackingRow), append(movesSet().Columns,
		"saves_now", "empties_source", "opens_target", "concentrates", "lightens_source",
		"source_fill", "target_fill", "target_snug", "stranded_added", "relieves", "source_above_best", "target_above_best")...)
}

func repackingRow(v *site, o *env.Observation, vm *env.VM, from, to *host, row []float32) {
	movesRow(v, o, vm, from, to, row)
	want, cpu := o.Want(vm), float32(vm.Used())
	fill := func(free amounts) float32 { return 1 - ramp(free.least()) }
	fromBefore, fromAfter := fill(from.kind.perLimit.of(from.Free())), fill(from.kind.perLimit.of(from.Free().Plus(want)))
	toBefore, toAfter := fill(to.kind.perLimit.of(to.Free())), fill(to.kind.perLimit.of(to.Free().Minus(want)))
	fromLoad, toLoad := ramp(from.load()-cpu*from.kind.perCPU), to.load()+cpu*to.kind.perCPU
	root := func(x float32) float32 { return float32(math.Sqrt(float64(ramp(x)))) }
	empties, opens := flag(from.residents() == 1), flag(to.residents() == 0)

	r := (*[12]float32)(row[20:])
	r[0] = from.kind.excessAt(from.load()) - (1-empties)*from.kind.excessAt(fromLoad) + (1-opens)*to.kind.excessAt(to.load()) - to.kind.excessAt(toLoad)
	r[1], r[2] = empties, opens
	r[3] = toAfter*toAfter - toBefore*toBefore + fromAfter*fromAfter - fromBefore*fromBefore
	r[4] = root(fromBefore) - root(fromAfter) + root(toBefore) - root(toAfter)
	r[5], r[6], r[7] = fromBefore, toAfter, 1/(1+20*(1-toAfter))
	r[8] = v.stranded(from.kind, from.Free().Plus(want)) - v.stranded(from.kind, from.Free()) +
		v.stranded(to.kind, to.Free().Minus(want)) - v.stranded(to.kind, to.Free())
	r[9] = ramp(from.load()-0.9) - ramp(fromLoad-0.9) - ramp(toLoad-0.9) + ramp(to.load()-0.9)
	r[10] = ramp(from.load()-from.kind.best) - ramp(fromLoad-from.kind.best)
	r[11] = ramp(toLoad-to.kind.best) - ramp(to.load()-to.kind.best)
}
