package experiments_test

import (
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
	"os"
	"strings"
	"testing"
)

func BenchmarkZZ(b *testing.B) {
	f := strings.Fields(os.Getenv("ZZ"))
	o := scenario.Options{Set: f[3:]}
	if f[2] != "-" {
		o.Trace = f[2]
	}
	benchTrial(b, load(b, f[0], o), f[1], results.None)
}
