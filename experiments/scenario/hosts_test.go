package scenario_test

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/power"
)

const (
	sockets = "cores: 64, power: {socket_cores: 32, idle_w: 15, busy_w: 120}"
	nodes   = "sn,cpu_milli,memory_mib,gpu,model\na,96000,1024,8,G2\nb,40000,1024,0,\nc,96000,1024,8,G2\n"
)

func hostsOf(groups string) string { return "sites: [{hosts: [" + groups + "]}]\n" }

func TestCapsAreLevels(t *testing.T) {
	_, c := gridOf(t, hostsOf("{"+sockets+", gpus: {count: 4, model: v100, caps: [100, 300, 150], cap: 150}}, {"+sockets+", gpus: {cap: 150}}")+fewTasks)
	g := c.Sites[0].Hosts[0]
	if g.GPUs != 4 || g.Type != "V100" || len(g.Power.Levels) != 2 || g.Level != 1 || c.Sites[0].Hosts[1].Power.Levels != nil {
		t.Fatalf("got %+v", c.Sites[0].Hosts)
	}
	// At 150 W a job takes 1.112 times as long and 0.806 of the energy, and uncapped it draws 177 W.
	if l := g.Power.Level(g.Level); math.Abs(l.Speed-1/1.112) > 1e-9 || math.Abs(l.GPU.Busy-177*0.806/1.112) > 1e-9 || l.GPU.Idle != 30 {
		t.Errorf("the level of 150 W is %+v", l)
	}
	_, c = gridOf(t, hostsOf("{"+sockets+", gpus: {count: 1, model: V100, cap: 250}}, "+
		"{"+sockets+", gpus: {count: 1, model: H100, idle_w: 70, busy_w: 700}, levels: [{speed: 0.5, gpu_watts: 300}]}")+fewTasks)
	if uncapped, own := c.Sites[0].Hosts[0], c.Sites[0].Hosts[1]; uncapped.Power.Levels != nil || own.Level != 0 || own.Power.Level(1).GPU != (power.GPU{Idle: 70, Busy: 300}) {
		t.Errorf("got %+v", c.Sites[0].Hosts)
	}
}

func TestANodeListKeepsItsOrder(t *testing.T) {
	text := hostsOf("{count: 2, cores: 4, power: dell-r240}, {file: nodes.csv}") + fewTasks
	s, c := gridOf(t, text, "nodes.csv", nodes)
	var got []string
	for _, i := range c.Sites[0].HostOrder() {
		g := c.Sites[0].Hosts[i]
		got = append(got, fmt.Sprint(g.Type, " ", g.Start == power.On, " ", g.Power.Sockets.Watts(0, 1), " ", g.Power.GPU.Watts(g.GPUs, 0)))
	}
	// 96 cores are three sockets of 15 W, and 40 are two.
	want := []string{"dell-r240 false 0 0", "dell-r240 false 0 0", "G2 true 45 240", "cpu true 30 0", "G2 true 45 240"}
	if !slices.Equal(got, want) || len(c.Sites[0].Hosts) != 3 {
		t.Errorf("got %q in %d groups", got, len(c.Sites[0].Hosts))
	}
	if sums, err := s.InputHashes(); err != nil || len(sums[s.File.Sites[0].Hosts[1].File]) != 64 {
		t.Errorf("the hashes are %v, %v", sums, err)
	}

	resolved, _ := s.Resolved()
	stored, _ := json.Marshal(resolved)
	again, err := scenario.Load(testdata.File(t, "again.yaml", string(stored)), scenario.Options{})
	if err != nil || !reflect.DeepEqual(again.Config().Grid.Sites, c.Sites) {
		t.Errorf("the resolved form gives other hosts: %v", err)
	}

	_, c = gridOf(t, "sites: [{vary: {cores: 50%}, hosts: [{file: nodes.csv}]}]\n"+fewTasks, "nodes.csv", nodes)
	for i, g := range c.Sites[0].Hosts {
		if g.GPUs != []int{8, 0, 8}[i] || math.Abs(g.Power.Sockets.PerHost-g.Cores/32) > 1e-9 || g.Power.Curve != g.Power.Sockets.Line() || c.Sites[0].Order != nil {
			t.Errorf("varied host %d is %+v", i, g)
		}
	}
}

func TestANodeListFromOutsideReplacesTheHosts(t *testing.T) {
	s, err := scenario.Load("cloud", scenario.Options{Set: []string{"sites.0.hosts.0.file=" + testdata.File(t, "nodes.csv", nodes)}})
	if err != nil {
		t.Fatal(err)
	}
	if g := s.Config().Grid.Sites[0].Hosts[0]; g.Count != 2 || g.Cores != 96 {
		t.Errorf("got %+v", g)
	}
}

