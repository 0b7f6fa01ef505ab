package report

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/results"
	"github.com/joulegym/joulegym/results/stats"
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

// study describes made-up results.
type study struct {
	policies []string
	points   [][]results.Setting
	seeds    int
	days     float64 // of timeline, for seed 0
	trained  bool
}

// write makes the folder and its report. Set JOULEGYM_KEEP_REPORTS to a folder to look at them.
func (s study) write(t testing.TB) string {
	dir := t.TempDir()
	if keep := os.Getenv("JOULEGYM_KEEP_REPORTS"); keep != "" {
		dir = filepath.Join(keep, t.Name())
	}
	f := must(results.Create(dir, true))
	rng := rand.New(rand.NewPCG(1, 1))
	var runs []results.Run
	var curves []results.CurvePoint
	if s.points == nil {
		s.points = [][]results.Setting{nil}
	}
	for _, settings := range s.points {
		effect := 0.0
		for _, setting := range settings {
			v, _, _ := amount(setting.Value)
			effect += 20 * math.Log1p(v)
		}
		for p, policy := range s.policies {
			for seed := range s.seeds {
				energy := 1000 + effect + 60*math.Sin(float64(p)*0.53) + 20*math.Sin(float64(seed)) + 5*rng.NormFloat64()
				r := results.Run{RunID: fmt.Sprint(len(runs)), Scenario: "made-up", Policy: policy, Seed: int64(seed), Settings: settings,
					Summary: record.Summary{Objective: "energy", DurationS: s.days * 86400, EnergyKWh: energy, Reward: -energy, EnergyBoundKWh: 800,
						WaitMeanS: new(3000/(energy-900) + 8*math.Abs(math.Cos(float64(p)))), HostsOnMean: new(energy / 9), Utilization: new(600 / energy),
						JobsArrived: 43476, JobsCompleted: 43000 + int64(seed), JobsRunning: 476 - int64(seed)}}
				if runs = append(runs, r); seed == 0 && s.days > 0 {
					logTimeline(t, f, r)
				}
				for i := 1; s.trained && p >= len(s.policies)-2 && seed < 3 && i < 100; i++ {
					reward := -energy - 300*math.Exp(-float64(i)/20) + 8*rng.NormFloat64()
					curves = append(curves, results.CurvePoint{Policy: policy, TrainSeed: int64(seed), Iteration: int64(i), Steps: int64(i) * 32768, TrainReward: &reward})
					if i%10 == 0 {
						curves[len(curves)-1].ValidationReward = new(reward - 20)
					}
				}
			}
		}
	}
	if s.trained {
		check(t, results.WriteTable(f.Path(results.LearningFile), curves))
	}
	check(t, f.Finish(runs, results.Manifest{Version: "0.1.0", Command: append([]string{"joulegym", "compare"}, s.policies[0])}))
	check(t, Write(dir, Options{}))
	return dir
}

func logTimeline(t testing.TB, f *results.Folder, r results.Run) {
	l := must(f.Log(oneWindow(r.RunID), results.Timeline))
	for s := 0.0; s <= r.DurationS; s += 300 {
		load := 1.5 + math.Sin(s/13751) + 0.3*math.Sin(s/9e4)
		watts := r.EnergyKWh * load
		l.Sample(record.Sample{TimeS: s, PowerW: watts, EnergyKWh: r.EnergyKWh * s / r.DurationS, HostsOn: int32(watts / 20), Utilization: record.Some(load / 4)})
		l.HostType(record.HostType{TimeS: s, HostType: "hp-ml110-g4", PowerW: 0.4 * watts})
		l.HostType(record.HostType{TimeS: s, HostType: "<b>&g5", PowerW: 0.6 * watts})
	}
	check(t, l.Close())
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

// wantFigures also checks that each is a PDF, and well-formed SVG with every number finite.
func wantFigures(t *testing.T, dir string, want ...string) {
	t.Helper()
	var got []string
	for _, path := range must(filepath.Glob(filepath.Join(dir, "report", "*.svg"))) {
		name := strings.TrimSuffix(strings.TrimPrefix(filepath.Base(path), "figure-"), ".svg")
		got = append(got, name)
		svg := must(os.ReadFile(path))
		var err error
		for dec := xml.NewDecoder(bytes.NewReader(svg)); err == nil; {
			_, err = dec.Token()
		}
		if !errors.Is(err, io.EOF) || bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Errorf("%s is broken: %v", path, err)
		}
		if !strings.HasPrefix(read(dir, "report/figure-"+name+".pdf"), "%PDF") {
			t.Errorf("%s has no PDF", name)
		}
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("figures %v, want %v", got, want)
	}
	if size := len(read(dir, "report.html")); size > 5e6 {
		t.Errorf("the page has %d bytes", size)
	}
}

