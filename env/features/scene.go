package features

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/lifetime"
	"github.com/joulegym/joulegym/env/sidetable"
)

// Scene is what this package's sets remember of an episode, and share.
type Scene struct {
	// Destination says where a VM would go if it were migrated, given the view of that Place decision. A policy
	// that places may put its own choice here. The default is the host whose draw rises least.
	Destination func(*env.Observation) (candidate int)

	profile Profile
	fitted  bool
	lives   *lifetime.Tracker
	sites   sidetable.ByID[*site]
	placing env.Observation // scratch
}

// SceneOf returns the scene of an episode's memory. The first call makes it, from a profile, so a caller who
// has one calls this before env.Features.With. Without a profile a VM is expected to run about as long again
// as it has so far, the largest VM is the largest so far, and no size is typical.
func SceneOf(m *env.Memory, p *Profile) *Scene {
	return env.Remember(m, func() *Scene {
		s := &Scene{Destination: leastPower, fitted: p != nil}
		if s.fitted {
			s.profile = *p
		} else {
			s.profile.Lifetimes = lifetime.Unfitted()
		}
		s.lives = lifetime.NewTracker(s.profile.Lifetimes)
		return s
	})
}

func leastPower(o *env.Observation) int {
	best, least := env.Refuse, math.Inf(1)
	for c := range o.Fitting(o.VM(), grid.AllHosts) {
		if watts := o.AddedWatts(o.VM(), o.Host(c)); watts < least {
			best, least = c, watts
		}
	}
	return best
}

// Hears returns the events that the lifetime forecasts need.
func (s *Scene) Hears() grid.EventKinds { return s.lives.Hears() }

// Listen keeps the lifetime forecasts up to date.
func (s *Scene) Listen(o *env.Observation, e *env.Event) {
	if !s.fitted && e.Kind == grid.Arrived {
		s.profile.Largest = s.profile.Largest.Max(e.VM.Demand())
	}
	s.lives.Listen(o, e)
}

// Clone returns an independent copy, with the default Destination.
func (s *Scene) Clone() env.Listener {
	c := &Scene{Destination: leastPower, profile: s.profile, fitted: s.fitted, lives: s.lives.Clone(), sites: slices.Clone(s.sites)}
	for id, v := range c.sites {
		if v != nil {
			own := *v
			own.Scene, own.hosts, own.moves, own.powered, own.sources = c, slices.Clone(v.hosts), slices.Clone(v.moves), nil, nil
			c.sites[id] = &own
		}
	}
	return c
}

// site returns the acting site, brought up to the open decision.
func (s *Scene) site(o *env.Observation) *site {
	v := s.sites.At(o.Host(0).Site())
	if *v == nil {
		*v = newSite(o, s)
	}
	(*v).update(o)
	return *v
}

// NoteMove counts the migration of the VM that is being placed as done, so that the next choice builds on it.
// A migration that is not noted counts once it lands.
func (s *Scene) NoteMove(o *env.Observation, candidate int) {
	v, vm, to := s.site(o), o.VM(), o.Host(candidate)
	m := move{vm.Ref(), o.HostOf(vm).ID() - v.firstID, to.ID() - v.firstID, float32(vm.Used())}
	v.apply(m, 1)
	v.moves = append(v.moves, m)
	s.lives.Move(vm, to)
}

// move is a migration under way.
type move struct {
	vm       grid.Ref
	from, to int // among the site's hosts
	cpu      float32
}

func (v *site) apply(m move, sign int) {
	cpu, from, to := float32(sign)*m.cpu, &v.hosts[m.from], &v.hosts[m.to]
	from.shift, from.joining = from.shift-cpu*from.kind.perCPU, from.joining-sign
	to.shift, to.joining = to.shift+cpu*to.kind.perCPU, to.joining+sign
}
