package bridge

import (
	"cmp"
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/state"
)

// copyView is a view of one copy's decisions, in its rows of the shared arrays.
type copyView struct {
	*view
	opened []block // the view's, for the episode under way
	open   *block  // that of the decision on show
	shared *sharedArrays
	index  int
	matrix []float32
	mask   []bool
	costs  []float64
	paid   state.Costs // in the steps so far
	cache  *hostCache  // may be nil
	listed []int       // the candidate of each action, where they are VMs or there are several blocks
	ranks  []float64
}

func (v *view) forCopy(s *sharedArrays, i int) copyView {
	return copyView{view: v, shared: s, index: i, cache: newHostCache(v, s),
		matrix: s.matrix(i), mask: row(s, s.masks, i), costs: row(s, s.costs, i)}
}

// begin clears the rows for a new episode. One without decisions accepts any action.
func (w *copyView) begin(blocks []block) {
	w.opened, w.open, w.paid = blocks, &blocks[0], state.Costs{}
	w.cache.forget()
	clear(w.matrix)
	clear(w.costs)
	for a := range w.mask {
		w.mask[a] = true
	}
	s, i := w.shared, w.index
	s.steps[i], s.invalid[i], s.advice[i], s.exact[i], s.kinds[i] = 0, 0, 0, true, 0
}

// turnTo puts a page on show, if there are any.
func (w *copyView) turnTo(page int) {
	if w.shared.pages > 0 {
		w.matrix, w.shared.page[0] = w.shared.matrix(page), int64(page)
	}
}

// bill writes the costs since the last step or, at the first, since the episode began.
func (w *copyView) bill(o *env.Observation) {
	total := state.CostsSoFar(o)
	for i := range total {
		w.costs[i] = total[i] - w.paid[i]
	}
	w.paid = total
}

// show writes the open decision. Actions that stand for nothing have a row of zeros, and are masked.
func (w *copyView) show(o *env.Observation) {
	at := 0
	for w.opened[at].Kind != o.Kind() {
		at++
	}
	b := &w.opened[at]
	w.open, w.shared.times[w.index] = b, o.Now().Seconds()
	update(&w.shared.kinds[w.index], int64(at))
	update(&w.shared.sites[w.index], int64(o.Site()))
	switch {
	case w.cache != nil:
		w.cache.show(o, w)
	case len(w.opened) == 1 && !b.listsVMs():
		w.showAll(o)
	default:
		w.showListed(o)
	}
}

// showListed writes the rows of the candidates that list chooses, in the columns of their block.
func (w *copyView) showListed(o *env.Observation) {
	b, width := w.open, len(w.columns)
	w.list(o)
	clear(w.matrix)
	b.FillSome(o, w.listed, w.matrix[b.first:], width)
	w.bounds.clip(w.matrix[:len(w.listed)*width])
	if !b.listsVMs() {
		w.showMask(o)
		return
	}
	clear(w.mask)
	for a, c := range w.listed {
		w.mask[a] = o.Allowed(c)
	}
	w.mask[b.actions-1] = true
}

// showAll writes every candidate's row, where there is one block.
func (w *copyView) showAll(o *env.Observation) {
	filled := w.showMask(o) * len(w.columns)
	w.open.Fill(o, w.matrix)
	w.bounds.clip(w.matrix[:filled])
	clear(w.matrix[filled:])
}

// showMask writes the mask where actions are candidates, and returns their number. An application that fits no
// one site and may wait no longer has none that is allowed, so its last action then stands for a refusal.
func (w *copyView) showMask(o *env.Observation) int {
	n := len(o.Mask(w.mask[:0]))
	clear(w.mask[n:])
	if w.needs.Spreads && !slices.Contains(w.mask, true) {
		w.mask[n-1] = true
	}
	return n
}

// list chooses the candidates to show. Of VMs, they are the head of the queue or, for migration, those that
// matter most, which are on overloaded hosts and then on the least loaded.
func (w *copyView) list(o *env.Observation) {
	w.listed, w.ranks = w.listed[:0], w.ranks[:0]
	n, most := o.Candidates(), w.open.actions
	if w.open.listsVMs() {
		n, most = n-1, most-1 // the pass has the last action, however many VMs there are
	}
	if o.Kind() != env.Migrate {
		for c := range min(n, most) {
			w.listed = append(w.listed, c)
		}
		return
	}
	for c := range n {
		load := o.HostOf(o.Movable(c)).Load()
		if load > 1 {
			load = math.Inf(-1)
		}
		w.listed, w.ranks = append(w.listed, c), append(w.ranks, load)
	}
	slices.SortFunc(w.listed, func(a, b int) int { return cmp.Or(cmp.Compare(w.ranks[a], w.ranks[b]), a-b) })
	w.listed = w.listed[:min(n, most)]
}

// allowedFrom returns the first action that the mask allows, going round from a.
func (w *copyView) allowedFrom(a int) int {
	if later := slices.Index(w.mask[a:], true); later >= 0 {
		return a + later
	}
	return slices.Index(w.mask, true)
}

// take returns Python's action. A masked one is counted, and the next allowed is taken.
func (w *copyView) take() int {
	a := int(w.shared.actions[w.index])
	w.shared.steps[w.index]++
	if !w.mask[a] {
		w.shared.invalid[w.index]++
		return w.allowedFrom(a)
	}
	return a
}

// meaning returns what an allowed action stands for.
func (w *copyView) meaning(o *env.Observation, a int) env.Action {
	switch {
	case w.needs.Spreads && o.Kind() == env.Route && !o.Allowed(a):
		return env.Action{Candidate: env.Refuse}
	case !w.open.listsVMs():
		return env.Action{Candidate: a}
	case a < len(w.listed):
		return env.Action{Candidate: w.listed[a]}
	}
	return o.Pass()
}
