package recovery

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/setup"
)

const mostCopies = 4

// keeper is a bookkeeper. A process sends its snapshots to its first, which copies them to the others
// while the process runs on.
type keeper struct {
	post
	held, awaited copyOf
}

// copyOf is one copy of a snapshot. The zero value is the start of the job.
type copyOf struct {
	share, bytes float64
	from         int           // while under way: the bookkeeper that sends it, or theProcess
	lands        time.Duration // while under way
}

const theProcess = -1

// holding is a copy that has landed, and where.
type holding struct {
	copyOf
	keeper, host int
}

// newest returns the best copy that a process's bookkeepers have now.
func (s *Sentinel) newest(w *agent.World, p *process) (best holding) {
	for i := range p.keepers[:s.Copies] {
		k := &p.keepers[i]
		if k.awaited.share > 0 && k.awaited.lands <= w.Now() {
			k.held, k.awaited = k.awaited, copyOf{}
		}
		if k.held.share > best.share {
			best = holding{k.held, i, k.host}
		}
	}
	return best
}

// replicate sends the newest copy to each bookkeeper that lacks it, and is not taking in another.
func (s *Sentinel) replicate(w *agent.World, p *process) {
	newest := s.newest(w, p)
	for i := range p.keepers[:s.Copies] {
		if k := &p.keepers[i]; k.host != nowhere && k.held.share < newest.share && k.awaited.lands == 0 {
			from := &w.Hosts()[newest.host]
			takes := s.send(w, &w.Hosts()[k.host], from, newest.bytes)
			k.awaited = copyOf{newest.share, newest.bytes, newest.keeper, w.Now() + takes + serve(w, from, takes)}
		}
	}
}

// bury follows the death of a bookkeeper, with what it held and what it was sending.
func (s *Sentinel) bury(w *agent.World, p *process, dead int) {
	s.newest(w, p)
	p.keepers[dead] = keeper{post: post{host: nowhere, dead: true}}
	for i := range p.keepers {
		if k := &p.keepers[i]; k.awaited.from == dead {
			k.awaited = copyOf{}
		}
	}
}

// forget drops the snapshots of a process that begins again.
func (p *process) forget() {
	p.saved = 0
	for i := range p.keepers {
		p.keepers[i].held, p.keepers[i].awaited = copyOf{}, copyOf{}
	}
}

// staff gives a process all its bookkeepers, as far as there are hosts. One that the process has moved
// in with, or has left at another site, moves too, and takes its copy along.
func (s *Sentinel) staff(w *agent.World, vm *env.VM) {
	p, own := &s.processes[vm.ID()], hostOf(w, vm)
	for i := range p.keepers[:s.Copies] {
		k := &p.keepers[i]
		if k.host == nowhere || k.host == own.ID() || w.Hosts()[k.host].Site() != keeperSite(w, vm, i) {
			s.hire(w, vm, i)
		}
	}
}

// keeperSite keeps copies near, but for one at the next site if whole sites can fail.
func keeperSite(w *agent.World, vm *env.VM, nth int) int {
	f := &w.Setup().Faults
	if nth == 1 && (f.Site.MTBF > 0 || slices.ContainsFunc(f.Outages, func(o setup.Outage) bool { return o.Host == setup.WholeSite })) {
		return (vm.Site() + 1) % w.Sites()
	}
	return vm.Site()
}

func (s *Sentinel) hire(w *agent.World, vm *env.VM, nth int) {
	p, site := &s.processes[vm.ID()], keeperSite(w, vm, nth)
	k, own := &p.keepers[nth], hostOf(w, vm).ID()
	to := s.pick(w, site, func(host int) bool {
		return host == own || slices.ContainsFunc(p.keepers[:], func(other keeper) bool { return other.host == host })
	})
	if to == nowhere || k.host != nowhere && k.host != own && w.Hosts()[to].Site() != site {
		return // it is as well off where it is
	}
	if k.held.share > 0 {
		s.send(w, &w.Hosts()[to], &w.Hosts()[k.host], k.held.bytes)
	}
	s.lodge(&k.post, p.team, to)
}

// send returns how long bytes take between a bookkeeper's host and another, and bills the former.
// Transfers take turns at its network port.
func (s *Sentinel) send(w *agent.World, keeper, other *env.Host, bytes float64) time.Duration {
	takes, busy := pathBetween(w, keeper, other).Time(1, int64(bytes)), &s.busy[keeper.ID()]
	*busy = max(*busy, w.Now()) + pathBetween(w, keeper, keeper).Time(0, int64(bytes))
	return max(takes, *busy-w.Now()) + serve(w, keeper, takes)
}

// serve bills a bookkeeper's host for one busy core. A host that is not on keeps snapshots on its disk,
// and is woken just for this: serve returns how long that takes.
func serve(w *agent.World, h *env.Host, d time.Duration) (waking time.Duration) {
	core := int64(float64(h.Capacity().CPU) / max(w.GroupOf(h).Cores, 1))
	joules := h.AddedWatts(core) * d.Seconds()
	if !h.On() {
		rest := w.GroupOf(h).Power.Rest(h.State())
		joules, waking = joules+rest.Wake.Joules+rest.Enter.Joules, rest.Wake.Time
	}
	w.Charge(h, max(joules, 0))
	return waking
}

// pathBetween limits the path between two hosts' sites to what their ports carry.
func pathBetween(w *agent.World, a, b *env.Host) setup.Path {
	path := w.Path(a.Site(), b.Site())
	for _, port := range [...]int64{a.Capacity().Network, b.Capacity().Network} {
		if port > 0 {
			path.Bandwidth = min(path.Bandwidth, float64(port))
		}
	}
	return path
}
