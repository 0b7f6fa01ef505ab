package results

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func files(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			names = append(names, path)
		}
		return nil
	})
	return names
}

func sampleRuns() []Run {
	return []Run{
		{RunID: "a", Scenario: "s", Policy: "p:x=1,y=<2>", Seed: 1 << 60, FromS: new(0.0), TrainSeed: new(int64(0)),
			Summary:  record.Summary{Objective: "energy", EnergyKWh: 0.1, JobsArrived: 3, CarbonKg: new(0.0), TrueLifetimes: true},
			Settings: []Setting{{"a.after", "60s"}, {"count", int64(2)}, {"rate", 0.5}, {"on", false}, {"seed", int64(7)}}},
		{RunID: "b", Policy: "q", Error: "no room", Settings: []Setting{{"count", int64(3)}}},
	}
}

func TestRunsSurviveParquetAndJSON(t *testing.T) {
	dir := t.TempDir()
	check(t, must(Create(dir, false)).Finish(sampleRuns(), Manifest{Baseline: "q"}))
	runs, m, err := Load(dir)
	check(t, err)
	if !reflect.DeepEqual(runs, sampleRuns()) || m.Baseline != "q" || m.FormatVersion != FormatVersion {
		t.Errorf("loaded %+v and %+v", runs, m)
	}
	var back []Run
	check(t, json.Unmarshal(must(json.Marshal(runs)), &back))
	if !reflect.DeepEqual(back, sampleRuns()) {
		t.Errorf("from JSON %+v", back)
	}
}

func publish(t *testing.T, f *Folder, id string, detail Detail) {
	t.Helper()
	l := must(f.Log(oneWindow(id), detail))
	l.Step(record.Step{})
	l.Sample(record.Sample{})
	l.Job(record.Job{})
	check(t, l.Close())
	check(t, f.Finish([]Run{{RunID: id}}, Manifest{}))
}

func TestOverwriting(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out [1]")
	publish(t, must(Create(dir, false)), "old", All)
	check(t, ClaimReport(dir, []string{ReportFile}))
	for _, name := range []string{"notes.txt", "timeline/mine.parquet", ReportFile} {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
	before := files(dir)

	if _, err := Create(dir, false); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("unasked: %v", err)
	}
	must(Create(dir, true)).Abort()
	if runs, _, err := Load(dir); err != nil || runs[0].RunID != "old" || !slices.Equal(files(dir), before) {
		t.Errorf("a refusal and a failure left %v, %v", files(dir), err)
	}

	publish(t, must(Create(dir, true)), "new", Timeline)
	after := files(dir)
	if !slices.Contains(after, "notes.txt") || !slices.Contains(after, "timeline/mine.parquet") || slices.Contains(after, ReportFile) {
		t.Errorf("overwriting left %v", after)
	}
	if _, err := os.Stat(filepath.Join(dir, StepsDir)); err == nil {
		t.Error("the old steps are still there")
	}
}

func TestOneCommandAtATime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	first := must(Create(dir, false))
	_, err := Create(dir, true)
	wantError(t, err, "in use")
	first.Abort()
	if _, err := os.Stat(dir); err == nil {
		t.Error("an aborted folder is still there")
	}
}

func TestKilledCommandLeavesNothingThatLooksWhole(t *testing.T) {
	dir := t.TempDir()
	f := must(Create(dir, false))
	l := must(f.Log(oneWindow("a"), All))
	for i := range int64(200_000) {
		l.Step(record.Step{Step: i})
	}
	check(t, f.lock.file.Close()) // all that a kill does
	for _, name := range files(dir) {
		if strings.HasSuffix(name, ".parquet") {
			t.Errorf("left %s", name)
		}
	}
	_, _, err := Load(dir)
	wantError(t, err, "no finished results")
	publish(t, must(Create(dir, false)), "b", None)
	if got := files(dir); !slices.Equal(got, []string{ManifestFile, RunsFile}) {
		t.Errorf("the next command left %v", got)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{ManifestFile, `{"format_version": 2, "seeds": "many"}`, "results format 2"},
		{ManifestFile, `{"name": "app"}`, "not a joulegym manifest"},
		{ManifestFile, `{"format_ver`, ManifestFile + ": unexpected end"},
		{RunsFile, "PAR1", RunsFile + ": not a whole Parquet file"},
	} {
		dir := t.TempDir()
		publish(t, must(Create(dir, false)), "a", None)
		check(t, os.WriteFile(filepath.Join(dir, c.file), []byte(c.content), 0o666))
		_, _, err := Load(dir)
		wantError(t, err, c.want)
	}
}

func TestOverwritingDropsEarlierDecisions(t *testing.T) {
	dir := t.TempDir()
	for _, id := range []string{"old", "new"} {
		f := must(Create(dir, true))
		check(t, os.Mkdir(f.Path(DecisionsDir), 0o777))
		check(t, WriteTable(filepath.Join(f.Path(DecisionsDir), "part-"+id+".parquet"), []CurvePoint{{}}))
		check(t, f.Finish(sampleRuns(), Manifest{}))
	}
	if got := files(filepath.Join(dir, DecisionsDir)); !slices.Equal(got, []string{"part-new.parquet"}) {
		t.Errorf("decisions/ holds %q", got)
	}
}
