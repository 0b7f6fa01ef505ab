package scenario_test

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
)

const (
	oneHost  = "hosts: [{cores: 4, power: dell-r240}]"
	fewTasks = "workload: {to: 2h, tasks: {types: [{cores: 1, duration: 1m, rate: 5}]}}\n"
)

// sitesNamed returns a site for each letter.
func sitesNamed(letters string) string {
	text := "sites:\n"
	for _, name := range letters {
		text += fmt.Sprintf("  - {name: %c, %s}\n", name, oneHost)
	}
	return text
}

// loadBeside loads a scenario from a folder that has these other files, given as name and text in turn.
func loadBeside(t *testing.T, text string, files ...string) (*scenario.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(append(files, "s.yaml", "version: 1\n"+text), 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return scenario.Load(filepath.Join(dir, "s.yaml"), scenario.Options{})
}

func gridOf(t *testing.T, text string, files ...string) (*scenario.Scenario, setup.Grid) {
	t.Helper()
	s, err := loadBeside(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	return s, s.Config().Grid
}

func TestTopologies(t *testing.T) {
	for links, want := range map[string]string{
		"{}":                           "[1 2 3 4] [0 2 3 4] [0 1 3 4] [0 1 2 4] [0 1 2 3]",
		"{topology: ring}":             "[1 4] [0 2] [1 3] [2 4] [0 3]",
		"{topology: star}":             "[1 2 3 4] [0] [0] [0] [0]",
		"{topology: mesh}":             "[1 3] [0 2 4] [1] [0 4] [1 3]",
		"{topology: mesh, columns: 2}": "[1 2] [0 3] [0 3 4] [1 2] [2]",
		"{topology: ring, extra: 9}":   "[1 2 3 4] [0 2 3 4] [0 1 3 4] [0 1 2 4] [0 1 2 3]",
		"{edges: [{between: [a, b]}, {between: [c, b]}, {between: [d, b]}, {between: [e, d]}]}": "[1] [0 2 3] [1] [1 4] [3]",
	} {
		_, c := gridOf(t, sitesNamed("abcde")+fewTasks+"links: "+links)
		var got []any
		for site := range 5 {
			got = append(got, c.Network.Neighbours(site))
		}
		if text := strings.TrimSpace(fmt.Sprintln(got...)); text != want {
			t.Errorf("%s: the neighbours are %s, want %s", links, text, want)
		}
	}
}

func TestALinkTakesWhatItLeavesOutFromTheTopology(t *testing.T) {
	_, c := gridOf(t, sitesNamed("ab")+"  - {name: c, local: {latency: 1ms}, "+oneHost+"}\n"+fewTasks+
		"links: {topology: star, latency: 1s, bandwidth: 1Gbit/s, local: {bandwidth: 10Gbit/s}, edges: [{between: [b, a], latency: 0}]}")
	for ends, want := range map[[2]int]setup.Path{
		{0, 1}: {Bandwidth: 1e9}, {1, 2}: {Latency: time.Second, Bandwidth: 1e9},
		{0, 0}: {Bandwidth: 1e10}, {2, 2}: {Latency: time.Millisecond, Bandwidth: 1e10},
	} {
		if got := c.Network.Path(ends[0], ends[1]); got != want {
			t.Errorf("%v: %v, want %v", ends, got, want)
		}
	}
}

const hourly = "time,carbon (g/kWh)\n2023-03-01 00:00,100\n2023-03-01 01:00,200\n2023-03-01 02:00,300\n"

func TestMistakesInAGridAreNamed(t *testing.T) {
	two := sitesNamed("ab")
	task := func(keys string) string {
		return two + "workload: {to: 1h, tasks: {types: [{cores: 1, duration: 1m, " + keys + "}]}}"
	}
	for text, want := range map[string]string{
		sitesNamed("abc") + fewTasks + "links: {edges: [{between: [a, b]}]}":   `s.yaml:7: links: site "c" is unreachable`,
		two + fewTasks + "links: {edges: [{between: [a, nowhere]}]}":           `s.yaml:6: links.edges.0.between.1: unknown site "nowhere"`,
		two + fewTasks + "links: {edges: [{between: [a, a]}]}":                 "two different sites",
		two + fewTasks + "links: {latency: 1d}":                                "rounds of reports",
		sitesNamed("aa") + fewTasks:                                            `s.yaml:4: sites.1.name: there is already a site "a"`,
		"sites:\n" + strings.Repeat("  - {"+oneHost+"}\n", 2001) + fewTasks:    "past the limit of 2000 sites",
		two + fewTasks + "data: [{name: d, size: 1GB, sites: [z]}]":            `data.0.sites: unknown site "z"`,
		task("rate: 1, inputs: genome"):                                        `unknown data set "genome"`,
		task("rate: 1, tags: gpu"):                                             `no site has the tag "gpu"`,
		task("at: {z: 1}"):                                                     `types.0.at: unknown site "z"`,
		task("rate: 1, work: 5"):                                               "either duration or work",
		two + fewTasks + "carbon: gone.csv":                                    "gone.csv: no such file",
		two + fewTasks + "carbon: {}":                                          "give a value, or a file",
		two + fewTasks + "carbon: ''":                                          "give a value, or a file",
		"sites: [{name: a, price: 1, " + oneHost + "}]\nprice: 2\n" + fewTasks: "s.yaml:3: price: this would change nothing",
		two + fewTasks + "carbon: -3":                                          "negative",
		two + fewTasks + "carbon: NaN":                                         "not a number",
		two + fewTasks + "objective: cost":                                     "needs the sites' price",
		two + fewTasks + "start: 1/2/2023":                                     "is not a date",
		two + fewTasks + "carbon: c.csv\nstart: 2023-03-01 01:30":              "c.csv does not cover the run: it spans 2023-03-01 00:00 to 2023-03-01 03:00",
		two + "  - {name: c, carbon: 50, " + oneHost + "}\n" + fewTasks:        `site "a" has no carbon`,
		"sites: [{per_origin: {}, " + oneHost + "}]\n" + fewTasks:              "the workload names no sites",
		sitesNamed("az") + "workload: {trace: jobs.csv}":                       `jobs.csv submits jobs at an unknown site "b"`,
	} {
		if _, err := loadBeside(t, text, "c.csv", hourly, "jobs.csv", jobsAtSites); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSeriesGoRoundTheSitesOnTheSameDatesOfTheirYear(t *testing.T) {
	s, c := gridOf(t, sitesNamed("abc")+"  - {name: d, carbon: 7, "+oneHost+"}\n"+fewTasks+"carbon: zones\nprice: -0.5\nstart: 2005-03-01 01:00",
		"zones/1.csv", hourly, "zones/2.csv", strings.NewReplacer("2023", "2021", "200", "20").Replace(hourly))
	var got []float64
	for _, site := range c.Sites {
		carbon, _, _ := site.Carbon.At(0)
		price, _, _ := site.Price.At(time.Hour)
		got = append(got, carbon, price)
	}
	if want := []float64{200, -0.5, 20, -0.5, 200, -0.5, 7, -0.5}; !slices.Equal(got, want) || len(s.SeriesFiles()) != 2 {
		t.Errorf("got %v from %v, want %v", got, s.SeriesFiles(), want)
	}
}

func TestSeriesFilesAreHashedAndConstantsAreNot(t *testing.T) {
	s, _ := gridOf(t, sitesNamed("ab")+fewTasks+"carbon: c.csv\nprice: 0", "c.csv", hourly)
	sums, err := s.InputHashes()
	want := map[string]string{s.File.Carbon[0].File: fmt.Sprintf("%x", sha256.Sum256([]byte(hourly)))}
	if err != nil || !reflect.DeepEqual(sums, want) {
		t.Errorf("got %v, %v, want %v", sums, err, want)
	}
}

const jobsAtSites = "arrival_s,duration_s,cores,site\n0,100,3,b\n50,60,1,a\n100,100,2,b\n"

func TestATracesSitesGoByName(t *testing.T) {
	s, _ := gridOf(t, sitesNamed("xba")+"workload: {trace: jobs.csv}", "jobs.csv", jobsAtSites)
	w, _ := s.Jobs(0, 0)
	if got := []int32{w.Jobs[0].Origin, w.Jobs[1].Origin}; !slices.Equal(got, []int32{1, 2}) {
		t.Errorf("the origins are %v", got)
	}
	// Over 100 s, b asks for 5 cores and a for 0.6. Twice that is 3 hosts of 4 cores, and 1.
	_, c := gridOf(t, "sites: [{per_origin: {}, "+oneHost+"}]\nworkload: {trace: jobs.csv}", "jobs.csv", jobsAtSites)
	got := map[string]int{}
	for _, site := range c.Sites {
		got[site.Name] = site.Hosts[0].Count
	}
	if !reflect.DeepEqual(got, map[string]int{"a": 1, "b": 3}) {
		t.Errorf("the hosts are %v", got)
	}
}

func TestClustersOfferTheirStatedLoad(t *testing.T) {
	s, err := scenario.Load("clusters-light", scenario.Options{})
	if err != nil {
		t.Fatal(err)
	}
	hosts, cores := 0, 0.0
	for _, site := range s.Config().Grid.Sites {
		for _, h := range site.Hosts {
			if hosts, cores = hosts+h.Count, cores+h.Cores; h.Cores < 50 || h.Cores > 150 || h.Network < 50e6 || h.Network > 150e6 {
				t.Errorf("a host has %v cores and %v bit/s", h.Cores, h.Network)
			}
		}
	}
	w, err := s.Jobs(1, 2000*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	var utility, cpu float64
	for _, job := range w.Jobs {
		utility += float64(job.Utility) * job.Duration.Seconds() / 2000
		cpu += float64(job.Demand.CPU) / workload.Core * job.Duration.Seconds() / 2000
		if job.Arrival%time.Second != 0 || job.Duration%time.Second != 0 || !slices.Contains([]int32{5, 6, 9, 10}, job.Origin) {
			t.Fatalf("%+v", job)
		}
	}
	// By Little's law: 64 × 20 × 1 + 24 × 30 × 5 + 24 × 35 × 6 + 13 × 50 × 25 = 26,170, and with cores 87,070.
	for _, c := range [][2]float64{{utility, 26170}, {cpu, 87070}, {cores, 102400}} {
		if math.Abs(c[0]/c[1]-1) > 0.02 || hosts != 1024 {
			t.Errorf("got %.0f on %d hosts, want about %.0f", c[0], hosts, c[1])
		}
	}
}
