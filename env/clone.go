package env

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
)

// Clone returns an independent copy of the episode, at the open decision and with the same future. The
// copy has no log and no listener, and a new deputy.
func (e *Env) Clone() *Env { return e.copyOnto(e.grid.Clone()) }

// Imagine returns a copy of the episode for a policy's look-ahead, at the open decision. Its future is
// the policy's own: each job runs for as long again as remaining says, and the given jobs arrive.
func (o *Observation) Imagine(remaining func(*VM) time.Duration, coming []workload.Job) *Env {
	c := o.env.copyOnto(o.env.grid.Imagine(remaining, coming))
	c.config.Episodes, c.episode.Workload = nil, nil
	return c
}

func (e *Env) copyOnto(g *grid.Grid) *Env {
	c := &Env{config: e.config, control: e.control, episode: e.episode, source: e.source,
		agenda: e.agenda.clone(), journal: e.journal, ended: e.ended, replaying: e.replaying, deputy: copyOf(e.deputy)}
	if c.deputy == nil && e.deputy != nil {
		c.deputy = e.config.Deputy()
	}
	c.journal.log, c.journal.nextSample, c.journal.warm = nil, workload.Forever, slices.Clone(e.journal.warm)
	c.journal.marks, c.journal.cohorts = slices.Clone(e.journal.marks), slices.Clone(e.journal.cohorts)
	c.hire(e.agents, nil)
	c.attach(g)
	var vm *VM
	if e.decision.vm != nil {
		vm = g.VM(e.decision.vm.ID())
	}
	c.decision.show(e.decision.kind, e.decision.site, vm)
	return c
}
