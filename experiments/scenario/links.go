package scenario

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/units"
)

// maxRounds bounds the memory that reports on their way take, to about 300 MB for the largest grid.
const maxRounds = 1000

// Links says how the sites are joined. Without any of it, every site reaches every other at once.
type Links struct {
	Topology string           `yaml:"topology,omitempty" oneof:"ring mesh star full none"` // full, or none beside edges
	Path     `yaml:",inline"` // of each link that does not give its own
	Columns  int              `yaml:"columns,omitempty" min:"1"`         // of a mesh, which is otherwise about square
	Extra    int              `yaml:"extra,omitempty" min:"0" max:"100"` // links from each site to others drawn at random
	Seed     int64            `yaml:"seed"`                              // of that draw
	Edges    []Edge           `yaml:"edges,omitempty"`
	Local    Path             `yaml:"local,omitempty"` // within each site that does not give its own
}

// Path is the latency and bandwidth of a link.
type Path struct {
	Latency   *units.Duration `yaml:"latency,omitempty" max:"1d"`
	Bandwidth *units.Rate     `yaml:"bandwidth,omitempty" above:"0"`
}

// Edge is a link between two sites, both ways. It replaces the topology's link between them.
type Edge struct {
	Between []string `yaml:"between" required:"true"`
	Path    `yaml:",inline"`
}

// Check requires two different sites.
func (e *Edge) Check() error {
	if len(e.Between) != 2 || e.Between[0] == e.Between[1] {
		return errors.New("a link joins two different sites, as in between: [a, b]")
	}
	return nil
}

// over returns the path, with what it leaves out taken from another.
func (p Path) over(base setup.Path) setup.Path {
	if p.Latency != nil {
		base.Latency = time.Duration(*p.Latency)
	}
	if p.Bandwidth != nil {
		base.Bandwidth = float64(*p.Bandwidth)
	}
	return base
}

// joins returns whether the topology links two of n sites, a < b.
func (l *Links) joins(n int) func(a, b int) bool {
	switch l.Topology {
	case "ring":
		return func(a, b int) bool { return b == a+1 || b-a == n-1 }
	case "mesh":
		columns := l.Columns
		if columns == 0 {
			columns = int(math.Ceil(math.Sqrt(float64(n))))
		}
		return func(a, b int) bool { return b == a+columns || b == a+1 && b%columns != 0 }
	case "star":
		return func(a, _ int) bool { return a == 0 }
	}
	full := l.Topology == "full" || l.Topology == "" && len(l.Edges) == 0 && l.Extra == 0
	return func(int, int) bool { return full }
}

// regular returns the links of the topology and the extra ones.
func (l *Links) regular(n int, path setup.Path) (links []setup.Link) {
	joins, drawn := l.joins(n), map[[2]int]bool{}
	for b := range n {
		for a := range b {
			if joins(a, b) {
				links = append(links, setup.Link{A: a, B: b, Path: path})
			}
		}
	}
	random := stream.New(l.Seed, "links")
	for from := 0; from < n && l.Extra > 0; from++ {
		others := slices.DeleteFunc(random.Perm(n), func(to int) bool {
			a, b := min(from, to), max(from, to)
			return a == b || joins(a, b) || drawn[[2]int{a, b}]
		})
		for _, to := range others[:min(l.Extra, len(others))] {
			drawn[[2]int{min(from, to), max(from, to)}] = true
			links = append(links, setup.Link{A: from, B: to, Path: path})
		}
	}
	return links
}

func (s *Scenario) buildNetwork(sites []listed) (err error) {
	l, c := &s.File.Links, &s.config.Grid
	instant := setup.Path{Bandwidth: math.Inf(1)}
	wide := l.over(instant)
	links := l.regular(len(sites), wide)
	for i, edge := range l.Edges {
		var ends [2]int
		for end, name := range edge.Between {
			if ends[end], err = s.siteAt(fmt.Sprint("links.edges.", i, ".between.", end), name); err != nil {
				return err
			}
		}
		links = append(links, setup.Link{A: ends[0], B: ends[1], Path: edge.over(wide)})
	}
	for i, site := range sites {
		links = append(links, setup.Link{A: i, B: i, Path: site.Local.over(l.Local.over(instant))})
	}
	c.Network, err = setup.NewNetwork(len(sites), links)
	if cut, ok := errors.AsType[setup.Unreachable](err); ok {
		return s.Errorf("links", "site %q is unreachable: no links lead to it from %q", c.Sites[cut.Site].Name, c.Sites[0].Name)
	}
	if every := c.ReportEvery; err == nil && every > 0 && c.Network.Rounds(every) > maxRounds {
		return s.Errorf("routing.report_every", "at %v, more than %d rounds of reports would be on their way at once: report less often, or give 0",
			units.Duration(every), maxRounds)
	}
	return err
}
