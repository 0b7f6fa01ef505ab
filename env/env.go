// Package env is the gym: Reset starts an episode on a grid, and each Step answers one decision and
// runs on to the next. Heuristics, learners and Python all go through these two methods.
package env

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/internal/world"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
)

// Env is one environment. It is not safe for concurrent use, but any number can run side by side.
type Env struct {
	config  Config
	given   Config   // which an episode may depart from
	control Needs    // the caller's
	caller  Listener // may be nil

	episode   Episode
	coming    []workload.Job // those of the episode that have not arrived
	world     world.World
	grid      *grid.Grid
	needs     Needs  // the caller's and the default policy's
	fallback  Policy // the default policy
	listeners []Listener
	listened  grid.EventKinds // by any of them
	agents    []attached
	source    rand.PCG
	rand      *rand.Rand

	precedence precedence.Precedence

	powering powering.State // only while a policy takes the Power decision
	backfill backfill.State // only while Env.expects
	agenda   agenda
	decision Observation
	view     Observation // for listeners
	answer   Action
	seating  wide.Seating // scratch
	timer    Event
	told     Event // a listener's own copy
	journal  journal
	books    ledger.Books
	ended    Result

	replaying bool  // it runs a History, and stops before the episode's To
	stuck     error // why a copy cannot be played on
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
		c.Objective = Objectives()[0]
	}
	return &Env{config: c, given: c, control: Needs{Kinds: Place}}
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
		e.journal.step = record.Step{Kind: None.String(), TimeS: episode.From.Seconds(), Action: Refuse}
		e.closeStep()
	}
	return &e.decision, nil
}

// Observation returns the view of the open decision.
func (e *Env) Observation() *Observation { return &e.decision }

// Hosts returns the hosts of all sites as they are now, for those who watch a run.
func (e *Env) Hosts() []Host { return slices.Clone(e.grid.Hosts) }

// Done reports whether the episode is over. One without decisions is over as soon as it is reset.
func (e *Env) Done() bool { return e.ended.Done() }

// Progress returns the share of the episode's jobs that have arrived.
func (e *Env) Progress() float64 {
	arrived := e.books.Count(ledger.JobsArrived)
	return arrived / max(arrived+float64(len(e.coming)+e.precedence.Held()), 1)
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
	if e.stuck != nil {
		return Result{}, e.stuck
	}
	if e.journal.fine != nil {
		e.openStep(kind, site, a.Candidate)
	}
	e.journal.decisions++
	if err := e.advance(); err != nil {
		return Result{}, err
	}
	result := e.ended
	result.Reward = e.closeStep()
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

// Finish runs the rest of the episode with a policy. If it is a Listener, it listens from now on.
func (e *Env) Finish(p Policy) error {
	if l, ok := p.(Listener); ok && e.grid != nil {
		e.caller = l
		if e.stuck == errListener { //nolint:errorlint // it is never wrapped
			e.stuck = nil
		}
		e.attach()
	}
	for !e.Done() {
		if _, err := e.Step(p.Act(&e.decision)); err != nil {
			return err
		}
	}
	return nil
}
