package state

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
)

// These are the further columns of a grid with GPUs. Each function appends a row for each of its namesake's.
// Amounts are in GPUs, so 0.5 is half of one.

// HostGPUs goes with Host.
type HostGPUs struct {
	Count     float64                `column:"gpus"`
	Free      float64                `column:"gpus_free"`
	Largest   float64                `column:"gpus_largest"` // that one job could be given
	Untouched float64                `column:"gpus_untouched"`
	FreeEach  [gpu.MostPerHost]int16 `column:"gpu_free_milli"`
	Model     Name                   `column:"gpu_model"`
	Allowed   bool                   `column:"gpu_allowed"` // the job allows its model
}

// Name is the start of a text, padded with zeros.
type Name [16]rune

// VMGPUs goes with VM.
type VMGPUs struct {
	GPUs    float64 `column:"gpus"`
	Devices uint32  `column:"gpu_devices"` // bit i stands for GPU i of its host
}

// JobGPUs goes with Job.
type JobGPUs struct {
	GPUs     float64 `column:"gpus"`
	AnyModel bool    `column:"gpu_any_model"`
}

// SiteGPUs goes with Site.
type SiteGPUs struct {
	Count  float64 `column:"gpus"`
	Free   float64 `column:"gpus_free"`
	Queued float64 `column:"gpus_queued"`
}

func inGPUs(thousandths int64) float64 { return float64(thousandths) / gpu.Whole }

// HostsGPUs goes with Hosts.
func HostsGPUs(rows []HostGPUs, o *env.Observation) []HostGPUs {
	vm := subject(o)
	for c := range o.Size() {
		h := o.Host(c)
		rows = append(rows, HostGPUs{})
		row, group := &rows[len(rows)-1], h.Group()
		if group.GPUs == 0 {
			continue
		}
		devices := o.GPUs(h)
		row.Count, row.Free, row.Largest = float64(group.GPUs), inGPUs(o.Free(c).GPU), inGPUs(o.LargestGPU(h))
		row.Untouched, row.Allowed = float64(devices.Untouched()), vm != nil && vm.GPUModels().Allows(group.GPUModel)
		copy(row.FreeEach[:], devices.Free())
		copy(row.Model[:], []rune(group.GPUModel))
	}
	return rows
}

// VMsGPUs goes with VMs.
func VMsGPUs(rows []VMGPUs, o *env.Observation) []VMGPUs {
	for h := range o.Powered() {
		for vm := range o.Residents(h) {
			rows = append(rows, VMGPUs{inGPUs(vm.Reserved().GPU), uint32(vm.GPUs())})
		}
	}
	return rows
}

// QueueGPUs goes with Queue.
func QueueGPUs(rows []JobGPUs, o *env.Observation) []JobGPUs {
	for place := range o.QueueLen() {
		rows = append(rows, jobGPUs(o.Queued(place)))
	}
	return rows
}

// CurrentGPUs goes with Current.
func CurrentGPUs(rows []JobGPUs, o *env.Observation) []JobGPUs {
	if o.VM() == nil {
		return rows
	}
	return append(rows, jobGPUs(o.VM()))
}

func jobGPUs(vm *env.VM) JobGPUs { return JobGPUs{inGPUs(vm.Demand().GPU), vm.GPUModels().Any()} }

// SitesGPUs goes with Sites.
func SitesGPUs(rows []SiteGPUs, o *env.Observation) []SiteGPUs {
	for i := range o.Sites().Count() {
		r := o.Sites().Report(i)
		rows = append(rows, SiteGPUs{inGPUs(r.Capacity.GPU), inGPUs(r.Free.GPU), inGPUs(r.Queued.GPU)})
	}
	return rows
}
