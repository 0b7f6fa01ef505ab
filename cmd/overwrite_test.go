package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// says runs a command, and checks its exit code and that it says something.
func says(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	if _, stderr, got := joulegym(args...); got != code || !strings.Contains(stderr, text) {
		t.Fatalf("%q exits with %d and says:\n%s\nwant %d and %q", args, got, stderr, code, text)
	}
}

// contentOf returns "" for a file that is missing.
func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestAReportLeavesAUsersFigures(t *testing.T) {
	inFolderWith(t, map[string]string{"o/report/figure-mine.pdf": "mine", "o/report/figure-heat-map.pdf": "mine", "o/report/table.md": "mine"})
	compare := []string{"compare", "enacloud", "--out", "o", "--overwrite", "--seeds", "1", "--policy", "first-fit", "--policy", "best-fit"}
	says(t, 1, "table.md is in the way", compare...)
	if err := os.Rename("o/report/table.md", "o/report/mine.md"); err != nil {
		t.Fatal(err)
	}
	says(t, 0, "", "report", "o")
	says(t, 0, "", "report", "o")
	drawn := contentOf("o/report/figure-power.pdf")
	says(t, 0, "", append(compare, "--log", "none")...)
	if drawn == "" || contentOf("o/report/figure-power.pdf") != "" {
		t.Error("our own figure of power should come with the timeline, and go with it")
	}
	for _, name := range []string{"figure-mine.pdf", "figure-heat-map.pdf", "mine.md"} {
		if contentOf("o/report/"+name) != "mine" {
			t.Errorf("%s is lost", name)
		}
	}
}

func TestOverwritingKeepsEveryModel(t *testing.T) {
	inStoredFolder(t)
	stored := contentOf("models/lifetime-aware/model.json")
	says(t, 0, filepath.Join("earlier", "1"), "train", "lab.yaml", "--algo", "lifetime-aware", "--out", "models/lifetime-aware", "--overwrite", "--seed", "2")
	if now := contentOf("models/lifetime-aware/model.json"); now == "" || now == stored || contentOf("models/lifetime-aware/earlier/1/model.json") != stored {
		t.Error("train should keep the earlier model beside the new one")
	}

	compare := []string{"compare", "lab.yaml", "--policy", "lifetime-aware", "--out", "lab", "--overwrite", "--log", "none"}
	says(t, 0, "", compare...)
	first := contentOf("lab/models/lifetime-aware-seed1/model.json")
	says(t, 0, "the new one is models/lifetime-aware-seed1-2", append(compare, "--set", "workload.to=2d")...)
	if first == "" || contentOf("lab/models/lifetime-aware-seed1/model.json") != first {
		t.Error("compare replaced a model")
	}

	models, _ := filepath.Glob("learner-sweep/sweep-state/models/*/model.json")
	stored = contentOf(models[0])
	says(t, 0, "must be made again, since training", "sweep", "learner-sweep.yaml", "--out", "learner-sweep", "--any-build")
	says(t, 0, "0 done", "sweep", "learner-sweep.yaml", "--out", "learner-sweep", "--overwrite")
	if contentOf(models[0]) != stored {
		t.Error("sweep replaced a model")
	}
}
