// Command own is a user's build of joulegym, for the Python tests.
package main

import (
	"fmt"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies"
)

func last(o *env.Observation) env.Action {
	fmt.Println("a policy may print")
	return env.Action{Candidate: o.Size() - 1}
}

func broken(*env.Observation) env.Action { panic("no idea") }

func main() {
	cmd.Main(policies.Builtin().Add(
		policies.Simple("last", "the last host", func() env.PolicyFunc { return last }),
		policies.Simple("broken", "panics", func() env.PolicyFunc { return broken }),
		policies.DefineFeatures(env.Features{Name: "number", Kind: env.Place, Columns: []string{"number"},
			Row: func(_ *env.Observation, candidate int, row []float32) { row[0] = float32(candidate) }}),
	))
}
