package recovery

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// planReview arranges the next look for faster hosts, if the grid has any.
func (s *Sentinel) planReview(w *agent.World) {
	differs := func(g setup.HostGroup) bool { return g.MIPS != w.GroupOf(&w.Hosts()[0]).MIPS }
	if s.ReviewEvery != units.Never && s.SnapshotEvery != Off &&
		slices.ContainsFunc(w.Setup().Sites, func(site setup.Site) bool { return slices.ContainsFunc(site.Hosts, differs) }) {
		w.Routinely(time.Duration(s.ReviewEvery), reviewDue.of(0, 0))
	}
}

// spares is the idle hosts of one group.
type spares []*env.Host

// idleHosts leaves out those that a queued job may be waiting for.
func idleHosts(w *agent.World) (groups []spares) {
	for i := range w.Hosts() {
		h := &w.Hosts()[i]
		if !h.Empty() || h.State() == power.Failed || w.Pool(h.Site()).QueueLen() > 0 {
			continue
		}
		at := slices.IndexFunc(groups, func(g spares) bool { return g[0].Group() == h.Group() && g[0].Site() == h.Site() })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], h)
	}
	return groups
}

func (s *Sentinel) review(w *agent.World) {
	s.planReview(w)
	idle, fastest := idleHosts(w), int64(0)
	for _, g := range idle {
		fastest = max(fastest, w.GroupOf(g[0]).MIPS)
	}
	var runners []runner
	for id := range s.teams {
		t := &s.teams[id]
		if !t.live || t.pace >= fastest || t.resource.dead {
			continue
		}
		if runners = s.runners(w, w.VM(grid.VMID(id)), runners[:0]); len(runners) > 0 {
			t.pace = math.MaxInt64
			for _, r := range runners {
				t.pace = min(t.pace, w.GroupOf(hostOf(w, r.vm)).MIPS)
			}
			s.hasten(w, runners, idle)
		}
	}
}

// runner is a process that might move.
type runner struct {
	vm    *env.VM
	left  time.Duration
	group int // of the spare host that it would take
}

// runners appends a job's processes, the one that will end last first. It gives none unless all are
// running, and declare their work.
func (s *Sentinel) runners(w *agent.World, whole *env.VM, list []runner) []runner {
	for vm := range members(w, whole) {
		if !vm.Movable() || vm.Work() == 0 || s.processes[vm.ID()].phase != running {
			return list[:0]
		}
		list = append(list, runner{vm: vm, left: remaining(w, vm, w.RunTime(vm))})
	}
	slices.SortStableFunc(list, func(a, b runner) int { return cmp.Compare(b.left, a.left) })
	return list
}

func remaining(w *agent.World, vm *env.VM, runTime time.Duration) time.Duration {
	return time.Duration((1 - w.Progress(vm)) * float64(runTime))
}

// hasten moves as many of a job's slowest processes as makes it end soonest. Each move is counted at
// twice its time, so that a job does not move for a gain that is lost in the estimate.
func (s *Sentinel) hasten(w *agent.World, runners []runner, idle []spares) {
	taken, moves, soonest := make([]int, len(idle)), 0, runners[0].left
	var moved time.Duration // when the last of those that move would end
	for i := range runners {
		r := &runners[i]
		ends := r.left
		for group, hosts := range idle {
			if taken[group] == len(hosts) {
				continue
			}
			if h := hosts[taken[group]]; w.GroupOf(h).MIPS > w.GroupOf(hostOf(w, r.vm)).MIPS && w.Pool(h.Site()).Fits(r.vm, h.Candidate()) {
				if there := remaining(w, r.vm, w.RunTimeOn(r.vm, h)) + 2*s.moveTime(w, r.vm, h); there < ends {
					ends, r.group = there, group
				}
			}
		}
		if ends == r.left {
			break
		}
		taken[r.group]++
		moved = max(moved, ends)
		if ends = moved; i+1 < len(runners) {
			ends = max(moved, runners[i+1].left)
		}
		if ends < soonest {
			moves, soonest = i+1, ends
		}
	}
	for _, r := range runners[:moves] {
		if s.save(w, r.vm) {
			s.processes[r.vm.ID()].moveTo, idle[r.group] = idle[r.group][0].ID(), idle[r.group][1:]
		}
	}
}

func (s *Sentinel) moveTime(w *agent.World, vm *env.VM, to *env.Host) time.Duration {
	takes := s.transferTime(w, vm, hostOf(w, vm)) + w.Setup().VMs.Boot + time.Duration(s.Spawn) + s.transferTime(w, vm, to)
	if !to.On() {
		takes += w.GroupOf(to).Power.Rest(to.State()).Wake.Time
	}
	return takes
}
