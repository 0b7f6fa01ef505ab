// Command extension is the joulegym command with one more objective, feature set, agent and learner.
package main

import (
	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/policies"
)

func registry() *policies.Registry {
	return policies.Builtin().Add(rentObjective, leftoverFeatures, janitorAgent, climbLearner)
}

func main() { cmd.Main(registry()) }
