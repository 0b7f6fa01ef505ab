package workload_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/stream"
	"github.com/joulegym/joulegym/internal/yamlfile"
)

func applications(text string, until time.Duration) (*workload.Workload, error) {
	var all workload.Applications
	v, err := yamlfile.Parse("apps.yaml", []byte(text))
	if err == nil {
		err = v.Decode(&all)
	}
	if err != nil {
		return nil, err
	}
	return all.Generate(stream.New(1, "workload"), until, []string{"north", "south"})
}

func TestReplicasAndTheirEdgesAreSpeltOut(t *testing.T) {
	w, err := applications(`
- class: parallel
  overlap: true
  at: [2h, 10s, 3d]
  origin: south
  components:
    - {name: master, cores: 1, work: 5, site: south}
    - {name: worker, replicas: 3, cores: 2, memory: 1GB, work: 7, speedup: {south: 4}}
  edges:
    - {from: master, to: worker, data: 1kB}
    - {from: worker, to: worker, data: 2kB, messages: 9}
`, 24*time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	worker := workload.Component{Demand: workload.Resources{CPU: 2000, Memory: 1e9}, Work: 7, Site: workload.Anywhere, Speedups: []float64{1, 4}}
	app := &workload.App{Class: workload.Overlapped,
		Components: []workload.Component{{Demand: workload.Resources{CPU: 1000}, Work: 5, Site: 1}, worker, worker, worker}}
	for to := 1; to <= 3; to++ {
		app.Edges = append(app.Edges, workload.Edge{From: 0, To: to, Messages: 1, Bytes: 1000})
	}
	for from := 1; from <= 3; from++ {
		app.Edges = append(app.Edges, workload.Edge{From: from, To: from%3 + 1, Messages: 9, Bytes: 2000})
	}
	first := workload.Job{Arrival: 10 * time.Second, Origin: 1, Demand: workload.Resources{CPU: 7000, Memory: 3e9}, Detail: &workload.Detail{App: app}}
	second := first
	second.ID, second.Arrival = 1, 2*time.Hour
	if !reflect.DeepEqual(w.Jobs, []workload.Job{first, second}) {
		t.Errorf("got %+v with %+v", w.Jobs, w.Jobs[0].Detail.App)
	}
}

func TestAWorkflowsComponentsFollowTheirParents(t *testing.T) {
	w, err := applications(`
- class: workflow
  at: 0s
  components:
    - {name: merge, cores: 1, work: 3, depends_on: map}
    - {name: map, replicas: 2, cores: 1, work: 2}
    - {name: split, cores: 1, work: 1}
  edges: {from: split, to: map, data: 1kB}
`, time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	app := w.Jobs[0].Detail.App
	if want := [][]int{{1, 2}, {3}, {3}, nil}; !reflect.DeepEqual(app.Children(), want) || app.Components[3].Work != 3 {
		t.Errorf("the components %+v have the children %v", app.Components, app.Children())
	}
}

func TestAWorkflowsMistakesHaveTheirLine(t *testing.T) {
	const start = "- class: workflow\n  at: 0s\n  duration: 1s\n  components:\n  - {name: a, cores: 1, depends_on: b}\n  - {name: b, cores: 1"
	for text, want := range map[string][2]string{
		start + ", depends_on: [a]}":                            {"apps.yaml:6", "b and a wait for each other"},
		start + ", depends_on: [b]}":                            {"apps.yaml:6", "b depends on itself"},
		start + ", depends_on: [c]}":                            {"apps.yaml:6", `unknown component "c"`},
		start + "}\n  edges:\n  - {from: a, to: b}":             {"apps.yaml:8", "makes a cycle"},
		strings.Replace(start, "workflow", "pipeline", 1) + "}": {"apps.yaml:5", "class: workflow"},
	} {
		if _, err := applications(text, time.Hour); err == nil || !strings.Contains(err.Error(), want[0]) || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestApplicationsArriveAtTheirRates(t *testing.T) {
	w, err := applications(`
- {per_hour: 30, spread: 0.5, components: {name: r, replicas: 3, cores: 1, work: 100}, edges: {from: r, to: r, among: all}}
- {at: 1h, duration: 1m, components: {cores: 1}}
- {per_hour: 10, duration: 1m, components: {cores: 1}}`, 100*time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	var counts [3]float64
	var squares float64
	for _, job := range w.Jobs {
		if counts[job.Detail.Type]++; job.Detail.Type == 0 {
			if n := len(job.Detail.App.Edges); n != 3*2 {
				t.Fatalf("%d edges among all of 3 replicas", n)
			}
			squares += math.Pow(math.Log(job.Detail.App.Components[0].Work/100), 2)
		}
	}
	// Four standard deviations of each Poisson count.
	if spread := math.Sqrt(squares / counts[0]); math.Abs(counts[0]-3000) > 220 || counts[1] != 1 || math.Abs(counts[2]-1000) > 127 || math.Abs(spread-0.5) > 0.03 {
		t.Errorf("%v jobs with a spread of %g, want about 3,000, 1 and 1,000 with 0.5", counts, spread)
	}
}

func TestFaultyApplicationsAreRefused(t *testing.T) {
	const two = "at: 0s, components: [{name: a, cores: 1, work: 1}, {name: b, cores: 1, work: 1}]"
	for text, want := range map[string]string{
		"[]":                                                      "at least one application",
		"{components: {cores: 1, work: 1}}":                       "say when it is submitted",
		"{at: 0s, components: {cores: 1}}":                        "its work",
		"{at: 0s, components: {work: 1}}":                         "cores or mips",
		"{at: 0s, components: []}":                                "at least one component",
		"{class: parallel, " + two + "}":                          "needs a component with replicas",
		"{origin: nort, " + two + "}":                             `did you mean "north"`,
		"{" + two + ", edges: {from: a, to: c}}":                  `unknown component "c"`,
		"{" + two + ", edges: {from: a, to: a}}":                  "it has only one",
		"{class: pipeline, " + two + ", edges: {from: b, to: a}}": "a does not follow b",
		"{class: pipeline, overlap: true, " + two + "}":           "cannot overlap",
		"{at: 0s, duration: 1s, components: [{name: a, cores: 1}, {name: a, cores: 1}]}":                              "two components are named",
		"{at: 0s, duration: 1s, components: [{cores: 1}, {mips: 1}]}":                                                 "all in mips",
		"{at: 0s, duration: 1s, components: {cores: 1, speedup: {north: 0}}}":                                         "the speedup at north",
		"{at: 0s, duration: 1s, components: [{cores: 1, replicas: 1000}, {cores: 1}]}":                                "limit of 1000",
		"{at: 0s, duration: 1s, components: {name: a, cores: 1, replicas: 999}, edges: {from: a, to: a, among: all}}": "limit of 100000",
		"{per_hour: 1e9, duration: 1s, components: {cores: 1}}":                                                       "past the limit",
	} {
		if _, err := applications(text, time.Hour); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
