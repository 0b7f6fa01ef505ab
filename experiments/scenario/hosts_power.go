package scenario

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/internal/series"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/internal/yamlfile"
	"github.com/joulegym/joulegym/power"
)

// Curve is a power curve, written as a name from the catalogue, the path of a table, 11 figures in watts, or Sockets.
type Curve struct {
	power.Server
	Sockets *Sockets
}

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
	if !v.IsList() {
		c.Sockets = &Sockets{}
		return v.Decode(c.Sockets)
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
	if c.Sockets != nil {
		return c.Sockets, nil
	}
	if c.Name != "" {
		return c.Name, nil
	}
	return c.Curve, nil
}

// Sockets is a draw that rises in steps: load fills one socket after another, and each is busy once any of it is in use.
type Sockets struct {
	Cores float64 `yaml:"socket_cores" required:"true" min:"0.1" max:"1e6"`
	Idle  float64 `yaml:"idle_w" required:"true" min:"0" max:"1e6"`
	Busy  float64 `yaml:"busy_w" required:"true" min:"0" max:"1e6"`
}

// Check refuses sockets that draw less when busy.
func (s *Sockets) Check() error {
	if s.Busy < s.Idle {
		return errors.New("power: busy_w is less than idle_w")
	}
	return nil
}

// mostLevels is the limit on the levels of one group.
const mostLevels = 100

// Level is a frequency or a power cap at which hosts can run, besides their full speed.
type Level struct {
	Speed    units.Ratio `yaml:"speed" required:"true" min:"0.01"`
	Watts    []float64   `yaml:"watts,omitempty"`
	GPUWatts *float64    `yaml:"gpu_watts,omitempty" min:"0" max:"1e5"` // of a busy GPU, in place of Watts: the level is then a cap
}

// Check refuses a level that is no slower than the host, or whose watts are not a curve.
func (l *Level) Check() error {
	if l.Speed >= 1 {
		return errors.New("a level's speed is a share of the full speed, below 1; the key power gives the watts at full speed")
	}
	if (l.GPUWatts == nil) == (l.Watts == nil) {
		return errors.New("give a level the host's watts or, if it is a cap on the GPUs, gpu_watts, but not both")
	}
	if l.GPUWatts != nil {
		return nil
	}
	if n := len(l.Watts); n != 2 && n != len(power.Curve{}) || slices.Min(l.Watts) < 0 || slices.Max(l.Watts) > 1e6 {
		return errors.New("give a level's watts as [idle, busy], or as 11 figures for 0, 10, ... 100% load, each from 0 to 1e6")
	}
	if l.Watts[0] > l.Watts[len(l.Watts)-1] {
		return errors.New("a level's watts go from idle to busy, and these are less when busy")
	}
	return nil
}

func (l *Level) build() power.Level {
	if l.GPUWatts != nil {
		return power.Level{Speed: float64(l.Speed), Cap: true, GPU: power.GPU{Busy: *l.GPUWatts}}
	}
	level := power.Level{Speed: float64(l.Speed)}
	copy(level.Curve[:], l.Watts)
	for i := 0; len(l.Watts) == 2 && i < len(level.Curve); i++ {
		level.Curve[i] = l.Watts[0] + (l.Watts[1]-l.Watts[0])*float64(i)/10
	}
	return level
}

// addLevels gives a group that has its GPUs its levels, from the fastest down, and the one at which it starts.
func (h *Hosts) addLevels(g *setup.HostGroup) error {
	if len(h.Levels)+len(h.gpus().Caps) > mostLevels {
		return errors.New("that is past the limit of 100 levels")
	}
	levels, start, err := h.gpus().capLevels(g)
	if err != nil {
		return err
	}
	for _, l := range h.Levels {
		switch level := l.build(); {
		case level.Cap && g.GPUs == 0 && h.File == "":
			return errors.New("a level has gpu_watts, and the hosts have no gpus")
		case level.Cap && level.GPU.Busy < g.Power.GPU.Idle:
			return errors.New("a level's gpu_watts are those of a busy GPU, and these are less than an idle one's")
		case !level.Cap || g.GPUs > 0:
			levels = append(levels, level)
		}
	}
	if slices.ContainsFunc(levels, func(l power.Level) bool { return l.Cap != levels[0].Cap }) {
		return errors.New("a host is at one level at a time, so give it GPU caps or CPU levels, but not both")
	}
	slices.SortStableFunc(levels, func(a, b power.Level) int { return cmp.Compare(b.Speed, a.Speed) })
	g.Power.Levels, g.Level = levels, 1+slices.Index(levels, start)
	return nil
}
