package scenario

import (
	"cmp"
	"fmt"
	"time"

	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/units"
)

// Failures says what fails, and when.
type Failures struct {
	Hosts  *Hazard  `yaml:"hosts,omitempty"`
	Sites  *Hazard  `yaml:"sites,omitempty"`
	Events []Outage `yaml:"events,omitempty"`
}

// Hazard is a recurring random failure of each host or each site.
type Hazard struct {
	MTBF   units.Duration `yaml:"mtbf" required:"true" min:"1s"`
	Shape  float64        `yaml:"shape,omitempty" min:"0.2" max:"20"`
	Repair units.Duration `yaml:"repair" required:"true"`
}

// Outage is a failure at a set time.
type Outage struct {
	At   units.Duration `yaml:"at" required:"true"`
	For  units.Timer    `yaml:"for" required:"true"`
	Site string         `yaml:"site,omitempty"` // the first, if left out
	Host *int           `yaml:"host" min:"0"`   // all of the site's, if left out
}

func (h *Hazard) config() setup.Hazard {
	if h == nil {
		return setup.Hazard{}
	}
	return setup.Hazard{MTBF: time.Duration(h.MTBF), Shape: h.Shape, Repair: time.Duration(h.Repair)}
}

func (s *Scenario) buildFailures() error {
	f, c := cmp.Or(s.File.Failures, &Failures{}), &s.config.Grid
	c.Faults = setup.Faults{Host: f.Hosts.config(), Site: f.Sites.config()}
	watch := agentSettings[recovery.Monitor](s.File.Agents, monitor)
	c.Faults.KeepProgress = s.Trace != nil && !s.Trace.Batch && (watch == nil || watch.Resume == nil)
	for i, o := range f.Events {
		key := fmt.Sprint("failures.events.", i)
		site, err := s.siteAt(key+".site", cmp.Or(o.Site, c.Sites[0].Name))
		if err != nil {
			return err
		}
		host, hosts := *cmp.Or(o.Host, new(setup.WholeSite)), 0
		for _, group := range c.Sites[site].Hosts {
			hosts += group.Count
		}
		if host >= hosts {
			return s.Errorf(key+".host", "site %s has hosts 0 to %d", c.Sites[site].Name, hosts-1)
		}
		c.Faults.Outages = append(c.Faults.Outages, setup.Outage{At: time.Duration(o.At), For: time.Duration(o.For), Site: site, Host: host})
	}
	if !c.Faults.Any() {
		s.File.Agents.turnOff(monitor)
	}
	return nil
}
