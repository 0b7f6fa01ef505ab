// Package enacloud packs VMs onto few hosts by migrating them whenever one arrives, leaves or resizes,
// after Li et al., "EnaCloud: An Energy-Saving Application Live Placement Approach for Cloud Computing
// Environments" (IEEE CLOUD 2009). docs/migration.md says which steps are ours.
package enacloud

import (
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/queue"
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
	draft   grid.Draft
	pools   map[*grid.Pool]*pool
	bestFit env.Policy
}

// pool is what the policy keeps for one pool.
type pool struct {
	*packer
	due   queue.Queue[*env.Host] // to pack anew
	notes []note                 // for each host
}

type note struct {
	due     bool
	held    bool     // it was due, but an idle VM kept it open
	resized grid.Ref // of its VMs, the last to resize
}

const noVM grid.Ref = -1

// New returns the policy.
func New(o Options) env.Policy {
	return &policy{Options: o, pools: map[*grid.Pool]*pool{}, bestFit: heuristic.BestFit()}
}

func (p *policy) Needs() env.Needs {
	return env.Needs{Kinds: env.Place | env.Migrate, MigrateOnChange: true, Headroom: p.Alpha}
}

func (p *policy) poolOf(o *env.Observation) *pool {
	s := p.pools[o.Pool]
	if s == nil {
		s = &pool{packer: newPacker(&p.draft, o.Pool, p.Options), notes: make([]note, len(o.Hosts()))}
		p.pools[o.Pool] = s
	}
	return s
}

func (s *pool) note(h *env.Host) *note { return &s.notes[h.ID()-s.pool.Hosts()[0].ID()] }

func (p *policy) Hears() grid.EventKinds { return grid.Events(grid.Ended, grid.Resized, grid.Freed) }

// Listen notes the hosts that the next review has to pack anew.
func (p *policy) Listen(o *env.Observation, e *env.Event) {
	if e.Kind != grid.Ended && e.Kind != grid.Resized && e.Kind != grid.Freed || e.Host == nil {
		return
	}
	s := p.poolOf(o)
	n := s.note(e.Host)
	if e.Kind == grid.Freed && !n.held {
		return
	}
	if !n.due {
		*n = note{due: true, resized: noVM}
		s.due.Push(e.Host)
	}
	if e.Kind == grid.Resized {
		n.resized = e.VM.Ref()
	}
}

func (p *policy) Act(o *env.Observation) env.Action {
	s := p.poolOf(o)
	s.Begin(o.Pool)
	s.budget = o.MigrationsLeft()
	switch {
	case o.Kind() == env.Migrate:
		for s.due.Len() > 0 {
			s.repack(o, s.due.Pop())
		}
		return o.Plan(s.Moves())
	case !o.Migrating() && !o.Reuses(o.VM()):
		c := nowhere
		if s.attempt(func() bool {
			c = s.insert(s.item(o.VM()))
			return c != nowhere && o.Check(s.Moves(), o.VM(), c) == nil
		}) {
			return env.Action{Candidate: c, Moves: s.Moves()}
		}
	}
	return p.bestFit.Act(o)
}

// repack answers a departure from a host, or a resize on it.
func (s *pool) repack(o *env.Observation, h *env.Host) {
	n := s.note(h)
	var resized *env.VM
	pinned := h.Inbound() > 0
	for vm := range s.Residents(h) {
		if vm.Ref() == n.resized && vm.Movable() {
			resized = vm
		}
		pinned, n.held = pinned || !vm.Movable(), n.held || vm.State() == grid.Idle
	}
	// A host that has to stay open gains nothing from losing VMs, unless one of them lacks room.
	if n.due = false; s.budget > s.Len() && (!pinned || resized != nil && s.Held(resized) != o.Want(resized)) {
		s.attempt(func() bool { return s.pop(h, resized) && o.Check(s.Moves(), nil, 0) == nil })
	}
}

// attempt adds a procedure's moves to the plan. If they are too many, or wait for each other's room, it
// tries again without displacement.
func (s *pool) attempt(procedure func() bool) bool {
	mark := s.Mark()
	for s.displace = s.budget > s.Len(); ; s.displace = false {
		if s.hand = s.hand[:0]; procedure() {
			return true
		}
		if s.Undo(mark); !s.displace {
			return false
		}
	}
}
