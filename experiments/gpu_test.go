package experiments_test

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand" // the published episodes were drawn with it, and not with v2
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/internal/testdata"
)

const asItIs = "workload.fill={to: off, shuffle: false}"

func openb(tb testing.TB, list string, set ...string) *scenario.Scenario {
	tb.Helper()
	if list != "seed42_pods" {
		list = "openb_pod_list_" + list
	}
	return load(tb, "openb", scenario.Options{Trace: testdata.Path(tb, "gpu", "openb", list+".csv.gz"), Set: set})
}

func nodeList(tb testing.TB, name string) string {
	return "sites.0.hosts.0.file=" + testdata.Path(tb, "gpu", "openb", name+".csv")
}

func finished(tb testing.TB, s *scenario.Scenario, policy string, episode env.Episode) *env.Env {
	tb.Helper()
	e := s.NewEnv()
	if err := e.Play(maker(tb, policy)(), episode); err != nil {
		tb.Fatal(err)
	}
	return e
}

// The values are from a separate implementation. FGD's GPU, CPU and GPUs in use are also in the sample log of its authors.
func TestExactFills(t *testing.T) {
	type outcome struct{ placed, gpu, cpu, inUse, watts int64 }
	for _, list := range []struct {
		pods, nodes string
		want        map[string]outcome
	}{
		{"default", "openb_node_list_gpu_node", map[string]outcome{"first-fit": {7784, 5_764_710, 82_036_248, 6081, 1_376_640},
			"gpu-best-fit": {7695, 5_685_920, 81_131_336, 6041, 1_368_660}, "pwr": {7421, 5_454_800, 78_630_128, 5787, 1_263_480}}},
		{"gpuspec33", "openb_node_list_gpu_node", map[string]outcome{"first-fit": {7735, 5_727_620, 81_330_566, 6064, 1_369_140},
			"gpu-best-fit": {6698, 4_896_840, 71_744_010, 5181, 1_234_145}, "pwr": {7014, 5_169_660, 75_107_044, 5463, 1_203_460}}},
		{"gpuspec33", "nodes_every50", map[string]outcome{"fgd": {228, 114_490, 2_376_884, 116, 29_280}}},
		{"seed42_pods", "seed42_nodes", map[string]outcome{"first-fit": {8278, 5_870_460, 89_397_328, 6165, 1_415_910},
			"gpu-best-fit": {8190, 5_785_450, 88_473_204, 6112, 1_394_055}, "pwr": {7995, 5_625_390, 86_696_802, 5938, 1_326_835},
			"fgd": {8334, 5_919_410, 89_928_302, 6189, 1_428_015}}},
	} {
		s := openb(t, list.pods, asItIs, nodeList(t, list.nodes))
		fill := episode(t, s, 1)
		if list.pods == "seed42_pods" {
			fill.Workload.Mix = episode(t, openb(t, "default"), 1).Workload.Mix
		}
		for policy, want := range list.want {
			e := finished(t, s, policy, fill)
			summary, o := e.Summary(), e.Observation()
			got := outcome{placed: summary.JobsRunning, gpu: int64(math.Round(*summary.GPUAllocation * float64(new(s.Config()).Grid.GPUs()*gpu.Whole))), watts: int64(*summary.PowerEndW)}
			for _, h := range o.Hosts() {
				gpus := o.GPUs(h)
				got.cpu, got.inUse = got.cpu+h.Used(), got.inUse+int64(len(gpus.Free())-gpus.Untouched())
			}
			if got != want {
				t.Errorf("%s on %s: %+v, want %+v", policy, list.pods, got, want)
			}
		}
	}
}

func TestExactReplaysOfPods(t *testing.T) {
	for policy, want := range map[string]struct{ wait, end, joules, joulesIfOff float64 }{
		"first-fit:prefer_on=false": {8_835_001_056, 14_950_383, 119_357_575_635, 67_260_336_050},
		"gpu-best-fit":              {0, 12_902_960, 90_825_520_920, 42_122_812_300},
		"pwr":                       {3_865_119_139, 13_849_854, 91_760_900_925, 43_329_264_380},
	} {
		s := openb(t, "default", "workload.fill=off", "workload.columns.start=none", nodeList(t, "nodes_every50"))
		got := finished(t, s, policy, episode(t, s, 1)).Summary()
		// One pod lasts no time, which counts here as a millisecond.
		near := func(got, want, within float64) bool { return math.Abs(got-want) <= within }
		if !near(got.WaitTotalS, want.wait, 10) || !near(got.DurationS, want.end, 0.01) || !near(got.EnergyKWh*3.6e6, want.joules, 20) ||
			!near((got.EnergyKWh-*got.EnergyIdleKWh)*3.6e6, want.joulesIfOff, 20) {
			t.Errorf("%s waits %.3f s, ends at %.3f s and takes %.0f J, of which %.0f on empty hosts; want %+v",
				policy, got.WaitTotalS, got.DurationS, got.EnergyKWh*3.6e6, *got.EnergyIdleKWh*3.6e6, want)
		}
	}
}

