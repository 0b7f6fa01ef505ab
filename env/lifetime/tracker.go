package lifetime

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sidetable"
	"github.com/joulegym/joulegym/internal/queue"
)

// Tracker keeps a forecast for every VM and host of one episode. It learns of VMs only through
// Listen, so it knows nothing that the observation does not show.
type Tracker struct {
	model *Model
	past  history
	vms   sidetable.ByID[tracked]
	hosts sidetable.ByID[Prospect]

	// A VM's forecast changes when it passes into the next age bin. All VMs of a bin do so in the
	// order that they entered it, so a queue for each bin does the work of a timer for each VM.
	aging [ageBins - 1]queue.Queue[agingVM]
	next  time.Duration // no VM changes bin before this
	count int64
}

type tracked struct {
	table  *[ageBins]Forecast
	key    vmKey
	since  time.Duration
	serial int64 // 0 while it is on no host
	cpu    float64
	host   int
	bin    int
}

type agingVM struct {
	since  time.Duration
	serial int64
	vm     grid.VMID
}

// Prospect is what is expected of a host if nothing more is put on it.
type Prospect struct {
	// At each horizon: the CPU that its VMs will still use, how many will be left, the sum of their
	// Forecast.Hold, and the chance that none is left.
	CPU, VMs, Hold, Empty Outlook
	// Newest is when the VM arrived that was last placed on it. VMs that come together tend to go together.
	Newest time.Duration

	cpu, vms, hold [Horizons]float64
	residents      int
	fresh          bool
}

// NewTracker returns a tracker for a new episode.
func NewTracker(m *Model) *Tracker { return &Tracker{model: m, past: newHistory()} }

// Clone returns an independent copy.
func (t *Tracker) Clone() *Tracker {
	c := *t
	c.past, c.vms, c.hosts = history{slices.Clone(t.past.kinds), maps.Clone(t.past.index)}, slices.Clone(t.vms), slices.Clone(t.hosts)
	for bin := range c.aging {
		c.aging[bin] = t.aging[bin].Clone()
	}
	return &c
}

// Hears returns the events that Listen must be told.
func (t *Tracker) Hears() grid.EventKinds {
	return grid.Events(grid.Arrived, grid.Placed, grid.Migrated, grid.Resized, agent.VMCrashed, grid.Ended)
}

// Listen follows the VMs' lives.
func (t *Tracker) Listen(o *env.Observation, e *env.Event) {
	switch e.Kind {
	case grid.Arrived:
		t.arrive(o, e.VM)
	case grid.Placed:
		v := t.of(o, e.VM)
		t.leave(v) // it may have been placed before, and called off
		t.count++
		v.serial, v.since, v.bin, v.host, v.cpu = t.count, o.Now(), 0, e.Host.ID(), float64(e.VM.Used())
		if started, ok := e.VM.Started(); ok && o.Inherits(e.VM) {
			v.since = started // It was running before the policy took over.
		}
		t.book(v, 1)
		t.hosts[v.host].Newest = e.VM.Arrival()
		t.aging[0].Push(agingVM{v.since, v.serial, e.VM.ID()})
		t.next = min(t.next, v.since+firstAge)
	case grid.Migrated, grid.Resized:
		t.Move(e.VM, e.Host)
	case agent.VMCrashed:
		t.leave(t.of(o, e.VM))
	case grid.Ended:
		if v := t.of(o, e.VM); v.serial != 0 {
			t.past.end(v.key, o.Now()-v.since)
			t.leave(v)
		}
	}
}

func (t *Tracker) arrive(o *env.Observation, vm *env.VM) {
	v, at := t.vms.At(int(vm.ID())), vm.Arrival()
	t.leave(v)
	traits, key := t.past.start(at, vm.Demand())
	*v = tracked{table: t.model.forecast(&traits), key: key}
	if life, granted := o.Lifetime(vm); granted {
		v.table = new(tabulate(func(age, ahead time.Duration) float64 {
			if age+ahead < life {
				return 1
			}
			return 0
		}))
	}
}

