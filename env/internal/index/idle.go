package index

import (
	"slices"

	"github.com/joulegym/joulegym/env/workload"
)

// mostKeptSets is the number of flavours past which the set of one is dropped once it is empty.
const mostKeptSets = 256

// Idle finds the idle VMs of a pool by their flavour F, and adds them up by host.
type Idle[F comparable] struct {
	Hosts Set       // that have any
	On    []IdleSum // each host

	candidates int
	sets       map[F]*IdleSet
}

// IdleSet is the idle VMs of one flavour.
type IdleSet struct {
	Count int
	At    Set // candidates
}

// IdleSum is the idle VMs of one host.
type IdleSum struct {
	Count    int
	Reserved workload.Resources
}

// NewIdle returns an index that has no VM.
func NewIdle[F comparable](hosts, candidates int) *Idle[F] {
	return &Idle[F]{NewSet(hosts), make([]IdleSum, hosts), candidates, map[F]*IdleSet{}}
}

// Clone returns an independent copy, or nil for nil.
func (x *Idle[F]) Clone() *Idle[F] {
	if x == nil {
		return nil
	}
	c := &Idle[F]{slices.Clone(x.Hosts), slices.Clone(x.On), x.candidates, map[F]*IdleSet{}}
	for f, s := range x.sets {
		c.sets[f] = &IdleSet{s.Count, slices.Clone(s.At)}
	}
	return c
}

// Like returns the VMs of a flavour, or nil if there are none.
func (x *Idle[F]) Like(flavour F) *IdleSet {
	if s := x.sets[flavour]; s != nil && s.Count > 0 {
		return s
	}
	return nil
}

// Add lists a VM.
func (x *Idle[F]) Add(flavour F, size workload.Resources, host, candidate int) {
	s, sum := x.sets[flavour], &x.On[host]
	if s == nil {
		s = &IdleSet{At: NewSet(x.candidates)}
		x.sets[flavour] = s
	}
	s.Count, sum.Count, sum.Reserved = s.Count+1, sum.Count+1, sum.Reserved.Plus(size)
	s.At.Add(candidate)
	x.Hosts.Add(host)
}

// Remove undoes Add. Last says that the candidate has no other VM of this flavour.
func (x *Idle[F]) Remove(flavour F, size workload.Resources, host, candidate int, last bool) {
	s, sum := x.sets[flavour], &x.On[host]
	s.Count, sum.Count, sum.Reserved = s.Count-1, sum.Count-1, sum.Reserved.Minus(size)
	if sum.Count == 0 {
		x.Hosts.Remove(host)
	}
	if last {
		s.At.Remove(candidate)
	}
	if s.Count == 0 && len(x.sets) > mostKeptSets { // few sizes recur, and their sets are kept
		delete(x.sets, flavour)
	}
}
