package grid

import (
	"fmt"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// readSignals takes up the carbon intensity and price that hold from now.
func (g *Grid) readSignals(s *Site) {
	if !s.signals {
		return
	}
	next := workload.Forever
	read := func(signal *power.Signal) float64 {
		if !signal.Present() {
			return 0
		}
		value, until, ok := signal.At(g.clock.now)
		if !ok {
			g.err = fmt.Errorf("%s does not cover the run at site %s: it spans %v to %v, and the run needs it from %v on", signal.Name,
				s.Name(), units.Duration(signal.Times[0]), units.Duration(signal.End), units.Duration(g.clock.now))
			return 0
		}
		next = min(next, until)
		return value
	}
	s.carbon, s.price = read(&s.config.Carbon), read(&s.config.Price)
	g.reports.signalChanges++
	g.weigh(s)
	if next != workload.Forever && next != s.nextSignal {
		s.nextSignal = next
		g.clock.schedule(next, signalDue, int64(s.id))
	}
}

// weigh books the carbon and cost of a site's present draw.
func (g *Grid) weigh(s *Site) {
	kWhPerSecond := s.account.Watts() / power.JoulesPerKWh
	carbon, cost := float64(kWhPerSecond*s.carbon), float64(kWhPerSecond*s.price)
	g.shift(s.id, CarbonRate, carbon-s.carbonRate)
	g.shift(s.id, CostRate, cost-s.costRate)
	s.carbonRate, s.costRate = carbon, cost
}

// Signals returns a site's carbon intensity (g/kWh) and price (for a kWh) at a time that is not in
// the future. They are public knowledge, so any site may ask. What is unknown is 0.
func (g *Grid) Signals(site int, at time.Duration) (carbon, price float64) {
	s := &g.sites[site]
	if at >= g.clock.now {
		return s.carbon, s.price
	}
	carbon, _, _ = s.config.Carbon.At(at)
	price, _, _ = s.config.Price.At(at)
	return carbon, price
}

// SignalChanges returns how often the sites' signals have moved on.
func (g *Grid) SignalChanges() int { return g.reports.signalChanges }
