// Package enacloud packs VMs onto few hosts by migrating them whenever one arrives, leaves or resizes,
// after Li et al., "EnaCloud: An Energy-Saving Application Live Placement Approach for Cloud Computing
// Environments" (IEEE CLOUD 2009). docs/migration.md says which steps are ours.
package enacloud

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// Options are the settings of the policy.
type Options struct {
	M      int     `yaml:"m" min:"3" max:"32"`    // there are 2M-2 size classes
	Alpha  float64 `yaml:"alpha" min:"0" max:"1"` // the over-provision ratio
	Direct bool    `yaml:"direct"`                // displaces only if no open host has the room free
}

// Defaults returns six classes and no over-provision.
func Defaults() Options { return Options{M: 4} }

type policy struct {
	Options
	due     []int                // the hosts to pack anew, by ID
	notes   sidetable.ByID[note] // by host
	draft   grid.Draft
	packers map[*grid.Pool]*packer
	bestFit env.Policy
}

type note struct {
	due     bool
	held    bool     // it was due, but an idle VM kept it open
	resized grid.Ref // of its VMs, the last to resize
}

const noVM grid.Ref = -1

// New returns the policy.
func New(o Options) env.Policy { return (&policy{Options: o}).Clone() }

func (p *policy) Clone() env.Policy {
	return &policy{Options: p.Options, due: slices.Clone(p.due), notes: slices.Clone(p.notes),
		packers: map[*grid.Pool]*packer{}, bestFit: heuristic.BestFit()}
}

func (p *policy) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Migrate, MigrateOnChange: true, Headroom: p.Alpha}
}

func (p *policy) Hears() grid.EventKinds { return grid.Events(grid.Ended, grid.Resized, grid.Freed) }

// Listen notes the hosts that the next review has to pack anew.
func (p *policy) Listen(_ *env.Observation, e *env.Event) {
	if !p.Hears().Has(e.Kind) || e.Host == nil {
		return
	}
	n := p.notes.At(e.Host.ID())
	if e.Kind == grid.Freed && !n.held {
		return
	}
	if !n.due {
		*n = note{due: true, resized: noVM}
		p.due = append(p.due, e.Host.ID())
	}
	if e.Kind == grid.Resized {
		n.resized = e.VM.Ref()
	}
}

func (p *policy) Act(o *env.Observation) env.Action {
	k := p.packers[o.Pool]
	if k == nil {
		k = newPacker(&p.draft, o.Pool, p.Options)
		p.packers[o.Pool] = k
	}
	k.Begin(o.Pool)
	k.budget = o.MigrationsLeft()
	switch {
	case o.Kind() == env.Migrate:
		hosts, elsewhere := k.hosts, p.due[:0]
		for _, id := range p.due {
			if i := id - hosts[0].ID(); i >= 0 && i < len(hosts) {
				k.repack(o, hosts[i], p.notes.At(id))
			} else {
				elsewhere = append(elsewhere, id)
			}
		}
		p.due = elsewhere
		return o.Plan(k.Moves())
	case !o.Migrating() && !o.Reuses(o.VM()):
		c := nowhere
		if k.attempt(func() bool {
			c = k.insert(k.item(o.VM()))
			return c != nowhere && o.Check(k.Moves(), o.VM(), c) == nil
		}) {
			return env.Action{Candidate: c, Moves: k.Moves()}
		}
	}
	return p.bestFit.Act(o)
}

// repack answers a departure from a host, or a resize on it.
func (k *packer) repack(o *env.Observation, h *env.Host, n *note) {
	var resized *env.VM
	pinned := h.Inbound() > 0
	for vm := range k.Residents(h) {
		if vm.Ref() == n.resized && vm.Movable() {
			resized = vm
		}
		pinned, n.held = pinned || !vm.Movable(), n.held || vm.State() == workload.Idle
	}
	n.due = false
	// A host that has to stay open gains nothing from losing VMs, unless one of them lacks room.
	if k.budget > k.Len() && (!pinned || resized != nil && k.Held(resized) != o.Want(resized)) {
		k.attempt(func() bool { return k.pop(h, resized) && o.Check(k.Moves(), nil, 0) == nil })
	}
}

// attempt adds a procedure's moves to the plan. If they are too many, or wait for each other's room, it
// tries again without displacement.
func (k *packer) attempt(procedure func() bool) bool {
	mark := k.Mark()
	for k.displace = k.budget > k.Len(); ; k.displace = false {
		k.lifted = k.lifted[:0]
		if procedure() {
			return true
		}
		k.Undo(mark)
		if !k.displace {
			return false
		}
	}
}
