package workflow

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Piece is one VM's worth of a job.
type Piece struct {
	Host   *grid.Host // where it is or, if it is nowhere, one that could take it
	Placed bool       // it has had a host
	CPU    int64
	Length time.Duration // on that host
	Before time.Duration // the length of the pieces that must end before it starts
	Done   float64       // share of its work
}

// Pieces appends the VMs that a job takes, whether or not they exist. It appends none if no choice of
// sites and hosts could run the job.
func (w *Workflow) Pieces(pieces []Piece, whole *grid.VM) []Piece {
	g, a, spec := w.g, w.apps[whole.ID()], w.specOf(whole)
	if a != nil {
		spec = a.spec
	}
	if spec == nil {
		job, _ := g.Job(whole)
		if h := w.hostFor(whole); h != nil {
			return append(pieces, w.piece(job, whole, h))
		}
		if w.batch {
			spec = w.narrow(everywhere, whole)
		}
		if spec == nil {
			return pieces
		}
	}
	hosts := w.hostsFor(whole, spec, a != nil)
	jobs, before, finished := w.partJobs(whole, spec), time.Duration(0), a != nil
	if a != nil {
		jobs = a.jobs
	}
	for i, h := range hosts {
		var vm *grid.VM
		if a != nil && a.parts[i].vm != none {
			vm, finished = g.VM(a.parts[i].vm), spec.Class != workload.Pipeline // a pipeline's later parts are yet to come
		}
		p := w.piece(&jobs[i], vm, h)
		if vm == nil && finished {
			p.Placed, p.Done = true, 1
		}
		if spec.Class == workload.Pipeline {
			p.Before, before = before, min(before+min(p.Length, units.MaxTime), units.MaxTime)
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// piece describes a job on the host of its VM, which may be nil, or else on the given one.
func (w *Workflow) piece(job *workload.Job, vm *grid.VM, h *grid.Host) Piece {
	if vm != nil {
		if id, placed := vm.HostID(); placed {
			return Piece{Host: &w.g.Hosts[id], Placed: true, CPU: job.Demand.CPU, Length: w.g.RunTime(vm), Done: w.g.Progress(vm)}
		}
	}
	return Piece{Host: h, CPU: job.Demand.CPU, Length: job.Length(h.Group().MIPS, w.g.InMIPS)}
}

// hostsFor returns a host for each component of an application on an empty grid, or nil. One that has been
// launched is known to fit.
func (w *Workflow) hostsFor(whole *grid.VM, spec *workload.App, launched bool) []*grid.Host {
	type like struct {
		size grid.Resources
		site int
	}
	found, all := map[like][]*grid.Host{}, bundle{}
	note := func(b *batch, h *grid.Host, _ int) {
		found[like{b.size, b.site}] = append(found[like{b.size, b.site}], h)
	}
	for _, c := range spec.Components {
		all.add(whole, c.Demand, c.Site)
	}
	if (launched || spec.Class == workload.Pipeline) || !w.pack(everywhere, all, whenEmpty, note) {
		clear(found)
		for _, c := range spec.Components {
			alone := bundle{{like: whole, size: c.Demand, site: c.Site, count: 1}}
			if !launched && spec.Class != workload.Pipeline || !w.pack(everywhere, alone, whenEmpty, note) {
				return nil
			}
		}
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
	_, groups := w.hostsOf(everywhere)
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
