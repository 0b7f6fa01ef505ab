package sweep_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// backdate makes a folder's journal look as if release 0.1.0 had written it.
func backdate(t *testing.T, dir string) {
	for _, name := range glob(t, dir+"/sweep-state/journal/*") {
		data, err := os.ReadFile(name)
		must(t, err)
		write(t, name, regexp.MustCompile(`^.*`).ReplaceAllString(string(data), `{"journal_version":1,"build":"older"}`))
	}
}

func TestRunsWhoseMeaningChangedAreMadeAgainByAnyBuild(t *testing.T) {
	for _, c := range []struct{ sweep, says string }{
		{"policies: [first-fit]", "1 done, 0 to make"},
		{"policies: [first-fit]\nset: {workload.first_job: 1}", "1 done, 0 to make"},
		{"policies: [first-fit]\nset: {workload.first_job: 0}\nwindows: 2", "2 done, 0 to make"},
		{"policies: [enacloud]\nset: {migration: off}", "1 done, 0 to make"},
		{"policies: [first-fit]\nset: {workload.from: 50s}", "starts warm"},
		{"policies: [first-fit]\nwindows: 2", "2 runs of another release must be made again, since windows"},
		{"policies: [enacloud]", "default migration"},
		{"policies: [first-fit]\nset: {policies.default: enacloud}", "default migration"},
		{"policies: [carbon-aware]\nset: {carbon: 300}", "holding jobs"},
		{"policies: [broker]\nset: {price: 0.1}\ngrid: {policy.goal: [cost]}", "holding jobs"},
		{"policies: [first-fit]\nset: {carbon: 300}", "1 done, 0 to make"},
		{"policies: [first-fit]\nset: {carbon: carbon.csv}", "series are now read otherwise"},
		{"policies: [first-fit]\nset: {workload.trace: total.csv}", "trace is now read otherwise"},
		{"policies: [first-fit]\nset: {workload.trace: copies.csv}", "trace is now read otherwise"},
		{"policies: [first-fit]\nset: {workload.trace: ms.csv}", "trace is now read otherwise"},
		{"policies: [first-fit]\nset: {workload.units.memory: MiB}", "trace is now read otherwise"},
		{"policies: [consolidate]", "settles ties"},
		{"policies: [broker]", "1 done, 0 to make"},
		{"policies: [first-fit]\nset: {failures.hosts: {mtbf: 1h, repair: 1m}}", "failure"},
		{"policies: [first-fit]\nset: {sites.0.hosts.0.count: 1, overcommit.cpu: 2}", "overload"},
		{"policies: [first-fit]\nset: {sites.0.hosts.0.count: 1}", "undone work"},                        // a job waits
		{"policies: [first-fit]\nset: {sites.0.hosts.0.cores: 7, workload.wide: reject}", "undone work"}, // a job is unfit
	} {
		workspace(t, "lab.yaml", traced, "vms.csv", vms, "s.yaml", head+"seeds: 1\n"+c.sweep,
			"carbon.csv", "Time (UTC+1),carbon\n2023-01-01 00:00,300\n2023-01-01 12:00,200\n",
			"total.csv", "id,arrival,duration,cores\n1,0,9,1\nTotal,0,9,1\n",
			"copies.csv", "arrival,duration,cores,instances\n0,9,1,2\n",
			"ms.csv", "arrival,duration_ms,cores\n0,9000,1\n")
		sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "1/1")
		backdate(t, "o")
		sweep(t, 0, c.says, "s.yaml", "--out", "o", "--any-build")
		sweep(t, 0, " 0 to make", "s.yaml", "--out", "o", "--any-build", "--dry-run")
	}
}

func TestAKillWhileRunsAreMadeAgainLosesNothing(t *testing.T) {
	workspace(t, "lab.yaml", traced, "vms.csv", vms, "s.yaml", head+"policies: [first-fit, probe]\nseeds: 1\ngrid: {workload.from: [0, 50s]}")
	sweep(t, 0, "", "s.yaml", "--out", "calm")
	sweep(t, 0, "", "s.yaml", "--out", "o", "--log", "all")
	backdate(t, "o")
	write(t, "hold-", "")
	p := process(t, "s.yaml", "--out", "o", "--any-build", "--workers", "1", "--log", "all")
	must(t, p.Start())
	await(t, "the run of probe", func() bool { return exists("held") })
	_, _ = p.Process.Kill(), p.Wait()
	sameTable(t, "calm", "o")
	if made, kept := journalled(t, "o"), glob(t, "o/sweep-state/outdated-logs/steps/*"); made != 4+1 || len(kept) != 2 {
		t.Errorf("the journal has %d runs, and the outdated logs are %s", made, strings.Join(kept, " "))
	}
	must(t, os.Remove("hold-"))
	sweep(t, 0, "3 done, 1 to make", "s.yaml", "--out", "o", "--any-build", "--log", "all")
	sameTable(t, "calm", "o")
	logsMatch(t, "o")
}
