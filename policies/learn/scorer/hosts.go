package scorer

import (
	"math/bits"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/power"
)

// hostList chooses the hosts to rate for a VM, so that a decision takes the same time in a pool of any size.
// They are those that were best for the last VM of about its size, those that have gained room since, the next
// few in turn, and one empty host of each kind.
type hostList struct {
	most    int
	sizes   [64]sizeList
	size    int     // of the open decision
	freed   [32]int // their first candidates
	frees   int     // so far; the latest are in freed, which is a ring
	listed  []int   // for each candidate, the last decision in which it was looked at
	lists   int
	inUse   int // how many of the open decision's candidates are on hosts in use
	groups  []group
	hostsOn float64 // when the groups' spares were found
}

// sizeList is what is remembered for VMs of about one size.
type sizeList struct {
	favourites [favourites]int
	known      int // how many of those there are
	next       int // the candidate whose turn it is
	frees      int // as of its last decision
	list       int
}

// group is like hosts, and the first empty one of them that is off, asleep and on.
type group struct {
	hosts  []int  // their first candidates
	spares [3]int // likewise, or -1
}

const (
	favourites = 4
	turns      = 100
	perChange  = 0
)

func newHostList(o *env.Observation, most int) hostList {
	l := hostList{most: most, listed: make([]int, o.Size()), hostsOn: -1}
	hosts, groups := o.Hosts(), map[*setup.HostGroup]int{}
	for i := range hosts {
		at, known := groups[hosts[i].Group()]
		if !known {
			at, groups[hosts[i].Group()] = len(l.groups), len(l.groups)
			l.groups = append(l.groups, group{})
		}
		l.groups[at].hosts = append(l.groups[at].hosts, hosts[i].Candidate())
	}
	return l
}

func (l *hostList) clone() hostList {
	c := *l
	c.listed, c.groups = slices.Clone(l.listed), slices.Clone(l.groups)
	return c
}

func (l *hostList) noteFreed(h *env.Host) {
	l.freed[l.frees%len(l.freed)] = h.Candidate()
	l.frees++
	if h.Empty() {
		l.hostsOn = -1
	}
}

func (l *hostList) shortlist(o *env.Observation, candidates []int) []int {
	vm := o.VM()
	want := o.Want(vm)
	l.size = bits.Len64(uint64(want.CPU))%8*8 + bits.Len64(uint64(want.Memory))%8
	s := &l.sizes[l.size]
	l.lists++
	consider := func(c int) {
		if l.listed[c] != l.lists {
			l.listed[c] = l.lists
			if h := o.Host(c); h.On() && !h.Empty() && o.Fits(vm, c) {
				candidates = append(candidates, c)
			}
		}
	}
	for _, c := range s.favourites[:s.known] {
		consider(c)
	}
	for i := l.frees - 1; i >= max(s.frees, l.frees-len(l.freed)) && len(candidates) < l.most*3/4; i-- {
		h := o.Host(l.freed[i%len(l.freed)])
		for node := range h.Nodes() {
			consider(h.Candidate() + node)
		}
	}
	most := min(l.most, max(len(candidates), favourites)+turns+perChange*(l.lists-s.list-1))
	s.frees, s.list = l.frees, l.lists
	for from, end := s.next, o.Size(); len(candidates) < most; {
		c := o.NextFit(vm, s.next, grid.PoweredHosts)
		if c >= 0 && c < end {
			consider(c)
			s.next = c + 1
		} else if s.next = 0; end > from {
			end = from
		} else {
			break
		}
	}
	l.inUse = len(candidates)
	if !o.Reuses(vm) {
		candidates = l.spares(o, candidates)
	}
	if len(candidates) == 0 {
		candidates = append(candidates, o.NextFit(vm, 0, grid.AllHosts))
	}
	return candidates
}

// spareState says which of a group's spares an empty host could be, or -1.
func spareState(h *env.Host) int {
	switch {
	case !h.Empty() || h.State() == power.Failed:
		return -1
	case h.On():
		return 0
	case h.State() == power.Off:
		return 2
	}
	return 1
}

// spares appends the empty hosts that are worth rating.
func (l *hostList) spares(o *env.Observation, candidates []int) []int {
	hostsOn := o.Sites().Level(ledger.HostsOn)
	for i := range l.groups {
		g := &l.groups[i]
		stale := hostsOn != l.hostsOn
		for state, c := range g.spares {
			stale = stale || c >= 0 && spareState(o.Host(c)) != state
		}
		if stale {
			g.spares = [3]int{-1, -1, -1}
			for _, c := range slices.Backward(g.hosts) {
				if state := spareState(o.Host(c)); state >= 0 {
					g.spares[state] = c
				}
			}
		}
		for _, c := range g.spares {
			if c >= 0 && o.Fits(o.VM(), c) {
				candidates = append(candidates, c)
			}
		}
	}
	l.hostsOn = hostsOn
	return candidates
}

// noteScores remembers the best hosts in use of the open decision.
func (l *hostList) noteScores(candidates []int, scores []float32) {
	var top [favourites]float32
	best := l.sizes[l.size].favourites[:0]
	for i, c := range candidates[:l.inUse] {
		at := len(best)
		if at < favourites {
			best = append(best, 0)
		}
		for ; at > 0 && scores[i] > top[at-1]; at-- {
			if at < len(best) {
				best[at], top[at] = best[at-1], top[at-1]
			}
		}
		if at < len(best) {
			best[at], top[at] = c, scores[i]
		}
	}
	l.sizes[l.size].known = len(best)
}
