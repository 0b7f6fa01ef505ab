package grid

import (
	"time"

	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/power"
)

// SetWorking makes a host fail, or puts a new or repaired one into the state that its group starts in. The
// VMs of one that fails must be taken off it.
func (g *Grid) SetWorking(h *Host, working bool) {
	s, limit := &g.Sites[h.Site()], h.group.limited(h.group.limit)
	if h.state == power.Failed {
		g.Ledger.Shift(h.Site(), ledger.HostsFailed, -1)
	}
	if working {
		h.state, h.rest, h.on = h.group.Start, h.group.Start, h.group.Start == power.On
		s.Capacity, s.Free = s.Capacity.Plus(limit), s.Free.Plus(limit)
	} else {
		h.state, h.on = power.Failed, false
		g.Ledger.Shift(h.Site(), ledger.HostsFailed, +1)
		s.Capacity, s.Free = s.Capacity.Minus(limit), s.Free.Minus(limit)
	}
	g.mark(h, woken)
}

// SetAwakeOnly says whether VMs fit only hosts that are on. Otherwise they fit any that works, and wake it.
func (g *Grid) SetAwakeOnly(only bool) {
	if only == g.AwakeOnly() {
		return
	}
	g.closed = 1 << power.Failed
	if only {
		g.closed = ^uint8(1 << power.On)
	}
	for i := range g.Hosts {
		g.mark(&g.Hosts[i], changed)
	}
	g.Refresh()
}

// AwakeOnly returns what SetAwakeOnly has set.
func (g *Grid) AwakeOnly() bool { return g.closed != 1<<power.Failed }

// open reports whether a host's power state lets it take VMs.
func (g *Grid) open(h *Host) bool { return g.closed>>(h.state&7)&1 == 0 }

// SetPower wakes a working host, or sends one that is on and empty to power.Off or power.Asleep. A host that
// is stopping finishes that first. It returns when a host that has been woken can run VMs.
func (g *Grid) SetPower(h *Host, to power.State) (ready time.Duration) {
	switch {
	case to == power.On && !h.on && h.state != power.Failed:
		h.on = true
		if h.state != power.Stopping {
			g.beginChange(h, power.Waking)
		}
		g.mark(h, woken)
	case to != power.On && h.state == power.On && h.Empty():
		h.on, h.rest, g.Rested[to] = false, to, true
		g.beginChange(h, power.Stopping)
		g.mark(h, changed)
	}
	return h.ReadyAt(g.Clock.Now)
}

// ReadyAt returns when a working host could run VMs, if it were woken now.
func (h *Host) ReadyAt(now time.Duration) time.Duration {
	switch h.state {
	case power.On, power.Failed:
		return now
	case power.Waking:
		return h.changes
	case power.Stopping:
		now = h.changes
	}
	return now + h.WakeTime()
}

// WakeTime returns how long a host takes to wake from the state in which it rests, or is going to.
func (h *Host) WakeTime() time.Duration { return h.group.Power.Rest(h.rest).Wake.Time }

// WorstCycle returns the most time and energy, facility overhead included, that it takes to stop a host and wake
// it again: this one, or any that has had a job.
func (g *Grid) WorstCycle(h *Host) power.Change {
	worst := g.worstCycle
	for _, rest := range [...]*power.Rest{&h.group.Power.Off, &h.group.Power.Sleep} {
		worst.Time = max(worst.Time, rest.Enter.Time+rest.Wake.Time)
		worst.Joules = max(worst.Joules, (rest.Enter.Joules+rest.Wake.Joules)*h.group.pue)
	}
	return worst
}

// SetLevel makes a host run at one of its group's levels, at once and for nothing.
func (g *Grid) SetLevel(h *Host, level int) {
	h.level = &h.group.levels[level]
	if h.group.GPUs > 0 {
		h.gpuWatts = h.wattsOfGPUs(g.gpus[h.id].Untouched())
	}
	g.mark(h, changed)
}

// change returns the cost of the change that the host is in.
func (h *Host) change() power.Change {
	rest := h.group.Power.Rest(h.rest)
	if h.state == power.Stopping {
		return rest.Enter
	}
	return rest.Wake
}

func (g *Grid) beginChange(h *Host, changing power.State) {
	h.state = changing
	change := h.change()
	if change.Time > 0 {
		h.changes = g.Clock.Now + change.Time
		g.Clock.Schedule(h.changes, hostChanged, int64(h.id))
		return
	}
	if change.Joules > 0 {
		g.Ledger.Charge(h.Site(), h.group.meter, change.Joules*h.group.pue, ledger.Changing)
	}
	g.endChange(h)
}

func (g *Grid) endChange(h *Host) {
	switch {
	case h.state == power.Waking:
		h.state = power.On
	case h.on:
		g.beginChange(h, power.Waking)
	default:
		h.state = h.rest
	}
}

func (g *Grid) finishChange(h *Host) {
	if h.changes == g.Clock.Now && (h.state == power.Stopping || h.state == power.Waking) { // else it failed on the way
		g.endChange(h)
		g.mark(h, woken)
	}
}
