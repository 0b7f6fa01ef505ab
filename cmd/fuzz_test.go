package cmd

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// FuzzModel checks that any model file is refused by name, or is a policy that keeps the rules through an episode.
func FuzzModel(f *testing.F) {
	paths, _ := filepath.Glob("testdata/0.1.0/models/*/model.json") // the pattern is valid
	for _, path := range paths {
		text, err := os.ReadFile(path)
		var compact bytes.Buffer
		if err != nil || json.Compact(&compact, text) != nil {
			f.Fatal(path, err)
		}
		f.Add(compact.Bytes())
	}
	var scenarios []*scenario.Scenario
	for _, name := range []string{"lab", "numa"} {
		s, err := scenario.Load("testdata/0.1.0/"+name+".yaml", scenario.Options{Set: []string{"workload.jobs=8"}})
		if err != nil {
			f.Fatal(err)
		}
		scenarios = append(scenarios, s)
	}
	path := filepath.Join(f.TempDir(), "model.json")
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, s := range scenarios {
			model, err := experiments.ResolvePolicy(s, path)
			if err != nil {
				if !strings.Contains(err.Error(), "model.json") {
					t.Fatalf("the error does not name the file: %v", err)
				}
				continue
			}
			episode, err := s.Episode(1, s.Span())
			if err == nil {
				_, err = envtest.Conform(s.Config(), model.New, episode)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}
