package recovery

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
)

// noticed returns when those who expect a sign of life at each multiple of every have missed so many.
func noticed(died, every time.Duration, misses int) time.Duration {
	return died.Truncate(every) + time.Duration(misses)*every
}

// refuge returns the site for a VM that has no host. Of those whose working hosts could hold it, it
// prefers one with room now, then the VM's own, then the best connected. If there is none, the VM
// waits at its own for a repair.
func refuge(w *agent.World, vm *env.VM) int {
	const yardstick = 1e9 // bytes, by whose transfer time paths are compared
	own := vm.Site()
	best, bestHasRoom, nearest := -1, false, time.Duration(0)
	for i := range w.Sites() {
		site := (own + i) % w.Sites()
		hasRoom, distance := w.Pool(site).HasRoom(vm), w.Path(own, site).Time(1, yardstick)
		better := best < 0 || hasRoom && !bestHasRoom || hasRoom == bestHasRoom && best != own && distance < nearest
		if better && w.Serves(site, vm) {
			if best, bestHasRoom, nearest = site, hasRoom, distance; site == own && hasRoom {
				break
			}
		}
	}
	if best < 0 {
		return own
	}
	return best
}
