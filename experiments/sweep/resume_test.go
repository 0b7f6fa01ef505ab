package sweep_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/results"
)

const small = head + "policies: [first-fit, random]\nseeds: 2\ngrid: {" + after + ": [60s, 300s]}\n"

func TestTheSameCommandResumesAndExtends(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", small, "other/s.yaml", small, "other/lab.yaml", generated)
	sweep(t, 0, "0 done, 8 to make", "s.yaml")
	sweep(t, 0, "8 done, 0 to make", "./s.yaml", "--workers", "1")
	write(t, "lab.yaml", "# a comment\n"+generated,
		"s.yaml", head+"policies: [best-fit, first-fit, random]\nseeds: 3\ngrid: {"+after+": [10s, 60s, 300s]}\n")
	sweep(t, 0, "8 done, 19 to make", "s.yaml")
	folders := glob(t, "runs/*")
	if len(folders) != 1 || journalled(t, folders[0]) != 27 {
		t.Fatal(folders, journalled(t, folders[0]))
	}
	sweep(t, 0, "0 done", "s.yaml", "--out", "fresh")
	sameTable(t, folders[0], "fresh")

	sweep(t, 0, "0 done", "other/s.yaml", "--dry-run")
	sweep(t, 0, "0 done", "s.yaml", "--dry-run", "--set", "vms.boot=1s")
	must(t, os.Mkdir("moved", 0o777))
	for _, name := range []string{"runs", "s.yaml", "lab.yaml"} {
		must(t, os.Rename(name, "moved/"+name))
	}
	t.Chdir("moved")
	sweep(t, 0, "27 done", "s.yaml", "--dry-run")
	sweep(t, 0, "0 done", "s.yaml", "--overwrite")
}

// logsMatch checks that the steps in a folder are those of its runs, each once.
func logsMatch(t *testing.T, dir string) {
	t.Helper()
	type step struct {
		RunID   string  `parquet:"run_id"`
		EnergyJ float64 `parquet:"energy_j"`
	}
	joules := map[string]float64{}
	for _, part := range glob(t, dir+"/steps/*.parquet") {
		steps, err := results.ReadTable[step](part)
		must(t, err)
		for _, s := range steps {
			joules[s.RunID] += s.EnergyJ
		}
	}
	runs := load(t, dir)
	for _, r := range runs {
		if math.Abs(joules[r.RunID]/3.6e6-r.EnergyKWh) > 1e-9 || len(joules) != len(runs) {
			t.Fatalf("%d runs logged of %d; %s has %g J for %g kWh", len(joules), len(runs), r.RunID, joules[r.RunID], r.EnergyKWh)
		}
	}
}

func TestChangedInputsAreNeverMixedWithOldResults(t *testing.T) {
	workspace(t, "lab.yaml", traced, "vms.csv", vms, "s.yaml", small)
	sweep(t, 0, "", "s.yaml", "--out", "first")
	sweep(t, 0, "", "s.yaml", "--out", "o")
	sweep(t, 0, "0 done, 8 to make", "s.yaml", "--out", "o", "--log", "all") // they lack their logs
	for _, change := range [][]string{{"vms.csv", strings.Replace(vms, "900", "901", 1)}, {"lab.yaml", traced + "vms: {boot: 5s}"}} {
		write(t, change...)
		sweep(t, 0, "0 done, 8 to make\nnote: left out, but kept", "s.yaml", "--out", "o", "--log", "all")
		logsMatch(t, "o")
	}
	write(t, "lab.yaml", traced, "vms.csv", vms)
	sweep(t, 0, "8 done, 0 to make", "s.yaml", "--out", "o", "--log", "all")
	logsMatch(t, "o")
	sameTable(t, "first", "o")
}

func TestAnotherBuildsRunsAreMadeAgain(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", small)
	sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "1/1")
	name := glob(t, "o/sweep-state/journal/*")[0]
	data, err := os.ReadFile(name)
	must(t, err)
	write(t, name, regexp.MustCompile(`"build":"\w+"`).ReplaceAllString(string(data), `"build":"older"`))
	sweep(t, 0, "0 done, 8 to make\nnote: another build", "s.yaml", "--out", "o", "--dry-run")
	sweep(t, 0, "8 done", "s.yaml", "--out", "o", "--dry-run", "--any-build")
	write(t, name, `{"journal_version":2}`+"\n")
	sweep(t, 1, "update joulegym", "s.yaml", "--out", "o")
}

func TestAFolderOfOtherThingsIsLeftAlone(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", small, "o/runs.parquet", "precious", "o/notes.txt", "mine")
	for _, mode := range []string{"--workers=1", "--shard=1/2", "--merge", "--dry-run"} {
		sweep(t, 1, "holds no sweep and is not empty", "s.yaml", "--out", "o", mode)
	}
	sweep(t, 1, "runs.parquet is in the way", "s.yaml", "--out", "o", "--overwrite")
	must(t, os.Rename("o/runs.parquet", "o/precious.parquet"))
	mine := []string{"o/jobs/part-mine.parquet", "o/sweep-state/journal/mine.jsonl", "o/sweep-state/notes.txt", "o/sweep-state/models/m/model.json"}
	for _, name := range mine {
		write(t, name, "{}\n")
	}
	for _, log := range []string{"all", "none"} {
		sweep(t, 0, "0 done", "s.yaml", "--out", "o", "--overwrite", "--log", log)
	}
	for _, name := range append(mine, "o/notes.txt", "o/precious.parquet") {
		if !exists(name) {
			t.Errorf("--overwrite took %s", name)
		}
	}
	if left := append(glob(t, "o/*/part-of-*"), glob(t, "o/sweep-state/*/*/part-of-*")...); len(left) > 0 {
		t.Errorf("--overwrite left %v", left)
	}
}

