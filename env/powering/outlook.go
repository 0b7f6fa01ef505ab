package powering

import (
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
)

// This file fills a layout from a pool: with the hosts that are free or will be, and with the first jobs of its queue.

// plannedJobs is how many jobs of a queue are laid out. Hosts are woken at once for those behind them.
const plannedJobs = 32

// layOut makes the layout of a pool whose census is up to date. What the jobs want that are not in it, because they are too
// far back or no time is free for them, is spread over the kinds that could serve them.
func (s *State) layOut(site int, jobs *backfill.State, strict bool) {
	g, kinds := s.g, s.pools[site].kinds
	cpuLeft := s.queuedCPU(site) - s.listClaims(site, jobs)
	s.noteEmptyHosts(site)
	s.noteEnds(site, jobs)
	s.layout.accumulate(g.Clock.Now, len(kinds))
	from := 0
	for i := range s.claims {
		c := &s.claims[i]
		if at := s.layout.take(from, c); at < 0 {
			s.spread(kinds, c)
		} else if strict {
			from = at
		}
	}
	if g.Pool(site).QueueLen() > plannedJobs {
		var cpu float64
		for _, k := range kinds {
			cpu += float64(k.hosts) * float64(g.Hosts[k.first].Limit().CPU)
		}
		for i, k := range kinds {
			s.plans[i].unplanned += float64(k.hosts) * float64(cpuLeft) / cpu
		}
	}
}

// queuedCPU returns what all the jobs in the queue of a site's pool want.
func (s *State) queuedCPU(site int) (cpu int64) {
	hosts, _ := s.g.HostsOf(site)
	for i := hosts[0].Site(); i <= hosts[len(hosts)-1].Site(); i++ {
		cpu += s.g.Sites[i].Queued.CPU
	}
	return cpu
}

// spread counts a claim as unplanned.
func (s *State) spread(kinds []kind, c *claim) {
	var all slots
	for i, k := range kinds {
		all.add(c.slots[i], float64(k.hosts))
	}
	for i, k := range kinds {
		if c.slots[i].any > 0 {
			s.plans[i].unplanned += float64(k.hosts) * max(c.pieces.any/all.any, c.pieces.large/max(all.large, 1))
		}
	}
}

// listClaims lists those of the first jobs of a queue, beginning with the one that has a reservation. It returns the CPU that they want.
func (s *State) listClaims(site int, jobs *backfill.State) (cpu int64) {
	const mostSlots = 1 << 12 // so that the smallest job still counts for more than rounding
	g, pool, head := s.g, s.g.Pool(site), jobs.Head(site)
	s.claims = slices.Grow(s.claims[:0], plannedJobs+1)
	add := func(vm *grid.VM) {
		s.claims = s.claims[:len(s.claims)+1]
		c, cut := &s.claims[len(s.claims)-1], wide.CutOf(g, vm)
		c.length, c.slots = g.Setup.VMs.Boot+min(jobs.Estimate(vm), workload.Forever/2), c.slots[:0]
		c.pieces = slots{float64(cut.Larges), float64(cut.Pieces)}
		for i, k := range s.pools[site].kinds {
			each := cut.SlotsIfEmpty(g, &g.Hosts[k.first], vm)
			c.slots = append(c.slots, slots{float64(min(each.Large, mostSlots)), float64(min(each.Any, mostSlots))})
			if each.Any > 0 {
				s.plans[i].wanted += c.pieces.any / c.slots[i].any
			}
		}
		cpu += vm.Wants().CPU
	}
	if head != nil {
		add(head)
	}
	for place := range min(pool.QueueLen(), plannedJobs) {
		if vm := pool.Queued(place); vm != head {
			add(vm)
		}
	}
	return cpu
}

// noteEmptyHosts adds them to the layout, each from when it could run a job.
func (s *State) noteEmptyHosts(site int) {
	g, c, now := s.g, &s.censuses[site], s.g.Clock.Now
	for _, id := range slices.Backward(s.pools[site].expired) {
		rest := g.GroupOf(&g.Hosts[id]).Power.Rest(s.hosts[id].rest)
		s.plans[s.hosts[id].kind].cycle = rest.Enter.Time + rest.Wake.Time
	}
	noteCold := func(kind, hosts int, ready, wake time.Duration) {
		s.layout.note(change{ready, kind, stock{float64(hosts), float64(hosts)}})
		s.plans[kind].waking = max(s.plans[kind].waking, wake)
	}
	for kind := range c.kinds {
		s.layout.note(change{now, kind, stock{free: float64(c.kinds[kind].hosts[idle])}})
		for _, alike := range c.kinds[kind].sleepers {
			if alike.hosts > 0 {
				noteCold(kind, alike.hosts, now+alike.wake, alike.wake)
			}
		}
	}
	for at := range c.changing.All() {
		if h := g.Pool(site).Host(at); h.On() {
			s.layout.note(change{h.ReadyAt(now), s.hosts[h.ID()].kind, stock{free: 1}})
		} else {
			noteCold(s.hosts[h.ID()].kind, 1, h.ReadyAt(now), h.WakeTime())
		}
	}
}

// noteEnds adds to the layout the hosts that running jobs will leave. The gaps on those are not counted on before
// then. They come free with the jobs, in proportion.
//
// Once each kind has gained enough for all the claims, later ends change nothing but the hosts that are free when one
// that wakes now is ready. So the layout has about as many steps in a pool of any size.
func (s *State) noteEnds(site int, jobs *backfill.State) {
	counts, running, now := s.censuses[site].kinds, jobs.Running(site), s.g.Clock.Now
	if s.g.Setup.Faults.Any() { // A job that has lost its hosts is still among the running, though the census does not see it.
		for _, r := range running {
			s.eachShare(site, jobs, r, func(kind int, share float64) { s.plans[kind].running += share })
		}
	} else {
		for i := range s.plans {
			s.plans[i].running = float64(counts[i].shares) / shareSteps
		}
	}
	short, ready := 0, now // the kinds that have yet to gain enough, and when any host could be awake
	for _, k := range s.plans {
		ready = max(ready, now+k.waking)
		if k.wanted > 0 && k.running > 0 {
			short++
		}
	}
	overdue := sort.Search(len(running), func(i int) bool { return running[i].End > now }) // nobody knows when these end
	for _, r := range running[overdue:] {
		if r.End == workload.Forever || short == 0 && r.End > ready {
			return
		}
		s.eachShare(site, jobs, r, func(kind int, share float64) {
			k, end := &s.plans[kind], r.End
			hosts := share * (float64(counts[kind].hosts[held]) / max(k.running, rounding))
			if short == 0 {
				end = max(end, now+k.waking)
			} else if k.wanted > 0 && k.wanted <= hosts {
				short--
			}
			k.wanted -= hosts
			s.layout.note(change{end, kind, stock{free: hosts}})
		})
	}
}

// eachShare tells of the shares of hosts that a running job holds in a site's pool.
func (s *State) eachShare(site int, jobs *backfill.State, r backfill.Running, tell func(kind int, share float64)) {
	switch vm, pool := s.g.Find(r.Ref), s.g.Pool(site); {
	case vm == nil:
	case len(s.plans) == 1 && jobs.HoldsItsSize(vm):
		tell(0, vm.Reserved().ShareOf(pool.Host(0).Limit()))
	default:
		for holder := range jobs.Holders(vm) {
			if s.g.Pool(holder.Site()) == pool { // it may have fled from a failure
				h := pool.HostOf(holder)
				tell(s.hosts[h.ID()].kind, holder.Reserved().ShareOf(h.Limit()))
			}
		}
	}
}
