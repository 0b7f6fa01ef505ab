package features

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/fragment"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// gpuSite is what the set gpus works out once from a site's hosts and the workload's mix.
type gpuSite struct {
	models  []*gpuModel // by host
	firstID int

	perWatt, perMostGPUs, perMostCPU float32
	gpuPerCPU, gpuPerByte            float32 // of the jobs that have a GPU

	waste [gpu.Whole + 1]float32 // the part of what is free on a GPU that is expected to stay so
}

// gpuModel is what hosts with one model of GPU share.
type gpuModel struct {
	capacity  int64
	fragments *fragment.Measure
	scarcity  float32
	large     workload.Mix // the commonest shapes of several GPUs that allow it
	perLarge  float32
}

func newGPUSite(o *env.Observation) *gpuSite {
	hosts, mix := o.Hosts(), o.Mix()
	s, models := &gpuSite{firstID: hosts[0].ID()}, map[string]*gpuModel{}
	var all, most grid.Resources
	watts, classes := 0.0, fragment.Classes(mix)
	for _, h := range hosts {
		name := h.Group().GPUModel
		if models[name] == nil {
			models[name] = newGPUModel(mix, classes, name)
		}
		models[name].capacity, s.models = models[name].capacity+h.Capacity().GPU, append(s.models, models[name])
		all.GPU, most, watts = all.GPU+h.Capacity().GPU, most.Max(h.Capacity()), watts+h.Group().Power.GPU.Busy*float64(h.Group().GPUs)
	}
	s.perMostGPUs, s.perMostCPU = 1/max(inGPUs(most.GPU), 1), 1/float32(most.CPU)
	s.perWatt = float32(1 / hosts[0].Peak())
	if watts > 0 {
		s.perWatt = inGPUs(all.GPU) / float32(watts)
	}
	var gpus, cpu, memory float32
	for _, shape := range mix {
		if n := float32(shape.Jobs); shape.Demand.GPU > 0 {
			gpus, cpu, memory = gpus+n*inGPUs(shape.Demand.GPU), cpu+n*float32(shape.Demand.CPU), memory+n*float32(shape.Demand.Memory)
		}
	}
	s.gpuPerCPU, s.gpuPerByte = gpus/max(cpu, 1), gpus/max(memory, 1)
	s.setWaste(mix)
	setScarcity(models, mix, gpus, all.GPU)
	return s
}

func newGPUModel(mix, classes workload.Mix, name string) *gpuModel {
	const mostLarge = 8
	m, total := &gpuModel{fragments: fragment.New(classes, name)}, float32(1)
	for _, shape := range mix {
		total += float32(shape.Jobs) * inGPUs(shape.Demand.GPU)
		if shape.Demand.GPU > gpu.Whole && shape.Models.Allows(name) && len(m.large) < mostLarge {
			m.large = append(m.large, shape)
		}
	}
	m.perLarge = 1 / total
	return m
}

// several returns the GPUs that a job of several could take on a host, as a mean over all GPU demand.
func (m *gpuModel) several(free grid.Resources, untouched int) (gpus float32) {
	if untouched < 2 {
		return 0
	}
	free.GPU = int64(untouched) * gpu.Whole
	for i := range m.large {
		if size := &m.large[i].Demand; free.Covers(*size) {
			gpus += float32(m.large[i].Jobs) * inGPUs(size.GPU) * inGPUs(size.GPU)
		}
	}
	return gpus * m.perLarge
}

// setWaste follows a remainder as shares of the mix fill it. At each turn there is a small chance that no more come.
func (s *gpuSite) setWaste(mix workload.Mix) {
	const ends = 0.02
	var odds [gpu.Whole]float32
	var sizes []int
	jobs := float32(mix.Jobs())
	for _, shape := range mix {
		if share := int(shape.Demand.GPU); share > 0 && share < gpu.Whole {
			if odds[share] == 0 {
				sizes = append(sizes, share)
			}
			odds[share] += float32(shape.Jobs) / jobs
		}
	}
	for free := range gpu.Whole {
		sum, weight := ends*inGPUs(int64(free)), float32(ends)
		for _, share := range sizes {
			if share <= free {
				sum, weight = sum+odds[share]*s.waste[free-share], weight+odds[share]
			}
		}
		s.waste[free] = sum / weight
	}
}

// setScarcity gives each model the demand of the jobs that allow only some, spread over the GPUs of those, as a
// multiple of the average load. It stops at 2.
func setScarcity(models map[string]*gpuModel, mix workload.Mix, demand float32, capacity int64) {
	for _, shape := range mix {
		if shape.Models.Any() {
			continue
		}
		allowed := int64(1)
		for name, m := range models {
			if shape.Models.Allows(name) {
				allowed += m.capacity
			}
		}
		for name, m := range models {
			if shape.Models.Allows(name) {
				m.scarcity = min(m.scarcity+float32(shape.Jobs)*inGPUs(shape.Demand.GPU)/demand*float32(capacity)/float32(allowed), 2)
			}
		}
	}
}
