package main

import (
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload/trace"
	"github.com/joulegym/joulegym/policies"
)

// A probe is one row of the survey. Its commands are those of a child, or begin with "python". They run
// in the folder of the inputs, and SCALE stands for 1 or 10.
type probe struct {
	name    string
	prepare string // is not measured
	command string
}

// worldsFor returns the worlds that tax a policy which takes these decisions.
func worldsFor(n env.Needs) []string {
	switch {
	case n.Spreads:
		return []string{"apps", "sites", "jam"}
	case n.Queue != env.Fitting:
		return []string{"batch", "backlog", "hosts", "queue", "graph"}
	case n.Planned:
		return []string{"power", "batch", "backlog"}
	case n.Kinds&(env.Power|env.Place) == env.Power|env.Place:
		return []string{"power", "hosts", "queue"}
	case n.Kinds&env.Power != 0:
		return []string{"power"}
	case n.Kinds&env.Admit != 0:
		return []string{"sites", "jam", "bids"}
	case n.Kinds&env.Route != 0:
		return []string{"sites", "jam"}
	case n.Kinds&env.Migrate != 0:
		return []string{"moves", "queue"}
	}
	return []string{"hosts", "queue", "gpus", "fill"}
}

func probes() (all []probe, err error) {
	add := func(name, prepare, command string) { all = append(all, probe{name, prepare, command}) }

	registry := policies.Builtin()
	for _, name := range registry.Names() {
		maker, err := registry.Resolve(name)
		if err != nil {
			return nil, err
		}
		worlds := worldsFor(env.NeedsOf(maker()))
		if name == "fgd" || name == "pwr" || strings.HasPrefix(name, "gpu-") {
			worlds = []string{"gpus", "fill"}
		}
		for _, world := range worlds {
			add("go/policy/"+name+"/"+world, "", "episode "+world+".yaml "+name+" true_lifetimes=true")
		}
	}
	for _, on := range [][2]string{
		{"first-fit", "batch"}, {"best-fit", "batch"}, {"least-power", "batch"}, {"first-fit", "backlog"},
		{"fcfs+planned", "batch"}, {"sjf+planned", "backlog"}, {"fcfs+spare", "batch"}, {"pwr:fgd=0.9", "gpus"}, {"pwr:fgd=0.9", "fill"}, {"fcfs", "gpus"},
		{"fcfs", "full"},
		{"best-fit+spare", "power"},
		{"first-fit", "graphs"}, {"first-fit", "graph"}, {"best-fit", "moves"}, {"least-power", "moves"},
		{"metascheduler:energy_weight=1", "apps"}, {"metascheduler:energy_weight=1", "sites"},
	} {
		add("go/policy/"+on[0]+"/"+on[1], "", "episode "+on[1]+".yaml "+on[0])
	}

	for _, entry := range registry.Of(policies.Agents) {
		agent := entry.Name
		for _, on := range [][2]string{{"hosts", "first-fit"}, {"sites", "first-fit"}, {"apps", "single-site"}} {
			add("go/agent/"+agent+"/"+on[0], "", "episode "+on[0]+".yaml "+on[1]+" agents.idle_shutdown=off agents."+agent+"=on"+
				" failures.hosts.mtbf=1d failures.hosts.repair=20m")
		}
	}

	for _, setting := range [][2]string{
		{"reuse", "vms.reuse=true"},
		{"backfill", "queue.backfill=100"},
		{"expiry", "workload.max_wait=2h"},
		{"outages", "failures.sites.mtbf=1d failures.sites.repair=20m"},
	} {
		for _, world := range []string{"full", "sites"} {
			add("go/setting/"+setting[0]+"/"+world, "", "episode "+world+".yaml first-fit "+setting[1])
		}
	}

	for _, learner := range registry.Learners() {
		world, algo := worldsFor(env.Needs{Kinds: learner.Kinds})[0], learner.Name
		if budget, ok := budgets[algo]; ok {
			algo += ":" + budget
		}
		train := "train " + world + ".yaml --algo " + algo + " --out " + learner.Name + shared
		add("cli/train/"+learner.Name, "", train)
		add("go/model/"+learner.Name, train, "episode "+world+".yaml "+learner.Name+"/model.json")
	}

	for _, on := range [][3]string{{"admit", "batch", "place=false,"}, {"power", "power", ""}, {"migrate", "moves", ""}} {
		decision, world := on[0], on[1]+".yaml"
		train := "train " + world + " --algo cmaes:" + on[2] + decision + "=true," + budgets["cmaes"] + " --out " + decision + shared
		add("cli/train/"+decision, "", train)
		add("go/model/"+decision, train, "episode "+world+" "+decision+"/model.json")
	}
	add("go/model/0.1.0", "write-old-model train hosts.yaml --set training.features=[energy] --algo cmaes:"+budgets["cmaes"]+" --out old"+shared,
		"episode hosts.yaml old/model.json")

	for _, format := range trace.Formats() {
		add("cli/read/"+format, "write-trace "+format+" SCALE", "inspect --json "+format)
	}

	add("cli/sweep", "", "sweep sweep.yaml --out swept"+shared)
	add("cli/bench", "", "bench cloud --policy cmaes:iterations=1,population=4,jobs=1 --train-seeds SCALE --out bench"+shared)
	add("cli/read/pods", "", "inspect --json pods.csv")
	add("cli/read/dependencies", "", "inspect --json graph.csv")
	for _, world := range []string{"hosts", "sites", "batch", "graphs", "fill"} {
		compare := "compare " + world + ".yaml --policy first-fit --policy best-fit --seeds 1 --out compared" + shared
		add("cli/run/"+world, "", "run "+world+".yaml --out run"+shared)
		add("cli/report/"+world, compare, "report compared")
	}
	runs := "compare cloud --set workload.to=30m --seeds SCALE00 --out runs" + shared
	add("cli/compare/runs", "", runs)
	add("cli/compare/clusters", "", "compare clusters-light --set workload.to=SCALE000s --set measure.warmup=0 --seed 101 --seeds 1 --out clusters"+shared)
	add("cli/report/runs", runs, "report runs")

	for _, on := range []string{"Placement/hosts", "Admission/queue", "Consolidation/moves", "Routing/sites", "Power/power", "Admission/batch", "Scheduling/moves", "Placement/gpus"} {
		decision, world, _ := strings.Cut(on, "/")
		add("python/"+strings.ToLower(on), "", "python step "+decision+" "+world+".yaml")
	}
	for _, on := range []string{"Placement/hosts", "Admission/backlog"} {
		decision, world, _ := strings.Cut(on, "/")
		add("python/state/"+world, "", "python step "+decision+" "+world+".yaml state")
	}
	add("python/vector", "", "python vector SCALE0")
	add("python/load", "run hosts.yaml --out run"+shared, "python load run")
	return all, nil
}

const shared = " --overwrite --workers 1 --json"

// budgets keep trainings short. A learner that has none trains as long as it does by default.
var budgets = map[string]string{
	"cmaes": "iterations=1,population=4,jobs=SCALE000",
	"ppo":   "iterations=1,jobs=SCALE000",
	"dqn":   "iterations=1,updates=10,jobs=SCALE000",
	"fal":   "iterations=1,jobs=SCALE000",
}
