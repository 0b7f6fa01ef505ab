package grid

import (
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// Site is a data centre or cluster.
type Site struct {
	config    *SiteConfig
	id        int32
	pool      int32
	firstHost int
	hosts     int
	account   *Account

	capacity, free, queued Resources
	current                Report // as it was last asked for

	signals              bool
	carbon, price        float64 // for each kWh, now
	carbonRate, costRate float64 // as booked
}

// ID returns the site's number, from 0.
func (s *Site) ID() int { return int(s.id) }

// Name returns the site's name.
func (s *Site) Name() string { return s.config.Name }

// HostCount returns how many hosts it has.
func (s *Site) HostCount() int { return s.hosts }

// Account returns its books.
func (s *Site) Account() *Account { return s.account }

// Capacity returns what its working hosts can promise in all.
func (s *Site) Capacity() Resources { return s.capacity }

// Free returns what its working hosts, on or not, can still promise.
func (s *Site) Free() Resources { return s.free }

// Queued returns what the VMs in its queue want in all.
func (s *Site) Queued() Resources { return s.queued }

func (g *Grid) buildSites() {
	c := g.config
	hosts := 0
	for i := range c.Sites {
		for _, group := range c.Sites[i].Hosts {
			hosts += group.Count
		}
	}
	g.sites, g.hosts, g.nodes = make([]Site, len(c.Sites)), make([]Host, 0, hosts), make([]node, 0, hosts)
	for i := range c.Sites {
		site := &c.Sites[i]
		s := Site{config: site, id: int32(i), firstHost: len(g.hosts), signals: site.Carbon.Present() || site.Price.Present()}
		g.addHosts(int32(i))
		s.hosts = len(g.hosts) - s.firstHost
		g.sites[i] = s
	}
	accounts := 1
	if len(c.Sites) > 1 {
		accounts += len(c.Sites)
	}
	g.ledger.accounts = slices.Repeat([]Account{{since: g.clock.now}}, accounts)
}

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
			g.err = fmt.Errorf("%s does not cover the run at site %s: it spans %v to %v, and the run reaches %v", signal.Name,
				s.Name(), units.Duration(signal.Times[0]), units.Duration(signal.End), units.Duration(g.clock.now))
			return 0
		}
		next = min(next, until)
		return value
	}
	s.carbon, s.price = read(&s.config.Carbon), read(&s.config.Price)
	g.reports.signalChanges++
	g.weigh(s)
	if g.err == nil && next != workload.Forever {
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
