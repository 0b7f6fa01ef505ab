package env

import (
	"cmp"
	"errors"
	"math/rand/v2"

	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/units"
)

// start sets up an episode: its world, who takes which decisions, and who hears of its events.
func (e *Env) start(episode Episode) error {
	e.episode, e.ended, e.source = episode, Result{}, stream.Source(episode.Seed, "policy")
	e.decision.kind, e.fallback, e.stuck = None, nil, nil
	e.config.Grid.Sites = e.given.Grid.Sites
	if episode.Sites != nil {
		e.config.Grid.Sites = episode.Sites
	}
	e.config.Penalties.LongWait = cmp.Or(units.Duration(episode.LongWait), e.given.Penalties.LongWait)
	if e.config.Default != nil {
		e.fallback = e.config.Default()
	}
	e.share()
	switch {
	case e.needs.Kinds&Place == 0:
		return errors.New("no policy takes the place decision")
	case episode.History.precedes(episode.From):
		if err := e.takeOver(); err != nil {
			return err
		}
	default:
		e.world.Start(e.gridSetup(), episode.Workload, episode.From, stream.Source(episode.Seed, "faults"))
		e.agents = e.agents[:0]
		for _, a := range e.config.Agents {
			e.agents = append(e.agents, attached{Agent: a.Clone()})
		}
		e.agenda, e.precedence = newAgenda(len(e.config.Grid.Sites)), precedence.Precedence{}
		e.journal.reset(episode.From, &e.config)
		e.attach()
	}
	e.coming = episode.Workload.Jobs
	e.startPictures()
	e.planReview()
	e.grid.SetAwakeOnly(e.needs.Planned)
	e.backfill = backfill.State{}
	if e.expects() {
		e.backfill.Start(e.grid, &e.world.Workflow)
	}
	if e.needs.Kinds&Power != 0 {
		e.startPowering()
	}
	return nil
}

// share divides the decisions between the caller and the default policy.
func (e *Env) share() {
	e.needs = e.control
	if e.fallback != nil {
		e.needs = e.control.With(NeedsOf(e.fallback))
	}
	if e.needs.Global {
		e.needs.Kinds &^= Route
	}
	if e.episode.Workload.Fill {
		e.needs.Kinds &^= Admit | Route | Power // the first two could put off a job and so hide its watts, and the last needs a clock
	}
	if e.needs.Kinds&Admit == 0 {
		e.needs.Queue = Fitting
	} else if e.config.EASY && e.needs.Queue == Fitting {
		e.needs.Queue = EASY
	}
	e.needs.Planned = e.needs.Kinds&Power != 0 && (e.needs.Planned || e.config.Planned)
}

// gridSetup returns the description of the grid as the policies need it.
func (e *Env) gridSetup() *setup.Grid {
	s := e.config.Grid
	s.OnePool, s.VMs.Headroom = e.needs.Global, e.needs.Headroom
	if e.needs.Kinds&Route == 0 {
		s.ReportEvery = 0 // nobody would read them
	}
	return &s
}

// attached is an agent of an episode, and the world as it holds it.
type attached struct {
	Agent
	world agent.World
	hears grid.EventKinds // none if it has stepped aside for a policy
}

func (a *attached) tell(event *Event) {
	if a.hears.Has(event.Kind) {
		a.Notice(&a.world, event)
	}
}

// attach connects the policies, the agents and the books to a world that is new or has been copied.
func (e *Env) attach() {
	e.grid, e.decision.env, e.view.env = e.world.Grid, e, e
	e.books = e.grid.Ledger.Books(e.grid.Ledger.Grid(), &e.config.Penalties)
	if e.rand == nil {
		e.rand = rand.New(&e.source)
	}
	e.listeners = listenersIn(e.listeners[:0], e.caller, ^None)
	if e.fallbackActs() {
		e.listeners = listenersIn(e.listeners, e.fallback, e.needs.Kinds&^e.control.Kinds)
	}
	e.listened = 0
	for _, l := range e.listeners {
		e.listened |= heardBy(l)
	}
	for i := range e.agents {
		a := &e.agents[i]
		a.world, a.hears = agent.Attach(&e.world, i), heardBy(a.Agent)|grid.Events(agent.TimerFired)
		if _, stopsIdle := a.Agent.(idleAgent); stopsIdle && e.needs.Kinds&Power != 0 {
			a.hears = 0
		}
	}
	e.hear()
}

// hear tells the grid which events anyone needs.
func (e *Env) hear() {
	e.grid.Heard = e.noted() | e.listened
	for i := range e.agents {
		e.grid.Heard |= e.agents[i].hears
	}
}

func (e *Env) fallbackActs() bool { return e.needs.Kinds&^e.control.Kinds != None }
