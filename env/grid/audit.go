package grid

import (
	"errors"
	"fmt"
	"slices"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// Audit works out from scratch what the grid keeps up to date piece by piece, and returns what does not
// agree. Claimed is the room that moving VMs hold on each node, as a negative amount; it may be nil. Audit is
// for tests: it visits every host and VM.
func (g *Grid) Audit(claimed numa.Room) error {
	var draw power.Nanowatts
	for i := range g.Hosts {
		draw += power.FromWatts(g.Hosts[i].Watts() * g.Hosts[i].PUE())
	}
	return errors.Join(g.auditRoom(claimed), g.auditVMs(), g.Ledger.Audit(draw))
}

// auditRoom checks that each node's free room is its limit less all reservations, and that the index knows it.
func (g *Grid) auditRoom(claimed numa.Room) error {
	taken := append(slices.Clone(claimed), make(numa.Room, len(g.Room)-len(claimed))...)
	for vm := range g.VMs() {
		if vm.resident {
			taken.Change(vm.seat, Resources{}, vm.reserved)
		}
	}
	for node, free := range g.Room {
		h := &g.Hosts[g.hostOf[node]]
		switch p := g.Pool(h.Site()); {
		case free != h.group.nodes.Limit.Plus(taken[node]):
			return fmt.Errorf("host %d has %v free, but its VMs leave %v", h.id, free, h.group.nodes.Limit.Plus(taken[node]))
		case h.state != power.Failed && p.capacity.Next(node-p.firstNode, p.capacity.Key(g.offer(h, int32(node))), h.on, !h.on) != node-p.firstNode:
			return fmt.Errorf("the index has lost host %d", h.id)
		}
	}
	return nil
}

// auditVMs checks that each VM is in exactly one place, and that the books balance.
func (g *Grid) auditVMs() error {
	places := map[VMID]int{}
	for i := range g.Hosts {
		h, gpus := g.Hosts[i], gpu.New(g.Hosts[i].group.GPUs)
		for vm := range g.Pool(h.Site()).Residents(&h) {
			places[vm.id]++
			if !gpus.Fits(vm.reserved.GPU, vm.seat.GPUs) {
				return fmt.Errorf("job %d has no room on its GPUs", vm.JobID())
			}
			gpus = gpus.Without(vm.reserved.GPU, vm.seat.GPUs)
			used, load := g.loadOf(vm)
			h.residents, h.demanded, h.load = h.residents-1, h.demanded-used, h.load-load
		}
		if h.residents != 0 || h.load != 0 || h.demanded != 0 || gpus != g.Pool(h.Site()).GPUs(&h) || !h.on && !g.Hosts[i].Empty() {
			return fmt.Errorf("host %d, which is %v, does not add up to its VMs", i, h.state)
		}
	}
	movable := 0
	for i := range g.pools {
		for _, id := range g.pools[i].queue.Items() {
			places[id]++
		}
		movable += g.pools[i].movable
	}
	var waiting, running, inherited float64
	for vm := range g.VMs() {
		if vm.Movable() {
			movable--
		}
		placed := vm.state == workload.Queued || vm.state == workload.Booting || vm.state == workload.Idle || vm.state == workload.Busy && vm.seat.Host != none
		if placed && places[vm.id] != 1 || !placed && places[vm.id] != 0 {
			return fmt.Errorf("job %d, in state %d, is in %d places", vm.JobID(), vm.state, places[vm.id])
		}
		switch {
		case vm.parent != none || vm.state == workload.Idle:
			continue
		case vm.state.Waiting():
			waiting++
		default:
			running++
		}
		if vm.Arrival() < g.Ledger.Since {
			inherited++
		}
	}
	a := g.Ledger.Grid()
	gone := a.Count(ledger.JobsCompleted) + a.Count(ledger.JobsUnfit) + a.Count(ledger.JobsRefused) + a.Count(ledger.JobsExpired)
	if movable != 0 || waiting != a.Level(ledger.JobsWaiting) || running != a.Level(ledger.JobsRunning) || a.Count(ledger.JobsArrived) != gone+waiting+running-inherited {
		return fmt.Errorf("the books do not balance: %g arrived, %g gone, %g waiting (booked %g), %g running (booked %g), %d too many movable",
			a.Count(ledger.JobsArrived), gone, waiting, a.Level(ledger.JobsWaiting), running, a.Level(ledger.JobsRunning), movable)
	}
	return nil
}
