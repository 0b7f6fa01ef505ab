package scenario

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// VMs says how VMs start and end.
type VMs struct {
	Boot     units.Duration  `yaml:"boot" max:"30d"`
	Overhead units.Ratio     `yaml:"overhead" max:"1"`
	Reuse    bool            `yaml:"reuse"`
	Warm     []workload.Size `yaml:"warm,omitempty"`
}

// Overcommit says how much a host may promise.
type Overcommit struct {
	CPU    units.Ratio `yaml:"cpu" min:"0.1"`
	Memory units.Ratio `yaml:"memory" min:"0.1"`
	ByUse  bool        `yaml:"by_use"`
}

// Migration describes live migration, which only a policy that migrates makes use of.
type Migration struct {
	Budget      units.Ratio    `yaml:"budget"`
	Mode        string         `yaml:"mode" oneof:"timed instant"`
	Bandwidth   units.Rate     `yaml:"bandwidth" above:"0"`
	JoulesPerMB float64        `yaml:"joules_per_mb" min:"0" max:"1e6"`
	Slowdown    units.Ratio    `yaml:"slowdown" max:"1"`
	Review      units.Duration `yaml:"review" min:"1s"`
}

// SetDefaults sets timed migration without a budget.
func (m *Migration) SetDefaults() {
	*m = Migration{Budget: units.Ratio(math.Inf(1)), Mode: "timed", Bandwidth: 10e9, JoulesPerMB: 1.5, Slowdown: 0.1,
		Review: units.Duration(5 * time.Minute)}
}

// Check refuses idle VMs that no job could take.
func (v *VMs) Check() error {
	if len(v.Warm) > 0 && !v.Reuse {
		return errors.New("warm VMs need reuse: true; to do without both, set warm: []")
	}
	if slices.ContainsFunc(v.Warm, func(size workload.Size) bool { return size.GPUModel != "" }) {
		return errors.New("a warm VM has the GPUs of the host that it is on, so leave out its gpu_model")
	}
	return nil
}

func (s *Scenario) buildVMs() error {
	f, c := &s.File, &s.config.Grid
	c.VMs = setup.VMs{Boot: time.Duration(f.VMs.Boot), Overhead: float64(f.VMs.Overhead), Reuse: f.VMs.Reuse}
	for _, size := range f.VMs.Warm {
		if s.Trace != nil && s.Trace.InMIPS != (size.MIPS > 0) {
			continue // the scenario's own workload was replaced by one that could take none of them
		}
		c.VMs.Warm = append(c.VMs.Warm, size.Resources())
	}
	c.Overcommit = setup.Overcommit{CPU: float64(f.Overcommit.CPU), Memory: float64(f.Overcommit.Memory), ByUse: f.Overcommit.ByUse}
	if m := f.Migration; m != nil {
		c.Migration = setup.Migration{Budget: float64(m.Budget), Instant: m.Mode == "instant", Bandwidth: int64(m.Bandwidth),
			JoulesPerMB: m.JoulesPerMB, Slowdown: float64(m.Slowdown)}
		s.config.ReviewEvery = time.Duration(m.Review)
	}
	return nil
}
