package powering

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/backfill"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Under planned power a job starts only on hosts that are awake, so it holds none while others wake. After each
// instant the first jobs of a queue are laid out in time, each as early as it fits without delaying those before
// it. That layout says how many hosts must wake now, and how many of those whose timeout has passed may stop.
// It counts in hosts, so those of a pool must be alike.

const planDue = clock.Powering + 3 + clock.Timers + clock.Routine // the key is a site

// plannedJobs is how many jobs of a queue are laid out. Hosts are woken at once for those behind them.
const plannedJobs = 32

// rounding is more than the error in a sum of shares of hosts.
const rounding = 1e-6

// step is the hosts that no job is expected to hold, from a time until the next step.
type step struct {
	at         time.Duration
	free, cold float64 // The cold ones are those of the free that have yet to be woken.
}

// layout is the steps of a pool, in order of time.
type layout []step

// CanPlan returns why power cannot be planned on a grid, whose sites may be joined into one pool, or nil.
func CanPlan(s *setup.Grid, onePool bool) error {
	for _, site := range s.Sites {
		first := &site.Hosts[0]
		if onePool {
			first = &s.Sites[0].Hosts[0]
		}
		for i := range site.Hosts {
			h := &site.Hosts[i]
			if h.Cores != first.Cores || h.MIPS != first.MIPS || h.Memory != first.Memory || h.Network != first.Network {
				return errors.New("planned power counts hosts, so those that serve one queue must have the same cores, speed, memory and network; " +
					"give each kind a site of its own, or use timeout")
			}
		}
	}
	return nil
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
	wake, spare, alarm := 0, len(p.expired), workload.Forever
	if g.Pool(site).QueueLen() > 0 {
		wake, spare, alarm = s.needs(site, jobs, strict)
	}
	if alarm != workload.Forever && alarm != p.alarm {
		g.Clock.Schedule(alarm, planDue, int64(site))
	}
	p.alarm = alarm
	for _, h := range s.resting[:max(min(wake, len(s.resting)), 0)] {
		g.SetPower(h, power.On)
		changed = true
	}
	spare = max(min(spare, len(p.expired)), 0)
	for _, id := range p.expired[:spare] {
		g.SetPower(&g.Hosts[id], s.hosts[id].rest)
	}
	p.expired = slices.Delete(p.expired, 0, spare)
	return changed || spare > 0
}

// needs returns how many hosts of a pool must wake now, how many idle ones may stop, and when more must wake.
func (s *State) needs(site int, jobs *backfill.State, strict bool) (wake, spare int, alarm time.Duration) {
	now, cycle := s.g.Clock.Now, time.Duration(0) // the time that a host takes to stop and wake again
	if expired := s.pools[site].expired; len(expired) > 0 {
		rest := s.g.GroupOf(&s.g.Hosts[expired[0]]).Power.Rest(s.hosts[expired[0]].rest)
		cycle = rest.Enter.Time + rest.Wake.Time
	}
	waking := s.outlook(site, jobs)
	unplanned := s.layOutQueue(site, jobs, strict)
	var lacking, freeThen float64
	leastFree := math.Inf(1)
	alarm = workload.Forever
	for _, step := range s.layout {
		awake := step.free - step.cold
		if step.at <= now+waking {
			lacking, freeThen = max(lacking, -awake), awake
		} else if -awake > math.Ceil(lacking-rounding)+rounding {
			alarm = min(alarm, step.at-waking)
		}
		if step.at <= now+cycle {
			leastFree = min(leastFree, awake)
		}
	}
	return int(math.Ceil(max(lacking, unplanned-freeThen) - rounding)), int(math.Floor(leastFree - unplanned + rounding)), alarm
}

