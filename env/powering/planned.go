package powering

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Under planned power a job starts only on hosts that are awake, so it holds none while others wake. After each
// instant the first jobs of a queue are laid out in time, each as early as it fits without delaying those before
// it. That layout says how many hosts of each kind must wake now, and how many of those whose timeout has passed may stop.

const planDue = clock.Powering + 3 + clock.Timers + clock.Routine // the key is a site

// kind is the hosts of a pool that no job could tell apart.
type kind struct{ first, hosts int }

// sortIntoKinds gives each host its kind.
func (s *State) sortIntoKinds() {
	g := s.g
	for id := range g.Hosts {
		h, p := &g.Hosts[id], s.pool(g.Hosts[id].Site())
		at := slices.IndexFunc(p.kinds, func(k kind) bool { return interchangeable(g, h, &g.Hosts[k.first]) })
		if at < 0 {
			at, p.kinds = len(p.kinds), append(p.kinds, kind{first: id})
		}
		s.hosts[id].kind = at
		p.kinds[at].hosts++
	}
}

// interchangeable reports whether two hosts would have the same slots for any job.
func interchangeable(g *grid.Grid, h, o *grid.Host) bool {
	a, b := g.GroupOf(h), g.GroupOf(o)
	nodes, _ := g.NodesOf(h)
	others, _ := g.NodesOf(o)
	return h.Site() == o.Site() && *nodes == *others && a.MIPS == b.MIPS && a.GPUModel == b.GPUModel
}

// planning is what plans keep that a copy of the state can do without.
type planning struct {
	censuses index.Table[census] // by site
	layout   layout
	claims   []claim
	plans    []kindPlan
}

// kindPlan is what the plan under way has found for a kind.
type kindPlan struct {
	waking      time.Duration // the longest that a host that is resting or stopping takes to wake
	cycle       time.Duration // that the first whose timeout has passed takes to stop and wake again
	wanted      float64       // hosts that the claims would take of it, less those that ends have been found for
	running     float64       // the shares of its hosts that running jobs add up to
	unplanned   float64       // hosts for the queued jobs that are not laid out
	wake, spare int           // hosts that must wake, and that may stop
}

// Plan wakes and stops hosts where anything has changed, and reports whether it did. Call it when all that could be
// placed has been. Strict says that no job overtakes another.
func (s *State) Plan(jobs *backfill.State, strict bool) (changed bool) {
	for site := range s.pools {
		p, pool := &s.pools[site], s.g.Pool(site)
		if pool.QueueLen()+len(p.expired) > 0 && (p.planned != pool.Revision() || p.alarm <= s.g.Clock.Now) {
			changed = s.plan(site, jobs, strict) || changed
			s.g.Refresh()
			p.planned = pool.Revision()
		}
	}
	return changed
}

// expire follows the timeout of a host.
func (s *State) expire(h *grid.Host) {
	p := s.pool(h.Site())
	p.expired, p.alarm = append(p.expired, h.ID()), s.g.Clock.Now
}

func (s *State) plan(site int, jobs *backfill.State, strict bool) (changed bool) {
	g, p := s.g, &s.pools[site]
	p.expired = slices.DeleteFunc(p.expired, func(id int) bool { return !isEmpty(&g.Hosts[id]) || s.hosts[id].stops > g.Clock.Now })
	s.plans = slices.Grow(s.plans[:0], len(p.kinds))[:len(p.kinds)]
	for i := range s.plans {
		s.plans[i] = kindPlan{spare: len(p.expired)}
	}
	alarm := workload.Forever
	if g.Pool(site).QueueLen() > 0 && len(p.expired)+s.count(site).cold > 0 { // else no job waits, or no host could wake or stop
		s.layOut(site, jobs, strict)
		for i := range s.plans {
			alarm = min(alarm, s.settle(i))
		}
	}
	if alarm != workload.Forever && alarm != p.alarm {
		g.Clock.Schedule(alarm, planDue, int64(site))
	}
	p.alarm = alarm
	for i := range s.plans {
		changed = s.wake(site, i) || changed
	}
	staying := p.expired[:0]
	for _, id := range p.expired {
		if k := &s.plans[s.hosts[id].kind]; k.spare > 0 {
			k.spare--
			g.SetPower(&g.Hosts[id], s.hosts[id].rest)
		} else {
			staying = append(staying, id)
		}
	}
	changed, p.expired = changed || len(staying) < len(p.expired), staying
	return changed
}

// settle reads from the layout how many hosts of a kind must wake now, and how many may stop. It returns when more must wake.
func (s *State) settle(kind int) (alarm time.Duration) {
	k, now := &s.plans[kind], s.g.Clock.Now
	var lacking, freeThen float64
	leastFree := math.Inf(1)
	alarm = workload.Forever
	for i, at := range s.layout.times {
		stock := s.layout.step(i)[kind]
		awake := stock.free - stock.cold
		if at <= now+k.waking {
			lacking, freeThen = max(lacking, -awake), awake
		} else if -awake > math.Ceil(lacking-rounding)+rounding {
			alarm = min(alarm, at-k.waking)
		}
		if at <= now+k.cycle {
			leastFree = min(leastFree, awake)
		}
	}
	k.wake, k.spare = int(math.Ceil(max(lacking, k.unplanned-freeThen)-rounding)), int(math.Floor(leastFree-k.unplanned+rounding))
	return alarm
}

// wake wakes as many resting hosts of a kind as the plan says, the lowest-numbered first, and reports whether there were any.
func (s *State) wake(site, kind int) bool {
	if s.plans[kind].wake <= 0 {
		return false
	}
	c, pool := &s.censuses[site], s.g.Pool(site)
	hosts := min(s.plans[kind].wake, c.kinds[kind].hosts[resting])
	for at, left := s.g.Hosts[s.pools[site].kinds[kind].first].Candidate(), hosts; left > 0; at++ {
		at = c.resting.Next(at)
		if h := pool.Host(at); s.hosts[h.ID()].kind == kind {
			s.g.SetPower(h, power.On)
			left--
		}
	}
	return hosts > 0
}
