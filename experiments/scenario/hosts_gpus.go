package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/experiments/scenario/nodelist"
	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/power"
)

// GPUs is those of each host of a group. Beside a node list it has no Count, and says what the list does not.
type GPUs struct {
	Count int      `yaml:"count,omitempty" min:"1"`
	Model string   `yaml:"model,omitempty"`
	Idle  *float64 `yaml:"idle_w,omitempty" min:"0" max:"1e5"` // of one GPU, in place of the catalogue's
	Busy  *float64 `yaml:"busy_w,omitempty" min:"0" max:"1e5"`

	Caps []float64 `yaml:"caps,omitempty"` // in watts, each a level
	Cap  *float64  `yaml:"cap,omitempty"`  // a level too, at which the hosts start
}

// Check holds the GPUs to their limit.
func (g *GPUs) Check() error {
	if g.Count > gpu.MostPerHost {
		return fmt.Errorf("count: %d is past the limit of %d GPUs on one host", g.Count, gpu.MostPerHost)
	}
	return nil
}

// onlyCaps reports whether it gives caps and nothing else. Hosts without GPUs may have that, so that one key can cap all groups.
func (g *GPUs) onlyCaps() bool {
	return (g.Cap != nil || g.Caps != nil) && g.Count == 0 && g.Model == "" && g.Idle == nil && g.Busy == nil
}

// gpus returns an empty section in place of none.
func (h *Hosts) gpus() *GPUs { return cmp.Or(h.GPUs, &GPUs{}) }

// addGPUs gives a group the GPUs of a node. What the node does not say comes from the scenario, and else from the catalogue.
func (h *Hosts) addGPUs(g *setup.HostGroup, node nodelist.Node) error {
	if node.GPUs == 0 {
		return nil
	}
	if g.Nodes > 1 {
		return errors.New("hosts with GPUs cannot have NUMA nodes, since nothing says which node a GPU belongs to; leave out numa")
	}
	keys := h.gpus()
	name := strings.TrimSpace(cmp.Or(node.Model, keys.Model))
	model, known := power.FindGPU(name)
	idle, busy := keys.Idle, keys.Busy
	if node.HasWatts {
		idle, busy = &node.Watts.Idle, &node.Watts.Busy
	}
	switch {
	case name == "":
		return fmt.Errorf("%s has nodes with GPUs of no model: give it a column model, or set gpus.model", h.File)
	case node.Model != "" && keys.Model != "":
		return fmt.Errorf("%s names the models of its GPUs: leave out gpus.model", h.File)
	case !known && (idle == nil || busy == nil):
		return fmt.Errorf("%w. For a model of your own, give gpus.idle_w and gpus.busy_w, or in a node list the columns gpu_idle_w and gpu_busy_w",
			suggest.Unknown("GPU model", name, gpuNames(func(power.GPUModel) bool { return true })))
	}
	g.GPUs, g.GPUModel = node.GPUs, cmp.Or(model.Name, name)
	g.Power.GPU = power.GPU{Idle: *cmp.Or(idle, &model.Idle), Busy: *cmp.Or(busy, &model.Busy)}
	if w := g.Power.GPU; w.Busy < w.Idle {
		return fmt.Errorf("a busy %s would draw %g W, which is less than the %g W of an idle one", g.GPUModel, w.Busy, w.Idle)
	}
	return nil
}

// gpuNames returns the names of some models of the catalogue.
func gpuNames(keep func(power.GPUModel) bool) (names []string) {
	for _, model := range power.GPUCatalogue() {
		if keep(model) {
			names = append(names, model.Name)
		}
	}
	return names
}

// capLevels returns the levels of the caps on a group's GPUs, and the one at which it starts, if any.
func (g *GPUs) capLevels(group *setup.HostGroup) (levels []power.Level, start power.Level, err error) {
	const ownTable = "give your own measurements, as in levels: [{speed: 90%, gpu_watts: 150}]"
	caps := slices.Clone(g.Caps)
	if g.Cap != nil {
		caps = append(caps, *g.Cap)
	}
	if len(caps) == 0 || group.GPUs == 0 {
		return nil, start, nil
	}
	slices.Sort(caps)
	model, _ := power.FindGPU(group.GPUModel)
	switch {
	case model.Caps == nil:
		measured := gpuNames(func(m power.GPUModel) bool { return m.Caps != nil })
		return nil, start, fmt.Errorf("caps were measured on %s, and not on %s: use one of those, or %s", strings.Join(measured, ", "), group.GPUModel, ownTable)
	case group.Power.GPU.Busy != model.Busy:
		return nil, start, fmt.Errorf("the caps of %s were measured at a draw of %g W, and say nothing of %g W: leave out busy_w, or %s",
			model.Name, model.Busy, group.Power.GPU.Busy, ownTable)
	case caps[0] < model.Caps[0].Watts:
		return nil, start, fmt.Errorf("a cap of %g W is below the lowest that was measured on %s, %g W: raise it, or %s",
			caps[0], model.Name, model.Caps[0].Watts, ownTable)
	}
	for _, watts := range slices.Compact(caps) {
		if watts >= model.Caps[len(model.Caps)-1].Watts {
			break
		}
		level := model.Capped(watts)
		if level.GPU.Busy < group.Power.GPU.Idle {
			return nil, start, fmt.Errorf("under a cap of %g W a busy %s draws %.0f W, which is less than your idle_w", watts, model.Name, level.GPU.Busy)
		}
		if levels = append(levels, level); g.Cap != nil && watts == *g.Cap {
			start = level
		}
	}
	return levels, start, nil
}
