package sweep_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/joulegym/joulegym/results"
)

const (
	insideVariable  = "JOULEGYM_TEST_INSIDE_NAMESPACES"
	requireVariable = "JOULEGYM_REQUIRE_SLURM" // makes a skip a failure
)

// isolate runs the test again with a network, a host name and processes of its own, and reports
// whether this is that second run. Whatever it starts there ends with it.
func isolate(t *testing.T) bool {
	if os.Getenv(insideVariable) != "" {
		return true
	}
	skip := t.Skipf
	if os.Getenv(requireVariable) != "" {
		skip = t.Fatalf
	}
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin:/sbin")
	for _, name := range []string{"slurmctld", "slurmd", "sbatch", "munged", "unshare", "ip"} {
		if _, err := exec.LookPath(name); err != nil {
			skip("no %s: this test needs slurmctld, slurmd, slurm-client, munge and iproute2", name)
		}
	}
	unshare := []string{"--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"}
	if said, err := exec.Command("unshare", append(unshare, "true")...).CombinedOutput(); err != nil {
		skip("this test needs the right to make namespaces, as root has: %s", said)
	}
	self, err := os.Executable()
	must(t, err)
	t.Setenv(insideVariable, "1")
	// The shell stays as process 1, and reaps what Slurm's daemons leave.
	said, err := exec.CommandContext(t.Context(), "unshare", append(unshare, "sh", "-c", `"$@"; exit $?`, "sh",
		self, "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")...).CombinedOutput()
	if err != nil || !strings.Contains(string(said), "--- PASS: "+t.Name()) {
		t.Fatalf("%v\n%s", err, said)
	}
	return false
}

func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	said, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", name, args, err, said)
	}
	return strings.TrimSpace(string(said))
}

