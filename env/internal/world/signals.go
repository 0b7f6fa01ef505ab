package world

import (
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/clock"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

const signalDue = clock.Signals + clock.Timers + clock.Routine + clock.Secret

// Signals follows each site's carbon intensity and price, and tells the ledger of them.
type Signals struct {
	Changes int   // how often any has moved on
	Err     error // says that one does not cover the present

	g      *grid.Grid
	next   []time.Duration // when each site's are read again
	frozen time.Duration   // from when they are imagined to stay as they are
}

func (s *Signals) start(g *grid.Grid) {
	if s.g != g {
		*s = Signals{g: g, next: make([]time.Duration, len(g.Sites)), frozen: workload.Forever}
		s.tellHighest()
	}
	s.Err = nil
	for site := range g.Sites {
		s.read(site)
	}
}

func (s *Signals) copyFrom(from *Signals, g *grid.Grid) {
	*s = Signals{from.Changes, from.Err, g, append(s.next[:0], from.next...), from.frozen}
}

func (s *Signals) freeze() {
	s.frozen = min(s.frozen, s.g.Clock.Now)
	s.tellHighest()
}

func (s *Signals) tellHighest() {
	s.g.Ledger.SetHighest(func(site int) ledger.Rates {
		own := &s.g.Setup.Sites[site]
		return ledger.Rates{Carbon: own.Carbon.Highest(s.frozen), Price: own.Price.Highest(s.frozen)}
	})
}

// read takes up the carbon intensity and price that hold at a site from now.
func (s *Signals) read(site int) {
	own, now, next := &s.g.Setup.Sites[site], s.g.Clock.Now, workload.Forever
	if !own.Carbon.Present() && !own.Price.Present() {
		return
	}
	read := func(signal *power.Signal) float64 {
		if !signal.Present() {
			return 0
		}
		value, until, ok := signal.At(now)
		if !ok {
			why := fmt.Sprintf("it spans %v to %v", units.Duration(signal.Times[0]), units.Duration(signal.End))
			if i := slices.IndexFunc(signal.Gaps, func(g power.Gap) bool { return g.From <= now && now < g.To }); i >= 0 {
				why = fmt.Sprintf("it has a gap from %v to %v", units.Duration(signal.Gaps[i].From), units.Duration(signal.Gaps[i].To))
			}
			s.Err = fmt.Errorf("%s does not cover the run at site %s: %s, and the run needs it from %v on", signal.Name, own.Name, why, units.Duration(now))
			return 0
		}
		next = min(next, until)
		return value
	}
	s.g.Ledger.SetRates(site, ledger.Rates{Carbon: read(&own.Carbon), Price: read(&own.Price)})
	s.Changes++
	if next != workload.Forever && next != s.next[site] {
		s.next[site] = next
		s.g.Clock.Schedule(next, signalDue, int64(site))
	}
}

// At returns a site's rates at a time that is not in the future. What is unknown is 0.
func (s *Signals) At(site int, at time.Duration) (carbon, price float64) {
	if at >= min(s.g.Clock.Now, s.frozen) {
		rates := s.g.Ledger.Rates(site)
		return rates.Carbon, rates.Price
	}
	carbon, _, _ = s.g.Setup.Sites[site].Carbon.At(at)
	price, _, _ = s.g.Setup.Sites[site].Price.At(at)
	return carbon, price
}
