package env

import (
	"errors"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/workload"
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
	// Power asks when to stop what is idle, whether to wake a host, or at which level one runs: see package powering.
	Power

	// None is the kind of an observation that asks nothing, as at the end of an episode.
	None Kind = 0
)

// decision is the rules of one kind of decision. Each is in a file of its own.
type decision interface {
	candidates(*Observation) int
	// allowed is asked only about a candidate that exists.
	allowed(o *Observation, candidate int) bool
	// apply carries out an answer, or returns why not and changes nothing. It may show the next decision.
	apply(*Env, *Action) error
}

// decisions has an entry for each Kind, in order.
var decisions = [...]struct {
	name string
	decision
}{{"place", place{}}, {"route", route{}}, {"admit", admit{}}, {"migrate", migrate{}}, {"power", powerDecision{}}}

func (k Kind) rules() decision { return decisions[bits.TrailingZeros8(uint8(k))].decision }

func (k Kind) String() string {
	if k == None {
		return "none"
	}
	if i := bits.TrailingZeros8(uint8(k)); k == 1<<i && i < len(decisions) {
		return decisions[i].name
	}
	var names []string
	for i, d := range decisions {
		if k&(1<<i) != 0 {
			names = append(names, d.name)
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

	Moves  []Move           // Place: migrations that make room first. Migrate: a plan, with the pass
	Sites  []int            // Route: a site for each component of an application, in place of Candidate
	Shares []workload.Share // Route: the shares of a divisible job, in place of Candidate
	GPUs   gpu.Set          // Place: the host's GPUs that the VM takes, in place of gpu.Devices.Choose's. Not with Moves or for a wide job
	// InOrder, in Place, puts a wide job's other pieces on the hosts with the lowest numbers. Without it they go
	// to those that can run them soonest.
	InOrder bool
	Wait    time.Duration // Route: how long the pass lasts, if not the scenario's retry time. Power: the time of a stop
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

var (
	errMasked = errors.New("the mask rules it out")
	errExtra  = errors.New("it carries a plan that this decision does not take")
)

// apply carries out the answer to the open decision, which it closes or replaces with the one that
// follows from it.
func (e *Env) apply(a *Action) error {
	kind := e.decision.kind
	var err error
	switch {
	case len(a.Moves) > 0 && (kind&(Place|Migrate) == 0 || a.Candidate == Refuse),
		len(a.Sites)+len(a.Shares) > 0 && kind != Route,
		a.GPUs != 0 && (kind != Place || len(a.Moves) > 0 || e.decision.vm.Wide()):
		err = errExtra
	case kind == Place:
		err = place{}.apply(e, a)
	default:
		e.answer = *a // so that the caller's action need not be on the heap
		err = kind.rules().apply(e, &e.answer)
	}
	if err != nil {
		return &ActionError{kind, a.Candidate, err}
	}
	if e.decision.kind == kind {
		e.decision.kind = None
	}
	return nil
}
