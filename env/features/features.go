// Package features holds the feature sets that the built-in learners train on. They forecast how long VMs
// will stay, and so remember what has happened in an episode: see env.Features.With.
//
// No column has a unit. CPU is counted in hosts of a site's most efficient kind, and watts in what one such
// host's worth of work costs at its most efficient load.
package features

import (
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/suggest"
)

// Sets returns all built-in feature sets: those of env.FeatureSets first.
func Sets() []env.Features {
	return append(env.FeatureSets(), drawSet(), roomSet(), openingSet(), energySet(), packingSet(), machineSet(), repackingSet(), movesSet(), waitingSet(), batchSet(), gpuSet())
}

// Defaults returns the names of the sets that suit a kind of decision in an environment. For a kind that
// this package does not know, it is the first of that kind among sets.
func Defaults(sets []env.Features, kind env.Kind, c *env.Config) []string {
	objective, gpus := c.Objective.Name, []string(nil)
	if c.Grid.GPUs() > 0 {
		gpus = []string{"gpus"}
	}
	switch {
	case kind == env.Place && (strings.Contains(objective, "allocation") || strings.Contains(objective, "gpu-watts")):
		return []string{"gpus"}
	case kind == env.Place && (objective == "wait" || objective == "utility"):
		return append([]string{"packing", "machine"}, gpus...)
	case kind == env.Place:
		return append([]string{"draw", "room", "opening"}, gpus...)
	case kind == env.Migrate:
		return []string{"repacking"}
	case kind == env.Admit && objective == "slowdown":
		return []string{"batch"}
	case kind == env.Admit:
		return []string{"queue", "waiting"}
	}
	return []string{OfKind(sets, kind)[0].Name}
}

// Find returns the sets that have the given names.
func Find(sets []env.Features, names []string) (found []env.Features, err error) {
	var known []string
	for _, f := range sets {
		known = append(known, f.Name)
	}
	for i, name := range names {
		at := slices.Index(known, name)
		if at < 0 {
			return nil, suggest.Unknown("feature set", name, known)
		}
		if slices.Contains(names[:i], name) {
			return nil, fmt.Errorf("the feature set %q is named twice", name)
		}
		found = append(found, sets[at])
	}
	return found, nil
}

// OfKind returns those of the sets that describe a kind of decision.
func OfKind(sets []env.Features, kind env.Kind) []env.Features {
	return slices.DeleteFunc(slices.Clone(sets), func(f env.Features) bool { return f.Kind != kind })
}

// Join returns the set that has the columns of one or more sets side by side. Their kind must be the same.
func Join(sets []env.Features) env.Features {
	if len(sets) == 1 {
		return sets[0]
	}
	joined, names := env.Features{Kind: sets[0].Kind, Steady: true}, []string{}
	for _, f := range sets {
		names, joined.Columns = append(names, f.Name), append(joined.Columns, f.Columns...)
		joined.Queue, joined.Steady = max(joined.Queue, f.Queue), joined.Steady && f.Steady
	}
	joined.Name = strings.Join(names, "+")
	joined.Open = func(m *env.Memory) env.Rows {
		opened := make([]env.Features, len(sets))
		for i, f := range sets {
			opened[i] = f.With(m)
		}
		return func(o *env.Observation, candidates []int, rows []float32, stride int) {
			for i := range opened {
				opened[i].FillSome(o, candidates, rows, stride)
				rows = rows[len(opened[i].Columns):]
			}
		}
	}
	return joined
}

// siteRows is env.Rows with the acting site at hand.
type siteRows func(v *site, o *env.Observation, candidates []int, rows []float32, stride int)

func set(name string, kind env.Kind, fill siteRows, columns ...string) env.Features {
	return env.Features{Name: name, Kind: kind, Columns: columns, Ranges: env.AboutOne(len(columns)), Open: func(m *env.Memory) env.Rows {
		scene := SceneOf(m, nil)
		return func(o *env.Observation, candidates []int, rows []float32, stride int) {
			fill(scene.site(o), o, candidates, rows, stride)
		}
	}}
}
