package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/precedence"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/queue"
)

// agenda is what is left to decide in the present instant, in order of precedence.
type agenda struct {
	submitted queue.Queue[grid.Ref] // to route before they queue
	queues    siteList              // whose queue may move
	leftovers queue.Queue[grid.Ref] // to route if they have not started
	reviews   siteList              // to ask about migration

	firstToStart int // under EASY or Strict: the first place in the queue whose job could start
	knownRoute   int // the candidate of the open Route decision that was last found to be allowed
	reviewed     int // VMs chosen in the review under way
	nextReview   time.Duration
}

func newAgenda(sites int) agenda {
	return agenda{queues: siteList{listed: make([]bool, sites)}, reviews: siteList{listed: make([]bool, sites)}}
}

func (a *agenda) copyFrom(from *agenda) {
	a.submitted.CopyFrom(&from.submitted)
	a.queues.copyFrom(&from.queues)
	a.leftovers.CopyFrom(&from.leftovers)
	a.reviews.copyFrom(&from.reviews)
	a.firstToStart, a.knownRoute, a.reviewed, a.nextReview = from.firstToStart, from.knownRoute, from.reviewed, from.nextReview
}

// open shows the next decision on the agenda or carries out a step that needs none, and reports whether there was one.
func (e *Env) open() bool {
	a, powers := &e.agenda, e.needs.Kinds&Power != 0
	return powers && e.openPower(e.powering.OpenStop()) ||
		a.submitted.Len() > 0 && e.openRoute(&a.submitted) ||
		a.queues.order.Len() > 0 && e.openQueue() ||
		a.leftovers.Len() > 0 && e.openRoute(&a.leftovers) ||
		a.reviews.order.Len() > 0 && e.openReview() ||
		e.needs.Planned && e.planPower() ||
		powers && e.openPower(e.powering.OpenOther(len(e.coming) == 0 && e.episode.To == workload.Forever))
}

// noted returns the kinds of event that note needs. The grid reports Freed unasked wherever jobs are queued.
func (e *Env) noted() grid.EventKinds {
	kinds := grid.Events(grid.Arrived, sites.Reached, grid.Enqueued)
	if e.keepsOrder() {
		kinds |= grid.Events(grid.Withdrawn)
	}
	if e.needs.MigrateOnChange {
		kinds |= grid.Events(grid.Ended, grid.Resized)
	}
	if e.needs.Kinds&Power != 0 {
		kinds |= e.powering.Hears()
	}
	if e.journal.fine != nil || len(e.episode.Cuts) > 0 || e.precedence.Used() {
		kinds |= grid.Events(grid.Completed)
	}
	if e.journal.pictures != nil {
		kinds |= e.journal.pictures.Hears()
	}
	return kinds
}

// note puts on the agenda what an event calls for.
func (e *Env) note(event *Event) {
	if e.needs.Kinds&Power != 0 {
		e.powering.Note(event)
	}
	if e.journal.pictures != nil && e.journal.pictures.Note(event) {
		e.hear() // so that the grid stops reporting what nobody needs
	}
	switch event.Kind {
	case grid.Arrived:
		e.receive(event.VM)
	case sites.Reached:
		e.reach(event.VM)
	case grid.Enqueued:
		e.agenda.queues.add(e.head(event.Site))
		if e.expects() {
			e.backfill.Enqueued(event.VM)
		}
	case grid.Freed, grid.Withdrawn:
		if (event.Kind == grid.Freed || e.keepsOrder()) && e.grid.Pool(event.Site).QueueLen() > 0 {
			e.agenda.queues.add(e.head(event.Site))
		}
	case grid.Ended, grid.Resized:
		if e.needs.MigrateOnChange && e.config.Grid.Migration.Budget > 0 {
			e.agenda.reviews.add(e.head(event.Site))
		}
	case grid.Completed:
		e.closeJob(event.VM, completed)
		e.handOn(event.VM, precedence.Fate{End: e.grid.Clock.Now})
	}
}

// keepsOrder reports whether a queued job can hold up those behind it, so that they may start once it leaves.
func (e *Env) keepsOrder() bool { return e.needs.Kinds&Admit == 0 || e.needs.Queue != Fitting }

// head returns the site that decides for a site's pool.
func (e *Env) head(site int) int {
	if e.needs.Global {
		return 0
	}
	return site
}

// siteList is a queue that holds each site at most once.
type siteList struct {
	order  queue.Queue[int]
	listed []bool
}

func (l *siteList) add(site int) {
	if !l.listed[site] {
		l.listed[site] = true
		l.order.Push(site)
	}
}

func (l *siteList) first() (site int, ok bool) {
	if l.order.Len() == 0 {
		return 0, false
	}
	return l.order.Items()[0], true
}

func (l *siteList) done() { l.listed[l.order.Pop()] = false }

func (l *siteList) copyFrom(from *siteList) {
	l.order.CopyFrom(&from.order)
	l.listed = append(l.listed[:0], from.listed...)
}
