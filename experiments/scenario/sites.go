package scenario

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

// maxSites is the limit on the sites of a grid, whose table of paths grows with their square.
const maxSites = 2000

// Grid is the keys that describe the sites and what lies between them. docs/sites.md describes them.
type Grid struct {
	Sites   []Site    `yaml:"sites" required:"true"`
	Links   Links     `yaml:"links"`
	Routing Routing   `yaml:"routing"`
	Data    []DataSet `yaml:"data,omitempty"`

	Carbon []Series `yaml:"carbon,omitempty"` // go round the sites that have none of their own
	Price  []Series `yaml:"price,omitempty"`
	Start  *Date    `yaml:"start,omitempty"` // of time 0, in place of the trace's own
}

// Site is a data centre or cluster.
type Site struct {
	Name       string   `yaml:"name"`
	Hosts      []Hosts  `yaml:"hosts" required:"true"`
	Interleave bool     `yaml:"interleave,omitempty"`
	Tags       []string `yaml:"tags,omitempty"`
	PUE        float64  `yaml:"pue,omitempty" min:"1" max:"10"`
	Local      Path     `yaml:"local,omitempty"` // between its own hosts
	Carbon     *Series  `yaml:"carbon,omitempty"`
	Price      *Series  `yaml:"price,omitempty"`

	Vary      *Vary      `yaml:"vary,omitempty"`
	PerOrigin *PerOrigin `yaml:"per_origin,omitempty"`
}

// Vary draws each host's capacities uniformly, within these shares of its group's either way.
type Vary struct {
	Cores   units.Ratio `yaml:"cores" max:"90%"`
	Memory  units.Ratio `yaml:"memory" max:"90%"`
	Network units.Ratio `yaml:"network" max:"90%"`
	Seed    int64       `yaml:"seed"`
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

// listed is a site of the grid, and the key of the entry that it comes from.
type listed struct {
	Site
	key string
}

func (s *Scenario) buildGrid() error {
	sites, err := s.listSites()
	if err != nil {
		return err
	}
	c, named := &s.config.Grid, map[string]bool{}
	for _, site := range sites {
		if named[site.Name] {
			return s.Errorf(site.key+".name", "there is already a site %q", site.Name)
		}
		named[site.Name] = true
		config := setup.Site{Name: site.Name, Interleave: site.Interleave, Tags: site.Tags, PUE: site.PUE}
		config.Hosts, config.Order = site.hostGroups()
		c.Sites = append(c.Sites, config)
	}
	r := s.File.Routing
	s.config.Grid.Routing = setup.Routing{MaxHops: r.MaxHops, Retry: time.Duration(r.Retry), MaxDefer: time.Duration(r.MaxDefer)}
	c.ReportEvery = time.Duration(r.ReportEvery)
	for _, step := range []func([]listed) error{s.varyHosts, s.matchOrigins, s.buildNetwork, s.buildData, s.buildSignals} {
		if err := step(sites); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) listSites() (sites []listed, err error) {
	for i, site := range s.File.Sites {
		entry := listed{site, fmt.Sprint("sites.", i)}
		entry.Name = cmp.Or(site.Name, fmt.Sprint("site-", i))
		made := []listed{entry}
		if len(site.Hosts) == 0 {
			return nil, s.Errorf(entry.key+".hosts", "give at least one group of hosts")
		}
		if site.PerOrigin != nil {
			if made, err = s.perOrigin(entry); err != nil {
				return nil, err
			}
		}
		if sites = append(sites, made...); len(sites) > maxSites {
			return nil, s.Errorf("sites", "the grid is past the limit of %d sites", maxSites)
		}
	}
	if len(sites) == 0 {
		return nil, s.Errorf("sites", "give at least one site")
	}
	return sites, nil
}

// varyHosts turns the groups of sites that vary into single hosts. A site's draws follow from its name,
// so that they stay as they are when other sites change.
func (s *Scenario) varyHosts(sites []listed) error {
	if err := s.checkSize(); err != nil {
		return err
	}
	for i, site := range sites {
		if site.Vary == nil {
			continue
		}
		config, random := &s.config.Grid.Sites[i], stream.New(site.Vary.Seed, "hosts of "+site.Name)
		around := func(mean float64, by units.Ratio) float64 { return mean * (1 + float64(by)*(2*random.Float64()-1)) }
		var hosts []setup.HostGroup
		for _, group := range (&setup.Site{Hosts: config.Hosts, Order: config.Order}).HostOrder() {
			h := config.Hosts[group]
			h.Count = 1
			resize(&h, around(h.Cores, site.Vary.Cores))
			h.Memory = int64(math.Ceil(around(float64(h.Memory), site.Vary.Memory)))
			h.Network = int64(math.Ceil(around(float64(h.Network), site.Vary.Network)))
			hosts = append(hosts, h)
		}
		config.Hosts, config.Order = hosts, nil
	}
	return nil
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
