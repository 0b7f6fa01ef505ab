package grid

import (
	"errors"
	"fmt"
	"math"

	"github.com/joulegym/joulegym/power"
)

// Audit works out from scratch what the grid keeps up to date piece by piece, and returns what does not
// agree. It is for tests: it visits every host and VM.
func (g *Grid) Audit() error {
	return errors.Join(g.auditRoom(), g.auditVMs(), g.auditPower())
}

// auditRoom checks that each node's free room is its limit less all claims, and that what is really
// there never passes the limit.
func (g *Grid) auditRoom() error {
	claimed, present := make([]Resources, len(g.nodes)), make([]Resources, len(g.nodes))
	add := func(sums []Resources, at seat, size Resources) {
		first, n := at.node, int32(1)
		if h := &g.hosts[at.host]; at.node == allNodes {
			first, n = h.firstNode, h.kind.nodes
		}
		for i := first; i < first+n; i++ {
			sums[i] = sums[i].Plus(divide(size, int64(n)))
		}
	}
	for vm := range g.VMs() {
		if vm.resident {
			add(claimed, vm.seat, vm.reserved)
		}
		if vm.resident && (!vm.moving || vm.state == Busy) {
			add(present, vm.seat, vm.reserved)
		}
		if m := g.migrations.active[vm.id]; vm.moving && vm.state == Busy {
			if add(claimed, m.to, m.size); m.lands > 0 {
				add(present, m.to, m.size)
			}
		}
	}
	for i, n := range g.nodes {
		h := &g.hosts[n.host]
		if g.config.Overcommit.ByUse {
			present[i].CPU = 0
		}
		switch p := g.Pool(h.Site()); {
		case n.free != h.kind.nodeLimit.Minus(claimed[i]):
			return fmt.Errorf("host %d has %v free, but its VMs claim %v", h.id, n.free, claimed[i])
		case !h.kind.nodeLimit.Covers(present[i]):
			return fmt.Errorf("host %d holds %v, past its limit", h.id, present[i])
		case h.state != power.Failed && p.rooms.next(i-p.firstNode, p.rooms.key(n.free), AllHosts) != i-p.firstNode:
			return fmt.Errorf("the index has lost host %d", h.id)
		}
	}
	return nil
}

// auditVMs checks that each VM is in exactly one place, and that the books balance.
func (g *Grid) auditVMs() error {
	places := map[VMID]int{}
	for i := range g.hosts {
		tally := g.hosts[i]
		for vm := range g.Residents(&g.hosts[i]) {
			places[vm.id]++
			tally.residents--
			g.carry(&tally, vm, -1)
		}
		if tally.residents != 0 || tally.load != 0 || tally.demanded != 0 || !tally.on && !g.hosts[i].Empty() {
			return fmt.Errorf("host %d, which is %v, does not add up to its VMs", i, tally.state)
		}
	}
	for i := range g.pools {
		for _, id := range g.pools[i].queue.Items() {
			places[id]++
		}
	}
	var waiting, running, inherited float64
	movable := map[*Pool]int{}
	for vm := range g.VMs() {
		if vm.Movable() {
			movable[g.Pool(vm.Site())]++
		}
		want := 0
		if vm.state == Queued || vm.state == Booting || vm.state == Idle || vm.state == Busy && g.apps[vm.id] == nil {
			want = 1
		}
		if places[vm.id] != want {
			return fmt.Errorf("job %d, in state %d, is in %d places", vm.JobID(), vm.state, places[vm.id])
		}
		if vm.parent == none && vm.inherited && vm.state != Idle {
			inherited++
		}
		if vm.parent == none && vm.state.Waiting() {
			waiting++
		} else if vm.parent == none && vm.state.Running() {
			running++
		}
	}
	for i := range g.pools {
		if p := &g.pools[i]; p.movable != movable[p] {
			return fmt.Errorf("pool %d counts %d movable VMs, but has %d", i, p.movable, movable[p])
		}
	}
	a := g.Account()
	gone := a.Count(JobsCompleted) + a.Count(JobsUnfit) + a.Count(JobsRefused) + a.Count(JobsExpired)
	if waiting != a.Level(JobsWaiting) || running != a.Level(JobsRunning) || a.Count(JobsArrived) != gone+waiting+running-inherited {
		return fmt.Errorf("the books do not balance: %g arrived, %g gone, %g waiting (booked %g), %g running (booked %g)",
			a.Count(JobsArrived), gone, waiting, a.Level(JobsWaiting), running, a.Level(JobsRunning))
	}
	return nil
}

// auditPower checks that the grid draws what its hosts do, and that its energy is that of its sites, and
// that of its types of host.
func (g *Grid) auditPower() error {
	var draw power.Nanowatts
	for i := range g.hosts {
		draw += power.FromWatts(g.hosts[i].Watts() * g.hosts[i].kind.pue)
	}
	var bySite, byType float64
	for i := range g.sites {
		bySite += g.sites[i].account.Joules()
	}
	for _, t := range g.ledger.types {
		byType += t.Joules(g.clock.now)
	}
	a := g.Account()
	if tolerance := 1e-9 * a.Joules(); a.Watts() != draw.Watts() || math.Abs(bySite-a.Joules()) > tolerance || math.Abs(byType-a.Joules()) > tolerance {
		return fmt.Errorf("the grid draws %g W and has used %g J, but its hosts draw %g W, its sites used %g J and its host types %g J",
			a.Watts(), a.Joules(), draw.Watts(), bySite, byType)
	}
	return nil
}
