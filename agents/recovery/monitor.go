package recovery

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Monitor is the broker's side of Alwada'n et al., "Enhanced Power Utilization for Grid Resource
// Providers" (2020): sites report the share done of each job, and a job that goes silent is placed
// again. It leaves alone what a Sentinel is recovering, and also takes queued jobs away from a site
// that has lost the hosts for them.
type Monitor struct {
	ReportEvery units.Duration `yaml:"report_every" min:"1ms" max:"30d"`
	Misses      int            `yaml:"misses" min:"1" max:"1000"`
	// Resume says that jobs save their own progress, and go on from the share last reported. If it is nil they
	// begin again, but for the VMs of a trace, which keep their lifetimes.
	Resume *bool `yaml:"resume"`

	silent  []grid.Ref
	failed  []int  // hosts, by site
	doubted []bool // by site: its queue may hold what its working hosts cannot run
	served  verdict
	looks   time.Duration // when it will last look
}

// verdict says that a site can serve a gang that has yet to start, which holds for all its parts there.
type verdict struct {
	gang grid.Ref
	site int
	at   time.Duration
	made bool
}

// SetDefaults sets a report a minute, and gives up after three.
func (m *Monitor) SetDefaults() { *m = Monitor{ReportEvery: units.Duration(time.Minute), Misses: 3} }

// Clone returns an independent copy.
func (m *Monitor) Clone() env.Agent {
	c := *m
	c.silent, c.failed, c.doubted = slices.Clone(m.silent), slices.Clone(m.failed), slices.Clone(m.doubted)
	return &c
}

// Hears names the events that Notice acts on, besides its timers.
func (m *Monitor) Hears() grid.EventKinds {
	return grid.Events(agent.VMCrashed, agent.Abandoned, agent.HostFailed, agent.HostRepaired, grid.Enqueued, grid.Started)
}

// Notice arranges a look for when a failure would have shown in the reports.
func (m *Monitor) Notice(w *agent.World, e *env.Event) {
	if m.doubted == nil {
		m.failed, m.doubted = make([]int, w.Sites()), make([]bool, w.Sites())
	}
	switch e.Kind {
	case agent.VMCrashed, agent.Abandoned:
		m.silent = append(m.silent, e.VM.Ref())
		m.plan(w)
	case agent.HostFailed:
		m.failed[e.Site]++
		m.doubt(w, e.Site)
	case agent.HostRepaired:
		if m.failed[e.Site]--; slices.Contains(m.doubted, true) {
			m.plan(w)
		}
	case grid.Enqueued:
		// Even a whole site may be too small for a part whose peers have fled there.
		if _, again := e.VM.Started(); (again || m.failed[e.Site] > 0) && e.VM.State() == workload.Queued && (m.doubted[e.Site] || !m.serves(w, e.VM)) {
			m.doubt(w, e.Site)
		}
	case grid.Started:
		if m.failed[e.Site] > 0 && w.RunTime(e.VM) == workload.Forever {
			m.doubt(w, e.Site)
		}
	case agent.TimerFired:
		m.served = verdict{}
		m.silent = slices.DeleteFunc(m.silent, func(ref grid.Ref) bool { return m.replace(w, w.Find(ref)) })
		for site, doubted := range m.doubted {
			m.doubted[site] = doubted && !m.evacuate(w, site)
		}
	}
}

func (m *Monitor) serves(w *agent.World, vm *env.VM) bool {
	whole := w.Whole(vm)
	if _, started := whole.Started(); started || !w.Coupled(vm) {
		return w.Serves(vm.Site(), vm)
	}
	v := verdict{whole.Ref(), vm.Site(), w.Now(), true}
	if v != m.served && w.Serves(vm.Site(), vm) {
		m.served = v
	}
	return v == m.served
}

// doubt has a site's queue looked through, if there are other queues to turn to.
func (m *Monitor) doubt(w *agent.World, site int) {
	if w.Sites() > 1 && !w.Setup().OnePool && w.Pool(site).QueueLen() > 0 {
		m.doubted[site] = true
		m.plan(w)
	}
}

func (m *Monitor) deadline(died time.Duration) time.Duration {
	return noticed(died, time.Duration(m.ReportEvery), m.Misses)
}

func (m *Monitor) plan(w *agent.World) {
	if at := m.deadline(w.Now()); at > m.looks {
		m.looks = at
		w.After(at-w.Now(), 0)
	}
}

// replace resubmits a VM whose time is up, and reports whether it needs no more watching.
func (m *Monitor) replace(w *agent.World, vm *env.VM) bool {
	if vm == nil || vm.State() != workload.Crashed || w.Claimed(vm) {
		return true
	}
	died, _ := vm.StoppedAt()
	if w.Now() < m.deadline(died) {
		return false
	}
	kept := 0.0
	if m.Resume != nil && *m.Resume {
		unreported := died % time.Duration(m.ReportEvery)
		kept = max(0, w.Progress(vm)-float64(unreported)/float64(max(w.RunTime(vm), 1)))
	} else if !w.Setup().Faults.KeepProgress {
		w.Add(vm.Site(), ledger.Restarts, 1)
		w.Restart(vm)
	}
	w.Resubmit(vm, refuge(w, vm), kept)
	return true
}

// evacuate moves the queued VMs that a site cannot serve, and reports whether none is left.
func (m *Monitor) evacuate(w *agent.World, site int) bool {
	p := w.Pool(site)
	var stuck *env.VM // the last that had nowhere to go
	for place := 0; place < p.QueueLen(); {
		vm := p.Queued(place)
		if stuck != nil && replicas(w, stuck, vm) || m.serves(w, vm) {
			place++
		} else if to := refuge(w, vm); to != site {
			w.Redirect(vm, to)
		} else {
			place, stuck = place+1, vm
		}
	}
	return stuck == nil
}

// replicas reports whether two VMs are parts of one gang that fit in the same places.
func replicas(w *agent.World, a, b *env.VM) bool {
	return w.Whole(a) == w.Whole(b) && a.Reserved() == b.Reserved() && w.Coupled(a) && w.PinnedTo(a) == w.PinnedTo(b)
}
