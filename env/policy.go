package env

import (
	"fmt"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/grid"
)

// The parts of the grid that policies read.
type (
	// Host is a physical server.
	Host = grid.Host
	// VM carries one job.
	VM = grid.VM
	// Event says what has just happened.
	Event = grid.Event
	// Move is one migration in a plan.
	Move = grid.Move
)

// Kind is a kind of decision. Kinds can be joined with | into a set.
type Kind uint8

// The kinds of decision. In all but Place, the last candidate is the pass.
const (
	// Place asks which host or NUMA node takes the VM: a queued one, or one chosen to migrate.
	Place Kind = 1 << iota
	// Route asks which site takes the VM. Its own site keeps it; the pass asks again later.
	Route
	// Admit asks which queued VM is placed next. The pass leaves the rest queued.
	Admit
	// Migrate asks which running VM moves; a Place decision follows. The pass ends the review.
	Migrate

	// None is the kind of an observation that asks nothing, as at the end of an episode.
	None Kind = 0
)

func (k Kind) String() string {
	switch k {
	case None:
		return "none"
	case Place:
		return "place"
	case Route:
		return "route"
	case Admit:
		return "admit"
	case Migrate:
		return "migrate"
	}
	var names []string
	for one := Place; one <= Migrate; one <<= 1 {
		if k&one != 0 {
			names = append(names, one.String())
		}
	}
	return strings.Join(names, " and ")
}

// Refuse is the candidate that rejects the job of a Place or Route decision, at a penalty. For a VM
// that was chosen to migrate, it leaves the VM where it is.
const Refuse = -1

// Action answers a decision. All but Candidate is optional, and is checked and applied whole.
type Action struct {
	Candidate int

	Moves  []Move        // Place: migrations that make room first. Migrate: a plan, with the pass
	Sites  []int         // Route: a site for each component of an application, in place of Candidate
	Shares []grid.Share  // Route: the shares of a divisible job, in place of Candidate
	Wait   time.Duration // Route: how long the pass lasts, if not the scenario's retry time
}

// Policy chooses. It serves one episode, so it may keep what it learns there in itself.
type Policy interface {
	Act(*Observation) Action
}

// PolicyFunc is a Policy that needs no state.
type PolicyFunc func(*Observation) Action

// Act calls f.
func (f PolicyFunc) Act(o *Observation) Action { return f(o) }

// Listener is a Policy that wants to hear what happens. Each event comes with the view from its site.
type Listener interface {
	Listen(*Observation, *Event)
}

// Needs says which decisions a policy takes, and when. A policy states them with a method
// Needs() Needs; one without it takes Place.
type Needs struct {
	Kinds  Kind
	Random bool // it draws from Observation.Rand, so comparisons need several seeds

	// RouteOnArrival routes each job once, as it is submitted, to any site. Without it a job first
	// tries where it is, and only if it does not start there is it routed, to a neighbour.
	RouteOnArrival bool
	// Reroutes, with RouteOnArrival, asks again about a job that finds no room where it was sent, up to the
	// scenario's limit on hops.
	Reroutes bool
	// Spreads says that the policy can give an application's components to several sites.
	Spreads bool
	// Global joins all sites into one pool, with no delay between them. Nothing is routed.
	Global bool

	// MigrateOnChange opens Migrate after departures and resizes, in place of the review timer.
	MigrateOnChange bool
	// Headroom makes VMs reserve this share above their demand: see grid.VMConfig.
	Headroom float64
}

// NeedsOf returns what a policy needs.
func NeedsOf(p Policy) Needs {
	if n, ok := p.(interface{ Needs() Needs }); ok {
		return n.Needs()
	}
	return Needs{Kinds: Place}
}

// Suits returns the reason why a policy makes no sense in an environment, if it gives one with a method
// Suits(*Config) error.
func Suits(p Policy, c *Config) error {
	if s, ok := p.(interface{ Suits(*Config) error }); ok {
		return s.Suits(c)
	}
	return nil
}

// With adds the needs that go with those of o's kinds that n lacks.
func (n Needs) With(o Needs) Needs {
	added := o.Kinds &^ n.Kinds
	if added&Route != 0 {
		n.RouteOnArrival, n.Reroutes, n.Spreads = o.RouteOnArrival, o.Reroutes, o.Spreads
	}
	if added&Migrate != 0 {
		n.MigrateOnChange, n.Headroom = o.MigrateOnChange, o.Headroom
	}
	n.Global = n.Global || o.Global && added == o.Kinds
	n.Random = n.Random || o.Random && added != None
	n.Kinds |= added
	return n
}

// team is several policies that take different kinds.
type team struct {
	members   []Policy
	kinds     []Kind
	listeners []Listener
	needs     Needs
}

// Join returns one policy made of several that take different kinds of decision.
func Join(policies ...Policy) (Policy, error) {
	if len(policies) == 1 {
		return policies[0], nil
	}
	t := &team{members: policies}
	for _, p := range policies {
		needs := NeedsOf(p)
		if both := t.needs.Kinds & needs.Kinds; both != None {
			return nil, fmt.Errorf("more than one of them takes the %v decision", both)
		}
		t.kinds, t.needs = append(t.kinds, needs.Kinds), t.needs.With(needs)
		if l, ok := p.(Listener); ok {
			t.listeners = append(t.listeners, l)
		}
	}
	if t.needs.Global && t.needs.Kinds&Route != 0 {
		return nil, fmt.Errorf("one of them joins all sites into one pool, which leaves the other nothing to route")
	}
	return t, nil
}

func (t *team) Needs() Needs { return t.needs }

func (t *team) Suits(c *Config) error {
	for _, p := range t.members {
		if err := Suits(p, c); err != nil {
			return err
		}
	}
	return nil
}

func (t *team) Act(o *Observation) Action {
	i := 0
	for t.kinds[i]&o.kind == 0 {
		i++
	}
	return t.members[i].Act(o)
}

func (t *team) Hears() (kinds grid.EventKinds) {
	for _, l := range t.listeners {
		kinds |= heardBy(l)
	}
	return kinds
}

func (t *team) Listen(o *Observation, e *Event) {
	for _, l := range t.listeners {
		l.Listen(o, e)
	}
}

// copyOf returns an independent copy of a policy, or nil if it cannot be copied.
func copyOf(p Policy) Policy {
	switch p := p.(type) {
	case *team:
		members := make([]Policy, len(p.members))
		for i, member := range p.members {
			members[i] = copyOf(member)
			if members[i] == nil {
				return nil
			}
		}
		joined, _ := Join(members...) // they were joined before
		return joined
	case interface{ Clone() Policy }:
		return p.Clone()
	}
	return nil
}
