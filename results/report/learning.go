package report

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"

	"github.com/joulegym/joulegym/results"
)

const mostTrainings = 60

// learningFigure draws a line for each training. Policies that were also run keep their colours.
func learningFigure(dir string, m results.Manifest, policies []string) ([]figure, error) {
	name := results.LearningFile
	if m.Files != nil { // that name may be taken by a file which is no part of these results
		i := slices.IndexFunc(m.Files, func(name string) bool { return strings.HasPrefix(name, "learning") })
		if i < 0 {
			return nil, nil
		}
		name = m.Files[i]
	}
	points, err := results.ReadTable[results.CurvePoint](filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	type model struct {
		policy string
		seed   int64
	}
	type training struct {
		policy    string
		iteration int64
		rewards   [2]curve
	}
	var trainings []*training
	latest := map[model]*training{}
	for _, p := range points {
		t := latest[model{p.Policy, p.TrainSeed}]
		if t == nil || p.Iteration <= t.iteration { // a sweep trains the same policy and seed again
			t = &training{policy: p.Policy}
			latest[model{p.Policy, p.TrainSeed}], trainings = t, append(trainings, t)
		}
		t.iteration = p.Iteration
		for i, reward := range []*float64{p.TrainReward, p.ValidationReward} {
			if reward != nil {
				t.rewards[i].add(float64(p.Steps), *reward)
			}
		}
	}

	f := figure{name: "learning", title: "Learning curves", caption: "A line for each training seed. Higher is better.", rowHeight: panelHeight}
	if len(trainings) > mostTrainings {
		f.caption += fmt.Sprintf(" An even sample of the %s is drawn.", count(len(trainings), "training"))
	}
	policies = slices.Clone(policies)
	panels := []*plot.Plot{newPanel("decisions", "reward in training"), newPanel("decisions", "reward on validation")}
	for _, t := range thin(trainings, mostTrainings) {
		if !slices.Contains(policies, t.policy) {
			policies = append(policies, t.policy)
		}
		look := penFor(slices.Index(policies, t.policy))
		if !slices.ContainsFunc(f.legend, func(k key) bool { return k.label == t.policy }) {
			f.legend = append(f.legend, key{t.policy, look.lineOnly()})
		}
		for i, p := range panels {
			if line := t.rewards[i].points(1); len(line) == 1 {
				p.Add(trace{line, look})
			} else {
				p.Add(trace{line, look.lineOnly()})
			}
		}
	}
	for _, p := range panels {
		if p.X.Min <= p.X.Max {
			widen(&p.X)
			widen(&p.Y)
			f.panels = append(f.panels, p)
		}
	}
	if f.columns = len(f.panels); f.columns == 0 {
		return nil, nil
	}
	return []figure{f}, nil
}
