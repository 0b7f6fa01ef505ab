package grid

import (
	"slices"
	"time"
)

// Site is a data centre or cluster.
type Site struct {
	config    *SiteConfig
	id        int32
	firstHost int
	hosts     int
	account   *Account

	capacity, free, queued Resources
	current                Report // as it was last asked for

	completed            int     // jobs, inherited or not
	ranBefore            float64 // seconds that jobs ran here before the span
	nextSignal           time.Duration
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

// Description returns what a site has registered about itself, which never changes and must not be.
func (g *Grid) Description(site int) (hosts []HostGroup, tags []string, pue float64) {
	s := &g.config.Sites[site]
	return s.Hosts, s.Tags, g.hosts[g.sites[site].firstHost].kind.pue
}
