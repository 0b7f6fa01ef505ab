// Package env is the gym: Reset starts an episode on a grid, and each Step answers one decision and
// runs on to the next. Heuristics, learners and Python all go through these two methods.
package env

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/internal/stream"
)

// Env is one environment. It is not safe for concurrent use, but any number can run side by side.
type Env struct {
	config  Config
	control Needs
	caller  Listener

	episode   Episode
	grid      *grid.Grid
	needs     Needs // the caller's and the deputy's
	deputy    Policy
	listeners []Listener
	agents    []Agent
	world     World
	source    rand.PCG
	rand      *rand.Rand

	agenda   agenda
	decision Observation
	view     Observation // for listeners
	journal  journal
	books    Books
	ended    Result

	replaying bool // it runs a History, and stops before the episode's To
}

// Result is what a step brought.
type Result struct {
	Reward     float64
	Terminated bool // the jobs are done, or nothing more can happen
	Truncated  bool // time ran out
}

// Done reports whether the episode is over.
func (r Result) Done() bool { return r.Terminated || r.Truncated }

// ErrDone is the error for a Step with no episode under way.
var ErrDone = errors.New("no decision is open: call Reset")

// New returns an environment in which the caller takes the Place decisions.
func New(c Config) *Env {
	if c.Objective.Value == nil {
		c.Objective = Energy()
	}
	return &Env{config: c, control: Needs{Kinds: Place}}
}

// Control says which decisions the caller takes from the next Reset on, and who listens for it. The
// listener may be nil.
func (e *Env) Control(needs Needs, l Listener) { e.control, e.caller = needs, l }

// Log sends the rows of episodes to l from the next Reset on, or nowhere if l is nil.
func (e *Env) Log(l record.Log) { e.journal.log = l }

// Reset starts the episode of a seed, and runs to the first decision. The observation is the same
// object after every Step, and always shows the open decision.
func (e *Env) Reset(seed int64) (*Observation, error) {
	if e.config.Episodes == nil {
		return nil, errors.New("this environment has no episodes of its own to reset to")
	}
	episode, err := e.config.Episodes(seed)
	if err != nil {
		return nil, err
	}
	return e.ResetTo(episode)
}

// ResetTo is Reset for an episode of the caller's choice.
func (e *Env) ResetTo(episode Episode) (*Observation, error) {
	if err := e.start(episode); err != nil {
		return nil, err
	}
	if err := e.advance(); err != nil {
		return nil, err
	}
	if e.Done() {
		e.closeStep(record.Step{Kind: None.String(), TimeS: episode.From.Seconds(), Action: Refuse})
	}
	return &e.decision, nil
}

func (e *Env) start(episode Episode) error {
	e.episode, e.ended, e.source = episode, Result{}, stream.Source(episode.Seed, "policy")
	e.decision.kind, e.deputy = None, nil
	if e.config.Deputy != nil {
		e.deputy = e.config.Deputy()
	}
	e.hire(e.config.Agents, e.caller)
	switch h := episode.History; {
	case e.needs.Kinds&Place == 0:
		return errors.New("no policy takes the place decision")
	case h != nil && len(h.all.Jobs) > 0 && h.all.Jobs[0].Arrival < episode.From:
		if err := e.takeOver(episode); err != nil {
			return err
		}
	default:
		e.attach(grid.New(e.gridConfig(), episode.Workload, episode.From, stream.Source(episode.Seed, "faults")))
		e.agenda.reset(len(e.config.Grid.Sites), &agenda{})
		e.journal.reset(episode.From, &e.config)
	}
	if e.needs.Kinds&Migrate != 0 && !e.needs.MigrateOnChange && e.config.Grid.Migration.Budget > 0 {
		e.planReview()
	}
	return nil
}

// gridConfig returns the description of the grid as the policies need it.
func (e *Env) gridConfig() *grid.Config {
	config := e.config.Grid
	config.OnePool, config.VMs.Headroom = e.needs.Global, e.needs.Headroom
	if e.needs.Kinds&Route == 0 {
		config.ReportEvery = 0 // nobody would read them
	}
	return &config
}

// hire gives an episode its own agents, and its listeners.
func (e *Env) hire(agents []Agent, caller Listener) {
	e.needs, e.listeners, e.agents = e.control, nil, nil
	if caller != nil {
		e.listeners = append(e.listeners, caller)
	}
	if e.deputy != nil {
		e.needs = e.control.With(NeedsOf(e.deputy))
		if l, ok := e.deputy.(Listener); ok && e.needs.Kinds != e.control.Kinds {
			e.listeners = append(e.listeners, l)
		}
	}
	if e.needs.Global {
		e.needs.Kinds &^= Route
	}
	for _, a := range agents {
		e.agents = append(e.agents, a.Clone())
	}
}

func (e *Env) attach(g *grid.Grid) {
	e.grid, e.world.Grid = g, g
	e.openBooks()
	e.rand = rand.New(&e.source)
	e.decision.env, e.view.env = e, e
	kinds := e.noted()
	for _, l := range e.listeners {
		kinds |= heardBy(l)
	}
	for _, a := range e.agents {
		kinds |= heardBy(a)
	}
	g.ReportOnly(kinds)
}

// Observation returns the view of the open decision.
func (e *Env) Observation() *Observation { return &e.decision }

// Hosts returns the hosts of all sites, for those who watch a run. A policy sees only its own site's.
func (e *Env) Hosts() []Host { return e.grid.Hosts() }

// Done reports whether the episode is over. One without decisions is over as soon as it is reset.
func (e *Env) Done() bool { return e.ended.Done() }

// Progress returns the share of the episode's jobs that have arrived.
func (e *Env) Progress() float64 {
	arrived := e.grid.Account().Count(grid.JobsArrived)
	return arrived / max(arrived+float64(e.grid.Coming()), 1)
}

// Step answers the open decision and runs to the next one that the caller takes. An action that the
// mask rules out, or a plan that cannot be carried out, returns an ActionError and changes nothing.
func (e *Env) Step(a Action) (Result, error) {
	o := &e.decision
	if o.kind == None {
		return e.ended, ErrDone
	}
	kind, site := o.kind, o.site
	if err := e.apply(&a); err != nil {
		return Result{}, err
	}
	var row record.Step
	if e.journal.log != nil {
		row = e.openStep(kind, site, a.Candidate)
	}
	e.journal.decisions++
	if err := e.advance(); err != nil {
		return Result{}, err
	}
	result := e.ended
	result.Reward = e.closeStep(row)
	return result, nil
}

// Play runs an episode with a policy that takes every decision it says it does.
func (e *Env) Play(p Policy, episode Episode) error {
	if err := e.Begin(p, episode); err != nil {
		return err
	}
	return e.Finish(p)
}

// Begin is Control and ResetTo for a policy.
func (e *Env) Begin(p Policy, episode Episode) error {
	listener, _ := p.(Listener)
	e.Control(NeedsOf(p), listener)
	_, err := e.ResetTo(episode)
	return err
}

// Finish runs the rest of the episode with a policy.
func (e *Env) Finish(p Policy) error {
	for !e.Done() {
		if _, err := e.Step(p.Act(&e.decision)); err != nil {
			return err
		}
	}
	return nil
}

// ActionError says why an action was refused.
type ActionError struct {
	Kind      Kind
	Candidate int
	Reason    error
}

func (e *ActionError) Error() string {
	return fmt.Sprintf("%v action %d was refused: %v", e.Kind, e.Candidate, e.Reason)
}

func (e *ActionError) Unwrap() error { return e.Reason }
