package grid

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/units"
)

// move is a timed migration under way, or a newcomer that waits for migrations to make its room.
type move struct {
	from, to seat // from is nowhere for a newcomer
	size     Resources
	plan     uint64
	turn     int           // within its plan
	awaits   int           // earlier moves of its plan that have yet to leave its host
	lands    time.Duration // 0 until it begins
	slowdown float64       // CPU booked as lost
}

type migrations struct {
	active  map[VMID]move
	blocked []VMID // those that await others
	plans   uint64
	steps   []step // scratch
}

func (m *migrations) clone() migrations {
	return migrations{active: maps.Clone(m.active), blocked: slices.Clone(m.blocked), plans: m.plans}
}

// follows reports whether m needs the room that earlier gives up.
func (m *move) follows(earlier *move) bool {
	return m.plan == earlier.plan && m.turn > earlier.turn && m.to.host == earlier.from.host
}

// MigrationsLeft returns how many more migrations the budget allows now.
func (g *Grid) MigrationsLeft() int {
	budget, a := g.config.Migration.Budget, g.Account()
	if math.IsInf(budget, 1) {
		return math.MaxInt32
	}
	// The margin keeps 0.07 of 100 jobs from rounding down to 6.
	return int(min(budget*a.Count(JobsArrived)+1e-9-a.Count(Migrations), math.MaxInt32))
}

// MigrationCost returns how long moving a VM takes, and the energy that it costs.
func (g *Grid) MigrationCost(vm *VM) (takes time.Duration, joules float64) {
	c, bytes := &g.config.Migration, float64(vm.Demand().Memory)
	if !c.Instant {
		takes = units.Seconds(bytes * 8 / float64(c.Bandwidth))
	}
	return takes, bytes / 1e6 * c.JoulesPerMB
}

// Movables returns the number of its VMs that could be migrated now.
func (p *Pool) Movables() int { return p.movable }

func (g *Grid) pay(vm *VM) time.Duration {
	takes, joules := g.MigrationCost(vm)
	g.Add(vm.Site(), MigrationJoules, g.Charge(&g.hosts[vm.seat.host], joules))
	vm.migrations++
	return takes
}

// relocate makes a running VM resident at another seat. The caller refreshes both hosts.
func (g *Grid) relocate(vm *VM, to seat, size Resources) (from *Host) {
	done := g.Progress(vm)
	from = g.leaveHost(vm)
	h := &g.hosts[to.host]
	g.setState(vm, Busy, h.kind.site)
	g.joinHost(vm, to, size)
	if vm.Work() > 0 && h.kind.MIPS != from.kind.MIPS {
		vm.done = done
		g.run(vm)
	}
	g.notifyVM(Migrated, vm)
	return from
}

func (g *Grid) moveAtOnce(steps []step) {
	for i := range steps {
		s := &steps[i]
		if !s.vm.resident {
			g.admit(s.vm, s.to)
			g.boot(s.vm, true)
			continue
		}
		g.Add(s.vm.Site(), Migrations, 1)
		g.pay(s.vm)
		s.to.host = g.relocate(s.vm, s.to, s.size).id // from here on, the host that it left
	}
	// Only now is the packing whole, and room that is free really free.
	for _, s := range steps {
		g.refresh(&g.hosts[s.vm.seat.host])
		g.vacated(&g.hosts[s.to.host])
	}
}

// moveInOrder claims every step's room at once, so that nothing else can take it, and begins each
// step when the room is really there.
func (g *Grid) moveInOrder(steps []step) {
	ms := &g.migrations
	if ms.active == nil {
		ms.active = map[VMID]move{}
	}
	ms.plans++
	for turn, s := range steps {
		m, h := move{from: nowhere, to: s.to, size: s.size, plan: ms.plans, turn: turn}, &g.hosts[s.to.host]
		if !g.room(s.to).Covers(s.size) {
			for _, earlier := range steps[:turn] {
				if earlier.vm.seat.host == h.id {
					m.awaits++
				}
			}
		}
		if s.vm.resident {
			m.from = s.vm.seat
			g.Add(s.vm.Site(), Migrations, 1)
			g.reserve(s.to, Resources{}, s.size)
			h.inbound++
			g.Pool(h.Site()).movable--
			g.refresh(&g.hosts[m.from.host]) // for those who watch it
			g.wake(h)
		} else {
			g.admit(s.vm, s.to)
		}
		g.refresh(h)
		s.vm.moving, ms.active[s.vm.id] = true, m
		if m.awaits > 0 {
			ms.blocked = append(ms.blocked, s.vm.id)
		} else {
			g.beginMove(s.vm)
		}
	}
}

