package scenario

import (
	"cmp"
	"fmt"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

// MaxSites is the limit on the sites of a grid, whose table of paths grows with their square.
const MaxSites = 2000

// Grid is the keys that describe the sites and what lies between them. docs/sites.md describes them.
type Grid struct {
	Sites   []Site  `yaml:"sites" required:"true"`
	Links   Links   `yaml:"links"`
	Routing Routing `yaml:"routing"`
}

// Site is a data centre or cluster.
type Site struct {
	Name       string   `yaml:"name"`
	Hosts      []Hosts  `yaml:"hosts" required:"true"`
	Interleave bool     `yaml:"interleave,omitempty"`
	Tags       []string `yaml:"tags,omitempty"`
	PUE        float64  `yaml:"pue,omitempty" min:"1" max:"10"`
	Local      Path     `yaml:"local,omitempty"` // between its own hosts
}

// Routing bounds the route decision.
type Routing struct {
	MaxHops     int            `yaml:"max_hops" min:"0" max:"10000"`
	Retry       units.Duration `yaml:"retry" min:"1ms"`
	MaxDefer    units.Duration `yaml:"max_defer"`
	ReportEvery units.Duration `yaml:"report_every"`
}

func (g *Grid) setDefaults() {
	g.Links.Seed = 1
	g.Routing = Routing{MaxHops: 16, Retry: units.Duration(5 * time.Minute), MaxDefer: units.Duration(units.Day), ReportEvery: units.Duration(time.Minute)}
}

func (s *Scenario) buildGrid() error {
	f, c := &s.File, &s.config.Grid
	switch n := len(f.Sites); {
	case n == 0:
		return s.Errorf("sites", "give at least one site")
	case n > MaxSites:
		return s.Errorf("sites", "%d sites are past the limit of %d", n, MaxSites)
	}
	named := map[string]bool{}
	for i, site := range f.Sites {
		config := grid.SiteConfig{Name: cmp.Or(site.Name, fmt.Sprint("site-", i)), Interleave: site.Interleave, Tags: site.Tags, PUE: site.PUE}
		if len(site.Hosts) == 0 {
			return s.Errorf(fmt.Sprint("sites.", i, ".hosts"), "give at least one group of hosts")
		}
		if named[config.Name] {
			return s.Errorf(fmt.Sprint("sites.", i, ".name"), "there is already a site %q", config.Name)
		}
		named[config.Name] = true
		for _, hosts := range site.Hosts {
			config.Hosts = append(config.Hosts, hosts.group())
		}
		c.Sites = append(c.Sites, config)
	}
	r := f.Routing
	s.config.Routing = env.RoutingRules{MaxHops: r.MaxHops, Retry: time.Duration(r.Retry), MaxDefer: time.Duration(r.MaxDefer)}
	c.ReportEvery = time.Duration(r.ReportEvery)
	return s.buildNetwork(f.Sites)
}

// siteAt returns the number of the site that is named at a key.
func (s *Scenario) siteAt(key, name string) (int, error) {
	sites := s.config.Grid.Sites
	for i := range sites {
		if sites[i].Name == name {
			return i, nil
		}
	}
	var names []string
	for i := range sites {
		names = append(names, sites[i].Name)
	}
	return 0, s.Errorf(key, "%w", suggest.Unknown("site", name, names))
}
