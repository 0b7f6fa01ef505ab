package powering

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Under planned power a job starts only on hosts that are awake, so it holds none while others wake. After each
// instant the first jobs of a queue are laid out in time, each as early as it fits without delaying those before
// it. That layout says how many hosts of each kind must wake now, and how many of those whose timeout has passed may stop.

const planDue = clock.Powering + 3 + clock.Timers + clock.Routine // the key is a site

// plannedJobs is how many jobs of a queue are laid out. Hosts are woken at once for those behind them.
const plannedJobs = 32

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

// planning is the scratch of a plan.
type planning struct {
	layout layout
	claim  claim
	plans  []kindPlan
	waking []*grid.Host
}

// kindPlan is what the plan under way has found for a kind.
type kindPlan struct {
	resting       []*grid.Host
	waking        time.Duration // the longest that one of those, or one that is stopping, takes to wake
	cycle         time.Duration // that the first whose timeout has passed takes to stop and wake again
	held, running float64       // hosts that hold jobs, and the shares that those jobs add up to
	unplanned     float64       // hosts for the queued jobs that are not laid out
	spare         int           // hosts that may stop
}

// Plan wakes and stops hosts where anything has changed, and reports whether it did. Call it when all that could be
// placed has been. Strict says that no job overtakes another.
func (s *State) Plan(jobs *backfill.State, strict bool) (changed bool) {
	for site := range s.pools {
		p, pool := &s.pools[site], s.g.Pool(site)
		if pool.QueueLen()+len(p.expired) > 0 && (p.planned != pool.Changes() || p.alarm <= s.g.Clock.Now) {
			changed = s.plan(site, jobs, strict) || changed
			s.g.Refresh()
			p.planned = pool.Changes()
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
		s.plans[i] = kindPlan{resting: s.plans[i].resting[:0], spare: len(p.expired)}
	}
	alarm, waking := workload.Forever, s.waking[:0]
	if g.Pool(site).QueueLen() > 0 {
		s.outlook(site, jobs)
		s.layOutQueue(site, jobs, strict)
		for i := range s.plans {
			wake, at := s.needs(i)
			alarm, waking = min(alarm, at), append(waking, s.plans[i].resting[:wake]...)
		}
	}
	if alarm != workload.Forever && alarm != p.alarm {
		g.Clock.Schedule(alarm, planDue, int64(site))
	}
	p.alarm, s.waking = alarm, waking
	for _, h := range waking {
		g.SetPower(h, power.On)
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
	changed, p.expired = len(waking) > 0 || len(staying) < len(p.expired), staying
	return changed
}

// needs returns how many resting hosts of a kind must wake now, and when more must. It also settles how many may stop.
func (s *State) needs(kind int) (wake int, alarm time.Duration) {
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
	k.spare = int(math.Floor(leastFree - k.unplanned + rounding))
	return min(max(int(math.Ceil(max(lacking, k.unplanned-freeThen)-rounding)), 0), len(k.resting)), alarm
}

// outlook lays out the hosts of a pool as its running jobs leave them, and lists those that are at rest.
func (s *State) outlook(site int, jobs *backfill.State) {
	g, now := s.g, s.g.Clock.Now
	for _, id := range slices.Backward(s.pools[site].expired) {
		rest := g.GroupOf(&g.Hosts[id]).Power.Rest(s.hosts[id].rest)
		s.plans[s.hosts[id].kind].cycle = rest.Enter.Time + rest.Wake.Time
	}
	hosts, _ := g.HostsOf(site)
	for i := range hosts {
		h := &hosts[i]
		kind := s.hosts[h.ID()].kind
		switch k, state := &s.plans[kind], h.State(); {
		case state == power.Failed:
		case !h.Empty():
			k.held++
		case h.On():
			s.layout.note(change{h.ReadyAt(now), kind, stock{1, 0}})
		default:
			s.layout.note(change{h.ReadyAt(now), kind, stock{1, 1}})
			k.waking = max(k.waking, h.WakeTime())
			if state != power.Stopping {
				k.resting = append(k.resting, h)
			}
		}
	}
	s.noteEnds(site, jobs)
	s.layout.accumulate(now, len(s.plans))
}

// noteEnds adds to the layout the hosts that running jobs will leave. The gaps on those are not counted on before
// then. They come free with the jobs, in proportion.
func (s *State) noteEnds(site int, jobs *backfill.State) {
	g, l, first := s.g, &s.layout, len(s.layout.changes)
	add := func(vm *grid.VM, h *grid.Host, end time.Duration) {
		kind, share := s.hosts[h.ID()].kind, vm.Reserved().ShareOf(h.Limit())
		s.plans[kind].running += share
		if end > g.Clock.Now && end != workload.Forever { // nobody knows when a job ends that is past its estimate
			l.changes = append(l.changes, change{end, kind, stock{share, 0}})
		}
	}
	for _, r := range jobs.Running(site) {
		switch vm := g.Find(r.Ref); {
		case vm == nil:
		case len(s.plans) == 1:
			add(vm, g.Pool(site).Host(0), r.End)
		default:
			for holder := range jobs.Holders(vm) {
				if g.Pool(holder.Site()) == g.Pool(site) { // it may have fled from a failure
					add(holder, g.Pool(site).HostOf(holder), r.End)
				}
			}
		}
	}
	for i := first; i < len(l.changes); i++ {
		k := &s.plans[l.changes[i].kind]
		l.changes[i].free *= k.held / max(k.running, rounding)
	}
}

// layOutQueue adds the first jobs of a queue to the layout, beginning with the one that has a reservation. What the
// other jobs want, and those for which no time is free, is spread over the kinds that could serve them.
func (s *State) layOutQueue(site int, jobs *backfill.State, strict bool) {
	const mostSlots = 1 << 12 // so that the smallest job still counts for more than rounding
	g, pool, kinds, head := s.g, s.g.Pool(site), s.pools[site].kinds, jobs.Head(site)
	c, from, cpuLeft := &s.claim, 0, s.queuedCPU(site)
	add := func(vm *grid.VM) {
		cut := wide.CutOf(g, vm)
		c.length, c.slots = g.Setup.VMs.Boot+min(jobs.Estimate(vm), workload.Forever/2), c.slots[:0]
		c.pieces = slots{float64(cut.Larges), float64(cut.Pieces)}
		var all slots
		for i, k := range kinds {
			each := cut.SlotsIfEmpty(g, &g.Hosts[k.first], vm)
			c.slots = append(c.slots, slots{float64(min(each.Large, mostSlots)), float64(min(each.Any, mostSlots))})
			all.add(c.slots[i], float64(k.hosts))
		}
		at := s.layout.take(from, c)
		for i := 0; at < 0 && i < len(kinds); i++ {
			if c.slots[i].any > 0 {
				s.plans[i].unplanned += float64(kinds[i].hosts) * max(c.pieces.any/all.any, c.pieces.large/max(all.large, 1))
			}
		}
		if strict {
			from = max(from, at)
		}
		cpuLeft -= vm.Wants().CPU
	}
	if head != nil {
		add(head)
	}
	for place := range min(pool.QueueLen(), plannedJobs) {
		if vm := pool.Queued(place); vm != head {
			add(vm)
		}
	}
	if pool.QueueLen() > plannedJobs {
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
