// Package agents holds what acts unasked inside the grid: shutting down what is idle, and recovering
// from failures.
package agents

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// IdleShutdown stops each VM that has had no job for a time, and powers down each host that has had no
// VM, after Alwada'n et al., "Enhanced Power Utilization for Grid Resource Providers" (2020).
type IdleShutdown struct {
	VMAfter, HostAfter time.Duration // workload.Forever never does
	To                 power.State   // Off or Asleep
}

// Notice sets a timer when something goes idle, and acts if it has stayed so. The key of a VM's timer is
// its Ref, which lapses if it is given a job; that of a host's is negative.
func (a IdleShutdown) Notice(w *env.World, e *env.Event) {
	switch {
	case e.Kind == grid.WentIdle && a.VMAfter != workload.Forever:
		w.After(a.VMAfter, int64(e.VM.Ref()))
	case e.Kind == grid.HostEmptied && a.HostAfter != workload.Forever:
		w.After(a.HostAfter, ^int64(e.Host.ID()))
	case e.Kind != grid.TimerFired:
	case e.Key < 0:
		if h := &w.Hosts()[^e.Key]; w.Now()-h.EmptySince() >= a.HostAfter {
			w.PowerDown(h, a.To)
		}
	default:
		if vm := w.Find(grid.Ref(e.Key)); vm != nil {
			w.ShutDown(vm)
		}
	}
}

// Clone returns a, which has no state.
func (a IdleShutdown) Clone() env.Agent { return a }
