package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/policies/learn"
	"github.com/joulegym/joulegym/results"
)

// TestMain runs the examples in a folder of their own.
func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "extension"))
	defer func() { check(os.RemoveAll(dir)) }()
	check(os.Chdir(dir))
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// joulegym runs a command line, and returns its output. If it fails, it prints the message.
func joulegym(line string) string {
	var stdout, stderr bytes.Buffer
	if cmd.Run(context.Background(), registry(), strings.Fields("joulegym "+line), &stdout, &stderr) != 0 {
		fmt.Print(stderr.String())
	}
	return stdout.String()
}

const short = " cloud --set workload.to=6h "

// run makes one run of the short scenario.
func run(flags string) (r results.Run) {
	check(json.Unmarshal([]byte(joulegym("run"+short+"--json "+flags)), &r))
	return r
}

// printAt prints the value at a dotted key of a JSON file.
func printAt(path, key string) {
	var value any
	check(json.Unmarshal(must(os.ReadFile(path)), &value))
	for step := range strings.SplitSeq(key, ".") {
		value = value.(map[string]any)[step]
	}
	fmt.Println(value)
}

func Example_list() {
	for line := range strings.Lines(joulegym("list --json")) {
		if strings.Contains(line, `"rent"`) || strings.Contains(line, `"leftover"`) || strings.Contains(line, `"janitor"`) || strings.Contains(line, `"climb"`) {
			fmt.Print(line)
		}
	}
	// Output:
	// {"section":"learners","name":"climb","doc":"hill climbing on the load that it aims hosts at (iterations=20, step=0.3)"}
	// {"section":"objectives","name":"rent","doc":"minus kWh, with 0.1 more for each hour that a host is on"}
	// {"section":"feature sets","name":"leftover","doc":"place: on, cpu_left, memory_left"}
	// {"section":"agents","name":"janitor","doc":"turns off the empty hosts on its rounds (every=15m0s)"}
}

func Example_objective() {
	energy, rent := run("--out energy"), run("--out rent --set objective=rent")
	hostHours := *rent.HostsOnMean * rent.DurationS / 3600
	fmt.Println(rent.Objective, hostHours > 0, math.Abs(energy.Reward-0.1*hostHours-rent.Reward) < 1e-6)
	// Output: rent true true
}

func Example_agent() {
	const alone = "--set agents.idle_shutdown=off "
	never, seldom := run(alone+"--out never"), run(alone+"--out seldom --set agents.janitor=on")
	often := run(alone + "--out often --set agents.janitor.every=1m")
	fmt.Println(never.EnergyKWh > seldom.EnergyKWh, seldom.EnergyKWh > often.EnergyKWh)
	printAt("never/manifest.json", "scenario.agents.janitor")
	printAt("often/manifest.json", "scenario.agents.janitor")
	// Output:
	// true true
	// <nil>
	// map[every:1m0s]
}

func Example_mistakes() {
	for _, section := range []string{"agents:\n  janitor:\n    every: 5ms", "agents:\n  janitr: on", "training:\n  climb: {step: 0}"} {
		check(os.WriteFile("mine.yaml", []byte("version: 1\n"+section), 0o666))
		joulegym("run mine.yaml")
	}
	joulegym("train cloud --algo climb:steps=1")
	// Output:
	// joulegym: mine.yaml:4: agents.janitor.every: 5ms is below the least allowed, 1s
	// joulegym: mine.yaml:3: agents: unknown key "janitr"; did you mean "janitor"?
	// joulegym: mine.yaml:3: training.climb.step: 0 must be more than 0
	// joulegym: policy "climb:steps=1": climb: unknown key "steps"; did you mean "step"?
}

func Example_learner() {
	joulegym("train" + short + "--out climbed --algo climb:iterations=12 --set training.climb.step=0.5")
	printAt("climbed/model.json", "settings")
	untrained, trained := run("--out untrained --policy climb:iterations=0"), run("--out trained --policy climbed/model.json")
	fmt.Println(trained.Reward > untrained.Reward)
	// Output:
	// map[iterations:12 step:0.5]
	// true
}

func Example_features() {
	joulegym("train" + short + "--out searched --algo cmaes:iterations=3,population=6,jobs=500 --set training.features=leftover")
	var policy struct{ Networks []struct{ Features []string } }
	check(json.Unmarshal(must(learn.ReadModel("searched/model.json")).Policy, &policy))
	fmt.Println(policy.Networks, run("--out scored --policy searched/model.json").Decisions > 0)
	// Output: [{[on cpu_left memory_left]}] true
}

func Example_decisionLog() {
	run("--out logged --decisions --set measure.features=leftover")
	type decision struct {
		Mask     []bool    `parquet:"mask,list"`
		Features []float32 `parquet:"features,list"`
	}
	first := must(results.ReadTable[decision]("logged/decisions/" + must(os.ReadDir("logged/decisions"))[0].Name()))[0]
	fmt.Println(len(first.Features)/len(first.Mask), "features for each candidate")
	// Output: 3 features for each candidate
}

func Example_sweep() {
	check(os.WriteFile("sweep.yaml", []byte(`version: 1
scenario: cloud
set: {workload.to: 1h, objective: rent}
policies: [first-fit, "climb:iterations=1"]
seeds: 1
grid:
  agents.janitor.every: [1m, 1h]
  policy.step: [0.1, 0.2]
`), 0o666))
	// First-fit runs for each of the janitor's settings, and the learner for each step too.
	fmt.Println(strings.Count(joulegym("sweep sweep.yaml --json"), `"objective":"rent"`), "runs")
	// Output: 6 runs
}