func TestGPUsThatCannotBeAreRefused(t *testing.T) {
	const v100, jobs = "{" + sockets + ", gpus: {count: 2, model: V100", "workload: {trace: jobs.csv}\n"
	tasks := func(keys string) string {
		return "workload: {to: 1h, tasks: {types: [{cores: 1, duration: 1m, rate: 5, " + keys + "}]}}\n"
	}
	for text, want := range map[string]string{
		hostsOf("{"+sockets+", gpus: {count: 33, model: T4}}") + fewTasks:                                                    "limit of 32",
		hostsOf("{"+sockets+", gpus: {count: 1}}") + fewTasks:                                                                "a count and a model",
		hostsOf("{"+sockets+", gpus: {count: 1, model: H100}}") + fewTasks:                                                   "gpus.idle_w and gpus.busy_w",
		hostsOf("{"+sockets+", gpus: {count: 1, model: T4, cap: 50}}") + fewTasks:                                            "not on T4",
		hostsOf("{"+sockets+", gpus: {cap: 150}}") + fewTasks:                                                                "no host has GPUs to cap",
		hostsOf("{"+sockets+", levels: [{speed: 0.5, gpu_watts: 9}]}") + fewTasks:                                            "have no gpus",
		hostsOf(v100+"}, numa: {nodes: 2}}") + fewTasks:                                                                      "NUMA",
		hostsOf(v100+", cap: 99}}") + fewTasks:                                                                               "below the lowest",
		hostsOf(v100+", busy_w: 300, caps: [150]}}") + fewTasks:                                                              "gpu_watts",
		hostsOf(v100+", busy_w: 10}}") + fewTasks:                                                                            "less than the 30 W",
		hostsOf(v100+", cap: 150}, levels: [{speed: 0.5, watts: [1, 2]}]}") + fewTasks:                                       "not both",
		hostsOf(v100+", cap: 150}}") + fewTasks + "overcommit: {cpu: 2}":                                                     "overcommit",
		hostsOf(v100+", busy_w: 1e5}, count: 1e5}") + fewTasks:                                                               "peak of",
		hostsOf("{file: nodes.csv, cores: 4}") + fewTasks:                                                                    "says this of each node",
		hostsOf("{file: lost.csv}") + fewTasks:                                                                               "s.yaml:2: sites.0.hosts.0.file",
		hostsOf("{"+sockets+"}") + jobs:                                                                                      "gpus: {count: 8, model: V100}, or run without them, with --set workload.columns.gpus=none",
		hostsOf(v100+"}}") + jobs:                                                                                            "workload.columns.gpu_model=none",
		hostsOf("{"+sockets+"}") + tasks("gpus: 1"):                                                                          "no host has any",
		hostsOf(v100+"}}") + tasks("gpus: 1, gpu_model: T4"):                                                                 "ask for T4 GPUs",
		hostsOf(v100+"}}") + tasks("gpus: 1.5"):                                                                              "cannot have 1.5",
		hostsOf(v100+"}}") + tasks("gpus: 1, divisible: true"):                                                               "divisible",
		hostsOf(v100+"}}") + "workload: {to: 1h, elastic: {per_hour: 1, host: {cores: 1, gpus: 1}}}":                         "elastic",
		hostsOf(v100+"}}") + "workload: {to: 1h, applications: [{at: 0s, duration: 1m, components: [{cores: 1, gpus: 1}]}]}": "component",
	} {
		_, err := loadBeside(t, text, "nodes.csv", nodes, "jobs.csv", "arrival,duration,gpus,gpu_model\n0,1,1,T4\n")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %q", text, err, want)
		}
	}
}

func TestGeneratedJobsHaveTheirGPUs(t *testing.T) {
	for workload, want := range map[string]string{
		"arrivals: {per_hour: 9, flavours: [{cores: 1, lifetime: 1m, gpus: 0.07, gpu_model: g2|t4}]}": "70 G2|T4 false",
		"tasks: {types: [{cores: 1, duration: 1m, rate: 9, gpus: 16, gpu_model: G2}]}":                "16000 G2 true",
	} {
		s, _ := gridOf(t, hostsOf("{file: nodes.csv}")+"workload: {to: 1h, "+workload+"}", "nodes.csv", nodes)
		all, err := s.Jobs(1, s.Span().To)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(all.Jobs[0].Demand.GPU, all.Jobs[0].Details().GPUModels, all.Batch); got != want {
			t.Errorf("%s: got %s, want %s", workload, got, want)
		}
	}
}