func TestTwelvePoliciesForAMonth(t *testing.T) {
	policies := []string{"first-fit", "best-fit", "least-power", "first-fit:prefer_on=false", "fal+enacloud:alpha=0.2", "random", "round-robin",
		"consolidate:budget=250,sigmas=3,horizon=3600s,wake_cost=true,review=300s", "consolidate:budget=500,sigmas=3,horizon=3600s,wake_cost=true,review=300s",
		"q-routing:epsilon=0.05+best-first", "runs/2026-huawei-ppo-with-lifetimes-großes-netz/seed-1/model.json", "runs/cem/model.json"}
	dir := study{policies: policies, seeds: 10, days: 31, trained: true}.write(t)
	wantFigures(t, dir, "ranking", "pareto", "power", "hosts", "host-types", "learning")
	page := read(dir, "report.html")
	check(t, Write(dir, Options{}))
	if read(dir, "report.html") != page {
		t.Error("the same results gave another page")
	}
}

func grid(keys map[string][]any, order ...string) [][]results.Setting {
	points := [][]results.Setting{nil}
	for _, key := range order {
		var next [][]results.Setting
		for _, p := range points {
			for _, v := range keys[key] {
				next = append(next, append(slices.Clone(p), results.Setting{Key: key, Value: v}))
			}
		}
		points = next
	}
	return points
}

func TestSweeps(t *testing.T) {
	const after = "agents.idle_shutdown.after"
	keys := map[string][]any{after: {"15m", "60s", "300s", "1h"}, "workload.rate": {0.5, 1, 1.5, 2, 2.5}, "mode": {"instant", "timed"}}
	rng := rand.New(rand.NewPCG(2, 2))
	var sample [][]results.Setting
	for range 300 {
		sample = append(sample, []results.Setting{{Key: "training.rate", Value: math.Pow(10, 3*rng.Float64())}, {Key: "alpha", Value: rng.Float64()}})
	}
	for name, c := range map[string]struct {
		points [][]results.Setting
		want   []string
	}{
		"one":     {grid(keys, after), []string{"sweep-1"}},
		"two":     {grid(keys, after, "workload.rate"), []string{"sweep-1", "sweep-2", "heat-map"}},
		"three":   {grid(keys, "workload.rate", "mode", after), []string{"sweep-1", "sweep-2", "sweep-3", "heat-map"}},
		"sampled": {sample, []string{"sweep-1", "sweep-2"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := study{policies: []string{"first-fit", "best-fit", "least-power"}, points: c.points, seeds: 5}.write(t)
			wantFigures(t, dir, append(c.want, "ranking", "pareto")...)
			if rows := strings.Count(read(dir, "report/table.csv"), "\n"); rows != 1+3*len(c.points) {
				t.Errorf("the CSV has %d lines", rows)
			}
		})
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "=1+<b>&a_b|%\x1b"
	dir := study{policies: []string{name, "[x]"}, points: grid(map[string][]any{"@k<": {"-a&", "<i>"}}, "@k<"), seeds: 2, days: 1, trained: true}.write(t)
	wantFigures(t, dir, "ranking", "pareto", "power", "hosts", "host-types", "learning", "sweep-1")
	for file, want := range map[string]string{
		"report.html":      "=1&#43;&lt;b&gt;&amp;a_b|% <",
		"report/table.md":  `| =1+\<b\>\&a\_b\|%  |`,
		"report/table.tex": `& =1+\textless{}b\textgreater{}\&a\_b\textbar{}\%  &`,
	} {
		if !strings.Contains(read(dir, file), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
	if page := read(dir, "report.html"); strings.Contains(page, "<b>") || strings.Contains(page, "<i>") {
		t.Error("a name became markup")
	}
	rows := must(csv.NewReader(strings.NewReader(read(dir, "report/table.csv"))).ReadAll())
	if rows[0][1] != "'@k<" || rows[1][0] != "'"+name || rows[1][1] != "'-a&" {
		t.Errorf("the CSV begins %q, %q", rows[0][:2], rows[1][:2])
	}
}

func TestOddFolders(t *testing.T) {
	swept := func(v int) []results.Setting {
		return []results.Setting{{Key: "a", Value: v % 2}, {Key: "b", Value: v / 2}}
	}
	for name, c := range map[string]struct {
		runs []results.Run
		want []string
	}{
		"no runs":    {nil, nil},
		"one run":    {[]results.Run{{Policy: "a"}}, nil},
		"all zero":   {[]results.Run{{Policy: "a"}, {Policy: "b"}}, []string{"ranking"}},
		"all failed": {[]results.Run{{Policy: "a", Error: "x", Settings: swept(0)}, {Policy: "a", Error: "x", Settings: swept(1)}, {Policy: "a", Error: "x", Settings: swept(2)}}, nil},
		"flat sweep": {[]results.Run{{Policy: "a", Settings: swept(0)}, {Policy: "a", Settings: swept(1)}, {Policy: "a", Settings: swept(2)}},
			[]string{"ranking", "sweep-1", "sweep-2", "heat-map"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			check(t, must(results.Create(dir, false)).Finish(c.runs, results.Manifest{}))
			check(t, os.Mkdir(filepath.Join(dir, "report"), 0o777))
			check(t, results.ClaimReport(dir, []string{"report/figure-stale.svg"}))
			check(t, os.WriteFile(filepath.Join(dir, "report", "figure-stale.svg"), nil, 0o666))
			check(t, Write(dir, Options{}))
			wantFigures(t, dir, c.want...)
		})
	}
}

func TestAModelsFolder(t *testing.T) {
	dir := t.TempDir()
	check(t, results.WriteTable(filepath.Join(dir, results.LearningFile), []results.CurvePoint{{Policy: "ppo", ValidationReward: new(-5.0)}}))
	check(t, Write(dir, Options{}))
	wantFigures(t, dir, "learning")
}

func TestAnotherFileOfLearningIsNotDrawn(t *testing.T) {
	for _, want := range [][]string{nil, {"learning"}} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, results.LearningFile), []byte("a user's"), 0o666))
		f := must(results.Create(dir, true))
		if want != nil {
			check(t, results.WriteTable(f.Path(results.LearningFile), []results.CurvePoint{{Policy: "a", ValidationReward: new(-5.0)}}))
		}
		check(t, f.Finish([]results.Run{{Policy: "a"}}, results.Manifest{}))
		check(t, Write(dir, Options{}))
		wantFigures(t, dir, want...)
	}
}