func (g *Grid) beginMove(vm *VM) {
	m := g.migrations.active[vm.id]
	if m.from == nowhere {
		g.closeMove(vm, false)
		g.boot(vm, true)
		return
	}
	m.lands = g.readyAt(&g.hosts[m.to.host]) + max(g.pay(vm), 1)
	g.migrations.active[vm.id] = m
	g.slow(vm)
	g.clock.schedule(m.lands, vmMoved, int64(vm.Ref()))
}

// slow books the CPU that a VM loses to being copied.
func (g *Grid) slow(vm *VM) {
	if m := g.migrations.active[vm.id]; m.lands > 0 {
		lost := float64(float64(vm.used) * g.config.Migration.Slowdown)
		g.shift(vm.site, CPUMigrating, lost-m.slowdown)
		m.slowdown = lost
		g.migrations.active[vm.id] = m
	}
}

func (g *Grid) landMove(vm *VM) {
	m := g.migrations.active[vm.id]
	if !vm.moving || m.lands != g.clock.now {
		return // it was called off
	}
	h := &g.hosts[m.to.host]
	g.forget(vm, &m)
	from := g.relocate(vm, m.to, m.size)
	g.grant(h, vm) // it may have been resized on the way
	if vm.reserved.Covers(m.size) {
		g.refresh(h)
	} else {
		g.vacated(h)
	}
	g.release(&m)
	g.vacated(from)
}

// closeMove ends a move that will not land. If the VM has left its host all the same, those that
// waited for its room go ahead; if not, they are called off too.
func (g *Grid) closeMove(vm *VM, left bool) {
	m := g.migrations.active[vm.id]
	g.forget(vm, &m)
	if m.from == nowhere {
		return
	}
	if m.lands == 0 {
		g.Add(vm.Site(), Migrations, -1)
	}
	g.vacated(&g.hosts[m.to.host])
	if left {
		g.release(&m)
		return
	}
	for _, id := range slices.Clone(g.migrations.blocked) {
		if later, ok := g.migrations.active[id]; ok && later.follows(&m) {
			g.callOff(g.VM(id))
		}
	}
}

// callOff leaves a moving VM where it is, or sends a newcomer back to the queue.
func (g *Grid) callOff(vm *VM) {
	g.closeMove(vm, false)
	if vm.state == Booting {
		g.vacated(g.evict(vm))
	} else {
		g.refresh(&g.hosts[vm.seat.host])
	}
}

// forget removes all trace of a move, its claim included.
func (g *Grid) forget(vm *VM, m *move) {
	ms := &g.migrations
	vm.moving = false
	delete(ms.active, vm.id)
	if m.awaits > 0 {
		ms.blocked = slices.DeleteFunc(ms.blocked, func(id VMID) bool { return id == vm.id })
	}
	if m.from != nowhere {
		g.shift(vm.site, CPUMigrating, -m.slowdown)
		g.reserve(m.to, m.size, Resources{})
		g.hosts[m.to.host].inbound--
		g.Pool(vm.Site()).movable++
	}
}

// release begins the moves that waited only for this one's room.
func (g *Grid) release(done *move) {
	ms := &g.migrations
	ms.blocked = slices.DeleteFunc(ms.blocked, func(id VMID) bool {
		m := ms.active[id]
		if !m.follows(done) {
			return false
		}
		m.awaits--
		if ms.active[id] = m; m.awaits == 0 {
			g.beginMove(g.VM(id))
		}
		return m.awaits == 0
	})
}

// callOffInbound stops every move to a host.
func (g *Grid) callOffInbound(h *Host) {
	if len(g.migrations.active) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(g.migrations.active)) {
		if m, ok := g.migrations.active[id]; ok && m.to.host == h.id {
			g.callOff(g.VM(id))
		}
	}
}
