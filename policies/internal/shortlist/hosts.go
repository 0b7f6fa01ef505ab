// Package shortlist chooses the few hosts that a policy rates for a VM.
package shortlist

import (
	"math/bits"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/power"
)

// Hosts chooses the hosts to rate for a VM, so that a decision takes the same time in a pool of any size.
// Where few hosts in use have room, they are all of those. Otherwise they are those that were best for the last
// VM of about its size, those that have gained room since, and the next few in turn. One empty host of each
// kind is added.
type Hosts struct {
	most    int
	sizes   [64]sizeList
	freed   [32]int // a ring of the first candidates of the hosts that have gained room last
	frees   int     // so far
	groups  []group
	groupOf []int // by candidate; never changed
	turn    int   // the group whose spares come first

	crowded  bool
	cheapest [2]hostSearch // of the hosts in use and of the empty ones, once it is crowded

	decisions int
	seen      []int // for each candidate, the last decision in which it was looked at
	size      int   // the index in sizes of the open decision
	inUse     int   // how many of its candidates are on hosts in use
	last      request
}

// request tells the VMs of one burst from others.
type request struct {
	at   time.Duration
	want grid.Resources
}

// sizeList is what is remembered for VMs of about one size.
type sizeList struct {
	favourites [favourites]int
	known      int // how many of those there are
	frees      int // as of its last decision
	next       int // the candidate whose turn it is
	// fits counts the candidates with room in this round of turns, and lastFits in the round before.
	fits, lastFits int
}

const (
	favourites = 4
	turns      = 2
)

// group is like hosts, and the first empty one of them that is on, waking, asleep and off.
type group struct {
	hosts   []int   // their first candidates
	spares  [4]int  // likewise, or -1
	hostsOn float64 // in the site when those were found; -1 once they may be out of date
	inUse   bool    // it had none
}

// New returns the list of the open decision's pool, for about so many hosts at most.
func New(o *env.Observation, most int) Hosts {
	l := Hosts{most: most, seen: make([]int, o.Size()), groupOf: make([]int, o.Size())}
	hosts, groups := o.Hosts(), map[*setup.HostGroup]int{}
	for i := range hosts {
		at, known := groups[hosts[i].Group()]
		if !known {
			at, groups[hosts[i].Group()] = len(l.groups), len(l.groups)
			l.groups = append(l.groups, group{hostsOn: -1})
		}
		l.groups[at].hosts, l.groupOf[hosts[i].Candidate()] = append(l.groups[at].hosts, hosts[i].Candidate()), at
	}
	return l
}

// Clone returns an independent copy.
func (l *Hosts) Clone() Hosts {
	c := *l
	c.seen, c.groups = slices.Clone(l.seen), slices.Clone(l.groups)
	c.cheapest = [2]hostSearch{}
	return c
}

// NoteFreed is told of each host that gains room.
func (l *Hosts) NoteFreed(h *env.Host) {
	l.freed[l.frees%len(l.freed)] = h.Candidate()
	l.frees++
	if h.Empty() {
		l.groups[l.groupOf[h.Candidate()]].hostsOn = -1
	}
}

// Default is the length of a shortlist where none is set.
const Default = 16

// Append appends the candidates to rate for the open decision. NoteScores should follow.
func (l *Hosts) Append(o *env.Observation, candidates []int) []int {
	vm := o.VM()
	want := o.Want(vm)
	l.decisions++
	l.size = (bits.Len64(uint64(want.CPU))%8*8 + bits.Len64(uint64(want.Memory))%8 + 11*bits.Len64(uint64(want.GPU))) % len(l.sizes)
	s := &l.sizes[l.size]
	if s.lastFits > l.most {
		candidates = l.likely(o, s, candidates)
		// Within a burst little changes but the host that took the last VM.
		if inBurst := l.last == (request{o.Now(), want}); !inBurst || len(candidates) < favourites {
			candidates = l.takeTurns(o, s, candidates)
		}
	} else {
		candidates = l.all(o, s, candidates)
	}
	if l.crowded {
		candidates = l.leastPower(o, false, candidates)
	}
	s.frees, l.inUse, l.last = l.frees, len(candidates), request{o.Now(), want}
	if l.crowded {
		candidates = l.leastPower(o, true, candidates)
	} else if !o.Reuses(vm) {
		candidates = l.spares(o, candidates)
	}
	if len(candidates) == 0 {
		candidates = append(candidates, o.NextFit(vm, 0, grid.AllHosts))
	}
	return candidates
}

