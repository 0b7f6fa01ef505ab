package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/power"
)

// Host is a physical server.
type Host struct {
	group *group
	level *power.Level // at which it runs
	free  Resources
	load  int64 // CPU asked of it, overhead included

	id        int32
	firstNode int32 // in the grid
	candidate int32 // of its first node, in its pool
	first     VMID  // heads the list of its residents
	residents int32
	busy      int32 // those of them that run a job
	inbound   int32 // VMs that hold room here while they move in

	status
	use
	gpuWatts float64
	rate     float64 // the share of full speed at which its VMs run

	since   time.Duration // when it last became empty
	changes time.Duration // when its change of state ends
	booked  ledger.Entry
}

// status is a host's power state, and its flags.
type status struct {
	on          bool // on, or on its way there
	state       power.State
	rest        power.State // where it goes or has come from when not on
	wanting     bool        // a resident has less than it wants
	listedEmpty bool        // its pool counts it as empty
	marks       marks
}

// use is what the running jobs of a host add up to.
type use struct {
	demanded, series int64   // CPU that they use, and that of those that keep to the grid's time
	memory           int64   // that they ask for
	work, utility    float64 // that they would do and earn in a second at full speed
}

// ID returns the host's number in the whole grid, from 0.
func (h *Host) ID() int { return int(h.id) }

// Site returns the number of its site.
func (h *Host) Site() int { return h.group.site }

// Group returns its description. Like hosts share one, so the pointers tell them apart from others.
func (h *Host) Group() *setup.HostGroup { return &h.group.shown }

// GroupOf returns the description of a host that the simulator goes by. Policies are shown a copy of it.
func (g *Grid) GroupOf(h *Host) *setup.HostGroup { return h.group.HostGroup }

// NodesOf describes the NUMA nodes of a host, and returns the place of the first in Room.
func (g *Grid) NodesOf(h *Host) (nodes *numa.Nodes, first int32) { return &h.group.nodes, h.firstNode }

// HasUsed reports whether any host of this one's group has had a job.
func (g *Grid) HasUsed(h *Host) bool { return g.Used.Has(int(h.group.first)) }

// PUE returns its site's facility power over host power.
func (h *Host) PUE() float64 { return h.group.pue }

// Candidate returns the place candidate of its first NUMA node. Its other nodes follow.
func (h *Host) Candidate() int { return int(h.candidate) }

// Nodes returns its number of NUMA nodes, at least 1.
func (h *Host) Nodes() int { return int(h.group.nodes.Count) }

// Splits reports whether a VM of this size would take an equal share of each of its nodes.
func (h *Host) Splits(size Resources) bool { return h.group.nodes.Split(size) }

// Suits reports whether its cores are fast enough for the VM, and its site and its model of GPU are ones that the VM may use.
func (h *Host) Suits(vm *VM) bool { return h.group.suits(vm) }

// Capacity returns its hardware. Memory or network is 0 where the scenario does not state it.
func (h *Host) Capacity() Resources { return h.group.capacity }

// Limit returns what it may promise: its capacity, overcommitted as the scenario allows.
func (h *Host) Limit() Resources { return h.group.limit }

// NodeLimit returns what each of its NUMA nodes may promise.
func (h *Host) NodeLimit() Resources { return h.group.nodes.Limit }

// Free returns what it can still promise. That is negative while it owes room that VMs have yet to
// leave, or where reservations follow use and use has grown.
func (h *Host) Free() Resources { return h.free }

// Used returns the CPU that its VMs ask for now, which may be more than it has.
func (h *Host) Used() int64 { return h.load }

// Load returns the share of its CPU that its VMs would keep busy, which may be more than 1.
func (h *Host) Load() float64 { return float64(h.occupied()) / float64(h.group.capacity.CPU) }

// occupied is Used at the host's level. A job that follows a series takes more of a slower CPU, and any other
// takes the same share for longer.
func (h *Host) occupied() int64 {
	if h.level.Speed == 1 || h.level.Cap {
		return h.load
	}
	return h.load - h.series + int64(float64(h.series)/h.level.Speed+0.5)
}

// Speed returns that of its level, as a share of its full speed.
func (h *Host) Speed() float64 { return h.level.Speed }

// Residents returns the number of its VMs.
func (h *Host) Residents() int { return int(h.residents) }

// Inbound returns the number of VMs that are moving to it.
func (h *Host) Inbound() int { return int(h.inbound) }

// Empty reports whether it has no VM, and none on its way.
func (h *Host) Empty() bool { return h.residents == 0 && h.inbound == 0 }

// EmptySince returns when it became empty, if it is.
func (h *Host) EmptySince() time.Duration { return h.since }

// On reports whether it is on or has been told to wake.
func (h *Host) On() bool { return h.on }

// State returns its power state.
func (h *Host) State() power.State { return h.state }

// Activity returns what its draw goes to.
func (h *Host) Activity() ledger.Activity { return ledger.ActivityOf(h.state, h.busy > 0) }

// Watts returns its draw, without the facility's overhead.
func (h *Host) Watts() float64 {
	switch h.state {
	case power.On:
		return h.WattsAt(h.occupied())
	case power.Stopping, power.Waking:
		change := h.change()
		return change.Joules / power.Seconds(change.Time)
	case power.Failed:
		return 0
	}
	return h.group.Power.Rest(h.state).Watts
}

// WattsAt returns what it draws when on at its present level, with this much CPU in use, and its GPUs as they are.
func (h *Host) WattsAt(used int64) float64 {
	return h.level.Watts(used, h.group.capacity.CPU) + h.gpuWatts
}

// GPUPower returns what each of its GPUs draws at its present level.
func (h *Host) GPUPower() power.GPU { return h.level.GPU }

// Peak returns the most that it can draw, with the facility's overhead.
func (h *Host) Peak() float64 { return h.group.peak }

// AddedWatts returns how much its draw would rise with this much more CPU in use, waking included.
func (h *Host) AddedWatts(cpu int64) float64 {
	if h.on {
		return h.WattsAt(h.occupied()+cpu) - h.WattsAt(h.occupied())
	}
	return h.WattsAt(cpu) - h.group.Power.Rest(h.rest).Watts
}

// AddedWattsFloor returns a line that AddedWatts is never below, for any CPU that takes Used to no more than the capacity.
func (h *Host) AddedWattsFloor() (fixed, perCPU float64) {
	from, capacity := h.occupied(), h.group.capacity.CPU
	if !h.on {
		fixed, from = h.AddedWatts(0), 0
	}
	if h.level.Sockets.PerHost > 0 {
		return fixed, 0 // The next step may be far off.
	}
	perCPU = h.level.Curve.LeastSlope(from, capacity)
	if from >= capacity || h.on && from != h.load {
		perCPU = min(perCPU, 0) // The curve is flat past full load, which is within reach.
	}
	return fixed, perCPU
}

// Charge bills energy that a host spends in an instant, and returns it with the facility's overhead.
func (g *Grid) Charge(h *Host, joules float64) float64 {
	joules *= h.group.pue
	g.Ledger.Charge(h.group.site, h.group.meter, joules, ledger.Working)
	return joules
}
