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

// Grid is the keys that describe the sites and what lies between them.
type Grid struct {
	Sites   []Site  `yaml:"sites" required:"true"`
	Routing Routing `yaml:"routing"`
}

// Site is a data centre or cluster.
type Site struct {
	Name       string  `yaml:"name"`
	Hosts      []Hosts `yaml:"hosts" required:"true"`
	Interleave bool    `yaml:"interleave,omitempty"`
}

// Routing bounds the route decision.
type Routing struct {
	MaxHops     int            `yaml:"max_hops" min:"0" max:"10000"`
	Retry       units.Duration `yaml:"retry" min:"1ms"`
	MaxDefer    units.Duration `yaml:"max_defer"`
	ReportEvery units.Duration `yaml:"report_every"`
}

func (g *Grid) setDefaults() {
	g.Routing = Routing{MaxHops: 16, Retry: units.Duration(5 * time.Minute), MaxDefer: units.Duration(units.Day), ReportEvery: units.Duration(time.Minute)}
}

func (s *Scenario) buildGrid() error {
	f, c := &s.File, &s.config.Grid
	if len(f.Sites) == 0 {
		return s.Errorf("sites", "give at least one site")
	}
	for i, site := range f.Sites {
		config := grid.SiteConfig{Name: cmp.Or(site.Name, fmt.Sprint("site-", i)), Interleave: site.Interleave}
		if len(site.Hosts) == 0 {
			return s.Errorf(fmt.Sprint("sites.", i, ".hosts"), "give at least one group of hosts")
		}
		for _, hosts := range site.Hosts {
			config.Hosts = append(config.Hosts, hosts.group())
		}
		c.Sites = append(c.Sites, config)
	}
	r := f.Routing
	s.config.Routing = env.RoutingRules{MaxHops: r.MaxHops, Retry: time.Duration(r.Retry), MaxDefer: time.Duration(r.MaxDefer)}
	c.ReportEvery = time.Duration(r.ReportEvery)
	return nil
}

// siteAt returns the number of the site that is named at a key.
func (s *Scenario) siteAt(key, name string) (int, error) {
	var names []string
	for i, site := range s.config.Grid.Sites {
		if names = append(names, site.Name); site.Name == name {
			return i, nil
		}
	}
	return 0, s.Errorf(key, "%w", suggest.Unknown("site", name, names))
}
