package env

import (
	"errors"
	"reflect"
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/workload"
)

var (
	errListener = errors.New("this copy cannot be played on, because the policy that listens has no method Clone() env.Policy; " +
		"add one, or give Finish a policy to listen in its place")
	errDefault = errors.New("this copy cannot be played on, because the scenario's default policy may have state, and has no method Clone() env.Policy")
)

// Clone returns an independent copy of the episode, at the open decision and with the same future. It has no
// log. The agents, the default policy and the caller's listener are copied too: see Policy. If one of those
// policies has state and no method Clone() Policy, the copy's Step returns an error.
func (e *Env) Clone() *Env {
	c := &Env{}
	c.CopyFrom(e)
	return c
}

// CopyFrom makes e a Clone of another environment, in the memory that e already has.
func (e *Env) CopyFrom(from *Env) {
	e.config, e.control, e.needs, e.episode, e.coming = from.config, from.control, from.needs, from.episode, from.coming
	e.source, e.ended, e.replaying, e.stuck = from.source, from.ended, from.replaying, from.stuck
	e.given = from.given
	e.copyWorld(from)
	e.journal.copyFrom(&from.journal)
	e.caller, _ = copyOf(from.caller).(Listener)
	if e.caller == nil && from.caller != nil {
		e.stuck = errListener
	}
	e.fallback = nil
	if from.fallbackActs() {
		e.fallback, _ = copyOf(from.fallback).(Policy)
		if e.fallback == nil {
			e.stuck = errDefault
		}
	}
	e.attach()
	var vm *VM
	if from.decision.vm != nil {
		vm = e.grid.VM(from.decision.vm.ID())
	}
	e.decision.show(from.decision.kind, from.decision.site, vm)
}

// copyWorld copies all that does not depend on who decides.
func (e *Env) copyWorld(from *Env) {
	e.world.CopyFrom(&from.world)
	e.precedence.CopyFrom(&from.precedence)
	e.agenda.copyFrom(&from.agenda)
	if from.needs.Kinds&Power != 0 {
		e.powering.CopyFrom(&from.powering, e.world.Grid)
	}
	if from.expects() {
		e.backfill.CopyFrom(&from.backfill, e.world.Grid, &e.world.Workflow)
	} else {
		e.backfill = backfill.State{}
	}
	e.agents = e.agents[:0]
	for i := range from.agents {
		e.agents = append(e.agents, attached{Agent: from.agents[i].Clone()})
	}
}

// Policy returns the caller's listener if it is a policy, or else nil. In a copy, that is the copy's own.
func (e *Env) Policy() Policy {
	p, _ := e.caller.(Policy)
	return p
}

// Imagine returns a copy of the episode for a policy's look-ahead, at the open decision. Its future is
// the policy's own: each job runs for as long again as remaining says, and only the given jobs arrive. Use, sizes,
// failed hosts, carbon intensity and prices stay as they are now. The policy listens there only if it has a
// method Clone.
func (o *Observation) Imagine(remaining func(*VM) time.Duration, coming []workload.Job) *Env {
	c := o.env.Clone()
	if c.stuck == errListener { //nolint:errorlint // it is never wrapped
		c.stuck = nil
	}
	c.world.Imagine(func(id grid.VMID) time.Duration { return remaining(o.env.grid.VM(id)) })
	c.coming, c.precedence, c.episode.Cuts = coming, precedence.Precedence{}, nil
	c.journal.horizon, c.journal.paid = 0, c.Return() // what was paid before had its penalties at the real highest rates
	c.config.Episodes, c.episode.Workload, c.episode.History = nil, &workload.Workload{Jobs: coming, Fill: c.episode.Workload.Fill, Mix: c.episode.Workload.Mix}, nil
	return c
}

// copyOf returns an independent copy of a policy or a listener, or nil if it cannot be copied.
func copyOf(p any) any {
	switch p := p.(type) {
	case nil:
		return nil
	case *team:
		return p.copy()
	case interface{ Clone() Policy }:
		return p.Clone()
	}
	if isPlain(reflect.TypeOf(p)) {
		return p
	}
	return nil
}

// isPlain reports whether a value of this type refers to nothing, so that its methods cannot keep state.
func isPlain(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
	}
	for i := range t.NumField() {
		if !isPlain(t.Field(i).Type) {
			return false
		}
	}
	return true
}
