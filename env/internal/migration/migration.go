// Package migration moves running VMs between the hosts of a pool, by plans that are checked and carried out whole.
package migration

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

const vmLands = clock.Migration + clock.Ends

// move is a timed migration under way, or a newcomer that waits for migrations to make its room. It must stay
// within 128 bytes, or a map would allocate each.
type move struct {
	step
	plan     uint64
	turn     int           // within its plan
	awaits   int           // earlier moves of its plan that have yet to leave its host
	lands    time.Duration // 0 until it begins
	slowdown float64       // CPU booked as lost
}

// follows reports whether m needs the room that earlier gives up.
func (m *move) follows(earlier *move) bool {
	return m.plan == earlier.plan && m.turn > earlier.turn && m.to.Host == earlier.from.Host
}

// Migration is the moves under way in a grid.
type Migration struct {
	g       *grid.Grid
	active  map[grid.VMID]move
	blocked []grid.VMID // those that await others
	plans   uint64
	counts  index.Table[int32] // by VM

	// These serve the checking of one plan.
	steps []step
	named index.Table[bool] // by VM
	freed numa.Room
}

// New returns the migrations of a new grid.
func New(g *grid.Grid) Migration { return Migration{g: g} }

// CopyFrom makes m a copy of another grid's migrations, for a copy of that grid.
func (m *Migration) CopyFrom(from *Migration, g *grid.Grid) {
	m.g, m.plans, m.active = g, from.plans, maps.Clone(from.active)
	m.blocked, m.counts = append(m.blocked[:0], from.blocked...), append(m.counts[:0], from.counts...)
}

// Count returns how often a VM has been moved.
func (m *Migration) Count(vm *grid.VM) int { return int(m.counts.Get(int(vm.ID()))) }

// Forget drops what is known of a VM that has gone.
func (m *Migration) Forget(id grid.VMID) { m.counts.Clear(int(id)) }

// Left returns how many more migrations the budget allows now.
func (m *Migration) Left() int {
	budget, a := m.g.Setup.Migration.Budget, m.g.Ledger.Grid()
	if math.IsInf(budget, 1) {
		return math.MaxInt32
	}
	// The margin keeps 0.07 of 100 jobs from rounding down to 6.
	return int(min(budget*a.Count(ledger.JobsArrived)+1e-9-a.Count(ledger.Migrations), math.MaxInt32))
}

// Cost returns how long moving a VM takes, and the energy that it costs.
func (m *Migration) Cost(vm *grid.VM) (takes time.Duration, joules float64) {
	c, bytes := &m.g.Setup.Migration, float64(vm.Demand().Memory)
	if !c.Instant {
		takes = units.Seconds(bytes * 8 / float64(c.Bandwidth))
	}
	return takes, bytes / 1e6 * c.JoulesPerMB
}

func (m *Migration) pay(vm *grid.VM) time.Duration {
	takes, joules := m.Cost(vm)
	m.g.Ledger.Add(vm.Site(), ledger.MigrationJoules, m.g.Charge(m.g.Pool(vm.Site()).HostOf(vm), joules))
	*m.counts.At(int(vm.ID()))++
	return takes
}

func (m *Migration) moveAtOnce(steps []step) {
	g := m.g
	for _, s := range steps {
		vm := g.VM(s.vm)
		if s.from == numa.Nowhere {
			g.Assign(vm, s.to)
			g.Boot(vm)
			continue
		}
		g.Ledger.Add(vm.Site(), ledger.Migrations, 1)
		m.pay(vm)
		g.Relocate(vm, s.to, s.size)
	}
}

// moveInOrder claims every step's room at once, so that nothing else can take it, and begins each
// step when the room is really there.
func (m *Migration) moveInOrder(steps []step) {
	g := m.g
	if m.active == nil {
		m.active = map[grid.VMID]move{}
	}
	m.plans++
	for turn, s := range steps {
		vm, next := g.VM(s.vm), move{step: s, plan: m.plans, turn: turn}
		if !g.Room.Most(s.to, nil).Covers(s.size) {
			for _, earlier := range steps[:turn] {
				if earlier.from.Host == s.to.Host {
					next.awaits++
				}
			}
		}
		if s.from == numa.Nowhere {
			g.Assign(vm, s.to)
		} else {
			g.Ledger.Add(vm.Site(), ledger.Migrations, 1)
		}
		g.Claim(vm, s.to, s.size, true)
		m.active[s.vm] = next
		if next.awaits > 0 {
			m.blocked = append(m.blocked, s.vm)
		} else {
			m.begin(vm)
		}
	}
}

