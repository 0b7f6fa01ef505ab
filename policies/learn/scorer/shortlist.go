package scorer

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/policies/internal/shortlist"
)

// siteList is what the shortlists of one site's decisions remember.
type siteList struct {
	hosts  shortlist.Hosts
	review review
}

func (p *Policy) site(o *env.Observation) *siteList {
	s := p.sites.At(o.Host(0).Site())
	if *s == nil {
		*s = &siteList{shortlist.New(o, cmp.Or(p.model.Shortlist, shortlist.Default)), review{o.Now(), map[int]bool{}}}
	}
	return *s
}

// shortlist appends the candidates that are worth rating, all of them allowed. The first wins a tie.
func (p *Policy) shortlist(o *env.Observation, candidates []int) []int {
	site, version1 := p.site(o), p.model.Shortlist == 0
	if version1 {
		p.scene.Survey(o, site.hosts.Crowded())
	}
	switch {
	case o.Kind() == env.Place && version1 && !site.hosts.Crowded():
		candidates = everyHost(o, candidates)
		site.hosts.NoteAll(o, candidates, shortlist.InFull)
		if !site.hosts.Crowded() {
			return candidates
		}
		return site.hosts.Append(o, candidates[:0])
	case o.Kind() == env.Place:
		return site.hosts.Append(o, candidates)
	case o.Kind() == env.Migrate:
		candidates = append(candidates, o.Pass().Candidate)
		if !site.review.open(o.Now(), version1) {
			return candidates
		}
		return p.scene.Movers(o, func(h *env.Host) bool { return !version1 && site.review.targets[h.ID()] }, candidates)
	case o.Kind() == env.Admit:
		candidates = o.AppendAllowed(candidates, p.model.Shortlist)
		// While no job makes progress, no room will come free, and a queue that is left to wait might do so for ever.
		// Under EASY the way to keep room free is to reserve it.
		if len(candidates) == 0 || o.QueueRule() == env.Fitting && o.Sites().Level(ledger.Work) > 1e-6 {
			candidates = append(candidates, o.Pass().Candidate)
		}
		return candidates
	}
	// A tie goes to the pass, so an untrained scorer leaves things as they are.
	pass := o.Pass().Candidate
	// Where the pass stands for the scenario's own timeout, it is left out. It has no features, so a search that
	// came to prefer it would find nothing more to learn about timeouts.
	isTimeout := o.Kind() == env.Power && o.Power().Choice(pass).Do == powering.Stop
	if !isTimeout && o.Allowed(pass) {
		candidates = append(candidates, pass)
	}
	for c := range pass {
		if o.Allowed(c) {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// review is the migrations of one instant. A host that takes a VM in it gives up none, so that it soon ends.
type review struct {
	began   time.Duration
	targets map[int]bool // the IDs of the hosts that have taken a VM
}

// open reports whether VMs may be moved now. Models of version 1 move them at most every 30 minutes.
func (r *review) open(now time.Duration, version1 bool) bool {
	if now > r.began && (!version1 || now-r.began >= 30*time.Minute) {
		r.began = now
		clear(r.targets)
	}
	return now == r.began
}

func (r *review) noteMove(to int) { r.targets[to] = true }

// everyHost is the shortlist of models of version 1: every host in use that the VM fits, and of each run of
// like hosts the first empty one that is on, and the first that is not.
func everyHost(o *env.Observation, candidates []int) []int {
	nextRun := func(h *env.Host) int { // the first candidate of a later host of another group
		c := h.Candidate()
		for c < o.Size() && o.Host(c).Group() == h.Group() {
			c++
		}
		return c
	}
	run := 0
	for h := range o.Powered() {
		for c := h.Candidate(); c < h.Candidate()+h.Nodes() && (!h.Empty() || c >= run); c++ {
			if !o.Fits(o.VM(), c) {
				continue
			}
			candidates = append(candidates, c)
			if h.Empty() {
				run = nextRun(h)
			}
		}
	}
	for c := o.NextFit(o.VM(), 0, grid.UnpoweredHosts); c >= 0; c = o.NextFit(o.VM(), nextRun(o.Host(c)), grid.UnpoweredHosts) {
		candidates = append(candidates, c)
	}
	return candidates
}
