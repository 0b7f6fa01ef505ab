package sweep_test

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/joulegym/joulegym/cmd"
)

// BenchmarkSweep times whole commands, from the sweep file to the report.
func BenchmarkSweep(b *testing.B) {
	const grid = "policies: [first-fit, best-fit]\ngrid: {" + after + ": [30s, 60s, 120s, 300s, 900s]}\n"
	for _, c := range []struct {
		name, text string
		workers    int
	}{
		{"1000-grid200", "version: 1\nseeds: 100\n" + grid, 1},
		{"1000-grid200", "version: 1\nseeds: 100\n" + grid, 2},
		{"100000-tiny", head + "seeds: 10000\n" + grid, 2},
		{"100000-samples", head + "policies: best-fit\nseeds: 1\nsamples: 100000\nrandom: {" + after + ": {min: 1s, max: 1h}, vms.boot: {min: 1s, max: 1m}}", 2},
	} {
		b.Run(fmt.Sprint(c.name, "/workers-", c.workers), func(b *testing.B) {
			workspace(b, "lab.yaml", generated, "s.yaml", c.text)
			for b.Loop() {
				args := []string{"joulegym", "sweep", "s.yaml", "--overwrite", fmt.Sprint("--workers=", c.workers)}
				if code := cmd.Run(b.Context(), registry(), args, io.Discard, os.Stderr); code != 0 {
					b.Fatal(code)
				}
			}
		})
	}
}
