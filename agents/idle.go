// Package agents holds what acts unasked inside the grid: shutting down what is idle, and recovering
// from failures. An agent's exported fields are its settings in scenario files.
package agents

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// IdleShutdown stops each VM that has had no job for a time, and powers down each host that has had no
// VM, after Alwada'n et al., "Enhanced Power Utilization for Grid Resource Providers" (2020).
type IdleShutdown struct {
	After     units.Timer  `yaml:"after"`
	HostAfter *units.Timer `yaml:"host_after"` // if not the same
	HostsTo   string       `yaml:"hosts_to" oneof:"off sleep"`
}

// SetDefaults sets the paper's 300 s.
func (a *IdleShutdown) SetDefaults() {
	*a = IdleShutdown{After: units.Timer(300 * time.Second), HostsTo: "off"}
}

// Hears names the events that Notice acts on, besides its timers.
func (a *IdleShutdown) Hears() grid.EventKinds { return grid.Events(grid.WentIdle, grid.HostEmptied) }

// Notice sets a timer when something goes idle, and acts if it has stayed so. The key of a VM's timer is
// its Ref, which lapses if it is given a job; that of a host's is negative.
func (a *IdleShutdown) Notice(w *agent.World, e *env.Event) {
	switch {
	case e.Kind == grid.WentIdle && a.After != units.Never:
		w.After(time.Duration(a.After), int64(e.VM.Ref()))
	case e.Kind == grid.HostEmptied && a.hostAfter() != time.Duration(units.Never):
		w.After(a.hostAfter(), ^int64(e.Host.ID()))
	case e.Kind == agent.TimerFired && e.Key >= 0:
		if vm := w.Find(grid.Ref(e.Key)); vm != nil {
			w.ShutDown(vm)
		}
	case e.Kind == agent.TimerFired:
		if h := &w.Hosts()[^e.Key]; w.Now()-h.EmptySince() >= a.hostAfter() {
			w.SetPower(h, a.rest())
		}
	}
}

// Idle returns its rule. By this method the environment knows it as the agent that steps aside for a policy
// that takes the power decision.
func (a *IdleShutdown) Idle() setup.Idle {
	return setup.Idle{VMAfter: time.Duration(a.After), HostAfter: a.hostAfter(), Rest: a.rest()}
}

func (a *IdleShutdown) hostAfter() time.Duration {
	return time.Duration(*cmp.Or(a.HostAfter, &a.After))
}

func (a *IdleShutdown) rest() power.State {
	if a.HostsTo == "sleep" {
		return power.Asleep
	}
	return power.Off
}

// Clone returns a, which has no state.
func (a *IdleShutdown) Clone() env.Agent { return a }
