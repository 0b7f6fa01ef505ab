package features

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/workload"
)

// Profile is what the features know of a workload from earlier jobs. Any number of episodes can share it.
type Profile struct {
	Largest workload.Resources `json:"largest_vm"`
	// Typical are a few sizes that stand for all VMs, each for an equal share of the CPU that they ask for.
	Typical   []workload.Resources `json:"typical_vms,omitempty"`
	Lifetimes *lifetime.Model      `json:"lifetimes"`
}

const typicalSizes = 6

// Fit profiles jobs, which are in order of arrival, as they look at time end.
func Fit(jobs []workload.Job, end time.Duration) (p Profile, err error) {
	sizes, total := make([]workload.Resources, len(jobs)), 0.0
	for i := range jobs {
		sizes[i], p.Largest, total = jobs[i].Demand, p.Largest.Max(jobs[i].Demand), total+float64(jobs[i].Demand.CPU+1)
	}
	slices.SortFunc(sizes, func(a, b workload.Resources) int {
		return cmp.Or(cmp.Compare(a.CPU, b.CPU), cmp.Compare(a.Memory, b.Memory), cmp.Compare(a.Network, b.Network), cmp.Compare(a.GPU, b.GPU))
	})
	passed := 0.0
	for _, size := range sizes {
		passed += float64(size.CPU + 1)
		for passed*typicalSizes > (float64(len(p.Typical))+0.5)*total {
			p.Typical = append(p.Typical, size)
		}
	}
	p.Lifetimes, err = lifetime.Fit(jobs, end)
	return p, err
}

// Check reports whether a profile read from a file is whole.
func (p *Profile) Check() error {
	if p.Lifetimes == nil {
		return errors.New("its lifetime tree is missing")
	}
	return p.Lifetimes.Check()
}