func (m *Migration) begin(vm *grid.VM) {
	g, own := m.g, m.active[vm.ID()]
	if own.from == numa.Nowhere {
		m.close(vm, false)
		g.Boot(vm)
		return
	}
	own.lands = g.SetPower(&g.Hosts[own.to.Host], power.On) + max(m.pay(vm), 1)
	m.active[vm.ID()] = own
	m.Slow(vm)
	g.Clock.Schedule(own.lands, vmLands, int64(vm.Ref()))
}

// Slow books the CPU that a moving VM, at its present use, loses to being copied.
func (m *Migration) Slow(vm *grid.VM) {
	if own := m.active[vm.ID()]; own.lands > 0 {
		lost := float64(float64(vm.Used()) * m.g.Setup.Migration.Slowdown)
		m.g.Ledger.Shift(vm.Site(), ledger.CPUMigrating, lost-own.slowdown)
		own.slowdown = lost
		m.active[vm.ID()] = own
	}
}

// Handle lands a move, unless it was called off.
func (m *Migration) Handle(e clock.Event) {
	if vm := m.g.Find(grid.Ref(e.Key)); vm != nil && m.active[vm.ID()].lands == e.At {
		own := m.remove(vm)
		m.g.Relocate(vm, own.to, own.size)
		m.release(&own)
	}
}

// Leaving ends the move of a VM that leaves its host in another way.
func (m *Migration) Leaving(vm *grid.VM) { m.close(vm, true) }

// close ends a move that will not land. If the VM has left its host all the same, those that
// waited for its room go ahead; if not, they are called off too.
func (m *Migration) close(vm *grid.VM, left bool) {
	own := m.remove(vm)
	m.g.Claim(vm, own.to, own.size, false)
	if own.from == numa.Nowhere {
		return
	}
	if own.lands == 0 {
		m.g.Ledger.Add(vm.Site(), ledger.Migrations, -1)
	}
	if left {
		m.release(&own)
		return
	}
	for _, id := range slices.Clone(m.blocked) {
		if later, ok := m.active[id]; ok && later.follows(&own) {
			m.callOff(m.g.VM(id))
		}
	}
}

// callOff leaves a moving VM where it is, or sends a newcomer back to the queue.
func (m *Migration) callOff(vm *grid.VM) {
	m.close(vm, false)
	if vm.State() == workload.Booting {
		m.g.Enqueue(vm, vm.Site(), true)
	}
}

// CallOffInbound stops every move to a host.
func (m *Migration) CallOffInbound(h *grid.Host) {
	if len(m.active) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(m.active)) {
		if own, ok := m.active[id]; ok && int(own.to.Host) == h.ID() {
			m.callOff(m.g.VM(id))
		}
	}
}

// remove takes a VM's move off the lists, and returns it.
func (m *Migration) remove(vm *grid.VM) move {
	own := m.active[vm.ID()]
	delete(m.active, vm.ID())
	if own.awaits > 0 {
		m.blocked = slices.DeleteFunc(m.blocked, func(id grid.VMID) bool { return id == vm.ID() })
	}
	if own.from != numa.Nowhere {
		m.g.Ledger.Shift(vm.Site(), ledger.CPUMigrating, -own.slowdown)
	}
	return own
}

// release begins the moves that waited only for this one's room.
func (m *Migration) release(done *move) {
	m.blocked = slices.DeleteFunc(m.blocked, func(id grid.VMID) bool {
		later := m.active[id]
		if !later.follows(done) {
			return false
		}
		later.awaits--
		m.active[id] = later
		if later.awaits == 0 {
			m.begin(m.g.VM(id))
		}
		return later.awaits == 0
	})
}

// Audit checks that what is really on each node never passes its limit. It returns the room that moves
// claim, as grid.Grid.Audit needs it.
func (m *Migration) Audit() (claimed numa.Room, err error) {
	g, promised := m.g, make(numa.Room, len(m.g.Room)) // to VMs that are not there yet
	claimed = make(numa.Room, len(g.Room))
	for id, own := range m.active {
		if own.from != numa.Nowhere {
			claimed.Change(own.to, grid.Resources{}, own.size)
		}
		if own.lands == 0 {
			promised.Change(own.to, own.size, grid.Resources{})
		}
		if !g.VM(id).Moving() {
			return nil, fmt.Errorf("job %d has a move, but is not moving", g.VM(id).JobID())
		}
	}
	for node := range g.Room {
		room := g.Room[node].Plus(promised[node])
		if g.Setup.Overcommit.ByUse {
			room.CPU = 0
		}
		if !room.Covers(grid.Resources{}) {
			return nil, fmt.Errorf("node %d is past its limit, with %v free", node, room)
		}
	}
	return claimed, nil
}
