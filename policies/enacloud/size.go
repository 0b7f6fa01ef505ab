package enacloud

import (
	"cmp"
	"slices"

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

func newScale(hosts []env.Host, m int) scale {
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

func (s *scale) size(r grid.Resources) float64 {
	share := func(part, whole int64) float64 {
		if whole == 0 {
			return 0
		}
		return float64(part) / float64(whole)
	}
	return max(share(r.CPU, s.most.CPU), share(r.Memory, s.most.Memory), share(r.Network, s.most.Network))
}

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

// rung is an open host, and the size of the room that it has for one class once smaller ones leave.
type rung struct {
	room float64
	host int // in its pool
}

// ladder holds the open hosts from the least room up, so that a best fit is a binary search.
type ladder struct {
	rungs []rung
	rooms []float64 // of each host, or closed
}

const closed = -1

func newLadder(hosts int) ladder { return ladder{rooms: slices.Repeat([]float64{closed}, hosts)} }

// find returns the place of a rung, or of the first above it.
func (l *ladder) find(r rung) int {
	low, high := 0, len(l.rungs)
	for low < high {
		mid := (low + high) / 2
		if at := l.rungs[mid]; at.room < r.room || at.room == r.room && at.host < r.host {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

func (l *ladder) set(host int, room float64) {
	was := l.rooms[host]
	if was == room {
		return
	}
	if l.rooms[host] = room; was != closed {
		i := l.find(rung{was, host})
		l.rungs = slices.Delete(l.rungs, i, i+1)
	}
	if room != closed {
		l.rungs = slices.Insert(l.rungs, l.find(rung{room, host}), rung{room, host})
	}
}
