// Package examples runs the Go code of the manual.
package examples

import (
	"fmt"
	"log"
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/experiments/scenario"
)

func Example_environment() {
	s, err := scenario.Load("cloud", scenario.Options{Set: []string{"workload.to=12h"}})
	if err != nil {
		log.Fatal(err)
	}
	e, rewards := s.NewEnv(), 0.0
	o, err := e.Reset(1) // o always shows the open decision
	for err == nil && !e.Done() {
		var result env.Result // has Reward, Terminated and Truncated
		result, err = e.Step(env.Action{Candidate: o.NextFit(o.VM(), 0, grid.AllHosts)})
		rewards += result.Reward
	}
	summary := e.Summary() // has EnergyKWh, and the other columns of runs.parquet

	fmt.Println(err, summary.EnergyKWh > 0, math.Abs(rewards-summary.Reward) < 1e-6)
	// Output: <nil> true true
}

type emptier struct{ draft grid.Draft }

func (*emptier) Needs() env.Needs { return env.Needs{Kinds: env.Migrate} }

// Act empties the first host whose VMs all fit on other open hosts.
func (e *emptier) Act(o *env.Observation) env.Action {
	d := &e.draft
	for h := range o.Powered() {
		d.Begin(o.Pool)
		for vm := range o.Residents(h) {
			if c := d.FirstFit(vm); c >= 0 && vm.Movable() {
				d.Put(vm, c)
			}
		}
		if d.Len() > 0 && d.Empty(h) && o.Check(d.Moves(), nil, 0) == nil {
			return o.Plan(d.Moves())
		}
	}
	return o.Pass()
}

func Example_migration() {
	s, err := scenario.Load("enacloud", scenario.Options{Set: []string{"workload.to=6h"}})
	if err != nil {
		log.Fatal(err)
	}
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		log.Fatal(err)
	}
	summary, err := envtest.Conform(s.Config(), func() env.Policy { return &emptier{} }, episode)
	fmt.Println(err, summary.Migrations > 0)
	// Output: <nil> true
}
