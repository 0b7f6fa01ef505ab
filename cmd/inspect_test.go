package cmd_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/policies"
)

func TestInspectWritesAScenarioThatRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("lab", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("jobs.csv", []byte("when,duration,cores,memory\n0,3600,8,512\n60,0,2,1024\n90,1800,200,1024\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(line string, wantCode int, want ...string) string {
		t.Helper()
		var out strings.Builder
		code := cmd.Run(t.Context(), policies.Builtin(), strings.Fields("joulegym "+line), &out, &out)
		for _, w := range want {
			if code != wantCode || !strings.Contains(out.String(), w) {
				t.Fatalf("%s: want exit code %d and %q, got %d and\n%s", line, wantCode, w, code, &out)
			}
		}
		return out.String()
	}
	const inspect = "inspect jobs.csv --set workload.columns.arrival=when"
	const inMiB = inspect + " --set workload.units.memory=MiB"
	run(inspect, 1, `jobs.csv:2: column "memory" has no known unit`)
	run(inMiB+" --scenario lab/mine.yaml", 0, "3: 2 kept, 1 repaired, 0 dropped", "2 jobs, 208 cores, 1.5 GiB")
	run(inMiB+" --scenario lab/mine.yaml", 1, "lab/mine.yaml exists")
	run("run lab/mine.yaml --json", 0, `"jobs_completed":3`)

	if err := os.WriteFile("log.swf", []byte("; MaxProcs: 64\n1 0 0 60 2 -1 -1 2 9 -1 1 3 1 1 -1 -1 -1 -1\n2 5 0 60 2 -1 -1 2 9 -1 1 3 1 1 -1 -1 1 10\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	run("inspect log.swf", 0, "64 processors, by its header", "1, with 1 dependencies", `"WaitTime", "AverageCPUTimeUsed"`)
	run("run --trace log.swf --json", 0, `"makespan_mean_s":130`)
	run("inspect log.swf --set workload.columns.depends_on=none --set workload.bad_rows=drop --scenario log.yaml", 0, `"PrecedingJob", "ThinkTime"`)
	run("run log.yaml --json", 0, `"duration_s":65`)

	const pods = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1000,512,1,250\nb,2000,512,2,1000\n"
	for text, want := range map[string]string{
		pods:                              "2.25 in all",
		pods + "c,-1,0,0,0\n":             "pods.csv:4",
		pods + "c,\"12,000\",512,1,250\n": "thousands separator",
		"name,cpu_milli,memory_mib,num_gpu,gpu_milli\n": "the table has no rows",
		"when,cpu\n0,1\n": "no arrival column among when, cpu",
		"JobID|Elapsed|NCPUS|State\n1|00:01:00|4|COMPLETED\n": "no arrival column",
	} {
		if err := os.WriteFile("pods.csv", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		run("inspect pods.csv", map[bool]int{false: 1}[text == pods], want)
	}
	if listed := run("list --json", 0, "sacct"); strings.Contains(listed, `"doc":""`) {
		t.Errorf("something has no description in\n%s", listed)
	}

	var got struct {
		CoreHours float64 `json:"core_hours"`
	}
	// 8 cores for an hour and 200 for half of one, and next to nothing.
	if err := json.Unmarshal([]byte(run(inMiB+" --json", 0, `"jobs":3`)), &got); err != nil || got.CoreHours < 108 || got.CoreHours > 108.001 {
		t.Errorf("got %v core-hours, %v; want 108", got.CoreHours, err)
	}
}
