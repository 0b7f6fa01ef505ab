// Package fragment is the measure of Weng et al. (Beware of Fragmentation, USENIX ATC 2023): the free GPU of a host
// that the next job is expected to be unable to use.
//
// A job can use none of it if it wants no GPU, or lacks CPU or GPUs there, or does not allow the model. Otherwise
// it cannot use the GPUs that have less free than it needs of one. Memory does not count.
package fragment

import (
	"slices"
	"sort"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
)

// mostClasses bounds the tables, for a workload in which hardly two jobs are alike.
const mostClasses = 1024

// Classes returns the commonest shapes by CPU and GPU, as many as hold 95% of the jobs.
func Classes(mix workload.Mix) workload.Mix {
	classes, all := mix.ByCPUAndGPU(), mix.Jobs()
	kept, n := 0, 0
	for ; 100*kept < 95*all && n < mostClasses; n++ {
		kept += classes[n].Jobs
	}
	return classes[:n]
}

// Measure is the fragmentation of hosts with one model of GPU. It counts in whole numbers, so that no change comes out
// as exactly none: Of is the thousandths of a GPU times Jobs.
type Measure struct {
	Jobs   int64
	cpus   []int64 // that the classes want, ascending
	tables []table // for a host whose free CPU is enough for the first i of those
}

// table counts the jobs that could use a GPU.
type table struct {
	sharing [gpu.Whole + 1]int32       // by what it has free
	whole   [gpu.MostPerHost + 1]int32 // if it is untouched, by how many are
}

// New returns the measure for some classes on a model.
func New(classes workload.Mix, model string) *Measure {
	m := &Measure{Jobs: max(int64(classes.Jobs()), 1)}
	classes = slices.DeleteFunc(slices.Clone(classes), func(c workload.Shape) bool { return c.Demand.GPU == 0 || !c.Models.Allows(model) })
	for _, c := range classes {
		m.cpus = append(m.cpus, c.Demand.CPU)
	}
	slices.Sort(m.cpus)
	m.cpus = slices.Compact(m.cpus)
	m.tables = make([]table, len(m.cpus)+1)
	for i, cpu := range m.cpus {
		t := &m.tables[i+1]
		*t = m.tables[i]
		for _, c := range classes {
			if c.Demand.CPU == cpu {
				t.add(c)
			}
		}
	}
	return m
}

func (t *table) add(c workload.Shape) {
	counts := t.whole[min(gpu.Count(c.Demand.GPU), len(t.whole)):]
	if c.Demand.GPU < gpu.Whole {
		counts = t.sharing[c.Demand.GPU:]
	}
	for i := range counts {
		counts[i] += int32(c.Jobs)
	}
}

// Of returns the fragmentation of a host with so much free.
func (m *Measure) Of(cpu int64, gpus *gpu.Devices) int64 {
	t := &m.tables[sort.Search(len(m.cpus), func(i int) bool { return m.cpus[i] > cpu })]
	var unusable, untouched int64
	for _, free := range gpus.Free() {
		unusable += int64(free) * (m.Jobs - int64(t.sharing[free]))
		untouched += int64(free / gpu.Whole)
	}
	return unusable - untouched*gpu.Whole*int64(t.whole[untouched])
}
