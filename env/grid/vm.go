package grid

import (
	"iter"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
)

// VMID numbers a VM. The numbers stay small: that of a VM that has gone is given to a later one.
type VMID int32

// Ref names a VM until its job ends or it loses its host. Unlike a VMID it is never used again.
type Ref int64

// VMState is where a VM is in its life.
type VMState uint8

// The states of a VM. Its job counts as waiting up to Booting, and as running from Busy to Returning.
const (
	Gone      VMState = iota
	Pending           // at a site, to be routed
	InTransit         // between sites
	Queued
	Divided // its components are waiting, and none has started
	Booting // placed, and waiting for its host, its data, its room or its peers
	Busy
	Crashed   // lost with its host, until an agent resubmits it
	Returning // finished, its output on the way
	Idle
)

// Waiting reports whether a job in this state counts as waiting.
func (s VMState) Waiting() bool { return s >= Pending && s <= Booting }

// Running reports whether a job in this state counts as running.
func (s VMState) Running() bool { return s >= Busy && s <= Returning }

// VM carries one job, or one component of an application, from its arrival to its end. An
// application as a whole is a VM too, which is never placed.
type VM struct {
	job      *workload.Job
	reserved Resources // or, before it is placed, what it wants
	used     int64
	started  time.Duration // first, or workload.Forever
	end      time.Duration // when it will end; when it went idle or crashed
	waited   time.Duration // less the present time, while it waits
	done     float64       // share of its work done when it last stopped

	id, parent VMID
	prev, next VMID // among its host's residents
	epoch      uint32
	seat       seat // its last
	site, rank int32
	ticket     int32 // while it is queued

	usages, resizes, sizedAt int32 // how far it is through its job's series

	hops, migrations uint16
	pauses           uint16
	state            VMState
	rejection        Count
	resident, moving bool
	inherited, late  bool
	crashed, claimed bool // since it last ran
}

var plain workload.Detail

func (v *VM) detail() *workload.Detail {
	if v.job.Detail == nil {
		return &plain
	}
	return v.job.Detail
}

// ID returns its number among the live VMs, which suits it as an index.
func (v *VM) ID() VMID { return v.id }

// Ref returns a name by which Find gives it back.
func (v *VM) Ref() Ref { return Ref(v.epoch)<<32 | Ref(v.id) }

// JobID returns the id of its job.
func (v *VM) JobID() int64 { return v.job.ID }

// Parent returns the application that it is a component of, if it is one.
func (v *VM) Parent() (VMID, bool) { return v.parent, v.parent != none }

// State returns where it is in its life.
func (v *VM) State() VMState { return v.state }

// Moving reports whether it is being migrated, or waits its turn to be.
func (v *VM) Moving() bool { return v.moving }

// Movable reports whether it could be migrated now.
func (v *VM) Movable() bool { return v.state == Busy && v.resident && !v.moving }

// Rejection returns JobsUnfit, JobsRefused or JobsExpired for a VM that was rejected.
func (v *VM) Rejection() Count { return v.rejection }

// Arrival returns when its job was submitted.
func (v *VM) Arrival() time.Duration { return v.job.Arrival }

// Started returns when it first began to run, if it has.
func (v *VM) Started() (time.Duration, bool) { return v.started, v.started != workload.Forever }

// StoppedAt returns when it went idle or crashed, if it is in one of those states.
func (v *VM) StoppedAt() (time.Duration, bool) {
	if v.state != Idle && v.state != Crashed {
		return 0, false
	}
	return v.end, true
}

// Demand returns what its job asks for now.
func (v *VM) Demand() Resources { return v.demandAt(v.resizes) }

func (v *VM) demandAt(resizes int32) Resources {
	if resizes == 0 {
		return v.job.Demand
	}
	return v.job.Detail.Resizes[resizes-1].Demand
}

// Reserved returns what it holds on its host or, before it is placed, what it needs to.
func (v *VM) Reserved() Resources { return v.reserved }

// Used returns the CPU that its job uses now, or will when it starts.
func (v *VM) Used() int64 { return v.used }

// Site returns the site where it is, or is going.
func (v *VM) Site() int { return int(v.site) }

