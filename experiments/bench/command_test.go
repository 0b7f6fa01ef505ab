package bench_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/cmd"
	"github.com/joulegym/joulegym/policies"
)

const asProgram = "JOULEGYM_TEST_AS_PROGRAM"

// TestMain makes the test's own file the joulegym command, for the jobs that Slurm starts.
func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		cmd.Main(policies.Builtin())
	}
	m.Run()
}

func bench(t *testing.T, wantCode int, says, line string) (stdout string) {
	t.Helper()
	var out, errs bytes.Buffer
	code := cmd.Run(t.Context(), policies.Builtin(), strings.Fields("joulegym bench "+line), &out, &errs)
	if code != wantCode || !strings.Contains(errs.String()+out.String(), says) {
		t.Fatalf("bench %s: want code %d and %q, got %d:\n%s%s", line, wantCode, says, code, &errs, &out)
	}
	return out.String()
}

func TestMistakesAndSkippedTasksAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, says := range map[string]string{
		"plaec":                          `did you mean "place"`,
		"--split train":                  `unknown split "train"`,
		"--data nowhere":                 "no such folder",
		"cloud --policy bestfit":         `did you mean "best-fit"`,
		"huawei --data .":                "huawei is skipped: it needs Huawei-East-1-lt.csv",
		"cloud --policy best-fit+spare":  "cloud is skipped for best-fit+spare: it has no power decision",
		"cloud --policy random --merge":  "lacks 70 of 70 runs",
		"cloud --policy ppo --shards 2 ": "need --slurm",
	} {
		bench(t, 1, says, line)
	}
	bench(t, 0, "cloud energy: 860 runs", "huawei cloud --dry-run --out dry") // 10 seeds of 6 rules, and of 5 models with 15 copies
}

// mockSbatch runs a job at once: each task of an array from 1 to 2, or else the script itself.
const mockSbatch = `#!/bin/sh
script=$(cat)
case "$*" in *--array=1-2*) tasks="1 2" ;; *) tasks=0 ;; esac
for task in $tasks; do SLURM_ARRAY_TASK_ID=$task ` + asProgram + `=1 sh -c "$script" >&2 || exit; done
echo 7
`

func TestSlurmGivesTheScoresOfOneMachineAndBothResume(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	t.Chdir(t.TempDir())
	bin := t.TempDir()
	for name, script := range map[string]string{"sbatch": mockSbatch, "scontrol": "#!/bin/sh\n", "squeue": "#!/bin/sh\n"} {
		if err := os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	const line = "power --policy worst-fit+spare "
	here := bench(t, 0, "0 done, 60 to make", line+"--out here")
	bench(t, 0, "60 done, 0 to make", line+"--out here")
	bench(t, 0, "power energy-ceiling: it ends with job 7", line+"--out there --slurm --shards 2")
	if there := bench(t, 0, "gap closed", line+"--out there --merge"); there != here {
		t.Errorf("Slurm gave\n%s\nand one machine\n%s", there, here)
	}
}
