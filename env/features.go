package env

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
)

// Features is a named way to describe each candidate of one kind of decision as a row of numbers. It has
// either Row or Open.
type Features struct {
	Name    string
	Kind    Kind
	Columns []string
	// Row fills a candidate's row, which is zeroed. It is not called for the pass, whose row stays so.
	Row func(o *Observation, candidate int, row []float32)
	// Ranges, which may be nil, returns the range of each column on a grid. These bound Python's observations, in
	// which a value past one is cut off.
	Ranges func(*setup.Grid) []Range
	// Anonymous promises that a Place row does not depend on the host's number, or on how long it has
	// been empty. Most hosts of a large pool are idle twins, and then share one call of Row.
	Anonymous bool
	// Steady promises more: a Place row depends on nothing but the VM's size and its host's group, load and VMs. A learned
	// policy then keeps its scores until a host changes, and so can afford to rate every host.
	Steady bool
	// Queue is the rule of the Admit decision that an Admit set is meant for.
	Queue QueueRule
	// Open is for a set that remembers what has happened, or that shares work between candidates. It is
	// called once for each episode, by With.
	Open func(*Memory) Rows

	rows Rows // what Open returned
}

// Rows fills the zeroed rows of some candidates, none of them the pass. The rows lie stride apart.
type Rows func(o *Observation, candidates []int, rows []float32, stride int)

// With returns the set ready for one episode. Call it before the episode begins, and pass the episode's
// events on to the memory. A set that has Open can be filled only after this.
func (f Features) With(m *Memory) Features {
	if f.Open != nil {
		rows, one := f.Open(m), make([]int, 1)
		f.rows, f.Row = rows, func(o *Observation, candidate int, row []float32) {
			one[0] = candidate
			rows(o, one, row, len(row))
		}
	}
	return f
}

// Fill writes the row of every candidate into matrix, which must have the room.
func (f *Features) Fill(o *Observation, matrix []float32) {
	n, width := o.Candidates(), len(f.Columns)
	clear(matrix[:n*width])
	if o.kind == Place && f.Anonymous {
		fillByHost(o, matrix, width, func(c int) { f.Row(o, c, matrix[c*width:][:width]) })
		return
	}
	for len(o.numbers) < n {
		o.numbers = append(o.numbers, len(o.numbers))
	}
	f.FillSome(o, o.numbers[:n], matrix, width)
}

// FillSome fills the zeroed rows of some candidates, which lie stride apart. The pass may be the first or the last.
func (f *Features) FillSome(o *Observation, candidates []int, rows []float32, stride int) {
	switch pass, last := o.Pass().Candidate, len(candidates)-1; {
	case last < 0 || last == 0 && candidates[0] == pass:
		return
	case candidates[0] == pass:
		candidates, rows = candidates[1:], rows[stride:]
	case candidates[last] == pass:
		candidates = candidates[:last]
	}
	if f.rows != nil {
		f.rows(o, candidates, rows, stride)
		return
	}
	for i, c := range candidates {
		f.Row(o, c, rows[i*stride:][:len(f.Columns)])
	}
}

// Placing returns the view of the Place decision that would follow if a VM were chosen to migrate.
func (o *Observation) Placing(vm *VM) Observation {
	view := *o
	view.kind, view.vm = Place, vm
	return view
}

// Watched returns a policy that is p, with a listener that hears what happens too.
func Watched(p Policy, l Listener) Policy {
	joined, _ := Join(p, watcher{l}) // it takes no decision, so nothing can clash
	return joined
}

type watcher struct{ Listener }

func (watcher) Needs() Needs { return Needs{} }

func (w watcher) Hears() grid.EventKinds { return heardBy(w.Listener) }

func (watcher) Act(*Observation) Action { panic("env: a listener was asked to decide") }

// Memory is what feature sets remember of one episode. It is a Listener, and its zero value is ready.
type Memory struct{ listeners }

// Remember returns the memory's part of type T, which create makes the first time. Sets that ask for the
// same type share it.
func Remember[T Listener](m *Memory, create func() T) T {
	for _, part := range m.listeners {
		if known, ok := part.(T); ok {
			return known
		}
	}
	part := create()
	m.listeners = append(m.listeners, part)
	return part
}

// Clone returns an independent copy, or nil unless every part has a method Clone() Listener.
func (m *Memory) Clone() *Memory {
	c := &Memory{}
	for _, part := range m.listeners {
		copyable, ok := part.(interface{ Clone() Listener })
		if !ok {
			return nil
		}
		c.listeners = append(c.listeners, copyable.Clone())
	}
	return c
}

