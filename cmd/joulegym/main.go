// Command joulegym runs, compares and trains energy-aware scheduling policies.
package main

import (
	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/policies"
)

func main() { cmd.Main(policies.Builtin()) }
