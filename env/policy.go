package env

import (
	"github.com/joulegym/joulegym/env/grid"
)

// Policy chooses. It serves one episode, so it may keep what it learns there in itself. One that does
// needs a method Clone() Policy for the episode to be copied.
type Policy interface {
	Act(*Observation) Action
}

// PolicyFunc is a Policy that needs no state.
type PolicyFunc func(*Observation) Action

// Act calls f.
func (f PolicyFunc) Act(o *Observation) Action { return f(o) }

// Listener is a Policy that wants to hear what happens. Each event comes with the view from its site.
// One that needs only some kinds speeds the run up by naming them with a method Hears() grid.EventKinds.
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

	// Queue says which jobs the Admit decision offers. Where the scenario asks for EASY, Fitting gives way to that.
	Queue QueueRule

	// EachPiece opens a Place decision for each piece of a wide job. Without it there is one, for the first,
	// unless a policy takes Migrate or the scenario reuses VMs.
	EachPiece bool

	// MigrateOnChange opens Migrate after departures and resizes, in place of the review timer.
	MigrateOnChange bool
	// Headroom makes VMs reserve this share above their demand: see setup.VMs.
	Headroom float64

	// NoPowerReviews spares the reviews of the Power decision, for a policy that wakes no host ahead of need.
	NoPowerReviews bool
	// Planned has jobs start only on hosts that are awake, and wakes those just in time for them. The Power
	// decision still says how long an empty host stays.
	Planned bool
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
	if added&Place != 0 {
		n.EachPiece = o.EachPiece
	}
	if added&Admit != 0 {
		n.Queue = o.Queue
	}
	if added&Route != 0 {
		n.RouteOnArrival, n.Reroutes, n.Spreads = o.RouteOnArrival, o.Reroutes, o.Spreads
	}
	if added&Migrate != 0 {
		n.MigrateOnChange, n.Headroom = o.MigrateOnChange, o.Headroom
	}
	if added&Power != 0 {
		n.NoPowerReviews, n.Planned = o.NoPowerReviews, o.Planned
	}
	n.Global = n.Global || o.Global && added == o.Kinds
	n.Random = n.Random || o.Random && added != None
	n.Kinds |= added
	return n
}

// heardBy returns the kinds of event that an agent or listener needs. It may be told of others too.
func heardBy(hearer any) grid.EventKinds {
	if h, ok := hearer.(interface{ Hears() grid.EventKinds }); ok {
		return h.Hears()
	}
	return ^grid.EventKinds(0)
}

// listeners are several that listen as one.
type listeners []Listener

// Hears returns the events that any of them needs.
func (all listeners) Hears() (kinds grid.EventKinds) {
	for _, l := range all {
		kinds |= heardBy(l)
	}
	return kinds
}

// Listen tells each of an event.
func (all listeners) Listen(o *Observation, e *Event) {
	for _, l := range all {
		l.Listen(o, e)
	}
}
