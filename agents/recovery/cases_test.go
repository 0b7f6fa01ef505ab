package recovery_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/experiments/scenario"
)

// play runs seed 1 of a scenario under audit, with its default policy.
func play(tb testing.TB, name string, set ...string) (record.Summary, *envtest.Rows) {
	tb.Helper()
	s := load(tb, name, set...)
	episode, err := s.Episode(1, s.Span())
	if err != nil {
		tb.Fatal(err)
	}
	summary, rows, err := envtest.Play(s.Config(), s.Config().Default(), episode)
	if err != nil {
		tb.Fatal(err)
	}
	return summary, rows
}

func load(tb testing.TB, name string, set ...string) *scenario.Scenario {
	tb.Helper()
	s, err := scenario.Load(name, scenario.Options{Set: set})
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

// fail lists outages, each written as site/host@second or site@second, then +seconds if it ends.
func fail(outages ...string) string {
	for i, o := range outages {
		place, when, _ := strings.Cut(o, "@")
		at, length, ends := strings.Cut(when, "+")
		if length += "s"; !ends {
			length = "never"
		}
		outages[i] = fmt.Sprintf("{site: %s, at: %ss, for: %s}", strings.Replace(place, "/", ", host: ", 1), at, length)
	}
	return "failures.events=[" + strings.Join(outages, ", ") + "]"
}

const (
	world      = "testdata/lab.yaml"
	twoRanks   = "workload.applications.0.components.0.replicas=2"
	noSentinel = "agents.sentinel=off"
	fastHost   = "sites.lab.hosts.1.mips=2000"
	away       = "sites.home.hosts.0.cores=1" // lets the second site run processes
)

// In testdata/lab.yaml a process computes for 1,000 s on host 0 (and a second on host 1), and after each
// 100 s pauses 2 s for a snapshot. Those at 100 and 200 s of work are stored at 102 and 204 s, so at
// 251 s it has done 247. Its bookkeepers are on hosts 3 and 4, the commander on home/1 and the resource
// agent on home/0. A death at 251 s is declared after the pings of 255, 260 and 265 s; a spawn takes 5 s
// and fetching a snapshot 2 s. From 200 s of work, 800 s and 7 snapshots are left: 814 s.
func TestRecoveryByHand(t *testing.T) {
	type outcome struct {
		end, lost, delay            float64
		recoveries, restarts, moves int64
	}
	for name, c := range map[string]struct {
		set  []string
		want outcome
	}{
		"nothing fails":     {nil, outcome{end: 1000 + 9*2}},
		"one crash":         {[]string{fail("lab/0@251")}, outcome{265 + 7 + 814, 47, 21, 1, 0, 0}},
		"snapshots are off": {[]string{fail("lab/0@251"), "agents.sentinel.snapshot_every=off"}, outcome{265 + 5 + 1000, 251, 19, 1, 1, 0}},
		// The half-written snapshot of 200 s is no use.
		"during a snapshot": {[]string{fail("lab/0@203")}, outcome{215 + 7 + 900 + 8*2, 100, 19, 1, 0, 0}},
		// It finds out at 204 s and takes the snapshot again.
		"the bookkeeper during a snapshot": {[]string{fail("lab/3@203")}, outcome{end: 1000 + 10*2}},
		"with its bookkeeper":              {[]string{fail("lab/0@251", "lab/3@251")}, outcome{265 + 7 + 814, 47, 21, 1, 0, 0}},
		// The second bookkeeper would have had its copy at 205 s. It has the one before.
		"with its bookkeeper, before the copy": {[]string{fail("lab/0@204.5", "lab/3@204.5")}, outcome{215 + 7 + 900 + 8*2, 100.5, 17.5, 1, 0, 0}},
		"with both bookkeepers":                {[]string{fail("lab/0@251", "lab/3@251", "lab/4@251")}, outcome{265 + 5 + 1018, 247, 19, 1, 1, 0}},
		// The first is replaced at 225 s, and has a copy by the time that the second dies.
		"after both bookkeepers in turn": {[]string{fail("lab/3@206", "lab/4@240", "lab/0@251")}, outcome{265 + 7 + 814, 47, 21, 1, 0, 0}},
		// The commander is back at 270 s, and misses three pings of its own.
		"with the commander":      {[]string{fail("lab/0@251", "home/1@251")}, outcome{285 + 7 + 814, 47, 41, 1, 0, 0}},
		"with the resource agent": {[]string{fail("lab/0@251", "home/0@251")}, outcome{270 + 7 + 814, 47, 26, 1, 0, 0}},
		"the commander alone":     {[]string{fail("home/1@251")}, outcome{end: 1018}},
		// The monitor misses the reports of 300, 360 and 420 s.
		"with all its agents": {[]string{fail("lab/0@251", "lab/3@251", "lab/4@251", "home/0@251", "home/1@251")},
			outcome{420 + 5 + 1018, 247, 174, 1, 1, 0}},
		// Pings at 600, 1,200 and 1,800 s: the monitor's time is up long before, but it must keep out.
		"slow pings": {[]string{fail("lab/0@251"), "agents.sentinel.ping_every=10m"}, outcome{1800 + 7 + 814, 47, 1556, 1, 0, 0}},

		// Rank 0 stalls from 251 s until rank 1 has redone its 47 s, at 319 s. It has 753 s left, and takes
		// snapshots at 247 (while stalled, for nothing), 334, 434 ... 934 s of work.
		"a child": {[]string{twoRanks, fail("lab/1@251")}, outcome{319 + 753 + 7*2, 47, 21, 1, 0, 0}},
		// The new parent misses its child at 280 s, is level at 319 s and waits for it until 334 s. Its
		// snapshots fall at 285, 385 ... 985 s of work.
		"parent and child": {[]string{twoRanks, fail("lab/0@251", "lab/1@251")}, outcome{334 + 753 + 8*2, 94, (21 + 36) / 2.0, 2, 0, 0}},
		// Rank 1 has dropped the messages that rank 0 would need, so both begin again at 270 s. It keeps its
		// rhythm, with snapshots at 34, 134 ... 934 s of work.
		"a rank with both bookkeepers": {[]string{twoRanks, fail("lab/0@251", "lab/3@251", "lab/4@251")}, outcome{270 + 1000 + 10*2, 2 * 247, 19, 1, 1, 0}},
		// It waits for the repair at 751 s. Rank 0 goes on at 805 s, with snapshots at 248, 348 ... 948 s of work.
		// Before the first, its bookkeeper takes 1 s to move back to host 1.
		"no spare host": {[]string{twoRanks, "sites.lab.hosts.0.count=1", fail("lab/1@251+500")}, outcome{805 + 753 + 1 + 8*2, 47, 507, 1, 0, 0}},

		// At the review of 300 s it has done 296 s. It saves, and does the other 704 s twice as fast.
		"a faster host": {[]string{fastHost}, outcome{end: 302 + 7 + 352 + 3*2, moves: 1}},
		// 1% of 704 s does not pay for a move of 9 s.
		"a host that is not fast enough": {[]string{"sites.lab.hosts.1.mips=1010"}, outcome{end: 1018}},
		// It goes on from 200 s of work at 322 s, has done 474 s by the review of 600 s, and moves then.
		"the source of a move": {[]string{fastHost, fail("lab/0@301")}, outcome{602 + 7 + 263 + 2*2, 96, 21, 1, 0, 1}},
		"the target of a move": {[]string{fastHost, fail("lab/7@305")}, outcome{320 + 7 + 704 + 7*2, 0, 22, 1, 0, 1}},

		// The second copy is at the other site, on home/0, where the process goes too.
		"the whole site": {[]string{away, fail("lab@251")}, outcome{265 + 7 + 814, 47, 21, 1, 0, 0}},

		"monitor":            {[]string{noSentinel, fail("lab/0@251")}, outcome{420 + 1000, 251, 169, 1, 1, 0}},
		"monitor, resuming":  {[]string{noSentinel, fail("lab/0@251"), "agents.monitor.resume=true"}, outcome{420 + 760, 11, 169, 1, 0, 0}},
		"monitor, two ranks": {[]string{noSentinel, twoRanks, fail("lab/1@251")}, outcome{420 + 1000, 2 * 251, 169, 1, 1, 0}},
		// The job is queued at a site that is down, and taken away when its reports have been missed.
		"monitor, a dead queue": {[]string{noSentinel, away, "policies.default=greedy", "workload.applications.0.origin=lab", fail("lab@0")},
			outcome{end: 180 + 1000}},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := play(t, world, c.set...)
			got := outcome{s.DurationS, s.LostWorkS, 0, s.Recoveries, s.Restarts, s.ProcessMoves}
			if s.RecoveryDelayMeanS != nil {
				got.delay = *s.RecoveryDelayMeanS
			}
			for _, v := range []*float64{&got.end, &got.lost, &got.delay} {
				*v = math.Round(*v*1e6) / 1e6
			}
			if s.JobsCompleted != 1 || got != c.want {
				t.Errorf("%d jobs completed with %+v, want 1 with %+v", s.JobsCompleted, got, c.want)
			}
		})
	}
}

