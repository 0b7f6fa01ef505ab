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
		if score := int(100 * (1 / (1 + math.Exp(float64(rise)/float64(m.Jobs)/gpu.Whole)))); score > best {
			best, on = score, way
		}
	}
	return best, on
}
