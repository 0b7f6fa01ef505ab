package backfill

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
)

// This file is a pass through a queue: which jobs may be picked, and where those go that might delay the head.

// Next readies the next pick of a pass through a site's queue. It returns the place of the first job that could
// start, or -1 if there is none, and the pass is over.
func (s *State) Next(site int) int {
	p := s.g.Pool(site)
	if head := s.reservation.Job; s.reserved && (s.Head(site) != head || s.hasRoom(p, head)) {
		s.End() // it has left, or a job has ended in this very instant
	}
	free := wide.FreeCPU(s.g, site)
	if s.pool(site).countable {
		if p.EmptyHosts() == 0 {
			return none
		}
		free = int64(p.EmptyHosts()) * p.Host(0).Limit().CPU
	}
	s.current = false
	limits := limits{cpu: free, lateCPU: math.MaxInt64}
	if p.QueueLen() > shortQueue {
		if s.reserved {
			s.reserve(site)
		}
		if s.reserved && s.reservation.At != workload.Forever {
			limits.lateCPU, limits.length = s.cpu, s.reservation.At-s.g.Clock.Now
		}
		return s.search(site, limits)
	}
	return s.scan(p, p.QueueLen(), free)
}

// scan returns the first of so many places in a queue whose job could start, or -1.
func (s *State) scan(p *grid.Pool, places int, freeCPU int64) int {
	for place := range places {
		if vm := p.Queued(place); vm.Wants().CPU <= freeCPU && s.starts(p, vm) {
			return place
		}
	}
	return none
}

func (s *State) hasRoom(p *grid.Pool, vm *grid.VM) bool {
	if s.pool(vm.Site()).countable {
		return vm.Width() <= p.EmptyHosts()
	}
	return p.HasRoom(vm)
}

// starts reports whether a queued job could start now.
func (s *State) starts(p *grid.Pool, vm *grid.VM) bool {
	return s.hasRoom(p, vm) && s.keepsItsTurn(p, vm) && s.sparesHead(vm)
}

// keepsItsTurn reports whether a queued job would pass no part of a job that must go before it.
func (s *State) keepsItsTurn(p *grid.Pool, vm *grid.VM) bool {
	return p.QueuedParts() == 0 || !s.jobs.Overtakes(p, p.PlaceInQueue(vm))
}

// sparesHead reports whether a job that has room could start without delaying the head, if there is one.
func (s *State) sparesHead(vm *grid.VM) bool {
	if !s.reserved {
		return true
	}
	s.reserve(vm.Site())
	if vm.Wants().CPU > s.cpu && !s.endsBy(vm, s.g.Clock.Now) { // as with most jobs
		return false
	}
	return s.harmless(vm) || s.seat(vm)
}

// Allowed reports whether the job at a place in a queue may be picked: before the reservation any, and after it
// one that could start.
func (s *State) Allowed(p *grid.Pool, place int) bool {
	if !s.reserved {
		return s.keepsItsTurn(p, p.Queued(place))
	}
	return s.starts(p, p.Queued(place))
}

// Pick takes a job that is allowed, and reports whether it starts or else becomes the head. If it would delay the
// head on some hosts, Pick returns the ones that it must take. The list may be empty if it takes an idle VM.
func (s *State) Pick(vm *grid.VM) (starts bool, hosts []*grid.Host) {
	switch {
	case s.reserved && !s.harmless(vm) && s.seat(vm):
		return true, s.seating.Hosts()
	case s.reserved || s.hasRoom(s.g.Pool(vm.Site()), vm):
		return true, nil
	}
	s.reserved, s.current, s.reservation, s.pool(vm.Site()).head = true, false, Reservation{Job: vm}, vm.Ref()
	return false, nil
}

// End closes the pass. The next one begins without a reservation.
func (s *State) End() { s.reserved = false }

// Reserved reports whether the pass under way has come to a reservation.
func (s *State) Reserved() bool { return s.reserved }

// Reservation returns that of the pass under way, if it has come to one.
func (s *State) Reservation() (Reservation, bool) {
	if !s.reserved {
		return Reservation{}, false
	}
	s.reserve(s.reservation.Job.Site())
	return s.reservation, true
}

// harmless reports whether a job leaves the reservation as it is, whichever hosts it takes.
func (s *State) harmless(vm *grid.VM) bool {
	g := s.g
	s.reserve(vm.Site())
	start := g.Clock.Now
	if !g.AwakeOnly() && (s.rests || g.Rested != [2]bool{}) {
		start += s.delay
	}
	return s.pool(vm.Site()).countable && vm.Wants().CPU <= s.cpu || s.endsBy(vm, start)
}

// endsBy reports whether a job is expected to end by the reservation's time, if its hosts are ready at another.
func (s *State) endsBy(vm *grid.VM, ready time.Duration) bool {
	return s.reservation.At == workload.Forever || workload.After(ready+s.g.Setup.VMs.Boot, s.Estimate(vm)) <= s.reservation.At
}

// seat looks for hosts on which a job does not delay the head, and reports whether it has found them. Those are
// the soonest to be ready, if it ends in time there, or else those that the head can do without.
func (s *State) seat(vm *grid.VM) bool {
	g, now := s.g, s.g.Clock.Now
	if s.endsBy(vm, now) {
		s.seating.Choose(g, vm, nil, false)
		ready := now
		for _, h := range s.seating.Hosts() {
			ready = max(ready, h.ReadyAt(now))
		}
		if s.endsBy(vm, ready) {
			return true
		}
	}
	return vm.Wants().CPU <= s.cpu && (s.seatBeside(vm, false) || vm.Wide() && s.seatBeside(vm, true))
}

// seatBeside seats a job that will still run when the head starts, and leaves the head enough slots. If careful,
// it first takes the hosts on which it costs the head none.
func (s *State) seatBeside(vm *grid.VM, careful bool) bool {
	g, seating, left := s.g, &s.seating, s.slots
	seating.Begin(g, vm)
	take := func(free bool) {
		for h := range seating.Soonest(g, vm) {
			slots := seating.SlotsAt(g, h, vm, nil)
			if slots.Any == 0 || careful && free != (s.cost(h, vm, slots.Any) == wide.Slots{}) {
				continue
			}
			for n := min(slots.Any, seating.Lacks()); n > 0; n-- {
				if cost := s.cost(h, vm, n); s.cut.Fits(left.Minus(cost)) && seating.Take(h, wide.Slots{Large: min(n, slots.Large), Any: n}) > 0 {
					left = left.Minus(cost)
					break
				}
			}
			if seating.Lacks() == 0 {
				return
			}
		}
	}
	if careful {
		take(true)
	}
	if seating.Lacks() > 0 {
		take(false)
	}
	return seating.Lacks() == 0
}