func TestSnapshotsAndStallsCostEnergy(t *testing.T) {
	// Ten hosts draw 100 W, and each busy one 100 W more. A snapshot keeps one bookkeeper busy for 1 s, and
	// its copy both: 300 J.
	s, _ := play(t, world)
	if want := 1018*(10*100+100) + 9*300.0; math.Abs(s.EnergyKWh*3.6e6-want) > 1e-3 || s.Snapshots != 9 || s.SnapshotCostS != 18 {
		t.Errorf("%g J for %d snapshots in %g s, want %g J for 9 in 18 s", s.EnergyKWh*3.6e6, s.Snapshots, s.SnapshotCostS, want)
	}
	// Host 1 is dead from 251 s. Rank 0 is busy throughout, and rank 1 but from 251 to 420 s.
	s, _ = play(t, world, noSentinel, twoRanks, fail("lab/1@251"))
	if want := 100.0 * (9*1420 + 251 + 1420 + 251 + 1000); math.Abs(s.EnergyKWh*3.6e6-want) > 1e-3 {
		t.Errorf("%g J with a stalled rank, want %g", s.EnergyKWh*3.6e6, want)
	}
}

func TestPeersReplayWhatWasSentSinceTheSnapshot(t *testing.T) {
	// Each rank sends the other 10 MB over 1,000 s, so its log adds 1 MB, or 0.02 s, to a snapshot. At 251 s
	// rank 1 is 46.96 s past its last.
	s, _ := play(t, world, twoRanks, "workload.applications.0.overlap=true",
		"workload.applications.0.edges={from: rank, to: rank, data: 10MB}", fail("lab/1@251"))
	if math.Abs(float64(s.ReplayedBytes)-469_600) > 1 {
		t.Errorf("%d bytes were replayed, want 469,600", s.ReplayedBytes)
	}
}

