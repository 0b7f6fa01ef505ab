package power

import (
	"slices"
	"strings"
)

// GPUModel is a model of GPU from the catalogue.
type GPUModel struct {
	Name string
	GPU
	// Caps is how it runs under power caps, from the lowest to none. It is nil where that was not measured, and
	// Busy is then the rated maximum.
	Caps []Cap
}

// Cap is how a GPU runs under a limit on its draw. Time and energy are a job's, over those without a cap.
type Cap struct{ Watts, Time, Energy float64 }

// GPUCatalogue returns the built-in models.
//
// The first are those of Alibaba's 2023 trace, with the figures that Lettich et al. assume (CCGrid 2025). The last four
// are medians over the DNN training runs of You et al. (Zeus, NSDI 2023; github.com/ml-energy/zeus, Apache-2.0). Those
// have no idle figure, so theirs is assumed from a like model among the first.
func GPUCatalogue() []GPUModel {
	return []GPUModel{
		{"T4", GPU{10, 70}, nil},
		{"A10", GPU{30, 150}, nil},
		{"G2", GPU{30, 150}, nil},
		{"P100", GPU{25, 250}, nil},
		{"V100M16", GPU{30, 300}, nil},
		{"V100M32", GPU{30, 300}, nil},
		{"A100", GPU{50, 400}, nil},
		{"G3", GPU{50, 400}, nil},
		{"V100", GPU{30, 177}, []Cap{{100, 1.380, 0.836}, {125, 1.173, 0.796}, {150, 1.112, 0.806}, {175, 1.063, 0.845},
			{200, 1.037, 0.897}, {225, 1.013, 0.954}, {250, 1, 1}}},
		{"A40", GPU{30, 188}, []Cap{{100, 2.795, 1.383}, {125, 1.965, 1.075}, {150, 1.324, 0.967}, {175, 1.076, 0.839},
			{200, 1.044, 0.869}, {225, 1.016, 0.936}, {300, 1, 1}}},
		{"RTX6000", GPU{30, 193}, []Cap{{100, 1.824, 0.984}, {125, 1.219, 0.795}, {150, 1.100, 0.778}, {175, 1.051, 0.823},
			{200, 1.030, 0.871}, {225, 1.018, 0.929}, {260, 1, 1}}},
		{"P100-measured", GPU{25, 120}, []Cap{{125, 1.060, 0.880}, {150, 1.036, 0.927}, {175, 1.017, 0.950},
			{200, 1.005, 0.986}, {225, 1.001, 1.003}, {250, 1, 1}}},
	}
}

// FindGPU returns the model of a name, in any letter case.
func FindGPU(name string) (GPUModel, bool) {
	all := GPUCatalogue()
	if i := slices.IndexFunc(all, func(m GPUModel) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
		return all[i], true
	}
	return GPUModel{}, false
}

// Capped returns the level of a cap within the measured ones. Between two of those, time and draw are linear.
func (m *GPUModel) Capped(watts float64) Level {
	above := max(slices.IndexFunc(m.Caps, func(c Cap) bool { return c.Watts >= watts }), 1)
	low, high := m.Caps[above-1], m.Caps[above]
	between := func(a, b float64) float64 { return a + (b-a)*(watts-low.Watts)/(high.Watts-low.Watts) }
	return Level{Speed: 1 / between(low.Time, high.Time), Cap: true,
		GPU: GPU{Busy: m.Busy * between(low.Energy/low.Time, high.Energy/high.Time)}}
}
