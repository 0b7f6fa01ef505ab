package experiments_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"hash"
	"hash/crc32"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
	"github.com/joulegym/joulegym/policies"
)

var updatePinned = flag.Bool("update", false, "rewrite "+pinnedFile+" from what the policies do now")

const pinnedFile = "testdata/pinned.txt"

// TestPinned shows which runs a change alters. Each line of the file has a world, a policy, a hash of the
// step and job tables without the rewards, and a hash of the rewards. After a change that is meant to
// alter them, run: go test ./experiments -run Pinned -update
func TestPinned(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the hashes are of exact figures, and other processors round differently")
	}
	var got []string
	all := pinnedWorlds(t)
	for _, world := range slices.Sorted(maps.Keys(all)) {
		s := all[world]
		for _, spec := range slices.Concat(slices.Sorted(slices.Values(policies.Builtin().Names())), pinnedVariants) {
			p := maker(t, spec)()
			if env.Suits(p, new(s.Config())) != nil {
				continue
			}
			e, rows := s.NewEnv(), &envtest.Rows{}
			e.Log(rows)
			if err := e.Play(p, episode(t, s, 1)); err != nil {
				t.Fatalf("%s on %s: %v", spec, world, err)
			}
			got = append(got, world+" "+spec+" "+hashes(rows)+"\n")
		}
	}
	if *updatePinned {
		if err := os.WriteFile(pinnedFile, []byte(strings.Join(got, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(pinnedFile)
	if err != nil {
		t.Fatal(err)
	}
	want := slices.Collect(strings.Lines(string(text)))
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Error("new:  ", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Error("gone: ", line)
		}
	}
}

// pinnedVariants reach code that no policy runs at its defaults.
var pinnedVariants = []string{
	"broker:goal=cost", "metascheduler:energy_weight=1",
	"pabfd:detect=thr,select=mu", "pabfd:detect=mad,select=mc", "pabfd:detect=iqr,select=rs", "pabfd:detect=lrr",
}

// pinnedWorlds returns the test worlds and short forms of the built-in scenarios, without and with failures.
func pinnedWorlds(t *testing.T) map[string]*scenario.Scenario {
	log, day := madeUpLog(t), madeUpPlanetLab(t)
	fewHosts := []string{"sites.0.hosts.0.count=10", "sites.0.hosts.1.count=10"}
	options := map[string]scenario.Options{
		"batch":              {Trace: log, Set: []string{"sites.0.hosts.0.count=100", "workload.jobs=120"}},
		"batch-power":        {Trace: log, Set: []string{"sites.0.hosts.0.count=20", "sites.0.hosts.0.cores=8", "workload.jobs=120"}},
		"cloud":              {Set: []string{"workload.to=3h"}},
		"clusters-heavy":     {Set: []string{"workload.to=8s", "measure.warmup=0"}},
		"clusters-light":     {Set: []string{"workload.to=8s", "measure.warmup=0"}},
		"enacloud":           {Set: []string{"workload.to=3h", "workload.elastic.resize=true", "measure.warmup=1h"}},
		"faults":             {Set: []string{"workload.to=3d"}},
		"grid200":            {Set: append([]string{"workload.to=2h"}, fewHosts...)},
		"meta-apps":          {Set: []string{"workload.to=2h"}},
		"huawei":             {Trace: log, Set: []string{"workload.from=1h", "workload.to=4h", "sites.0.hosts.0.count=10"}},
		"huawei-numa":        {Trace: log, Set: []string{"workload.first_job=50", "workload.jobs=200", "sites.0.hosts.0.count=1"}},
		"lcg":                {Trace: log, Set: []string{"carbon=[300, 50, 600]"}},
		"planetlab":          {Trace: day, Set: fewHosts},
		"planetlab-reserved": {Trace: day, Set: fewHosts},
	}
	paths, _ := filepath.Glob("testdata/worlds/*.yaml")
	for _, path := range paths {
		options[path] = scenario.Options{}
	}
	all := map[string]*scenario.Scenario{}
	for name, o := range options {
		s := load(t, name, o)
		all[s.Name] = s
		if name != "faults" { // which has failures of its own
			o.Set = append(slices.Clip(o.Set), "failures={hosts: {mtbf: 6h, repair: 10m}, sites: {mtbf: 12h, repair: 5m}}")
			all[s.Name+"+failures"] = load(t, name, o)
		}
	}
	return all
}

// madeUpLog writes an SWF log of 300 jobs in five hours, from six partitions.
func madeUpLog(t *testing.T) string {
	r, text := rand.New(rand.NewPCG(1, 2)), ""
	for i := range 300 {
		cores := 1 << r.IntN(5)
		text += fmt.Sprintf("%d %d 0 %d %d -1 -1 %d -1 -1 1 1 1 1 1 %d -1 -1\n", i+1, 60*i, 60+r.IntN(2400), cores, cores, 1+r.IntN(6))
	}
	return testdata.File(t, "made-up.swf", text)
}

// madeUpPlanetLab writes a day of 24 VMs whose use of CPU wanders.
func madeUpPlanetLab(t *testing.T) string {
	r, files := rand.New(rand.NewPCG(3, 4)), map[string]string{}
	for vm := range 24 {
		use := r.IntN(60)
		for range 288 {
			use = min(max(use+r.IntN(31)-16, 0), 100)
			files[fmt.Sprint("vm", vm)] += fmt.Sprintln(use)
		}
	}
	return testdata.Folder(t, files)
}

// hashes names the columns that it reads, so that adding a column alters no hash.
func hashes(rows *envtest.Rows) string {
	tables, rewards := crc32.NewIEEE(), crc32.NewIEEE()
	var buffer []byte
	add := func(h hash.Hash32, text string, figures ...float64) {
		buffer = append(buffer[:0], text...)
		for _, x := range figures {
			buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(x))
		}
		h.Write(buffer)
	}
	for _, s := range rows.Steps {
		add(tables, s.Kind, s.TimeS, float64(s.Site), float64(s.Action), s.EnergyJ, s.PowerW, float64(s.HostsOn))
		add(rewards, "", s.Reward)
	}
	for _, j := range rows.Jobs {
		add(tables, j.Status+j.Reason, float64(j.JobID), j.ArrivalS, j.StartS.Value, j.EndS.Value, j.WaitS, float64(j.Site),
			float64(j.Host.Value), j.Cores.Value, j.MIPS.Value, j.MemoryGiB, float64(j.Hops), float64(j.Migrations))
	}
	return fmt.Sprintf("%08x %08x", tables.Sum32(), rewards.Sum32())
}
