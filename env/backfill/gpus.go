package backfill

import (
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/numa"
)

// Shares of GPUs that come free do not add up, so a reservation follows each device. What it counts as freed on a
// host is the rise in the most that one VM could be given there.

// expectedGPUs returns a host's GPUs as they are expected to be at the reservation's time.
func (s *State) expectedGPUs(h *grid.Host) gpu.Devices {
	if d, changed := s.gpus[h.ID()]; changed {
		return d
	}
	return s.g.Pool(h.Site()).GPUs(h)
}

// releaseGPUs counts an amount at a seat as freed.
func (s *State) releaseGPUs(h *grid.Host, at numa.Seat, amount int64) {
	if s.gpus == nil {
		s.gpus = map[int]gpu.Devices{}
	}
	d := s.expectedGPUs(h)
	d = d.Without(-amount, at.GPUs)
	s.gpus[h.ID()], s.freed[at.First].GPU = d, d.Largest()-s.g.Pool(h.Site()).LargestGPU(h)
}

// costInGPU returns how much less one VM could be given at the reservation's time, if an amount that starts now is still there.
func (s *State) costInGPU(h *grid.Host, amount int64) int64 {
	now, then := s.g.Pool(h.Site()).GPUs(h), s.expectedGPUs(h)
	after := then.Without(amount, now.Choose(amount))
	return then.Largest() - after.Largest()
}
