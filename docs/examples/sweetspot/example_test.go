package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// The program ends the process when it is done, so it runs as a child.
func Example() {
	out, _ := os.MkdirTemp("", "sweetspot")
	defer os.RemoveAll(out) //nolint:errcheck // it is scratch
	table, err := exec.Command("go", "run", ".", "compare", "cloud", "--set", "workload.to=2h", "--out", out,
		"--policy", "first-fit", "--policy", "sweet-spot", "--policy", "sweet-spot:load=0.6").Output()
	fmt.Println(err, strings.Contains(string(table), "sweet-spot:load=0.6"))
	// Output: <nil> true
}