// publishedEpisode draws from a list, which must ask for less than 130%, just as FGD's simulator does.
func publishedEpisode(tb testing.TB, s *scenario.Scenario, seed int64) env.Episode {
	const limit = 1.3 * 6_212_000
	e, r := episode(tb, s, 1), rand.New(rand.NewSource(seed))
	list, total := e.Workload.Jobs, int64(0)
	jobs := slices.Clone(list)
	r.Int()
	r.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	for _, job := range jobs {
		total += job.Demand.GPU
	}
	for job := list[r.Intn(len(list))]; total+min(job.Demand.GPU, gpu.Whole) <= limit; job = list[r.Intn(len(list))] {
		jobs, total = append(jobs, job), total+job.Demand.GPU
	}
	for range 10 {
		r.Int63()
	}
	e.Workload, e.Sites = workload.Filling(jobs, e.Workload.Mix), slices.Clone(s.Config().Grid.Sites)
	rows := e.Sites[0].HostOrder()
	e.Sites[0].Order = make([]int, len(rows))
	for row, rank := range r.Perm(len(rows)) {
		e.Sites[0].Order[rank] = rows[row]
	}
	return e
}

// publishedCurves returns the points of each run on the list default, by its policy and seed.
func publishedCurves(t *testing.T) map[string][]float64 {
	file, err := os.Open(testdata.Path(t, "gpu", "openb", "published_curves.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, _ := gzip.NewReader(file)
	rows, _ := csv.NewReader(text).ReadAll()
	curves := map[string][]float64{}
	for _, row := range rows {
		for i := 5; row[0] == "openb_pod_list_default" && i < len(row); i++ {
			point, _ := strconv.ParseFloat(row[i], 64)
			curves[row[1]+" "+row[3]] = append(curves[row[1]+" "+row[3]], point)
		}
	}
	return curves
}

func TestThePublishedCurves(t *testing.T) {
	curves, s := publishedCurves(t), openb(t, "default", asItIs)
	for seed := int64(42); seed <= 51; seed++ {
		for policy, theirs := range map[string]string{"fgd": "06-FGD", "gpu-best-fit": "05-BestFit", "gpu-packing": "04-GpuPacking"} {
			got, want := finished(t, s, policy, publishedEpisode(t, s, seed)).FillCurve(), curves[fmt.Sprint(theirs, " ", seed)]
			if !slices.EqualFunc(got, want, func(p record.FillPoint, want float64) bool { return math.Abs(p.AllocatedPercent-want) <= 0.01 }) {
				t.Errorf("%s, seed %d: the curve ends at %+v, and the published one at %v", policy, seed, got[len(got)-1], want[len(want)-1:])
			}
		}
	}
}

// The mixture's figures are from a separate implementation, on the published episodes. It sums fragmentation in floating
// point, whose noise breaks some ties otherwise.
func TestMixingPWRWithFGD(t *testing.T) {
	s, allocated, kW := openb(t, "default", asItIs), 0.0, 0.0
	for seed := int64(42); seed <= 51; seed++ {
		curve := finished(t, s, "pwr:fgd=0.9", publishedEpisode(t, s, seed)).FillCurve()
		allocated += curve[100].AllocatedPercent / 10
		for _, p := range curve[10:81] {
			kW += p.PowerW / 1000 / 71 / 10
		}
	}
	if math.Abs(allocated-92.83) > 0.1 || math.Abs(kW-684.8) > 0.05 {
		t.Errorf("it allocates %v%% and draws %v kW", allocated, kW)
	}
}

func TestOurOwnFillsAgreeWithThePublishedMeans(t *testing.T) {
	s := openb(t, "default")
	for policy, want := range map[string]struct{ mean, sd float64 }{"fgd": {95.39, 0.08}, "gpu-best-fit": {93.08, 0.13}, "gpu-packing": {92.00, 0.54}} {
		mean := 0.0
		for seed := range int64(10) {
			mean += 10 * *finished(t, s, policy, episode(t, s, seed+1)).Summary().GPUAllocation
		}
		if math.Abs(mean-want.mean) > 1.5*want.sd {
			t.Errorf("%s allocates %v%%, want %+v", policy, mean, want)
		}
	}
}

func BenchmarkFill(b *testing.B) {
	for _, policy := range []string{"fgd", "pwr", "pwr:fgd=0.9", "gpu-best-fit", "first-fit"} {
		for _, times := range []int{1, 10} {
			b.Run(fmt.Sprint(policy, "/", times), func(b *testing.B) {
				s := openb(b, "default")
				fill := episode(b, s, 1)
				site := &fill.Sites[0]
				site.Hosts, site.Order = slices.Clone(site.Hosts), slices.Repeat(site.Order, times)
				for i := range site.Hosts {
					site.Hosts[i].Count *= times
				}
				fill.Workload = workload.Filling(slices.Repeat(fill.Workload.Jobs, times), fill.Workload.Mix)
				for b.Loop() {
					finished(b, s, policy, fill)
				}
			})
		}
	}
}

func TestAnImaginedFutureKeepsTheMixOfGeneratedJobs(t *testing.T) {
	s := load(t, "testdata/worlds/gpus.yaml", scenario.Options{})
	whole := episode(t, s, 1)
	o := finished(t, s, "fgd", whole).Observation()
	imagined := o.Imagine(func(*env.VM) time.Duration { return time.Minute }, nil)
	if got := imagined.Observation().Mix().Jobs(); got != len(whole.Workload.Jobs) {
		t.Errorf("the mix has %d jobs of %d", got, len(whole.Workload.Jobs))
	}
}
