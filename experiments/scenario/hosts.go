package scenario

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/series"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/power"
)

// MaxHosts is the limit on the hosts of a grid, each NUMA node counting as one.
const MaxHosts = 1_000_000

// maxWatts is the limit on a grid's peak draw, below which its sum in nanowatts cannot overflow.
const maxWatts = 5e9

// Hosts is a number of like hosts.
type Hosts struct {
	Type    string      `yaml:"type,omitempty"` // in results; by default the name of its power curve
	Count   int         `yaml:"count" min:"1" max:"1000000"`
	Cores   float64     `yaml:"cores" required:"true" min:"0.1" max:"1e6"`
	MIPS    int64       `yaml:"mips,omitempty" min:"10" max:"1e6"` // of one core
	Memory  units.Bytes `yaml:"memory,omitempty" above:"0"`
	Network units.Rate  `yaml:"network,omitempty" above:"0"`
	NUMA    NUMA        `yaml:"numa"`

	Power Curve  `yaml:"power" required:"true"`
	Start string `yaml:"start" oneof:"off sleep on"`
	Off   Rest   `yaml:"off"`
	Sleep Rest   `yaml:"sleep"`

	Levels []Level `yaml:"levels,omitempty"`
}

// Level is a frequency or a power cap at which hosts can run, besides their full speed.
type Level struct {
	Speed units.Ratio `yaml:"speed" required:"true" min:"0.01"`
	Watts []float64   `yaml:"watts" required:"true"`
}

// Check refuses a level that is no slower than the host, or whose watts are not a curve.
func (l *Level) Check() error {
	if l.Speed >= 1 {
		return errors.New("a level's speed is a share of the full speed, below 1; the key power gives the watts at full speed")
	}
	if n := len(l.Watts); n != 2 && n != len(power.Curve{}) || slices.Min(l.Watts) < 0 || slices.Max(l.Watts) > 1e6 {
		return errors.New("give a level's watts as [idle, busy], or as 11 figures for 0, 10, ... 100% load, each from 0 to 1e6")
	}
	if l.Watts[0] > l.Watts[len(l.Watts)-1] {
		return errors.New("a level's watts go from idle to busy, and these are less when busy")
	}
	return nil
}

// Check holds the levels to their limit.
func (h *Hosts) Check() error {
	if len(h.Levels) > 100 {
		return errors.New("that is past the limit of 100 levels")
	}
	return nil
}

// levels returns them from the fastest down.
func (h *Hosts) levels() (levels []power.Level) {
	for _, l := range h.Levels {
		level := power.Level{Speed: float64(l.Speed)}
		copy(level.Curve[:], l.Watts)
		for i := 0; len(l.Watts) == 2 && i < len(level.Curve); i++ {
			level.Curve[i] = l.Watts[0] + (l.Watts[1]-l.Watts[0])*float64(i)/10
		}
		levels = append(levels, level)
	}
	slices.SortStableFunc(levels, func(a, b power.Level) int { return cmp.Compare(b.Speed, a.Speed) })
	return levels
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

// Curve is a power curve, written as a name from the catalogue, the path of a table, or 11 figures in watts.
type Curve struct{ power.Server }

// DecodeYAML reads any of its forms.
func (c *Curve) DecodeYAML(v *yamlfile.Value) error {
	if v.IsScalar() {
		var names []string
		for _, server := range power.Catalogue() {
			if names = append(names, server.Name); strings.EqualFold(server.Name, v.Text()) {
				c.Server = server
				return nil
			}
		}
		curve, err := series.Curve(v.Path())
		if errors.Is(err, fs.ErrNotExist) && filepath.Ext(v.Text()) == "" {
			err = suggest.Unknown("server", v.Text(), names)
		}
		if err != nil {
			return v.Errorf("power: %w", err)
		}
		c.Server = power.Server{Curve: curve}
		return nil
	}
	var watts []float64
	if err := v.Decode(&watts); err != nil {
		return err
	}
	if len(watts) != len(c.Curve) || slices.Min(watts) < 0 || slices.Max(watts) > 1e6 {
		return v.Errorf("power: give 11 figures from 0 to 1e6, the watts at 0, 10, ... 100%% load, not %v", watts)
	}
	c.Server = power.Server{Curve: power.Curve(watts)}
	return nil
}

// MarshalYAML writes the curve as it was given.
func (c Curve) MarshalYAML() (any, error) {
	if c.Name != "" {
		return c.Name, nil
	}
	return c.Curve, nil
}

func (h *Hosts) group() setup.HostGroup {
	change := func(c Change) power.Change { return power.Change{Time: time.Duration(c.Time), Joules: c.Joules} }
	rest := func(r Rest) power.Rest {
		return power.Rest{Watts: r.Watts, Enter: change(r.Enter), Wake: change(r.Wake)}
	}
	return setup.HostGroup{
		Type: cmp.Or(h.Type, h.Power.Name, "custom"), Count: h.Count,
		Cores: h.Cores, MIPS: cmp.Or(h.MIPS, int64(h.Power.MHz), 1000), Memory: int64(h.Memory), Network: int64(h.Network),
		Power: power.Model{Curve: h.Power.Curve, Off: rest(h.Off), Sleep: rest(h.Sleep), Levels: h.levels()},
		Start: map[string]power.State{"off": power.Off, "sleep": power.Asleep, "on": power.On}[h.Start],
		Nodes: h.NUMA.Nodes, SplitAbove: int64(h.NUMA.SplitAbove),
	}
}

// checkSize holds the finished sites to the limits on a grid.
func (s *Scenario) checkSize() error {
	nodes, watts, amount := 0, 0.0, 0.0
	for _, site := range s.config.Grid.Sites {
		for _, g := range site.Hosts {
			nodes += g.Count * g.Nodes
			peak := max(g.Power.Curve.Peak(), g.Power.Off.Watts, g.Power.Sleep.Watts)
			for _, level := range g.Power.Levels {
				peak = max(peak, level.Curve.Peak())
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