// of returns a VM's record. The parts that a job is divided into come without an arrival.
func (t *Tracker) of(o *env.Observation, vm *env.VM) *tracked {
	if t.vms.At(int(vm.ID())).table == nil {
		t.arrive(o, vm)
	}
	return &t.vms[vm.ID()]
}

// Move counts a VM towards another host. A policy calls it to see a migration's effect before it lands.
func (t *Tracker) Move(vm *env.VM, to *env.Host) {
	if v := t.vms.At(int(vm.ID())); v.serial != 0 {
		t.book(v, -1)
		v.host, v.cpu = to.ID(), float64(vm.Used())
		t.book(v, 1)
	}
}

func (t *Tracker) leave(v *tracked) {
	if v.serial != 0 {
		t.book(v, -1)
		v.serial = 0
	}
}

// book adds a VM to its host's sums, or with sign -1 takes it out.
func (t *Tracker) book(v *tracked, sign float64) {
	p, f := t.hosts.At(v.host), &v.table[v.bin]
	p.residents += int(sign)
	if p.residents == 0 {
		*p = Prospect{} // rounding errors go with the last VM
		return
	}
	for k := range Horizons {
		runs := sign * float64(f.Runs[k])
		p.cpu[k] += runs * v.cpu
		p.vms[k] += runs
		p.hold[k] += sign * float64(f.Hold[k])
	}
	p.fresh = false
}

// age moves a VM into its next bin. It is book twice over, and quicker.
func (t *Tracker) age(v *tracked) {
	p, was, is := &t.hosts[v.host], &v.table[v.bin], &v.table[v.bin+1]
	v.bin++
	if p.residents == 1 {
		*p = Prospect{Newest: p.Newest}
		t.book(v, 1)
		return
	}
	for k := range Horizons {
		p.cpu[k] = p.cpu[k] - float64(was.Runs[k])*v.cpu + float64(is.Runs[k])*v.cpu
		p.vms[k] = p.vms[k] - float64(was.Runs[k]) + float64(is.Runs[k])
		p.hold[k] = p.hold[k] - float64(was.Hold[k]) + float64(is.Hold[k])
	}
	p.fresh = false
}

// Advance brings the forecasts up to a time. Call it before reading them.
func (t *Tracker) Advance(now time.Duration) {
	if now < t.next {
		return
	}
	t.next = math.MaxInt64
	for bin := range t.aging {
		for q := &t.aging[bin]; q.Len() > 0; q.Pop() {
			b := q.Items()[0]
			v := &t.vms[b.vm]
			if v.serial != b.serial {
				continue
			}
			if due := b.since + binStart(bin+1); due > now {
				t.next = min(t.next, due)
				break
			}
			t.age(v)
			if v.bin < len(t.aging) {
				t.aging[v.bin].Push(b)
			}
		}
	}
}

// VM returns the forecast for a VM that waits or runs.
func (t *Tracker) VM(o *env.Observation, vm *env.VM) *Forecast {
	v := t.of(o, vm)
	return &v.table[v.bin]
}

// Host returns a host's prospect, which is valid until the next call.
func (t *Tracker) Host(h *env.Host) *Prospect {
	p := t.hosts.At(h.ID())
	if !p.fresh {
		for k := range Horizons {
			p.CPU[k], p.VMs[k], p.Hold[k] = positive(p.cpu[k]), positive(p.vms[k]), positive(p.hold[k])
			p.Empty[k] = 0
			if p.hold[k] < 8 { // Otherwise the chance is under one in 3,000.
				p.Empty[k] = float32(math.Exp(-float64(p.Hold[k])))
			}
		}
		p.fresh = true
	}
	return p
}

func positive(v float64) float32 {
	if v > 0 {
		return float32(v)
	}
	return 0
}
