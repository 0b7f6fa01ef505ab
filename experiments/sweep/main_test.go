package sweep_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/internal/atomicfile"
	"github.com/joulegym/joulegym/policies"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/results"
)

// TestMain lets the test binary stand in for joulegym, as a process to kill and as Slurm's job.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "sweep" {
		cmd.Main(registry())
	}
	os.Exit(m.Run())
}

type probe struct {
	Fail   string  `yaml:"fail" oneof:"no panic action"`
	Weight float64 `yaml:"weight" min:"0"`
}

// registry adds probe: first-fit, which fails if its option says so or there is a file "broken", and
// waits while there is a file "hold-" and its shard, with its process id in "held".
func registry() *policies.Registry {
	return policies.Builtin().Add(policies.Define("probe", "", probe{Fail: "no"}, func(p probe) env.Policy {
		first := true
		return env.PolicyFunc(func(o *env.Observation) env.Action {
			for first && exists("hold-"+os.Getenv("SLURM_ARRAY_TASK_ID")) {
				_ = atomicfile.WriteFile("held", fmt.Append(nil, os.Getpid()))
				time.Sleep(50 * time.Millisecond)
			}
			if p.Fail == "panic" || first && exists("broken") {
				panic("out of order")
			}
			if first = false; p.Fail == "action" {
				return env.Action{Candidate: 1 << 20}
			}
			return heuristic.FirstFit{}.Act(o)
		})
	}))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

const (
	hosts = `version: 1
sites:
  - hosts: [{count: 4, cores: 8, memory: 32GiB, power: huawei-rh2288h-v3}]
`
	generated = hosts + `workload:
  to: 2h
  arrivals: {per_hour: 20, flavours: [{cores: 2, memory: 4GiB, lifetime: 20m}]}
`
	traced = hosts + "workload: {trace: vms.csv}\n"
	vms    = "arrival_s,duration_s,cores,memory_gib\n0,600,4,8\n100,900,6,8\n2000,300,2,4\n3000,600,8,16\n"

	head  = "version: 1\nscenario: lab.yaml\n"
	after = "agents.idle_shutdown.after"
)

// workspace moves the test into a new folder with files, given as names and contents in turn.
func workspace(t testing.TB, files ...string) {
	t.Chdir(t.TempDir())
	write(t, files...)
}

func write(t testing.TB, files ...string) {
	t.Helper()
	for file := range slices.Chunk(files, 2) {
		must(t, os.MkdirAll(filepath.Dir(file[0]), 0o777))
		must(t, os.WriteFile(file[0], []byte(file[1]), 0o666))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sweep runs the command, checks its exit code and that it says something, and returns its standard output.
func sweep(t *testing.T, code int, says string, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	got := cmd.Run(t.Context(), registry(), append([]string{"joulegym", "sweep"}, args...), &stdout, &stderr)
	if got != code || !strings.Contains(stderr.String(), says) {
		t.Fatalf("sweep %q exits with %d and says:\n%s\nwant %d and %q", args, got, &stderr, code, says)
	}
	return stdout.String()
}

// process returns the command as a process of its own.
func process(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	return exec.CommandContext(t.Context(), self, append([]string{"sweep"}, args...)...)
}

func load(t *testing.T, dir string) []results.Run {
	t.Helper()
	runs, _, err := results.Load(dir)
	must(t, err)
	return runs
}

// column returns each run's policy and value of a key, apart by spaces.
func column(runs []results.Run, key string) string {
	var cells []string
	for _, r := range runs {
		cells = append(cells, fmt.Sprint(r.Policy, "/", results.Value(r.Settings, key)))
	}
	return strings.Join(cells, " ")
}

func sameTable(t *testing.T, a, b string) {
	t.Helper()
	x, err := os.ReadFile(filepath.Join(a, results.RunsFile))
	must(t, err)
	y, err := os.ReadFile(filepath.Join(b, results.RunsFile))
	must(t, err)
	if !bytes.Equal(x, y) {
		t.Fatalf("the tables in %s and %s differ", a, b)
	}
}

func glob(t *testing.T, pattern string) []string {
	names, err := filepath.Glob(pattern)
	must(t, err)
	return names
}

// journalled counts the whole lines of runs that a folder's journal holds.
func journalled(t *testing.T, dir string) (runs int) {
	for _, name := range glob(t, dir+"/sweep-state/journal/*") {
		data, err := os.ReadFile(name)
		must(t, err)
		runs += max(0, bytes.Count(data, []byte("\n"))-1)
	}
	return runs
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
