package results

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gofrs/flock"

	"github.com/joulegym/joulegym/env/record"
)

// put writes files that each hold the same text.
func put(t *testing.T, dir, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

func wantText(t *testing.T, dir, text string, names ...string) {
	t.Helper()
	for _, name := range names {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != text {
			t.Errorf("%s holds %.40q, want %q: %v", name, got, text, err)
		}
	}
}

func TestOverwritingLeavesFilesThatOnlyLookLikeOurs(t *testing.T) {
	dir := t.TempDir()
	mine := []string{LearningFile, ReportFile, "report/table.csv", "report/figure-power.pdf", "jobs/part-0000000.parquet",
		"jobs/part-0000007.parquet", "jobs/part-mine.parquet", "decisions/part-0123456789abcdef.parquet", ".draft-mine.tmp"}
	put(t, dir, "mine", mine...)
	for _, id := range []string{"old", "new"} {
		publish(t, must(Create(dir, true)), id, All)
		wantText(t, dir, "mine", mine...)
		if rows := readJobs(t, dir, "old", "new"); len(rows) != 1 {
			t.Errorf("read %d jobs of the one in %s", len(rows), id)
		}
	}
}

func TestAnotherProgramsManifestOrRunsAreNotReplaced(t *testing.T) {
	for _, c := range []struct{ name, text string }{
		{ManifestFile, `{"name": "app"}`},
		{ManifestFile, `{"format_version": 1, "files": ["runs.parquet"]}`},
		{ManifestFile, "not JSON"},
		{RunsFile, "mine"},
	} {
		dir := t.TempDir()
		early := must(Create(dir, true))
		put(t, dir, c.text, c.name)
		wantError(t, early.Finish(nil, Manifest{}), c.name+" is in the way")
		early.Abort()
		_, err := Create(dir, true)
		wantError(t, err, c.name+" is in the way")
		wantText(t, dir, c.text, c.name)
		if got := files(dir); len(got) != 1 {
			t.Errorf("the refusals left %v", got)
		}
	}
}

func TestTheNamesOfTheFirstReleaseCountAsOurs(t *testing.T) {
	dir := t.TempDir()
	put(t, dir, `{"format_version": 1, "joulegym_version": "0.1.0"}`, ManifestFile)
	put(t, dir, "old", RunsFile, LearningFile, ReportFile, "report/table.tex", "report/figure-sweep-12.svg", "report/figure-heat-map.pdf",
		"steps/part-0000012.parquet", "sites/part-of-0123456789abcdef.parquet", "decisions/part-0123456789abcdef.parquet")
	mine := []string{"jobs/part-1.parquet", "models/ppo-seed1/model.json", "report/figure-power-final.pdf"}
	put(t, dir, "mine", mine...)
	publish(t, must(Create(dir, true)), "new", None)
	if got, want := files(dir), slices.Sorted(slices.Values(append(mine, ManifestFile, RunsFile))); !slices.Equal(got, want) {
		t.Errorf("the folder has %v, want %v", got, want)
	}
}

func TestAModelIsNeverReplaced(t *testing.T) {
	dir := t.TempDir()
	for i, weights := range []string{"first", "second", "first", "second"} {
		f := must(Create(dir, true))
		put(t, f.Path("models/ppo-seed1"), weights, "model.json")
		check(t, f.Finish(nil, Manifest{}))
		if _, m, err := Load(dir); err != nil || len(m.Notes) != i%2 {
			t.Errorf("the notes of %s are %q: %v", weights, m.Notes, err)
		}
	}
	wantText(t, dir, "first", "models/ppo-seed1/model.json")
	wantText(t, dir, "second", "models/ppo-seed1-2/model.json")
	if got := files(filepath.Join(dir, ModelsDir)); len(got) != 2 {
		t.Errorf("two models are kept as %v", got)
	}
}

func TestAKillAtAnyStepOfPublishingLeavesTheOldResultsOrTheNew(t *testing.T) {
	// The first kill falls before the commit, and each later one after one more step.
	for done, total := -1, 0; done <= total; done++ {
		dir := t.TempDir()
		publish(t, must(Create(dir, false)), "old", All)
		f := must(Create(dir, true))
		l := must(f.Log(oneWindow("new"), Timeline))
		l.Sample(record.Sample{})
		check(t, l.Close())
		check(t, f.writeTables([]Run{{RunID: "new"}}))
		want, wantJobs := "old", 1
		if done >= 0 {
			want, wantJobs = "new", 0
			check(t, f.commit(Manifest{Baseline: "new"}))
			steps := must(publishingSteps(dir))
			total = len(steps)
			for _, step := range steps[:done] {
				check(t, step())
			}
		}
		check(t, f.lock.file.Close()) // all that a kill does

		must(readRuns(filepath.Join(dir, RunsFile)))
		must(readManifest(dir))
		if done%2 == 0 { // a writer completes the publishing as a reader does
			must(Create(dir, true)).Abort()
		}
		runs, m, err := Load(dir)
		check(t, err)
		samples := 0
		check(t, ScanLog(dir, TimelineDir, []string{want}, func(runID) { samples++ }))
		jobs := files(filepath.Join(dir, JobsDir))
		if runs[0].RunID != want || (m.Baseline == "new") != (want == "new") || samples != 1 || len(jobs) != wantJobs {
			t.Errorf("after %d steps: run %s, baseline %q and %d samples, in %v", done, runs[0].RunID, m.Baseline, samples, files(dir))
		}
	}
}

func TestAFileSystemWithoutLocks(t *testing.T) {
	defer func(usual func(*flock.Flock) (bool, error)) { tryLock = usual }(tryLock)
	for _, cause := range []error{syscall.ENOLCK, syscall.Errno(524), syscall.ENOSYS} {
		tryLock = func(*flock.Flock) (bool, error) { return false, cause }
		dir := t.TempDir()
		first := must(Create(dir, false))
		put(t, first.Path(""), "first", LearningFile)
		second := must(Create(dir, false))
		publish(t, first, "first", All)
		if err := second.Finish(nil, Manifest{}); !errors.Is(err, ErrNotEmpty) {
			t.Errorf("the second command to end gave %v", err)
		}
		second.Abort()
		wantText(t, dir, "first", LearningFile)
		if runs, _, err := Load(dir); len(runs) != 1 {
			t.Errorf("with %v: %v", cause, err)
		}
	}
	tryLock = func(*flock.Flock) (bool, error) { return false, fs.ErrPermission }
	_, err := Create(t.TempDir(), false)
	wantError(t, err, "cannot write to")
}
