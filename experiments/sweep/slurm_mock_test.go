package sweep_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// These stand for a Slurm of two clusters, which the test's real one cannot be. Given a choice, sbatch
// takes each cluster in turn. As in Slurm, the last --clusters counts and --quiet hides the job's id.
const (
	mockSbatch = `#!/bin/sh
id=11 turn=a
if [ -e calls ]; then id=12 turn=b; fi
cluster=$SBATCH_CLUSTERS
for option; do
	case $option in
	--clusters=*) cluster=${option#*=} ;;
	-M*) cluster=${option#-M} ;;
	--qu* | -Q* | -HQ*) quiet=1 ;;
	esac
done
case $cluster in *,*) cluster=$turn ;; esac
echo "on $cluster: $* $SBATCH_ARRAY_INX" >>calls
[ -n "$quiet" ] || echo "$id${cluster:+;$cluster}"
`
	mockScontrol = `#!/bin/sh
case $1 in
--clusters=small) printf 'MaxArraySize            = 1001\nSchedulerParameters     = bf_continue,max_array_tasks=3\n' ;;
--clusters=none) echo 'MaxArraySize            = 0' ;;
--clusters=*) exit 1 ;;
*) echo 'MaxArraySize            = 6' ;;
esac
`
	mockSqueue = "#!/bin/sh\n[ \"$1\" != --clusters=a ] || echo 11\n"
)

// mockSlurm moves the test to a sweep of 8 runs, with nothing but the mocks on its PATH.
func mockSlurm(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	workspace(t, "lab.yaml", generated, "s.yaml", small)
	bin := t.TempDir()
	for name, script := range map[string]string{"sbatch": mockSbatch, "scontrol": mockScontrol, "squeue": mockSqueue} {
		must(t, os.WriteFile(filepath.Join(bin, name), []byte(script), 0o755))
	}
	t.Setenv("PATH", bin)
	t.Setenv("SLURM_CLUSTERS", "")
	t.Setenv("SBATCH_CLUSTERS", "")
}

func submitToMock(t *testing.T, code int, says string, flags ...string) {
	t.Helper()
	sweep(t, code, says, append([]string{"s.yaml", "--out", "o", "--slurm"}, flags...)...)
}

// sbatchCalls returns and forgets the two calls of a submission.
func sbatchCalls(t *testing.T) (array, merge string) {
	t.Helper()
	data, err := os.ReadFile("calls")
	must(t, err)
	must(t, os.Remove("calls"))
	array, merge, _ = strings.Cut(string(data), "\n")
	return array, merge
}

func TestTheMergeJobFollowsItsArray(t *testing.T) {
	for _, option := range []string{"--clusters=a,b", "-Ma,b", ""} {
		t.Run(option, func(t *testing.T) {
			mockSlurm(t)
			if option == "" {
				option = "--time=5"
				t.Setenv("SBATCH_CLUSTERS", "a,b")
			}
			submitToMock(t, 0, "", "--sbatch="+option)
			if array, merge := sbatchCalls(t); !strings.HasPrefix(array, "on a:") || !strings.HasPrefix(merge, "on a:") {
				t.Errorf("submitted\n%s\n%s", array, merge)
			}
			submitToMock(t, 1, "scancel --clusters=a 11")
		})
	}
}

func TestQuietDoesNotLoseTheJobsID(t *testing.T) {
	mockSlurm(t)
	for option, left := range map[string]string{"--quiet": "", "--qui": "", "-Q": "", "-HQ": " -H", "-QJQ": " -JQ", "--qos=x": " --qos=x"} {
		submitToMock(t, 0, "", "--sbatch="+option)
		if _, merge := sbatchCalls(t); !strings.Contains(merge, "--cpus-per-task=1"+left+" --dependency=afterany:11 ") {
			t.Errorf("with %s, the merge job is %s", option, merge)
		}
	}
}

func TestAnArrayStaysWithinSlurmsLimits(t *testing.T) {
	mockSlurm(t)
	submitToMock(t, 1, "MaxArraySize=6: give at most 5", "--shards=6")
	submitToMock(t, 1, "max_array_tasks=3: give at most 3", "--shards=4", "--sbatch=--clusters=a,small")
	submitToMock(t, 1, "no job array can be submitted", "--sbatch=-Mnone")
	for _, option := range []string{"--array=1-4%2", "--arr=1", "-Ha1"} {
		submitToMock(t, 1, "--throttle", "--sbatch="+option)
	}
	if exists("calls") || exists("o") {
		t.Fatal("a refusal submitted or wrote something")
	}
	t.Setenv("SBATCH_ARRAY_INX", "array-from-the-environment")
	submitToMock(t, 0, "", "--throttle=2") // the default number of shards gives way
	if array, merge := sbatchCalls(t); !strings.Contains(array, " --array=1-5%2 ") || strings.Contains(merge, "array-") {
		t.Errorf("submitted\n%s\n%s", array, merge)
	}
}
