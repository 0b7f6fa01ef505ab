package env

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/queue"
)

// agenda is what is left to decide in the present instant, in order of precedence.
type agenda struct {
	submitted  queue.Queue[grid.Ref] // to route before they queue
	queues     siteList              // whose queue may move
	leftovers  queue.Queue[grid.Ref] // to route if they have not started
	reviews    siteList              // to ask about migration
	reviewed   int                   // VMs chosen in the review under way
	nextReview time.Duration
}

// reset empties the agenda, but for the jobs that another has yet to route.
func (a *agenda) reset(sites int, kept *agenda) {
	*a = agenda{submitted: kept.submitted, queues: siteList{listed: make([]bool, sites)}, reviews: siteList{listed: make([]bool, sites)}}
}

func (a *agenda) clone() agenda {
	return agenda{a.submitted.Clone(), a.queues.clone(), a.leftovers.Clone(), a.reviews.clone(), a.reviewed, a.nextReview}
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

func (l *siteList) clone() siteList { return siteList{l.order.Clone(), slices.Clone(l.listed)} }

// head returns the site that decides for a site's pool.
func (e *Env) head(site int) int {
	if e.needs.Global {
		return 0
	}
	return site
}

// noted returns the kinds of event that note and onTimer need.
func (e *Env) noted() grid.EventKinds {
	kinds := grid.Events(grid.Arrived, grid.Reached, grid.Enqueued, grid.Freed, grid.Rejected, grid.TimerFired)
	if e.needs.MigrateOnChange {
		kinds |= grid.Events(grid.Ended, grid.Resized)
	}
	if e.journal.log != nil || len(e.episode.Cuts) > 0 {
		kinds |= grid.Events(grid.Completed)
	}
	return kinds
}

// note puts on the agenda what an event calls for.
func (e *Env) note(event *Event) {
	switch event.Kind {
	case grid.Arrived:
		e.journal.hasUtility = e.journal.hasUtility || event.VM.Utility() != 0
		e.receive(event.VM)
	case grid.Reached:
		e.reach(event.VM)
	case grid.Enqueued:
		e.agenda.queues.add(e.head(event.Site))
	case grid.Freed:
		// A job that leaves the queue frees those behind it only where they had to keep their order.
		if (event.Host != nil || e.needs.Kinds&Admit == 0) && e.grid.Pool(event.Site).QueueLen() > 0 {
			e.agenda.queues.add(e.head(event.Site))
		}
	case grid.Ended, grid.Resized:
		if e.needs.MigrateOnChange && e.config.Grid.Migration.Budget > 0 {
			e.agenda.reviews.add(e.head(event.Site))
		}
	case grid.Completed:
		e.closeJob(event.VM, false)
	case grid.Rejected:
		if !e.replaying {
			e.chargeUnserved(event.VM)
		}
		e.closeJob(event.VM, true)
	}
}

func (e *Env) onTimer(event *Event) {
	switch event.Owner {
	case retryTimer:
		if vm := e.grid.Find(grid.Ref(event.Key)); vm != nil {
			e.retry(vm)
		}
	case reviewTimer:
		if e.grid.Now() != e.agenda.nextReview {
			return // it was set before a policy took over
		}
		for site := range e.grid.Sites() {
			e.agenda.reviews.add(e.head(site))
		}
		e.planReview()
	default:
		e.world.owner = event.Owner
		e.agents[event.Owner-firstAgent].Notice(&e.world, event)
	}
}

func (e *Env) planReview() {
	if e.config.ReviewEvery > 0 {
		e.agenda.nextReview = e.grid.Now() + e.config.ReviewEvery
		e.grid.SetTimer(reviewTimer, e.agenda.nextReview, 0, true)
	}
}

// open shows the next decision on the agenda, and reports whether there was one.
func (e *Env) open() bool {
	return e.openRoute(&e.agenda.submitted) || e.openQueue() || e.openRoute(&e.agenda.leftovers) || e.openReview()
}

func (e *Env) openQueue() bool {
	for queues := &e.agenda.queues; ; queues.done() {
		site, ok := queues.first()
		if !ok {
			return false
		}
		pool := e.grid.Pool(site)
		if e.needs.Kinds&Admit != 0 && pool.QueueLen() > 0 {
			e.decision.show(Admit, site, nil)
			return true
		}
		for place := range min(pool.QueueLen(), 1+e.config.Backfill) {
			if pool.Startable(place) {
				e.decision.show(Place, site, pool.Queued(place))
				return true
			}
		}
	}
}

// openReview asks at most once for each VM, so that a policy that never stops still ends.
func (e *Env) openReview() bool {
	for a := &e.agenda; ; a.endReview() {
		site, ok := a.reviews.first()
		if !ok {
			return false
		}
		running := e.grid.Account().Level(grid.JobsRunning)
		if running > float64(a.reviewed) && (e.needs.Global || e.grid.Sites()[site].Account().Level(grid.HostsOn) > 0) {
			e.decision.show(Migrate, site, nil)
			return true
		}
	}
}

func (a *agenda) endReview() {
	a.reviews.done()
	a.reviewed = 0
}