// fillByHost fills the rows of the Place candidates. A run of like hosts gets copies of its first one's.
func fillByHost[T any](o *Observation, rows []T, width int, fill func(candidate int)) {
	for c := 0; c < o.Size(); {
		h := o.Host(c)
		for node := range h.Nodes() {
			fill(h.Candidate() + node)
		}
		alike, filled := o.Alike(h), h.Nodes()*width
		for run := rows[h.Candidate()*width:][:alike*filled]; filled < len(run); {
			filled += copy(run[filled:], run[:filled])
		}
		c += alike * h.Nodes()
	}
}

// FeatureSets returns the basic features, one set for each kind. All lie roughly within [0, 1].
// Package features has those that the built-in learners use.
func FeatureSets() []Features {
	return []Features{
		{Name: "hosts", Kind: Place, Row: hostRow, Ranges: hostRanges, Anonymous: true,
			Columns: []string{"on", "cpu_free", "memory_free", "load", "vm_cpu", "vm_memory", "added_watts", "empty"}},
		{Name: "vms", Kind: Migrate, Row: movableRow, Ranges: movableRanges,
			Columns: []string{"vm_cpu", "vm_memory", "vm_load", "age", "host_load", "host_share", "saved_watts"}},
		{Name: "sites", Kind: Route, Row: siteRow, Ranges: siteRanges,
			Columns: []string{"here", "latency", "cpu_free", "cpu_queued", "carbon", "price", "vm_cpu", "hops"}},
		{Name: "queue", Kind: Admit, Row: queuedRow, Ranges: queuedRanges,
			Columns: []string{"vm_cpu", "vm_memory", "utility", "waited"}},
		{Name: "power", Kind: Power, Row: powerRow, rows: powerRows, Ranges: AboutOne(len(powerColumns)), Columns: slices.Clone(powerColumns)},
	}
}

func share(part, whole int64) float32 { return float32(part) / float32(max(whole, 1)) }

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// logScale maps 0 to 0 and a typical value to 1, and grows slowly beyond. Keeping one saves a logarithm.
type logScale float64

func upTo(typical float64) logScale { return logScale(math.Log1p(typical)) }

func (s logScale) of(v float64) float32 { return float32(math.Log1p(v) / float64(s)) }

func scaled(v, typical float64) float32 { return upTo(typical).of(v) }

const dayS = 86400

var utilityScale, dayScale = upTo(100), upTo(dayS)

func hostRow(o *Observation, c int, row []float32) {
	h, want := o.Host(c), o.Want(o.vm)
	free, limit := o.Free(c), h.NodeLimit()
	row[0], row[1], row[2] = flag(h.On()), share(free.CPU, limit.CPU), share(free.Memory, limit.Memory)
	row[3], row[4], row[5] = float32(h.Load()), share(want.CPU, limit.CPU), share(want.Memory, limit.Memory)
	row[6], row[7] = float32(o.AddedWatts(o.vm, h)/o.env.grid.Peak), flag(h.Empty())
}

func movableRow(o *Observation, c int, row []float32) {
	vm := o.Movable(c)
	h, size := o.HostOf(vm), vm.Reserved()
	started, _ := vm.Started()
	saved := h.WattsAt(h.Used())
	if h.Residents() > 1 {
		saved -= h.WattsAt(max(h.Used()-vm.Used(), 0))
	}
	row[0], row[1] = share(size.CPU, h.Limit().CPU), min(share(vm.Demand().Memory, h.Capacity().Memory), 1)
	row[2], row[3] = share(vm.Used(), h.Capacity().CPU), scaled((o.Now()-started).Seconds(), dayS)
	row[4], row[5], row[6] = float32(h.Load()), 1/float32(h.Residents()), float32(saved/o.env.grid.Peak)
}

func siteRow(o *Observation, site int, row []float32) {
	r := o.Sites().Report(site)
	carbon, price := o.Sites().Signals(site, o.Now())
	row[0], row[1] = flag(site == o.site), scaled(o.Sites().Path(o.site, site).Latency.Seconds(), 60)
	row[2], row[3] = share(r.Free.CPU, r.Capacity.CPU), scaled(float64(share(r.Queued.CPU, r.Capacity.CPU)), 1)
	row[4], row[5] = float32(carbon/1000), float32(price)
	row[6], row[7] = min(share(o.vm.Demand().CPU, r.Capacity.CPU), 1), float32(o.Sites().Hops(o.vm))/float32(max(o.Sites().Routing().MaxHops, 1))
}

func queuedRow(o *Observation, place int, row []float32) {
	vm, limit := o.Queued(place), o.Host(0).Limit()
	row[0], row[1] = share(vm.Reserved().CPU, limit.CPU), share(vm.Reserved().Memory, limit.Memory)
	row[2], row[3] = utilityScale.of(vm.Utility()), dayScale.of((o.Now() - vm.Arrival()).Seconds())
}