// Origin returns the site where its job was submitted.
func (v *VM) Origin() int { return int(v.job.Origin) }

// HostID returns the number of the host that it is on or last was on, if any.
func (v *VM) HostID() (int, bool) { return int(v.seat.host), v.seat.host != none }

// Hops returns how often it has been forwarded.
func (v *VM) Hops() int { return int(v.hops) }

// Migrations returns how often it has been moved.
func (v *VM) Migrations() int { return int(v.migrations) }

// Type returns its job's class.
func (v *VM) Type() int { return v.detail().Type }

// Utility returns what its job earns each second that it runs.
func (v *VM) Utility() float64 { return float64(v.job.Utility) }

// Expiry returns the instant from which it can no longer be placed, or workload.Forever.
func (v *VM) Expiry() time.Duration { return v.afterArrival(v.detail().MaxWait) }

// LatestStart returns the last instant at which it can start and meet its deadline, or workload.Forever.
func (v *VM) LatestStart() time.Duration { return v.afterArrival(v.detail().Slack) }

func (v *VM) afterArrival(limit time.Duration) time.Duration {
	if limit == 0 {
		return workload.Forever
	}
	return v.job.Arrival + limit
}

// Work returns the million instructions that its job declares, or 0.
func (v *VM) Work() float64 { return v.detail().Work }

// App returns its job's components, or nil. They must not be changed.
func (v *VM) App() *workload.App { return v.detail().App }

// Divisible reports whether its job may be split into shares.
func (v *VM) Divisible() bool { return v.detail().Divisible }

// Output returns the bytes that its job sends back to its origin.
func (v *VM) Output() int64 { return v.detail().Output }

// slab stores VMs in chunks, so that they never move and growth copies nothing.
type slab struct {
	chunks  []*[chunkSize]VM
	size    VMID
	free    []VMID
	retired []VMID // gone, but events about them may be unread
}

const chunkSize = 128

func (s *slab) at(id VMID) *VM { return &s.chunks[uint32(id)/chunkSize][uint32(id)%chunkSize] }

func (s *slab) add(job *workload.Job, site int32) *VM {
	id := s.size
	if n := len(s.free); n > 0 {
		id, s.free = s.free[n-1], s.free[:n-1]
	} else if s.size++; id%chunkSize == 0 {
		s.chunks = append(s.chunks, new([chunkSize]VM))
	}
	vm := s.at(id)
	*vm = VM{job: job, id: id, epoch: vm.epoch, parent: none, seat: nowhere, site: site, started: workload.Forever}
	return vm
}

func (s *slab) retire(vm *VM) {
	vm.epoch++
	s.retired = append(s.retired, vm.id)
}

func (s *slab) recycle() {
	if len(s.retired) > 0 {
		s.free, s.retired = append(s.free, s.retired...), s.retired[:0]
	}
}

func (s *slab) clone() slab {
	c := slab{slices.Clone(s.chunks), s.size, slices.Clone(s.free), slices.Clone(s.retired)}
	for i, chunk := range c.chunks {
		c.chunks[i] = new(*chunk)
	}
	return c
}

// VM returns the VM that has this number now.
func (g *Grid) VM(id VMID) *VM { return g.vms.at(id) }

// Find returns the VM that ref names, or nil if the name has lapsed.
func (g *Grid) Find(ref Ref) *VM {
	if vm := g.vms.at(VMID(ref)); vm.Ref() == ref {
		return vm
	}
	return nil
}

// VMs yields every VM that has not gone.
func (g *Grid) VMs() iter.Seq[*VM] {
	return func(yield func(*VM) bool) {
		for id := range g.vms.size {
			if vm := g.vms.at(id); vm.state != Gone && !yield(vm) {
				return
			}
		}
	}
}

// Inherited reports whether its job came before the span that is measured.
func (v *VM) Inherited() bool { return v.inherited }

// Late reports whether its job has missed its deadline.
func (v *VM) Late() bool { return v.late }

// Waited returns all the time that its job has waited so far, after a crash too.
func (v *VM) Waited(now time.Duration) time.Duration {
	if v.state.Waiting() {
		return v.waited + now
	}
	return v.waited
}