// outlook lays out the hosts of a pool as its running jobs leave them, and lists those that are at rest. It returns
// the longest that one of those, or one that is stopping, takes to wake.
func (s *State) outlook(site int, jobs *backfill.State) (waking time.Duration) {
	g, pool, now := s.g, s.g.Pool(site), s.g.Clock.Now
	s.resting, s.layout = s.resting[:0], append(s.layout[:0], step{at: now})
	add := func(next step) {
		if last := &s.layout[len(s.layout)-1]; last.at == next.at {
			last.free, last.cold = last.free+next.free, last.cold+next.cold
		} else {
			s.layout = append(s.layout, next)
		}
	}
	var held float64
	hosts := g.HostsOf(pool)
	for i := range hosts {
		h := &hosts[i]
		switch state := h.State(); {
		case state == power.Failed:
		case !h.Empty():
			held++
		case state == power.On:
			s.layout[0].free++
		case h.On():
			add(step{h.ReadyAt(now), 1, 0})
		default:
			add(step{h.ReadyAt(now), 1, 1})
			waking = max(waking, h.WakeTime())
			if state != power.Stopping {
				s.resting = append(s.resting, h)
			}
		}
	}
	// The gaps on hosts that hold jobs are not counted on. They come free with the jobs, in proportion.
	first, limit, all := len(s.layout), pool.Host(0).Limit(), 0.0
	for _, r := range jobs.Running(site) {
		if vm := g.Find(r.Ref); vm != nil {
			share := vm.Reserved().ShareOf(limit)
			all += share
			if r.End > now && r.End != workload.Forever { // nobody knows when a job ends that is past its estimate
				s.layout = append(s.layout, step{r.End, share, 0})
			}
		}
	}
	for i := first; i < len(s.layout); i++ {
		s.layout[i].free *= held / max(all, rounding)
	}
	s.layout.accumulate()
	return waking
}

// accumulate turns changes in any order into steps.
func (l *layout) accumulate() {
	slices.SortFunc(*l, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	steps := (*l)[:1]
	for _, change := range (*l)[1:] {
		last := &steps[len(steps)-1]
		next := step{change.at, last.free + change.free, last.cold + change.cold}
		if next.at == last.at {
			*last = next
		} else {
			steps = append(steps, next)
		}
	}
	*l = steps
}

// layOutQueue adds the first jobs of a queue to the layout, beginning with the one that has a reservation. It returns
// the hosts that the jobs want which it has not added.
func (s *State) layOutQueue(site int, jobs *backfill.State, strict bool) (unplanned float64) {
	g, pool, head := s.g, s.g.Pool(site), jobs.Head(site)
	limit, from, cpuLeft := pool.Host(0).Limit(), 0, pool.QueuedCPU()
	add := func(vm *grid.VM) {
		// A job's share is rounded up to where a whole number of its like fill a host.
		hosts := float64(pool.Width(vm)) / max(math.Floor(1/max(vm.Reserved().ShareOf(limit), rounding)+rounding), 1)
		at := s.layout.take(from, hosts, g.Setup.VMs.Boot+min(jobs.Estimate(vm), workload.Forever/2))
		if at < 0 {
			unplanned += hosts
		} else if strict {
			from = at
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
		unplanned += float64(cpuLeft) / float64(limit.CPU)
	}
	return unplanned
}

// take gives a job hosts for a length of time, at the first step from a given one on at which they are free for so
// long. It returns that step, or -1 if there is none.
func (l *layout) take(first int, hosts float64, length time.Duration) int {
	steps, end := *l, first
	for ; first < len(steps) && end < len(steps) && (end == first || steps[end].at-steps[first].at < length); end++ {
		if steps[end].free < hosts-rounding {
			first = end + 1
		}
	}
	if first == len(steps) {
		return -1
	}
	until := workload.After(steps[first].at, length)
	if end == len(steps) || steps[end].at > until {
		steps = slices.Insert(steps, end, step{until, steps[end-1].free, steps[end-1].cold})
	}
	for i := first; i < end; i++ {
		steps[i].free -= hosts
	}
	*l = steps
	return first
}