const slurmConf = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=DIR/munge.socket
StateSaveLocation=DIR/state
SlurmdSpoolDir=DIR/spool
SlurmctldPidFile=DIR/slurmctld.pid
SlurmdPidFile=DIR/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MaxArraySize=4
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=main Nodes=localhost Default=YES
`

// startSlurm starts a cluster of one node on loopback.
func startSlurm(t *testing.T) {
	run(t, "hostname", "localhost")
	run(t, "ip", "link", "set", "lo", "up")
	run(t, "ip", "addr", "add", "127.0.0.2/8", "dev", "lo") // names resolve only with an address besides 127.0.0.1
	dir := t.TempDir()
	write(t, dir+"/slurm.conf", strings.ReplaceAll(slurmConf, "DIR", dir))
	must(t, os.WriteFile(dir+"/munge.key", []byte(rand.Text()+rand.Text()), 0o600))
	t.Setenv("SLURM_CONF", dir+"/slurm.conf")
	start := func(name string, args ...string) {
		log, err := os.Create(filepath.Join(dir, name+".out"))
		must(t, err)
		daemon := exec.CommandContext(t.Context(), name, args...)
		daemon.Stdout, daemon.Stderr = log, log
		must(t, daemon.Start())
		t.Cleanup(func() {
			if _, _ = daemon.Wait(), log.Close(); t.Failed() {
				t.Logf("%s said:\n%s", name, run(t, "tail", "-n", "30", log.Name()))
			}
		})
	}
	start("munged", "--foreground", "--force", "--socket="+dir+"/munge.socket", "--key-file="+dir+"/munge.key",
		"--pid-file="+dir+"/munge.pid", "--seed-file="+dir+"/munge.seed")
	await(t, "munged", func() bool { return exists(dir + "/munge.socket") })
	start("slurmctld", "-D")
	start("slurmd", "-D")
	await(t, "the node", func() bool {
		time.Sleep(100 * time.Millisecond)
		state, _ := exec.Command("sinfo", "--noheader", "--format=%t").Output()
		return string(state) == "idle\n"
	})
}

// pythonOnSlurm runs a best-fit that is written in Python beside the built-in one.
func pythonOnSlurm(t *testing.T) {
	python, err := filepath.Abs("../../python")
	must(t, err)
	t.Setenv("PYTHONPATH", python+":"+python+"/tests")
	if said, err := exec.Command("python3", "-c", "import joulegym").CombinedOutput(); err != nil && os.Getenv(requireVariable) == "" {
		t.Skipf("python3 lacks what joulegym needs: %s", said)
	}
	workspace(t, "lab.yaml", generated, "s.yaml", head+"policies: [best-fit, python:mine:best_fit]\nseeds: 2")
	sweep(t, 0, "", "s.yaml", "--out=out", "--slurm", "--shards=2")
	awaitEmptyQueue(t)
	runs, _, err := results.Load("out")
	must(t, err)
	if len(runs) != 4 || runs[0].EnergyKWh != runs[2].EnergyKWh || runs[1].EnergyKWh != runs[3].EnergyKWh || runs[0].EnergyKWh == runs[1].EnergyKWh {
		t.Errorf("the runs are %+v", runs)
	}
}

func awaitEmptyQueue(t *testing.T) {
	await(t, "an empty queue", func() bool {
		time.Sleep(100 * time.Millisecond)
		return run(t, "squeue", "--noheader") == ""
	})
}

func TestSlurm(t *testing.T) {
	if !isolate(t) {
		return
	}
	startSlurm(t)
	t.Run("Python", pythonOnSlurm)
	const odd = `it's "a" $HOME ` + "`b` 5%j; c"
	workspace(t, odd+"/"+odd+"/lab.yaml", traced, odd+"/"+odd+".csv", vms,
		odd+"/"+odd+"/s.yaml", head+"policies: [probe, 'probe:weight=1']\nseeds: 3\nsbatch: [--time=5]\ngrid: {"+after+": [60s, 300s]}")
	t.Chdir(odd)
	out := "on slurm " + odd
	args := []string{odd + "/s.yaml", "--trace", odd + ".csv", "--set", "sites.0.hosts.0.type=" + odd, "--log", "all", "--out"}
	sweep(t, 0, "", append(args, "local")...)

	args = append(args, out, "--slurm", "--shards", "3", "--workers", "2", "--throttle", "2", "--json", "--sbatch=--quiet", "--sbatch", "--comment="+odd)
	var job struct {
		Array  string `json:"array_job"`
		Merge  string `json:"merge_job"`
		Shards []int
		Logs   string
	}
	submit := func(says string, shards ...int) {
		t.Helper()
		if must(t, json.Unmarshal([]byte(sweep(t, 0, says, args...)), &job)); !slices.Equal(job.Shards, shards) {
			t.Fatalf("submitted shards %v, want %v", job.Shards, shards)
		}
	}
	drain := func() string {
		awaitEmptyQueue(t)
		return run(t, "cat", filepath.Join(job.Logs, "merge-"+job.Merge+".log"))
	}

	sweep(t, 1, "invalid partition", append(args, "--sbatch", "--partition=absent")...)
	sweep(t, 1, "MaxArraySize=4: give at most 3", append(args, "--shards", "4")...)
	write(t, "hold-2", "")
	submit("0 done", 1, 2, 3)
	await(t, "shard 2", func() bool { return exists("held") })
	if got, want := run(t, "squeue", "--noheader", "--format=%C %l %k", "--jobs="+job.Array+"_2"), "2 5:00 "+odd; got != want {
		t.Errorf("the job has the options %q, want %q", got, want)
	}
	if said := run(t, "scontrol", "show", "job", job.Array+"_2"); !strings.Contains(said, "ArrayTaskThrottle=2") {
		t.Errorf("the array is not throttled:\n%s", said)
	}
	sweep(t, 1, "still in Slurm's queue", args...)
	run(t, "sh", "-c", `kill -KILL "$(cat held)"`) // as when memory runs out
	if said := drain(); !strings.Contains(said, "lacks 4 of 12 runs") || exists(out+"/"+results.RunsFile) {
		t.Fatalf("the merge job said:\n%s", said)
	}

	must(t, os.Remove("hold-2"))
	submit("8 done, 4 to make", 2)
	if said := drain(); !exists(out + "/" + results.ReportFile) {
		t.Fatalf("the merge job said:\n%s", said)
	}
	sameTable(t, "local", out)
	logsMatch(t, out)
	_, manifest, err := results.Load(out)
	must(t, err)
	if !strings.Contains(fmt.Sprint(manifest.Scenario), "type:"+odd+"]") || journalled(t, out) != 12 {
		t.Errorf("%d runs were made, on %v", journalled(t, out), manifest.Scenario)
	}
}
