package gpus

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/fragment"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/env/workload"
)

// FGD is fragmentation gradient descent. It takes the host and the GPU whose fragmentation rises least.
func FGD() env.Policy { return PWR(Options{FGD: 1}) }

// descent is FGD's score.
type descent struct {
	classes workload.Mix
	byModel map[string]*fragment.Measure
	byHost  sidetable.ByID[*fragment.Measure]
	known   [256]scored // by a hash of the rise, since few different ones occur
}

type scored struct {
	rise  int64
	score int
	set   bool
}

func newDescent(mix workload.Mix) *descent {
	return &descent{classes: fragment.Classes(mix), byModel: map[string]*fragment.Measure{}}
}

func (d *descent) measure(h *env.Host) *fragment.Measure {
	m := d.byHost.At(h.ID())
	if *m == nil {
		model := h.Group().GPUModel
		if d.byModel[model] == nil {
			d.byModel[model] = fragment.New(d.classes, model)
		}
		*m = d.byModel[model]
	}
	return *m
}

// score turns a rise in fragmentation into one from 0 to 100. Jobs is that of the measure, and the same for every model.
func (d *descent) score(rise, jobs int64) int {
	k := &d.known[uint64(rise)*0x9e3779b97f4a7c15>>56]
	if !k.set || k.rise != rise {
		*k = scored{rise, int(100 * (1 / (1 + math.Exp(float64(rise)/float64(jobs)/gpu.Whole)))), true}
	}
	return k.score
}

// rate returns the score of a candidate, from 0 to 100, and the first of its GPUs that give it.
func (d *descent) rate(p *grid.Pool, vm *env.VM, c int) (best int, on gpu.Set) {
	h, want := p.Host(c), p.Want(vm)
	m, gpus, cpu := d.measure(h), p.GPUs(h), h.Free().CPU
	before := m.Of(cpu, &gpus)
	best, least := -1, int64(math.MaxInt64)
	for _, way := range gpus.Ways(make([]gpu.Set, 0, 8), want.GPU) {
		after := gpus.Without(want.GPU, way)
		rise := m.Of(cpu-want.CPU, &after) - before
		if rise >= least {
			continue
		}
		least = rise
		if score := d.score(rise, m.Jobs); score > best {
			best, on = score, way
		}
	}
	return best, on
}
