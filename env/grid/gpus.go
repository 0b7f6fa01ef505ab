package grid

import (
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/ledger"
)

// The room of a host counts its free GPU as one sum, which can only rule a VM out. This file keeps the devices,
// which decide. A host with GPUs has no NUMA nodes.

// hostGPUs is the GPUs of one host.
type hostGPUs struct {
	gpu.Devices
	largest int64   // amount that they have room for
	running int64   // what running jobs hold
	work    float64 // that, times the host's rate, as booked
}

// GPUs returns what is free on each GPU of a host.
func (p *Pool) GPUs(h *Host) gpu.Devices {
	if h.group.GPUs == 0 {
		return gpu.Devices{}
	}
	return p.grid.gpus[h.id].Devices
}

// LargestGPU returns the most GPU that one VM could be given on a host now.
func (p *Pool) LargestGPU(h *Host) int64 {
	if h.group.GPUs == 0 {
		return 0
	}
	return p.grid.gpus[h.id].largest
}

// offer returns the most that one VM could be given on a node of a host.
func (g *Grid) offer(h *Host, node int32) Resources {
	room := g.Room[node]
	if room.GPU > 0 {
		room.GPU = g.gpus[h.id].largest
	}
	return room
}

// GPUs returns those that a resident holds, or last held.
func (v *VM) GPUs() gpu.Set { return v.seat.GPUs }

// AddedWatts returns how much a host's draw would rise with a VM that fits there, its GPUs and waking included.
func (p *Pool) AddedWatts(vm *VM, h *Host) float64 {
	return h.AddedWatts(vm.used) + p.AddedGPUWatts(vm, h)
}

// AddedGPUWatts returns the part of that which its GPUs would draw.
func (p *Pool) AddedGPUWatts(vm *VM, h *Host) float64 {
	if vm.reserved.GPU == 0 || h.group.GPUs == 0 {
		return 0
	}
	return h.wattsOfGPUs(p.grid.gpus[h.id].UntouchedAfter(vm.reserved.GPU)) - h.gpuWatts
}

func (h *Host) wattsOfGPUs(untouched int) float64 {
	return h.level.GPU.Watts(h.group.GPUs, h.group.GPUs-untouched)
}

// takeGPUs allocates an amount on some GPUs of a host, or gives back a negative one.
func (g *Grid) takeGPUs(h *Host, amount int64, on gpu.Set) {
	d := &g.gpus[h.id]
	d.Devices = d.Without(amount, on)
	d.largest, h.gpuWatts = d.Largest(), h.wattsOfGPUs(d.Untouched())
	g.Ledger.Shift(h.Site(), ledger.GPUReserved, float64(amount))
}

// bookGPUs enters the work of a host's GPUs in the ledger.
func (g *Grid) bookGPUs(h *Host) {
	d := &g.gpus[h.id]
	work := float64(float64(d.running) * h.rate)
	g.Ledger.Shift(h.Site(), ledger.GPUWork, work-d.work)
	d.work = work
}
