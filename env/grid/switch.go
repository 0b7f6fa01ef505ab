package grid

import (
	"time"

	"github.com/joulegym/joulegym/power"
)

// startHost puts a new or repaired host into the state that its group starts in.
func (g *Grid) startHost(h *Host) {
	h.state, h.on = h.kind.Start, h.kind.Start == power.On
	h.rest = h.state
	s := &g.sites[h.kind.site]
	limit := h.kind.limited(h.kind.limit)
	s.capacity, s.free = s.capacity.Plus(limit), s.free.Plus(limit)
	g.refresh(h)
	g.checkEmpty(h)
}

// PowerDown sends a host to power.Off or power.Asleep. It does nothing unless the host is on and empty.
func (g *Grid) PowerDown(h *Host, to power.State) {
	if h.state != power.On || !h.Empty() {
		return
	}
	h.on, h.rest = false, to
	g.beginChange(h, power.Stopping)
	g.refresh(h)
}

// wake turns a host on. One that is stopping finishes that first. The caller refreshes the host.
func (g *Grid) wake(h *Host) {
	if h.on {
		return
	}
	h.on = true
	if h.state != power.Stopping {
		g.beginChange(h, power.Waking)
	}
}

// readyAt returns when a host that has been woken can run VMs.
func (g *Grid) readyAt(h *Host) time.Duration {
	switch h.state {
	case power.Waking:
		return h.changes
	case power.Stopping:
		return h.changes + h.kind.Power.Rest(h.rest).Wake.Time
	}
	return g.clock.now
}

// change returns the cost of the change that the host is in.
func (h *Host) change() power.Change {
	rest := h.kind.Power.Rest(h.rest)
	if h.state == power.Stopping {
		return rest.Enter
	}
	return rest.Wake
}

func (g *Grid) beginChange(h *Host, changing power.State) {
	h.state = changing
	change := h.change()
	if change.Time > 0 {
		h.changes = g.clock.now + change.Time
		g.clock.schedule(h.changes, hostChanged, int64(h.id))
		return
	}
	if change.Joules > 0 {
		g.Charge(h, change.Joules)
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
	if h.changes != g.clock.now || h.state != power.Stopping && h.state != power.Waking {
		return // it failed on the way
	}
	g.endChange(h)
	g.refresh(h)
	g.checkEmpty(h)
}
