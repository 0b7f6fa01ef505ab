package results

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"time"
)

// Combine writes the runs of several folders into a new one, without their logs. A run that several hold is kept
// once. Runs are paired by seed and window, so the folders must have the same scenario, traces and windows.
func Combine(out string, dirs []string, overwrite bool, command []string) error {
	var all []Run
	var first Manifest
	ids, seen, spans := map[string]bool{}, map[string]bool{}, map[string]string{}
	for i, dir := range dirs {
		runs, m, err := Load(dir)
		if err != nil {
			return err
		}
		if i == 0 {
			first = m
		}
		if sameFolder(dir, out) {
			return fmt.Errorf("%s is one of the folders to combine: choose another --out", out)
		}
		if key := difference(first.conditions(), m.conditions()); key != "" {
			return fmt.Errorf("%s and %s cannot be compared, as they differ in %s", dirs[0], dir, key)
		}
		first.Seeds, first.Notes = union(first.Seeds, m.Seeds), union(first.Notes, m.Notes)
		var own []string
		for _, run := range runs {
			window, span := asJSON(run.Window, run.Settings), asJSON(run.FromS, run.ToS, run.FirstJob, run.Jobs)
			if earlier, ok := spans[window]; ok && earlier != span {
				return fmt.Errorf("%s ran other jobs than the folders before it: give all the same --split, --windows or --episodes", dir)
			}
			spans[window] = span
			content := asJSON(run.Policy, run.Seed, run.TrainSeed, window, run.Error, run.Summary)
			if seen[content] {
				continue
			}
			if ids[run.RunID] { // as when a function has the same name in two comparisons
				run.RunID = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, run.RunID, i)))[:16]
			}
			ids[run.RunID], own, all = true, append(own, content), append(all, run)
		}
		for _, content := range own {
			seen[content] = true
		}
	}
	folder, err := Create(out, overwrite)
	if err != nil {
		return err
	}
	defer folder.Abort()
	first.Command, first.Started, first.Workers, first.Timings, first.Files = command, time.Now(), 0, map[string]float64{}, nil
	return folder.Finish(all, first)
}

// conditions returns what two folders must share for their runs to be paired, by the name that a user knows it by.
func (m *Manifest) conditions() map[string]any {
	all := map[string]any{}
	scenario, _ := m.Scenario.(map[string]any)
	for key, value := range scenario {
		if section, ok := value.(map[string]any); ok {
			for inner, value := range section {
				all[key+"."+inner] = value
			}
		} else {
			all[key] = value
		}
	}
	training, _ := scenario["training"].(map[string]any)
	for key := range training {
		delete(all, "training."+key)
	}
	for _, key := range []string{"description", "workload.about", "workload.trace", "policies.compare", "measure.log", "measure.sample_every", "measure.features"} {
		delete(all, key)
	}
	traces, _ := m.Traces.([]any)
	var hashes []any
	for _, trace := range traces {
		report, _ := trace.(map[string]any)
		hashes = append(hashes, report["sha256"])
	}
	all["their traces"] = hashes
	return all
}

// difference returns the first key that both have with different values, or "". One that only one of them has
// may come from a later release.
func difference(a, b map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(a)) {
		if other, ok := b[key]; ok && !reflect.DeepEqual(a[key], other) {
			return key
		}
	}
	return ""
}

func union[T comparable](have, more []T) []T {
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// asJSON spells out values for comparison. A figure that JSON lacks, such as NaN, is spelled by its error.
func asJSON(values ...any) string {
	var text []byte
	for _, v := range values {
		part, err := json.Marshal(v)
		text = fmt.Append(append(text, part...), err)
	}
	return string(text)
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
