package env

import "math"

// Features is a named way to describe each candidate of one kind of decision as a row of numbers.
type Features struct {
	Name    string
	Kind    Kind
	Columns []string
	// Row fills a candidate's row, which is zeroed. It is not called for the pass, whose row stays so.
	Row func(o *Observation, candidate int, row []float32)
	// Anonymous promises that a Place row does not depend on the host's number, or on how long it has
	// been empty. Most hosts of a large pool are idle twins, and then share one call of Row.
	Anonymous bool
}

// Fill writes the row of every candidate into matrix, which must have the room.
func (f *Features) Fill(o *Observation, matrix []float32) {
	n, width := o.Candidates(), len(f.Columns)
	clear(matrix[:n*width])
	row := func(c int) { f.Row(o, c, matrix[c*width:][:width]) }
	if o.kind != Place {
		n--
	} else if f.Anonymous {
		fillByHost(o, matrix, width, row)
		return
	}
	for c := range n {
		row(c)
	}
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

// FeatureSets returns the built-in features, one set for each kind. All lie roughly within [0, 1].
func FeatureSets() []Features {
	return []Features{
		{"hosts", Place, []string{"on", "cpu_free", "memory_free", "load", "vm_cpu", "vm_memory", "added_watts", "empty"}, hostRow, true},
		{"vms", Migrate, []string{"vm_cpu", "vm_memory", "vm_load", "age", "host_load", "host_share", "saved_watts"}, movableRow, false},
		{"sites", Route, []string{"here", "latency", "cpu_free", "cpu_queued", "carbon", "price", "vm_cpu", "hops"}, siteRow, false},
		{"queue", Admit, []string{"vm_cpu", "vm_memory", "utility", "waited"}, queuedRow, false},
	}
}

func share(part, whole int64) float32 { return float32(part) / float32(max(whole, 1)) }

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// scaled maps 0 to 0 and typical to 1, and grows slowly beyond.
func scaled(v, typical float64) float32 { return float32(math.Log1p(v) / math.Log1p(typical)) }

const dayS = 86400

func hostRow(o *Observation, c int, row []float32) {
	h, want := o.Host(c), o.Want(o.vm)
	free, limit := o.Free(c), h.NodeLimit()
	row[0], row[1], row[2] = flag(h.On()), share(free.CPU, limit.CPU), share(free.Memory, limit.Memory)
	row[3], row[4], row[5] = float32(h.Load()), share(want.CPU, limit.CPU), share(want.Memory, limit.Memory)
	row[6], row[7] = float32(h.AddedWatts(o.vm.Used())/o.env.grid.Peak), flag(h.Empty())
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
	row[2], row[3] = scaled(vm.Utility(), 100), scaled((o.Now()-vm.Arrival()).Seconds(), dayS)
}
