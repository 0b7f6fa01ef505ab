package migration

import (
	"errors"
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// The reasons for which a plan is refused.
var (
	ErrNoFit  = errors.New("the VM does not fit there")
	ErrBudget = errors.New("the plan has more moves than the migration budget has left")
	ErrCyclic = errors.New("the plan's moves each wait for another's room")
)

// Plan is moves within the pool of a site. If it has a newcomer, they make room for that queued VM on a candidate.
type Plan struct {
	Site      int
	Moves     []grid.Move
	Newcomer  *grid.VM
	Candidate int
}

// step is a checked move, or the arrival of the newcomer.
type step struct {
	vm       grid.VMID
	from, to numa.Seat      // from is nowhere for a newcomer
	size     grid.Resources // at the second
}

// CarryOut carries out a plan, whole or not at all.
func (m *Migration) CarryOut(plan Plan) error {
	switch err := m.Check(plan); {
	case err != nil:
		return err
	case m.g.Setup.Migration.Instant:
		m.moveAtOnce(m.steps)
	default:
		m.moveInOrder(m.steps)
	}
	return nil
}

// Check returns the error that a plan would be refused with, if any. It leaves the plan's steps in an order
// in which they can be taken, the newcomer last.
func (m *Migration) Check(plan Plan) error {
	if len(plan.Moves) > m.Left() {
		return ErrBudget
	}
	if err := m.listSteps(plan); err != nil {
		return err
	}
	if len(m.freed) != len(m.g.Room) {
		m.freed = make(numa.Room, len(m.g.Room))
	}
	if !m.packs(m.steps) {
		return fmt.Errorf("after the plan, %w", ErrNoFit)
	}
	if !m.g.Setup.Migration.Instant && !m.order(m.steps[:len(plan.Moves)]) {
		return ErrCyclic
	}
	return nil
}

func (m *Migration) listSteps(plan Plan) error {
	g, p := m.g, m.g.Pool(plan.Site)
	m.steps = m.steps[:0]
	defer func() {
		for _, s := range m.steps {
			m.named.Clear(int(s.vm))
		}
	}()
	isHere := func(vm *grid.VM) bool { return vm != nil && g.Find(vm.Ref()) == vm && g.Pool(vm.Site()) == p }
	add := func(vm *grid.VM, from numa.Seat, to int) error {
		if to < 0 || to >= p.Size() {
			return fmt.Errorf("the plan names candidate %d of %d", to, p.Size())
		}
		h, size := p.Host(to), p.Want(vm)
		at := g.Seat(plan.Site, to, size)
		if at == numa.Nowhere || h.State() == power.Failed || !h.Suits(vm) || size.GPU > p.LargestGPU(h) || from.Host == at.Host {
			return fmt.Errorf("job %d cannot go to candidate %d: %w", vm.JobID(), to, ErrNoFit)
		}
		*m.named.At(int(vm.ID())) = true
		m.steps = append(m.steps, step{vm.ID(), from, at, size})
		return nil
	}
	for _, move := range plan.Moves {
		if isHere(move.VM) && move.VM.Reserved().GPU > 0 {
			return errors.New("the plan moves a VM that holds a GPU, whose state live migration cannot copy")
		}
		if !isHere(move.VM) || !move.VM.Movable() || m.named.Get(int(move.VM.ID())) {
			return errors.New("the plan moves a VM twice, or one that is not running here, or is already moving")
		}
		_, from := g.Job(move.VM)
		if err := add(move.VM, from, move.To); err != nil {
			return err
		}
	}
	switch {
	case plan.Newcomer == nil:
		return nil
	case !isHere(plan.Newcomer) || plan.Newcomer.State() != workload.Queued:
		return errors.New("the plan's newcomer is not queued here")
	}
	return add(plan.Newcomer, numa.Nowhere, plan.Candidate)
}

// try counts a step's reservation as moved; undo forgets all that was tried.
func (m *Migration) try(s step) {
	if s.from != numa.Nowhere {
		m.freed.Change(s.from, m.g.VM(s.vm).Reserved(), grid.Resources{})
	}
	m.freed.Change(s.to, grid.Resources{}, s.size)
}

func (m *Migration) undo(steps []step) {
	for _, s := range steps {
		clear(m.freed[s.from.First:][:s.from.Nodes])
		clear(m.freed[s.to.First:][:s.to.Nodes])
	}
}

// packs reports whether every seat that receives a VM is within its limit once all steps are taken.
func (m *Migration) packs(steps []step) bool {
	defer m.undo(steps)
	for _, s := range steps {
		m.try(s)
	}
	return !slices.ContainsFunc(steps, func(s step) bool { return !m.g.Room.Most(s.to, m.freed).Covers(grid.Resources{}) })
}

// order sorts steps so that each has room once those before it are done, and reports whether it could.
func (m *Migration) order(steps []step) bool {
	defer m.undo(steps)
	done := 0
	for before := -1; done > before && done < len(steps); {
		before = done
		for i := done; i < len(steps); i++ {
			if m.g.Room.Most(steps[i].to, m.freed).Covers(steps[i].size) {
				m.try(steps[i])
				steps[i], steps[done] = steps[done], steps[i]
				done++
			}
		}
	}
	return done == len(steps)
}