func TestParetoFront(t *testing.T) {
	at := func(name string, service, cost float64) tradeOff {
		return tradeOff{key{label: name}, stats.Estimate{Mean: service}, stats.Estimate{Mean: cost}}
	}
	points := []tradeOff{at("a", 1, 9), at("b", 2, 9), at("c", 3, 4), at("d", 3, 5), at("e", 5, 6)}
	for column, want := range map[string]string{"wait_mean_s": "ac", "utility_rate": "ec"} {
		if got := strings.Join(mapped(paretoFront(points, stats.MustMetric(column)), func(p tradeOff) string { return p.label }), ""); got != want {
			t.Errorf("by %s the front is %s, want %s", column, got, want)
		}
	}
}

func TestCurvesKeepTheirShape(t *testing.T) {
	var c curve
	for i := range 100_001 {
		c.add(float64(i), 3*float64(i))
	}
	points := c.points(1)
	if n := len(points); n < curvePoints || n > 2*curvePoints || points[n-1].X < 99_700 || points[7].Y != 3*points[7].X {
		t.Errorf("%d points, ending at %v", n, points[n-1])
	}
}

func TestFixed(t *testing.T) {
	for want, got := range map[string]string{
		"-123,456.8": fixed(-123456.78, 1), "1,000": fixed(999.9, 0), "0.0": fixed(math.Copysign(0, -1), 1), "0.0042": fixed(0.0042, 1), "-": fixed(math.NaN(), 1),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// BenchmarkHundredThousandRuns writes, loads, summarises and reports a sweep in which every run has
// its own settings, the worst case.
func BenchmarkHundredThousandRuns(b *testing.B) {
	s := study{policies: []string{"first-fit", "best-fit"}, seeds: 1}
	for i := range 50_000 {
		s.points = append(s.points, []results.Setting{{Key: "a", Value: i / 250}, {Key: "b", Value: float64(i%250) / 7}})
	}
	for b.Loop() {
		s.write(b)
	}
}

func TestEveryKindOfRandomRangeHasANumericAxis(t *testing.T) {
	for text, want := range map[string]float64{"5m": 300, "512MiB": 0.5, "2500Mbit/s": 2.5, "25%": 0.25, "-3": -3} {
		if got, _, ok := amount(text); !ok || got != want {
			t.Errorf("%s is %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestCurvesOverTimeSpanAllWindowsOfOneRun(t *testing.T) {
	for work, want := range map[*float64]float64{new(1.0): 30, nil: 10} {
		var runs []results.Run
		for i := range int64(6) {
			runs = append(runs, results.Run{RunID: fmt.Sprint(i), Policy: "a", Seed: i / 3, Window: i % 3, FromS: new(float64(i % 3 * 10)),
				Summary: record.Summary{DurationS: 10, WorkDoneCoreH: work}})
		}
		if h := newHistory(must(stats.Compare(runs, Options{}))); h.duration != want || len(h.ids()) != int(want/10) {
			t.Errorf("the curve has the runs %v, over %v s; want %v s", h.ids(), h.duration, want)
		}
	}
}

func oneWindow(runID string) results.LogIDs { return results.LogIDs{IDs: []string{runID}} }
