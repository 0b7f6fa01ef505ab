package enacloud

import (
	"cmp"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// scale turns resources into the one size that bin packing needs: the greatest share, of any resource,
// of the most that a host of the pool can promise.
type scale struct {
	most grid.Resources // 0 where some host has no limit
	cuts []float64      // the lower bound of each class but the last
}

// noLimit is past any amount that a scenario can state, and below what stands for no limit.
const noLimit = 1 << 55

func newScale(hosts []*env.Host, m int) scale {
	s := scale{cuts: classCuts(m)}
	for i := range hosts {
		s.most = s.most.Max(hosts[i].Limit())
	}
	for _, most := range []*int64{&s.most.CPU, &s.most.Memory, &s.most.Network} {
		if *most > noLimit {
			*most = 0
		}
	}
	return s
}

// classCuts returns (m-1)/m, (m-2)/(m-1), ... 1/2, 1/3, ... 1/m. Division rounds equal fractions alike,
// so a size that lies on a cut compares as equal to it.
func classCuts(m int) []float64 {
	var cuts []float64
	for k := m; k > 2; k-- {
		cuts = append(cuts, float64(k-1)/float64(k))
	}
	for k := 2; k <= m; k++ {
		cuts = append(cuts, 1/float64(k))
	}
	return cuts
}

func (s *scale) size(r grid.Resources) float64 { return r.ShareOf(s.most) }

// class returns from 0 for the largest sizes to tiny for the smallest.
func (s *scale) class(size float64) int {
	class := s.tiny()
	for class > 0 && size > s.cuts[class-1] {
		class--
	}
	return class
}

func (s *scale) tiny() int { return len(s.cuts) }

// item is a VM with its size.
type item struct {
	vm   *env.VM
	size float64
}

func smallestFirst(a, b item) int { return byJob(cmp.Compare(a.size, b.size), a, b) }
func largestFirst(a, b item) int  { return byJob(cmp.Compare(b.size, a.size), a, b) }

func byJob(order int, a, b item) int {
	if order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.vm.JobID(), b.vm.JobID()), cmp.Compare(a.vm.ID(), b.vm.ID()))
}
