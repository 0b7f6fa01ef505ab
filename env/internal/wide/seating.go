package wide

import (
	"cmp"
	"iter"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/power"
)

// Seating is a choice of hosts for the pieces of a queued VM. It can be used again, and then allocates nothing.
type Seating struct {
	Cut
	large, small []*grid.Host // a host for each piece, by the largest that it has room for
	later        []*grid.Host // scratch
}

// Begin empties it for a queued VM.
func (s *Seating) Begin(g *grid.Grid, vm *grid.VM) {
	s.Cut, s.large, s.small = CutOf(g, vm), s.large[:0], s.small[:0]
}

// Lacks returns the number of pieces that have no host yet.
func (s *Seating) Lacks() int { return s.Pieces - len(s.large) - len(s.small) }

// Take uses as many of a host's slots as are still needed, and returns how many that is.
func (s *Seating) Take(h *grid.Host, slots Slots) int {
	n := min(slots.Large, s.Lacks())
	for range n {
		s.large = append(s.large, h)
	}
	if n == 0 && slots.Any > 0 && s.Lacks() > 0 && len(s.small) < s.Pieces-s.Larges {
		s.small, n = append(s.small, h), 1
	}
	return n
}

// Hosts returns the host of each piece so far, those of the large ones first.
func (s *Seating) Hosts() []*grid.Host {
	s.large, s.small = append(s.large, s.small...), s.small[:0]
	return s.large
}

// Soonest yields the hosts that may have a slot for a piece, by when they could run a VM, and then in order.
func (s *Seating) Soonest(g *grid.Grid, vm *grid.VM) iter.Seq[*grid.Host] {
	return func(yield func(*grid.Host) bool) {
		p := g.Pool(vm.Site())
		s.later = s.later[:0]
		for h := range p.Offers(s.Reserved.Small, grid.PoweredHosts) {
			if h.State() != power.On {
				s.later = append(s.later, h)
			} else if !yield(h) {
				return
			}
		}
		// Resting hosts that are alike wake equally soon, so where all are, the first few will do.
		_, groups := g.HostsOf(vm.Site())
		resting, alike := 0, len(groups) == 1
		for h := range p.Offers(s.Reserved.Small, grid.UnpoweredHosts) {
			s.later = append(s.later, h)
			if h.State() != power.Stopping {
				resting++
			}
			if alike && resting == s.Pieces {
				break
			}
		}
		slices.SortStableFunc(s.later, func(a, b *grid.Host) int { return cmp.Compare(a.ReadyAt(g.Clock.Now), b.ReadyAt(g.Clock.Now)) })
		for _, h := range s.later {
			if !yield(h) {
				return
			}
		}
	}
}

// Choose seats a queued VM that has room. It takes a first host, unless that is nil, and then the others: those
// that could run it soonest or, if inOrder, those with the lowest numbers.
func (s *Seating) Choose(g *grid.Grid, vm *grid.VM, first *grid.Host, inOrder bool) {
	s.Begin(g, vm)
	var last *grid.Host // that was asked for its slots
	var slots Slots
	offer := func(h *grid.Host) bool {
		if last == nil || h.Group() != last.Group() || !h.Empty() || !last.Empty() {
			last, slots = h, s.SlotsAt(g, h, vm, nil)
		}
		if h != first {
			s.Take(h, slots)
		}
		return s.Lacks() > 0
	}
	if first != nil {
		last, slots = first, s.SlotsAt(g, first, vm, nil)
		s.Take(first, slots)
	}
	if inOrder {
		g.Pool(vm.Site()).Offers(s.Reserved.Small, grid.AllHosts)(offer)
	} else {
		s.Soonest(g, vm)(offer)
	}
}