func TestAnOverwriteThatFailsKeepsTheEarlierTableAndLogs(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", head+"policies: [probe]\nseeds: 2")
	sweep(t, 0, "", "s.yaml", "--out", "o", "--log", "all")
	write(t, "hold-", "")
	p := process(t, "s.yaml", "--out", "o", "--overwrite")
	must(t, p.Start())
	await(t, "the first run", func() bool { return exists("held") })
	_, _ = p.Process.Kill(), p.Wait()
	if logs := glob(t, "o/sweep-state/overwritten/steps/*"); len(load(t, "o")) != 2 || len(logs) != 2 {
		t.Errorf("the kill left the logs %v", logs)
	}
}

func TestAFailedRunIsRecordedAndTriedAgain(t *testing.T) {
	workspace(t, "lab.yaml", generated, "broken", "", "s.yaml", head+"policies: [probe, best-fit]\nseeds: 1\ngrid: {policy.fail: [no, panic, action]}")
	sweep(t, 1, "3 of 4 runs failed; the first: panic: out of order", "s.yaml", "--out", "o")
	must(t, os.Remove("broken"))
	sweep(t, 1, "1 done, 3 to make", "s.yaml", "--out", "o")
	for i, want := range []string{"", "", "panic: out of order", "probe:fail=action on lab, seed 1"} {
		if r := load(t, "o")[i]; !strings.HasPrefix(r.Error, want) || (r.EnergyKWh > 0) != (want == "") {
			t.Errorf("run %d: %g kWh and error %q, want %q", i, r.EnergyKWh, r.Error, want)
		}
	}
}

func TestShardsMergeIntoTheSameTable(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", small)
	sweep(t, 0, "", "s.yaml", "--out", "whole")
	sweep(t, 0, "shard 3/3 has 2 of 8 runs", "s.yaml", "--out", "o", "--shard", "3/3")
	sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "1/3")
	sweep(t, 1, "lacks 3 of 8 runs", "s.yaml", "--out", "o", "--merge")
	sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "1/2") // the number of shards may change
	sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "2/2")
	sweep(t, 0, "", "s.yaml", "--out", "o", "--merge")
	if sameTable(t, "whole", "o"); journalled(t, "o") != 8 {
		t.Errorf("%d runs were made", journalled(t, "o"))
	}
}

func TestKilledAtRandomMoments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for log, seeds := range map[string]int{"none": 250, "all": 15} {
		workspace(t, "lab.yaml", generated, "s.yaml", strings.Replace(small, "seeds: 2", fmt.Sprint("seeds: ", seeds), 1))
		sweep(t, 0, "", "s.yaml", "--out", "calm", "--workers", "1")
		cut := 0
		for runs, done := 4*seeds, 0; done < runs; done = journalled(t, "o") {
			p := process(t, "s.yaml", "--out", "o", "--log", log, "--workers", fmt.Sprint(1+random.IntN(5)))
			must(t, p.Start())
			goal := min(runs, done+1+random.IntN(runs/4)) // the last kill falls while the table is written
			await(t, "progress", func() bool { return journalled(t, "o") >= goal })
			_, _ = p.Process.Kill(), p.Wait()
			if journalled(t, "o") < runs {
				cut++
			}
		}
		sweep(t, 0, "", "s.yaml", "--out", "o", "--log", log)
		if sameTable(t, "calm", "o"); log == "all" {
			logsMatch(t, "o")
		}
		t.Logf("with --log %s, %d kills fell among the runs", log, cut)
		if made := journalled(t, "o"); made != 4*seeds {
			t.Errorf("%d runs were made for %d", made, 4*seeds)
		}
	}
}

func TestAJournalCutAnywhere(t *testing.T) {
	workspace(t, "lab.yaml", generated, "s.yaml", small)
	sweep(t, 0, "", "s.yaml", "--out", "o", "--shard", "1/1")
	name := glob(t, "o/sweep-state/journal/*")[0]
	data, err := os.ReadFile(name)
	must(t, err)
	for end := len(data) - 1; end >= 0; end -= 97 {
		whole := max(0, bytes.Count(data[:end], []byte("\n"))-1)
		for _, tail := range []string{"", "\x00\x00\x00\n"} { // a power cut may leave zeros
			write(t, name, string(data[:end])+tail)
			sweep(t, 0, fmt.Sprintf("; %d done", whole), "s.yaml", "--out", "o", "--dry-run")
		}
	}
}

func TestResumesAfterAFullDisk(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs ulimit")
	}
	workspace(t, "lab.yaml", generated, "s.yaml", small)
	sweep(t, 0, "", "s.yaml", "--out", "calm")
	for _, log := range []string{"none", "all"} {
		for _, blocks := range []string{"0", "1", "4", "8", "8", "20"} { // ever later: in the logs, the journal, the table, the report
			args := process(t, "s.yaml", "--out", log, "--log", log).Args
			said, err := exec.Command("sh", append([]string{"-c", `ulimit -f "$0" && exec "$@"`, blocks}, args...)...).CombinedOutput()
			if err == nil || !bytes.Contains(said, []byte("file too large")) || bytes.Contains(said, []byte("failed")) {
				t.Fatalf("with %s blocks: %v\n%s", blocks, err, said)
			}
		}
		sweep(t, 0, "", "s.yaml", "--out", log, "--log", log)
		sameTable(t, "calm", log)
	}
	logsMatch(t, "all")
}
