package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/experiments/scenario/nodelist"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// MaxHosts is the limit on the hosts of a grid, each NUMA node counting as one.
const MaxHosts = 1_000_000

// maxWatts is the limit on a grid's peak draw, below which its sum in nanowatts cannot overflow.
const maxWatts = 5e9

// Hosts is a number of like hosts, or those of a node list.
type Hosts struct {
	Type    string      `yaml:"type,omitempty"` // in results; by default the model of its GPUs, or the name of its power curve
	File    string      `yaml:"file,omitempty"` // a node list, in place of Count, Cores, Memory and the count of GPUs
	Count   int         `yaml:"count,omitempty" min:"1" max:"1000000"`
	Cores   float64     `yaml:"cores,omitempty" min:"0.1" max:"1e6"`
	MIPS    int64       `yaml:"mips,omitempty" min:"10" max:"1e6"` // of one core
	Memory  units.Bytes `yaml:"memory,omitempty" above:"0"`
	Network units.Rate  `yaml:"network,omitempty" above:"0"`
	GPUs    *GPUs       `yaml:"gpus,omitempty"`
	NUMA    NUMA        `yaml:"numa"`

	Power *Curve `yaml:"power"`
	Start string `yaml:"start" oneof:"off sleep on"`
	Off   Rest   `yaml:"off"`
	Sleep Rest   `yaml:"sleep"`

	Levels []Level `yaml:"levels,omitempty"`

	list   nodelist.List
	groups []setup.HostGroup
}

// NUMA divides a host into equal nodes.
type NUMA struct {
	Nodes      int         `yaml:"nodes" min:"1" max:"64"`
	SplitAbove units.Bytes `yaml:"split_above,omitempty"`
}

// Rest is a state in which a host does no work.
type Rest struct {
	Watts float64 `yaml:"watts" min:"0" max:"1e6"`
	Enter Change  `yaml:"enter"`
	Wake  Change  `yaml:"wake"`
}

// Change is the cost of entering or leaving a Rest.
type Change struct {
	Time   units.Duration `yaml:"time" max:"30d"`
	Joules float64        `yaml:"joules" min:"0" max:"1e9"`
}

// SetDefaults sets one host without NUMA nodes that starts off.
func (h *Hosts) SetDefaults() { *h = Hosts{Count: 1, NUMA: NUMA{Nodes: 1}, Start: "off"} }

// Check refuses a change that would draw more than any host does.
func (c *Change) Check() error {
	if c.Time > 0 && c.Joules/time.Duration(c.Time).Seconds() > 1e6 {
		return errors.New("that is past the limit of 1 MW for a host")
	}
	return nil
}

// Check refuses a group that lacks a key, or has keys that do not go together.
func (h *Hosts) Check() error {
	switch {
	case h.File == "" && h.Cores == 0:
		return errors.New(`"cores" is missing`)
	case h.File == "" && h.Power == nil:
		return errors.New(`"power" is missing`)
	case h.File == "" && h.GPUs != nil && !h.GPUs.onlyCaps() && (h.GPUs.Count == 0 || h.GPUs.Model == ""):
		return errors.New("give gpus a count and a model, as in gpus: {count: 8, model: V100}")
	}
	return nil
}

// loadHosts turns each entry of hosts into its groups of like hosts.
func (s *Scenario) loadHosts() error {
	for i := range s.File.Sites {
		site := &s.File.Sites[i]
		for j := range site.Hosts {
			h, key := &site.Hosts[j], fmt.Sprintf("sites.%d.hosts.%d", i, j)
			if h.File != "" && (site.Interleave || site.PerOrigin != nil) {
				return s.Errorf(key+".file", "a node list says how many hosts there are and in what order, so its site cannot have interleave or per_origin")
			}
			if h.File != "" {
				if err := s.loadNodeList(h, key); err != nil {
					return err
				}
			}
			if err := h.makeGroups(s.File.Overcommit); err != nil {
				return s.Errorf(key, "%w", err)
			}
		}
	}
	return nil
}