// isNew reports whether a candidate is on a host in use, and has not been looked at in this decision.
func (l *Hosts) isNew(o *env.Observation, c int) bool {
	seen := l.seen[c] == l.decisions
	l.seen[c] = l.decisions
	return !seen && o.Host(c).On() && !o.Host(c).Empty()
}

// all appends the candidates on hosts in use that the VM fits, until they turn out to be too many.
func (l *Hosts) all(o *env.Observation, s *sizeList, candidates []int) []int {
	s.fits, s.next = 0, 0
	for c := range o.Fitting(o.VM(), grid.PoweredHosts) {
		if !o.Host(c).Empty() {
			candidates = append(candidates, c)
		}
		if len(candidates) > l.most {
			s.fits, s.lastFits, s.next = len(candidates), len(candidates), c+1
			break
		}
	}
	return candidates
}

// likely appends the favourites, and the hosts that have gained room.
func (l *Hosts) likely(o *env.Observation, s *sizeList, candidates []int) []int {
	for _, c := range s.favourites[:s.known] {
		if l.isNew(o, c) && o.Fits(o.VM(), c) {
			candidates = append(candidates, c)
		}
	}
	for i := l.frees - 1; i >= max(s.frees, l.frees-len(l.freed)) && len(candidates) < l.most; i-- {
		first := l.freed[i%len(l.freed)]
		for c := first; c < first+o.Host(first).Nodes(); c++ {
			if l.isNew(o, c) && o.Fits(o.VM(), c) {
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

// takeTurns appends the next few candidates in turn.
func (l *Hosts) takeTurns(o *env.Observation, s *sizeList, candidates []int) []int {
	for wanted, rounds := len(candidates)+turns, 0; len(candidates) < wanted && rounds < 2; {
		c := o.NextFit(o.VM(), s.next, grid.PoweredHosts)
		s.next = c + 1
		switch {
		case c < 0:
			s.fits, s.lastFits, rounds = 0, s.fits, rounds+1
		case !o.Host(c).Empty():
			s.fits++
			if l.isNew(o, c) {
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

// spareState says which of a group's spares an empty host could be, or -1.
func spareState(h *env.Host) int {
	switch {
	case !h.Empty() || h.State() == power.Failed:
		return -1
	case h.State() == power.On:
		return 0
	case h.On():
		return 1
	case h.State() == power.Off:
		return 3
	}
	return 2
}

// spares appends the empty hosts that are worth rating. Where the kinds of host are many, they take turns.
func (l *Hosts) spares(o *env.Observation, candidates []int) []int {
	hostsOn, most := o.Sites().Level(ledger.HostsOn), len(candidates)+l.most
	turn := l.turn
	for i := 0; i < len(l.groups) && len(candidates) < most; i++ {
		g := &l.groups[turn]
		turn++
		if turn == len(l.groups) {
			turn = 0
		}
		if g.inUse && hostsOn == g.hostsOn { // as most are, where no two hosts are alike
			continue
		}
		stale := hostsOn != g.hostsOn
		for state, c := range g.spares {
			stale = stale || c >= 0 && spareState(o.Host(c)) != state
		}
		if stale {
			g.spares, g.hostsOn, g.inUse = [4]int{-1, -1, -1, -1}, hostsOn, true
			for _, c := range slices.Backward(g.hosts) {
				if state := spareState(o.Host(c)); state >= 0 {
					g.spares[state], g.inUse = c, false
				}
			}
		}
		for _, c := range g.spares {
			if c >= 0 && o.Fits(o.VM(), c) {
				candidates = append(candidates, c)
			}
		}
	}
	l.turn = turn
	return candidates
}

// NoteScores remembers the best hosts in use of the open decision.
func (l *Hosts) NoteScores(candidates []int, scores []float32) {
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
