package bridge

import (
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// teacher is a policy that is asked what it would do, and does nothing.
type teacher struct {
	policy  env.Policy
	plan    []grid.Ref // the VMs that it has yet to name, of a plan for this review
	planned bool
}

// advise returns the teacher's answer as an action that the mask allows. What one action cannot say,
// such as a refusal or a host that must first be cleared, becomes the nearest that it can.
func (t *teacher) advise(o *env.Observation, w *copyView) int {
	if !t.planned {
		a := t.policy.Act(o)
		switch {
		case !w.listsVMs() && a.Candidate == env.Refuse:
			return w.allowedFrom(w.actions - 1)
		case !w.listsVMs():
			return w.allowedFrom(a.Candidate)
		case slices.Contains(w.listed, a.Candidate):
			return slices.Index(w.listed, a.Candidate)
		case o.Kind() == env.Admit && a.Candidate != o.Pass().Candidate: // further down the queue than is shown
			return w.allowedFrom(0)
		}
		t.plan, t.planned = t.plan[:0], true
		for _, m := range a.Moves {
			t.plan = append(t.plan, m.VM.Ref())
		}
	}
	for len(t.plan) > 0 {
		next := t.plan[0]
		t.plan = t.plan[1:]
		if at := slices.IndexFunc(w.listed, func(c int) bool { return o.Movable(c).Ref() == next }); at >= 0 && w.mask[at] {
			return at
		}
	}
	return w.actions - 1
}

// moveOn forgets the plan, unless the review that it was made for goes on.
func (t *teacher) moveOn(sameReview bool) { t.planned = t.planned && sameReview }
