package features

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/sidetable"
)

var gpuColumns = [...]string{
	"fragmentation_added", "waste_added", "short_of_cpu_added", "short_of_memory_added", "room_for_several_lost",
	"gpu_watts_added", "host_watts_added", "socket_wasted", "host_opened", "scarcity", "dear_model",
	"gpu_left", "cpu_left", "share_left", "gpu_beside_cpu_job", "share_left_squared",
}

// gpuSet describes what a VM would do to a host's GPUs, if it took those that gpu.Devices.Choose gives. Like FGD it knows
// the mix of the workload. Amounts are in GPUs, and watts in those of the site's average busy GPU.
func gpuSet() env.Features {
	return env.Features{Name: "gpus", Kind: env.Place, Columns: gpuColumns[:], Steady: true, Ranges: env.AboutOne(len(gpuColumns)), Open: func(*env.Memory) env.Rows {
		var sites sidetable.ByID[*gpuSite]
		return func(o *env.Observation, candidates []int, rows []float32, stride int) {
			s := sites.At(o.Host(0).Site())
			if *s == nil {
				*s = newGPUSite(o)
			}
			(*s).rows(o, candidates, rows, stride)
		}
	}}
}

func (s *gpuSite) rows(o *env.Observation, candidates []int, rows []float32, stride int) {
	vm := o.VM()
	want := o.Want(vm)
	demand := inGPUs(want.GPU)
	for i, c := range candidates {
		h := o.Host(c)
		model, free, gpus := s.models[h.ID()-s.firstID], h.Free(), o.GPUs(h)
		on := gpus.Choose(want.GPU)
		left, after := free.Minus(want), gpus.Without(want.GPU, on)
		untouched, stillUntouched, draw := gpus.Untouched(), after.Untouched(), h.GPUPower()
		opened, dearness := float32(untouched-stillUntouched), float32(draw.Busy-draw.Idle)*s.perWatt

		r := (*[len(gpuColumns)]float32)(rows[i*stride:])
		r[0] = inGPUs(model.fragments.Of(left.CPU, &after)-model.fragments.Of(free.CPU, &gpus)) / float32(model.fragments.Jobs)
		if on != 0 && want.GPU < gpu.Whole {
			was, is := gpus.Free()[on.First()], after.Free()[on.First()]
			r[1], r[13] = s.waste[is]-s.waste[was], inGPUs(int64(is))
			r[15] = r[13]*r[13] - flag(was < gpu.Whole)*inGPUs(int64(was))*inGPUs(int64(was))
		}
		r[2] = short(left.GPU, left.CPU, s.gpuPerCPU) - short(free.GPU, free.CPU, s.gpuPerCPU)
		r[3] = short(left.GPU, left.Memory, s.gpuPerByte) - short(free.GPU, free.Memory, s.gpuPerByte)
		r[4] = model.several(free, untouched) - model.several(left, stillUntouched)
		r[5], r[6] = opened*dearness, float32(h.AddedWatts(vm.Used()))*s.perWatt
		if stillUntouched == 0 { // few jobs will come to use the rest of the socket
			r[7] = socketLeft(h, h.Used()+vm.Used()) - flag(untouched == 0)*socketLeft(h, h.Used())
		}
		r[8] = flag(opened > 0 && untouched == len(gpus.Free())) * float32(untouched) * s.perMostGPUs
		r[9], r[10] = demand*model.scarcity, demand*dearness
		r[11], r[12] = inGPUs(left.GPU)*s.perMostGPUs, float32(left.CPU)*s.perMostCPU
		r[14] = flag(want.GPU == 0) * r[11]
	}
}

// socketLeft returns the unused share of the last socket that draws its busy watts, or 0 on a host without such steps.
func socketLeft(h *env.Host, used int64) float32 {
	sockets := h.Group().Power.Sockets.PerHost * float64(used) / float64(h.Capacity().CPU)
	return ramp(float32(math.Ceil(sockets-1e-9) - sockets))
}

func inGPUs(amount int64) float32 { return float32(amount) / gpu.Whole }

// short returns the free GPUs that lack their usual part of another resource. Hosts that do not limit it lack none.
func short(freeGPU, free int64, gpusPerUnit float32) float32 {
	return ramp(inGPUs(freeGPU) - float32(free)*gpusPerUnit)
}
