package grid

import (
	"iter"
	"time"

	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/workload"
)

// VMID numbers a VM. The numbers stay small: that of a VM that has gone is given to a later one.
type VMID int32

// Ref names a VM until its job ends or it loses its host. Unlike a VMID it is never used again.
type Ref int64

type request = workload.Request

// VM carries one job, or one part of a job, from its arrival to its end. A job of several parts is a VM too,
// which is never placed. It also has the methods of [workload.Request], which describe its job: JobID, Arrival,
// Utility, LatestStart and others.
type VM struct {
	request
	reserved Resources // or, before it is placed, what it wants
	used     int64
	started  time.Duration // first, or workload.Forever
	end      time.Duration // when it will end, by its host's clock; or when it went idle or lost its host
	waited   time.Duration // less the present time, while it waits
	done     float64       // share of its work done when it last stopped

	id, parent VMID
	prev, next VMID // among its host's residents
	epoch      uint32
	seat       numa.Seat // its last
	ticket     int32     // while it is queued
	pieces     int32     // if it is a wide job

	usages, resizes, sizedAt int32 // how far it is through its job's series

	site             int16
	pauses           uint8
	state            workload.State
	resident, moving bool
	hooked           bool // see Hooks
	anyHost          bool // as its job says
}

func (v *VM) job() *workload.Job { return workload.JobOf(v.request) }

// ID returns its number among the live VMs, which suits it as an index.
func (v *VM) ID() VMID { return v.id }

// Ref returns a name that lapses when it ends or loses its host.
func (v *VM) Ref() Ref { return Ref(v.epoch)<<32 | Ref(v.id) }

// Parent returns the job that it is a part of, if it is one.
func (v *VM) Parent() (VMID, bool) { return v.parent, v.parent != none }

// State returns where it is in its life.
func (v *VM) State() workload.State { return v.state }

// Moving reports whether it is being migrated, or waits its turn to be.
func (v *VM) Moving() bool { return v.moving }

// Movable reports whether it could be migrated now.
func (v *VM) Movable() bool { return v.mobile() && v.resident && !v.moving }

// mobile reports whether it runs, and without a GPU, whose state live migration cannot copy.
func (v *VM) mobile() bool { return v.state == workload.Busy && v.reserved.GPU == 0 }

// Paused reports whether it is kept from making progress, as while it saves a snapshot or waits for a peer.
func (v *VM) Paused() bool { return v.pauses > 0 }

// Ticket returns a number that it was given when it last joined a queue.
func (v *VM) Ticket() int32 { return v.ticket }

// Started returns when it first began to run, if it has.
func (v *VM) Started() (time.Duration, bool) { return v.started, v.started != workload.Forever }

// StoppedAt returns when it went idle or crashed, if it is in one of those states.
func (v *VM) StoppedAt() (time.Duration, bool) {
	if v.state != workload.Idle && v.state != workload.Crashed {
		return 0, false
	}
	return v.end, true
}

// Waited returns all the time that its job has waited until now, after a crash too.
func (v *VM) Waited(now time.Duration) time.Duration {
	if v.state.Waiting() {
		return v.waited + now
	}
	return v.waited
}

// Demand returns what its job asks for now.
func (v *VM) Demand() Resources { return v.demandAt(v.resizes) }

func (v *VM) demandAt(resizes int32) Resources {
	if resizes == 0 {
		return v.job().Demand
	}
	return v.job().Detail.Resizes[resizes-1].Demand
}

// Reserved returns what it holds on its host or, before it is placed, what it needs to. For a wide job in
// a queue, this and Used are those of its largest piece.
func (v *VM) Reserved() Resources { return v.reserved }

// Wide reports whether it is a batch job that no host of its pool could hold, and that runs in pieces on several.
func (v *VM) Wide() bool { return v.pieces > 0 }

// Width returns its number of pieces, which is 1 unless it is a wide job.
func (v *VM) Width() int { return max(int(v.pieces), 1) }

// Wants returns what a queued VM needs in all: its reservation or, if it is a wide job, the demand of all its pieces.
func (v *VM) Wants() Resources {
	if v.Wide() {
		return v.job().Demand
	}
	return v.reserved
}

// Used returns the CPU that its job uses now, or will when it starts.
func (v *VM) Used() int64 { return v.used }

// Site returns the site where it is, or is going.
func (v *VM) Site() int { return int(v.site) }

// HostID returns the number of the host that it is on or last was on, if any.
func (v *VM) HostID() (int, bool) { return int(v.seat.Host), v.seat.Host != none }

// addVM returns a VM in no state yet.
func (g *Grid) addVM(job *workload.Job, site int) *VM {
	id, vm := g.vms.Add()
	if vm.hooked {
		g.hooks.Forget(VMID(id))
	}
	epoch := vm.epoch
	*vm = VM{} // Filling it where it lies is much quicker than copying it there.
	vm.request, vm.id, vm.epoch, vm.parent = workload.RequestOf(job), VMID(id), epoch, none
	vm.seat, vm.site, vm.started, vm.anyHost = numa.Nowhere, int16(site), workload.Forever, job.Details().AnyHost()
	return vm
}

// VM returns the VM that has this number now.
func (g *Grid) VM(id VMID) *VM { return g.vms.At(int32(id)) }

// Find returns the VM that ref names, or nil if the name has lapsed.
func (g *Grid) Find(ref Ref) *VM {
	if uint32(ref) < uint32(g.vms.Len()) {
		if vm := g.vms.At(int32(ref)); vm.epoch == uint32(ref>>32) {
			return vm
		}
	}
	return nil
}

// VMs yields every VM that has not gone.
func (g *Grid) VMs() iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		for id := range g.vms.Len() {
			if vm := g.vms.At(id); vm.state != workload.Gone && !yield(vm) {
				return
			}
		}
	}
}

// Job returns a VM's job, future and all, and where the VM sits or last sat.
func (g *Grid) Job(vm *VM) (*workload.Job, numa.Seat) { return vm.job(), vm.seat }