func (h *Hosts) makeGroups(overcommit Overcommit) error {
	kinds := h.list.Kinds
	if h.File == "" {
		kinds = []nodelist.Kind{{Count: h.Count, Node: nodelist.Node{Cores: h.Cores, Memory: int64(h.Memory), GPUs: h.gpus().Count}}}
	}
	for _, kind := range kinds {
		g := h.group(kind)
		if err := cmp.Or(h.addGPUs(&g, kind.Node), h.addLevels(&g)); err != nil {
			return err
		}
		if len(g.Power.Levels) > 0 && g.Power.Levels[0].Cap && (overcommit.CPU > 1 || overcommit.ByUse) {
			return errors.New("GPU caps cannot go with CPU overcommit: a host has one rate of work, and a cap slows only the jobs with a GPU while overload slows all")
		}
		g.Type = cmp.Or(g.Type, g.GPUModel, h.Power.Name, "custom")
		if h.File != "" && h.Type == "" && g.GPUs == 0 {
			g.Type = "cpu"
		}
		h.groups = append(h.groups, g)
	}
	return nil
}

// group returns hosts of one kind, as yet without GPUs and levels.
func (h *Hosts) group(kind nodelist.Kind) setup.HostGroup {
	change := func(c Change) power.Change { return power.Change{Time: time.Duration(c.Time), Joules: c.Joules} }
	rest := func(r Rest) power.Rest {
		return power.Rest{Watts: r.Watts, Enter: change(r.Enter), Wake: change(r.Wake)}
	}
	g := setup.HostGroup{
		Type: h.Type, Count: kind.Count,
		Cores: kind.Cores, MIPS: cmp.Or(h.MIPS, int64(h.Power.MHz), 1000), Memory: kind.Memory, Network: int64(h.Network),
		Power: power.Model{Curve: h.Power.Curve, Off: rest(h.Off), Sleep: rest(h.Sleep)},
		Start: map[string]power.State{"off": power.Off, "sleep": power.Asleep, "on": power.On}[h.Start],
		Nodes: h.NUMA.Nodes, SplitAbove: int64(h.NUMA.SplitAbove),
	}
	if sockets := h.Power.Sockets; sockets != nil {
		g.Power.Sockets = power.Sockets{PerHost: g.Cores / sockets.Cores, Idle: sockets.Idle, Busy: sockets.Busy}
		g.Power.Curve = g.Power.Sockets.Line()
	}
	return g
}

// resize gives a group's hosts other cores, and the sockets for those.
func resize(g *setup.HostGroup, cores float64) {
	if sockets := &g.Power.Sockets; sockets.PerHost > 0 {
		sockets.PerHost *= cores / g.Cores
		g.Power.Curve = sockets.Line()
	}
	g.Cores = cores
}

// hostGroups returns a site's groups and, if it has a node list, the group of each host in turn.
func (s *Site) hostGroups() (groups []setup.HostGroup, order []int) {
	listed := slices.ContainsFunc(s.Hosts, func(h Hosts) bool { return h.File != "" })
	for _, h := range s.Hosts {
		first := len(groups)
		groups = append(groups, h.groups...)
		if h.File == "" {
			groups[first].Count = h.Count // which a batch log or per_origin may have changed
		}
		if listed && h.File == "" {
			order = append(order, slices.Repeat([]int{first}, min(h.Count, max(MaxHosts-len(order), 0)))...) // checkSize refuses more
		}
		for _, kind := range h.list.Order[:min(len(h.list.Order), max(MaxHosts-len(order), 0))] {
			order = append(order, first+kind)
		}
	}
	return groups, order
}

// checkSize holds the finished sites to the limits on a grid.
func (s *Scenario) checkSize() error {
	nodes, watts, amount := 0, 0.0, 0.0
	for _, site := range s.config.Grid.Sites {
		for _, g := range site.Hosts {
			nodes += g.Count * g.Nodes
			peak := max(g.Power.Off.Watts, g.Power.Sleep.Watts)
			for _, level := range g.Power.AllLevels() {
				peak = max(peak, level.Peak(g.GPUs))
			}
			watts += float64(g.Count) * max(site.PUE, 1) * peak
			amount += float64(g.Count) * float64(max(g.Memory, g.Network))
		}
	}
	switch {
	case nodes > MaxHosts:
		return s.Errorf("sites", "%d hosts and NUMA nodes are past the limit of %d", nodes, MaxHosts)
	case watts > maxWatts:
		return s.Errorf("sites", "the hosts' peak of %.3g W is past the limit of %g W", watts, maxWatts)
	case amount > 4e18:
		return s.Errorf("sites", "the hosts' memory or network in all is past the limit of 4e18 bytes or bits a second")
	}
	return nil
}
