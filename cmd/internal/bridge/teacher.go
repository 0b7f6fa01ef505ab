package bridge

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// teacher is a policy that is asked what it would do. Its answer becomes an action that the mask allows.
type teacher struct {
	policy  env.Policy
	helper  env.Policy // a default policy, for the kinds of decision that the policy does not take; may be nil
	kinds   env.Kind   // the policy's
	instant bool       // migrations take no time

	advice int
	answer env.Action // all that it would do, of which the advice may say only a part

	plan   []move // what it has yet to advise, of its plan for a review
	review review // that the plan is for
	moving move   // the last that it advised
}

type move struct {
	vm grid.Ref
	to int
}

type review struct {
	open bool
	at   time.Duration
	site int
}

func newTeacher(policy env.Policy, v *view, c *env.Config) *teacher {
	t := &teacher{policy: policy, kinds: env.NeedsOf(policy).Kinds, instant: c.Grid.Migration.Instant}
	if v.needs.Kinds&^t.kinds != 0 {
		t.helper = c.Default()
	}
	return t
}

// beside returns a listener that is l and the teacher.
func (t *teacher) beside(l env.Listener) env.Listener {
	for _, p := range []env.Policy{t.helper, t.policy} {
		if p != nil {
			l, _ = env.Watched(p, l).(env.Listener)
		}
	}
	return l
}

// advise returns the teacher's answer as an action, and whether that says all of it. What one action cannot say,
// such as a refusal or a host that must first be cleared, becomes the nearest that it can.
func (t *teacher) advise(o *env.Observation, w *copyView) (action int, exact bool) {
	t.answer = t.ask(o, w)
	a, last := &t.answer, w.open.actions-1
	switch listed := slices.Index(w.listed, a.Candidate); {
	case !w.open.listsVMs() && a.Candidate == env.Refuse:
		t.advice = w.allowedFrom(last)
	case !w.open.listsVMs():
		t.advice = w.allowedFrom(a.Candidate)
	case listed >= 0:
		t.advice = listed
	case o.Kind() == env.Admit && a.Candidate != o.Pass().Candidate: // further down the queue than is shown
		t.advice = w.allowedFrom(0)
	default:
		t.advice = last
	}
	return t.advice, w.meaning(o, t.advice).Candidate == a.Candidate && len(a.Moves)+len(a.Sites)+len(a.Shares) == 0 && a.Wait == 0
}

// ask returns the answer to the open decision. A plan of migrations comes one move at a time.
func (t *teacher) ask(o *env.Observation, w *copyView) env.Action {
	policy, moving, now := t.policy, t.moving, review{true, o.Now(), o.Site()}
	if t.kinds&o.Kind() == 0 {
		policy = t.helper
	}
	t.moving.vm = -1
	switch {
	case o.Migrating() && t.review == now && moving.vm == o.VM().Ref():
		return env.Action{Candidate: moving.to}
	case o.Kind() != env.Migrate:
		return policy.Act(o)
	case t.review != now:
		a := policy.Act(o)
		if len(a.Moves) == 0 {
			return a
		}
		t.plan, t.review = t.plan[:0], now
		for _, m := range a.Moves {
			t.plan = append(t.plan, move{m.VM.Ref(), m.To})
		}
	}
	for len(t.plan) > 0 {
		next := t.plan[0]
		at := slices.IndexFunc(w.listed, func(c int) bool { return o.Movable(c).Ref() == next.vm })
		allowed := at >= 0 && w.mask[at]
		if w.Scheduling && !(allowed && t.canGoAlone(o, w, o.Movable(w.listed[at]), next.to)) {
			return t.restOfPlan(o)
		}
		t.plan = t.plan[1:]
		if allowed {
			t.moving = next
			return env.Action{Candidate: w.listed[at]}
		}
	}
	return o.Pass()
}

// canGoAlone reports whether a move does the same by itself as with the rest of its plan. It does not if it needs
// room that they free, or if a queued job could take the room that it frees before they do.
func (t *teacher) canGoAlone(o *env.Observation, w *copyView, vm *env.VM, to int) bool {
	return w.needs.Kinds&env.Place != 0 && o.Fits(vm, to) && (!t.instant || o.QueueLen() == 0)
}

// restOfPlan returns the action that makes the remaining moves at once, or the pass if a pupil has made that
// impossible.
func (t *teacher) restOfPlan(o *env.Observation) env.Action {
	movable := map[grid.Ref]*env.VM{}
	for c := range o.Movables() {
		movable[o.Movable(c).Ref()] = o.Movable(c)
	}
	var moves []env.Move
	for _, m := range t.plan {
		moves = append(moves, env.Move{VM: movable[m.vm], To: m.to})
	}
	if o.Check(moves, nil, 0) != nil {
		return o.Pass()
	}
	return o.Plan(moves)
}

// complete returns what a pupil's action stands for. In scheduling, one that obeys does all that the teacher would.
func (t *teacher) complete(o *env.Observation, w *copyView, action int) env.Action {
	a := w.meaning(o, action)
	if w.Scheduling && action == t.advice {
		a = t.answer
	}
	if o.Kind() == env.Migrate && a.Candidate == o.Pass().Candidate {
		t.review = review{}
	}
	return a
}
