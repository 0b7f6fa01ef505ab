package workflow

import (
	"slices"
	"sort"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
	"github.com/joulegym/joulegym/env/internal/wide"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Piece is one VM's worth of a job.
type Piece struct {
	Host   *grid.Host // where it is or, if it is nowhere, one that could take it
	Placed bool       // it has had a host
	CPU    int64
	Length time.Duration // on that host
	Before time.Duration // the longest chain of the pieces that must end before it starts
	Done   float64       // share of its work

	Transfer time.Duration // that its input and output take, to and from that host
}

// Pieces appends the VMs that a job takes, whether or not they exist. It appends none if no choice of
// sites and hosts could run the job.
func (w *Workflow) Pieces(pieces []Piece, whole *grid.VM) []Piece {
	g, a, spec := w.g, w.apps.Get(int(whole.ID())), w.specOf(whole)
	if whole.Wide() {
		spec = wideSpec(whole, wide.CutOf(g, whole))
	} else if a != nil {
		spec = a.spec
	}
	if spec == nil {
		job, _ := g.Job(whole)
		if h := w.hostFor(whole); h != nil {
			return append(pieces, w.piece(whole, job, whole, h))
		}
		cut := wide.Fewest(g, whole, everywhere)
		if cut.Pieces == 0 {
			return pieces
		}
		spec = wideSpec(whole, cut)
	}
	var hosts []*grid.Host
	if a == nil && !whole.IsApp() && !g.Setup.OnePool && len(g.Sites) > 1 { // the pieces of a wide job share a site
		hosts = w.hostsFor(whole, spec, anyOneSite, false)
	}
	if hosts == nil {
		hosts = w.hostsFor(whole, spec, everywhere, a != nil || whole.Wide())
	}
	jobs := w.partJobs(whole, spec)
	if a != nil && !whole.Wide() {
		jobs = a.jobs
	}
	planned := app{spec: spec, parts: make([]part, len(spec.Components))}
	for i, h := range hosts {
		planned.parts[i].site = h.Site()
	}
	w.timeEdges(&planned)
	children, before := spec.Children(), make([]time.Duration, len(hosts))
	for i, h := range hosts {
		var vm *grid.VM
		if a != nil && a.parts[i].vm != none {
			vm = g.VM(a.parts[i].vm)
		}
		p := w.piece(whole, &jobs[i], vm, h)
		if !p.Placed && p.Length != workload.Forever {
			p.Length = min(spec.Class.Span(planned.hasten(i, h.Site(), p.Length), planned.parts[i].communicate), units.MaxTime)
		}
		if vm == nil && a != nil && a.parts[i].unfinishedParents == 0 {
			p.Placed, p.Done = true, 1
		}
		p.Before = before[i]
		for k := 0; children != nil && k < len(children[i]); k++ {
			before[children[i][k]] = max(before[children[i][k]], min(p.Before+min(p.Length, units.MaxTime), units.MaxTime))
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// piece describes a job, which is a whole or a part of it, on the host of its VM, which may be nil, or else on
// the given one.
func (w *Workflow) piece(whole *grid.VM, job *workload.Job, vm *grid.VM, h *grid.Host) Piece {
	p := Piece{Host: h, CPU: job.Demand.CPU, Length: job.Length(w.g.GroupOf(h).MIPS, w.g.InMIPS)}
	if vm != nil {
		if id, placed := vm.HostID(); placed {
			p = Piece{Host: &w.g.Hosts[id], Placed: true, CPU: job.Demand.CPU, Length: w.g.RunTime(vm), Done: w.g.Progress(vm)}
		}
	}
	p.Transfer = w.network.StageTime(whole, p.Host.Site(), 1) + w.network.ReturnTime(whole, p.Host.Site(), 1)
	return p
}

// anyOneSite stands for whichever site has room for all of a job.
const anyOneSite = -2

// hostsFor returns a host for each component of an application, everywhere or at anyOneSite, or nil if there are
// none. It chooses as hostFor does: groups that the run has not used count only if they are needed, those of the
// lowest draw first.
func (w *Workflow) hostsFor(whole *grid.VM, spec *workload.App, where int, launched bool) []*grid.Host {
	g, peaks := w.g, []float64{0}
	_, groups := g.HostsOf(everywhere)
	for _, first := range groups {
		if !g.Used.Has(first) {
			peaks = append(peaks, g.Hosts[first].Peak())
		}
	}
	slices.Sort(peaks)
	peaks = slices.Compact(peaks)
	frugal := func(room roomOf, together bool) []*grid.Host {
		upTo := func(i int) []*grid.Host {
			return w.packComponents(whole, spec, where, together, func(h *grid.Host, nodes numa.Room) bool {
				return (g.HasUsed(h) || h.Peak() <= peaks[i]) && room(h, nodes)
			})
		}
		if used := upTo(0); used != nil {
			return used
		}
		return upTo(sort.Search(len(peaks)-1, func(i int) bool { return upTo(i) != nil }))
	}
	together := !spec.Class.Staged()
	if g.Peak > g.Ledger.Peak() {
		hosts := frugal(w.roomWithout(func(vm *grid.VM) bool { return vm.State() == workload.Idle || w.Whole(vm) == whole }), together)
		if slices.ContainsFunc(hosts, func(h *grid.Host) bool { return h.Peak() > g.Ledger.Peak() }) {
			return hosts
		}
	}
	hosts := frugal(whenEmpty, together)
	if hosts == nil && launched { // it is known to fit, in some other way than this packing finds
		return frugal(whenEmpty, false)
	}
	return hosts
}

// packComponents returns a host with room for each component, together or one at a time, or else nil.
func (w *Workflow) packComponents(whole *grid.VM, spec *workload.App, where int, together bool, room roomOf) []*grid.Host {
	if where == anyOneSite {
		for site := range w.g.Sites {
			if hosts := w.packComponents(whole, spec, site, together, room); hosts != nil {
				return hosts
			}
		}
		return nil
	}
	type like struct {
		size grid.Resources
		site int
	}
	found, all := map[like][]*grid.Host{}, bundle{}
	note := func(b *batch, h *grid.Host, _ int) {
		found[like{b.size, b.site}] = append(found[like{b.size, b.site}], h)
	}
	for i, c := range spec.Components {
		all.add(whole, c.Demand, c.Site)
		if together && i < len(spec.Components)-1 {
			continue
		}
		if !w.pack(where, all, room, note) {
			return nil
		}
		all = nil
	}
	hosts := make([]*grid.Host, len(spec.Components))
	for i, c := range spec.Components {
		key := like{c.Demand, c.Site}
		hosts[i], found[key] = found[key][0], found[key][1:]
	}
	return hosts
}

// hostFor returns the host by which a job of one VM is charged, or nil if none could hold it. That is its own,
// or else one of a group that the run has used. A group that it has not used counts only if the job could
// have gone nowhere else, and then the one with the lowest draw.
func (w *Workflow) hostFor(vm *grid.VM) *grid.Host {
	g := w.g
	if id, placed := vm.HostID(); placed {
		return &g.Hosts[id]
	}
	if g.Peak > g.Ledger.Peak() {
		if h := w.frugalWithRoom(vm); h != nil && h.Peak() > g.Ledger.Peak() {
			return h
		}
	}
	holds := func(h *grid.Host) bool { return h.Limit().Covers(vm.Reserved()) && h.Suits(vm) }
	for first := range g.Used.All() {
		if holds(&g.Hosts[first]) {
			return &g.Hosts[first]
		}
	}
	var frugal *grid.Host
	_, groups := g.HostsOf(everywhere)
	for _, first := range groups {
		if h := &g.Hosts[first]; holds(h) && (frugal == nil || h.Peak() < frugal.Peak()) {
			frugal = h
		}
	}
	return frugal
}

// frugalWithRoom returns the host of the lowest draw that has room for a VM, or any that is low enough to
// raise no price, or nil.
func (w *Workflow) frugalWithRoom(vm *grid.VM) (frugal *grid.Host) {
	for site := range w.g.Sites {
		p := w.g.Pool(site)
		for c := range p.Fitting(vm, grid.AllHosts) {
			if frugal == nil || p.Host(c).Peak() < frugal.Peak() {
				frugal = p.Host(c)
			}
			if frugal.Peak() <= w.g.Ledger.Peak() {
				return frugal
			}
		}
	}
	return frugal
}