func TestAutoFollowsYoungsRule(t *testing.T) {
	// sqrt(2 × 2 s × 1e6 s / 4 hosts) = 1,000 s between snapshots, so each rank takes 9 in 9,500 s.
	s, _ := play(t, world, "agents.sentinel.snapshot_every=auto", "failures.hosts={mtbf: 1e6s, repair: 1s}",
		"workload.applications.0.components.0={cores: 1, memory: 100MB, work: 9.5e6, replicas: 4}")
	if s.HostFailures != 0 || s.Snapshots != 4*9 {
		t.Errorf("%d snapshots and %d failures, want 36 and none", s.Snapshots, s.HostFailures)
	}
	if got := *s.SnapshotEveryMeanS; math.Abs(got-1000) > 1e-3 {
		t.Errorf("the interval is given as %g s, want 1,000", got)
	}
}

func TestAutoLeavesTheMessageLogOut(t *testing.T) {
	// As above, but a log of 950 MB / 9.5 doubles the time of each snapshot, and the interval stays.
	s, _ := play(t, world, "agents.sentinel.snapshot_every=auto", "failures.hosts={mtbf: 1e6s, repair: 1s}",
		"workload.applications.0.components.0={name: rank, cores: 1, memory: 100MB, work: 9.5e6, replicas: 4}",
		"workload.applications.0.overlap=true", "workload.applications.0.edges={from: rank, to: rank, data: 950MB}")
	if s.HostFailures != 0 || s.Snapshots != 4*9 || math.Abs(s.SnapshotCostS-36*4) > 1e-3 {
		t.Errorf("%d snapshots in %g s and %d failures, want 36 in 144 s and none", s.Snapshots, s.SnapshotCostS, s.HostFailures)
	}
}

func TestTheMonitorRunsOnlyWhereSomethingCanFail(t *testing.T) {
	for set, agents := range map[string]int{"failures=off": 0, "failures={}": 0, fail("lab@1"): 1} {
		if got := len(load(t, world, noSentinel, set).Config().Agents); got != agents {
			t.Errorf("%s: %d agents, want %d", set, got, agents)
		}
	}
}

func TestAJobWithNowhereToGoIsLeftWaiting(t *testing.T) {
	if s, _ := play(t, world, fail("lab@251")); s.JobsRunning != 1 || s.DurationS > 1100 {
		t.Errorf("%d jobs are unfinished after %g s, want 1, and a prompt end", s.JobsRunning, s.DurationS)
	}
}
