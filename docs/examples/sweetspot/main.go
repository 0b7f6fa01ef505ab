// Command sweetspot is the joulegym command with one more policy.
package main

import (
	"math"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies"
)

type sweetSpot struct {
	Load float64 `yaml:"load" min:"0" max:"1"`
}

func (s sweetSpot) Act(o *env.Observation) env.Action {
	best, least := 0, math.Inf(1)
	for c := range o.Fitting(o.VM(), grid.AllHosts) {
		h := o.Host(c)
		after := float64(h.Used()+o.VM().Used()) / float64(h.Capacity().CPU)
		if gap := math.Abs(after - s.Load); gap < least {
			best, least = c, gap
		}
	}
	return env.Action{Candidate: best}
}

func main() {
	cmd.Main(policies.Builtin().Add(policies.Define("sweet-spot", "aims each host at a load",
		sweetSpot{Load: 0.7}, func(s sweetSpot) env.Policy { return s })))
}
