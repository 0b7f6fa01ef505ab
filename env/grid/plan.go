package grid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/power"
)

// Move is one migration in a plan: a running VM, and the candidate of its pool that it goes to.
type Move struct {
	VM *VM
	To int
}

// The reasons for which a plan is refused, besides ErrNoFit.
var (
	ErrBudget = errors.New("the plan has more moves than the migration budget has left")
	ErrCyclic = errors.New("the plan's moves each wait for another's room")
)

// step is a checked move, or the arrival of the newcomer that the moves make room for.
type step struct {
	vm   *VM
	to   seat
	size Resources
}

// Migrate carries out a plan of moves within a pool, whole or not at all.
func (g *Grid) Migrate(p *Pool, moves []Move) error { return g.carryOut(p, moves, nil, 0) }

// Check returns the error that a plan would be refused with, if any. With a newcomer, the plan also
// places that queued VM on the candidate.
func (p *Pool) Check(moves []Move, newcomer *VM, candidate int) error {
	switch {
	case newcomer != nil && (newcomer.state != Queued || p.grid.Pool(newcomer.Site()) != p):
		return errors.New("the plan's newcomer is not queued here")
	case newcomer != nil && len(moves) == 0 && p.Fits(newcomer, candidate):
		return nil // perhaps in place of an idle VM
	case newcomer != nil && len(moves) == 0:
		return ErrNoFit
	}
	_, err := p.grid.check(p, moves, newcomer, candidate)
	return err
}

func (g *Grid) carryOut(p *Pool, moves []Move, newcomer *VM, candidate int) error {
	steps, err := g.check(p, moves, newcomer, candidate)
	switch {
	case err != nil:
		return err
	case g.config.Migration.Instant:
		g.moveAtOnce(steps)
	default:
		g.moveInOrder(steps)
	}
	return nil
}

// check returns a plan's steps in an order in which they can be taken, the newcomer last.
func (g *Grid) check(p *Pool, moves []Move, newcomer *VM, candidate int) ([]step, error) {
	if len(moves) > g.MigrationsLeft() {
		return nil, ErrBudget
	}
	steps, err := g.listSteps(p, moves, newcomer, candidate)
	if err != nil {
		return nil, err
	}
	if !g.packs(steps) {
		return nil, fmt.Errorf("after the plan, %w", ErrNoFit)
	}
	if !g.config.Migration.Instant && !g.order(steps[:len(moves)]) {
		return nil, ErrCyclic
	}
	return steps, nil
}

func (g *Grid) listSteps(p *Pool, moves []Move, newcomer *VM, candidate int) ([]step, error) {
	steps := g.migrations.steps[:0]
	defer func() {
		for _, s := range steps {
			s.vm.moving = false
		}
		g.migrations.steps = steps
	}()
	add := func(vm *VM, to int) error {
		if to < 0 || to >= p.Size() {
			return fmt.Errorf("the plan names candidate %d of %d", to, p.Size())
		}
		h, size := p.Host(to), p.Want(vm)
		at := p.seat(to, size)
		if at == nowhere || h.state == power.Failed || !h.Suits(vm) || vm.resident && vm.seat.host == h.id {
			return fmt.Errorf("job %d cannot go to candidate %d: %w", vm.JobID(), to, ErrNoFit)
		}
		vm.moving = true // catches a VM that is named twice
		steps = append(steps, step{vm, at, size})
		return nil
	}
	for _, m := range moves {
		if m.VM == nil || m.VM.id >= g.vms.size || m.VM != g.VM(m.VM.id) || !m.VM.Movable() || g.Pool(m.VM.Site()) != p {
			return nil, errors.New("the plan moves a VM twice, or one that is not running here, or is already moving")
		}
		if err := add(m.VM, m.To); err != nil {
			return nil, err
		}
	}
	if newcomer != nil {
		if err := add(newcomer, candidate); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// try moves a step's reservation, and nothing else; undo moves it back.
func (g *Grid) try(s step) {
	if s.vm.resident {
		g.reserve(s.vm.seat, s.vm.reserved, Resources{})
	}
	g.reserve(s.to, Resources{}, s.size)
}

func (g *Grid) undo(steps []step) {
	for _, s := range steps {
		g.reserve(s.to, s.size, Resources{})
		if s.vm.resident {
			g.reserve(s.vm.seat, Resources{}, s.vm.reserved)
		}
	}
}

// packs reports whether every seat that receives a VM is within its limit once all steps are taken.
func (g *Grid) packs(steps []step) bool {
	defer g.undo(steps)
	for _, s := range steps {
		g.try(s)
	}
	return !slices.ContainsFunc(steps, func(s step) bool { return !g.room(s.to).Covers(Resources{}) })
}

// order sorts steps so that each has room once those before it are done, and reports whether it could.
func (g *Grid) order(steps []step) bool {
	done := 0
	defer func() { g.undo(steps[:done]) }()
	for before := -1; done > before && done < len(steps); {
		before = done
		for i := done; i < len(steps); i++ {
			if g.room(steps[i].to).Covers(steps[i].size) {
				g.try(steps[i])
				steps[i], steps[done] = steps[done], steps[i]
				done++
			}
		}
	}
	return done == len(steps)
}
