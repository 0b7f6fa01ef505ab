package backfill

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Reservation is the promise to the head of a queue. It holds no hosts, and is made afresh in each pass.
type Reservation struct {
	Job *grid.VM
	// At is when it is expected to have room, also called the shadow time. It is workload.Forever if the hosts
	// that are working will never have that, and the others may then start freely.
	At time.Duration
	// Extra is how many more pieces like the job's there will be room for then.
	Extra int
}

// surplus is the pool as it is expected to be at the reservation's time.
type surplus struct {
	current bool                // nothing has changed since this was worked out
	cut     wide.Cut            // of the head
	slots   wide.Slots          // for the head's pieces
	cpu     int64               // at least what the head will leave free
	freed   numa.Room           // by then, on each node of the grid
	touched []numa.Seat         // where that is not zero
	gpus    map[int]gpu.Devices // by host, where they will not be as they are now
}

// reserve works out the reservation, unless it is current. It lets jobs end in the order in which they are
// expected to, until the head has room and all that end at that same time are counted.
func (s *State) reserve(site int) {
	if s.current {
		return
	}
	g, p, head := s.g, s.g.Pool(site), s.reservation.Job
	for _, at := range s.touched {
		clear(s.freed[at.First:][:at.Nodes])
	}
	clear(s.gpus)
	countable := s.pool(site).countable
	s.current, s.cut, s.slots, s.touched = true, wide.CutOf(g, head), wide.Slots{}, s.touched[:0]
	gain := func(hosts int) { s.slots = s.slots.Plus(wide.Slots{Large: hosts, Any: hosts}) }
	if countable {
		gain(p.EmptyHosts())
	} else {
		for h := range p.Offers(s.cut.Reserved.Small, grid.AllHosts) {
			s.slots = s.slots.Plus(s.cut.SlotsAt(g, h, head, nil))
		}
	}
	now, shadow, running, cold, freedCPU := g.Clock.Now, workload.Forever, s.Running(site), s.coldHosts(site), int64(0)
	for len(running)+len(cold) > 0 {
		if len(running) > 0 && g.Find(running[0].Ref) == nil {
			running = running[1:]
			continue
		}
		wakes := len(running) == 0 || len(cold) > 0 && cold[0].ready < running[0].End
		var at time.Duration
		if wakes {
			at = cold[0].ready
		} else {
			at = max(running[0].End, now)
		}
		if at > shadow || at == workload.Forever {
			break
		}
		switch {
		case wakes && countable:
			gain(1)
		case wakes:
			s.slots = s.slots.Plus(s.cut.SlotsAt(g, cold[0].host, head, s.freed))
		case countable:
			gain(running[0].hosts)
		default:
			freedCPU += s.release(g.Find(running[0].Ref))
		}
		if wakes {
			cold = cold[1:]
		} else {
			running = running[1:]
		}
		if s.cut.Fits(s.slots) {
			shadow = at
		}
	}
	s.reservation.At, s.reservation.Extra = shadow, max(s.slots.Any-s.cut.Pieces, 0)
	s.cpu = wide.FreeCPU(g, site)
	if countable {
		s.cpu = int64(s.reservation.Extra) * s.cut.Large.CPU
	} else if s.cpu != math.MaxInt64 {
		s.cpu += freedCPU - head.Wants().CPU
	}
}

// coldHost is a host that is not awake, and when it could be.
type coldHost struct {
	ready time.Duration
	host  *grid.Host
}

// coldHosts returns, where jobs start only on hosts that are awake, the other working hosts by when they could be.
func (s *State) coldHosts(site int) []coldHost {
	if !s.g.AwakeOnly() {
		return nil
	}
	s.cold = s.cold[:0]
	hosts, _ := s.g.HostsOf(site)
	for i := range hosts {
		if h := &hosts[i]; h.State() != power.On && h.State() != power.Failed {
			s.cold = append(s.cold, coldHost{h.ReadyAt(s.g.Clock.Now), h})
		}
	}
	slices.SortFunc(s.cold, func(a, b coldHost) int { return cmp.Compare(a.ready, b.ready) })
	return s.cold
}

// release counts the room of a running job as freed, and returns its CPU.
func (s *State) release(vm *grid.VM) (cpu int64) {
	g, head := s.g, s.reservation.Job
	for holder := range s.Holders(vm) {
		_, at := g.Job(holder)
		h := &g.Hosts[at.Host]
		if g.Pool(h.Site()) != g.Pool(head.Site()) { // a piece may have fled from a failure
			continue
		}
		before := s.cut.SlotsAt(g, h, head, s.freed)
		cpu += s.freed.Change(at, holder.Reserved(), grid.Resources{}).CPU
		if amount := holder.Reserved().GPU; amount > 0 {
			s.releaseGPUs(h, at, amount)
		}
		s.slots, s.touched = s.slots.Plus(s.cut.SlotsAt(g, h, head, s.freed)).Minus(before), append(s.touched, at)
	}
	return cpu
}

// cost returns the slots that the head would lose if a host still had so many pieces of a job at the reservation's
// time. It is not known which NUMA node a piece takes, so it counts on each.
func (s *State) cost(h *grid.Host, vm *grid.VM, pieces int) wide.Slots {
	g, head, size := s.g, s.reservation.Job, vm.Reserved()
	if h.Splits(size) {
		size = numa.Share(size, int32(h.Nodes()))
	}
	size = size.Times(int64(pieces))
	_, first := g.NodesOf(h)
	nodes := s.freed[first:][:h.Nodes()]
	before := s.cut.SlotsAt(g, h, head, s.freed)
	if size.GPU > 0 {
		size.GPU = s.costInGPU(h, min(size.GPU, vm.Wants().GPU))
	}
	for i := range nodes {
		nodes[i] = nodes[i].Minus(size)
	}
	cost := before.Minus(s.cut.SlotsAt(g, h, head, s.freed))
	for i := range nodes {
		nodes[i] = nodes[i].Plus(size)
	}
	return cost
}
