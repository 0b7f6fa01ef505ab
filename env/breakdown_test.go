package env_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/saving"
)

// parts is a run's energy in joules, by where it went.
type parts struct{ needed, partFilled, idle, transitions, rest, migration float64 }

func wantParts(t *testing.T, s record.Summary, want parts) {
	t.Helper()
	wantNear(t, "needed", *s.EnergyNeededKWh*3.6e6, want.needed)
	wantNear(t, "part-filled", *s.EnergyPartFilledKWh*3.6e6, want.partFilled)
	wantNear(t, "idle", *s.EnergyIdleKWh*3.6e6, want.idle)
	wantNear(t, "transitions", *s.EnergyTransitionsKWh*3.6e6, want.transitions)
	wantNear(t, "rest", *s.EnergyRestKWh*3.6e6, want.rest)
	wantNear(t, "migration", s.MigrationEnergyKWh*3.6e6, want.migration)
	wantJoules(t, s, want.needed+want.partFilled+want.idle+want.transitions+want.rest+want.migration)
}

// oneCycle has two hosts that are off, at 2 W. At 100 s a job wakes the first, which takes 50 s and 6,000 J. The
// job runs on half of it until 250 s, at 150 W, where a full host would do that work for 100 W. The host is then idle
// for 60 s at 100 W, and takes 10 s and 1,200 J to stop. The run ends at 400 s.
func oneCycle() (env.Config, env.Episode) {
	c := restful(tenCores(2))
	c.Agents = idleAfter(time.Minute)
	return c, until(400*sec, vmJob(100*sec, 100*sec, 5, 1))
}

func TestWhereTheEnergyGoes(t *testing.T) {
	c, episode := oneCycle()
	s, _ := audited(t, c, firstFit, episode)
	wantParts(t, s, parts{100 * 100, 50 * 100, 100 * 60, 7200, 2 * (100 + 80 + 400), 0})
	wantNear(t, "the bound, in which 750 s of hosts rest", s.EnergyBoundKWh*3.6e6, 100*100+2*750)

	t.Run("with a PUE", func(t *testing.T) {
		c, episode := oneCycle()
		c.Grid.Sites[0].PUE = 1.5
		s, _ := audited(t, c, firstFit, episode)
		wantParts(t, s, parts{15000, 7500, 9000, 10800, 1740, 0})
	})
	t.Run("a failed host draws nothing", func(t *testing.T) {
		c, episode := oneCycle()
		c.Grid.Faults.Outages = []setup.Outage{{At: 270 * sec, For: workload.Forever, Host: 0}, {At: 0, For: 30 * sec, Host: 1}}
		s, _ := audited(t, c, firstFit, episode)
		wantParts(t, s, parts{100 * 100, 50 * 100, 100 * 20, 6000, 2 * (100 + 370), 0})
	})
	t.Run("a warm span has only its own", func(t *testing.T) {
		c, episode := oneCycle()
		c.Default = func() env.Policy { return firstFit }
		s, _ := audited(t, c, firstFit, warmFrom(125*sec, episode))
		wantParts(t, s, parts{100 * 100, 50 * 100, 100 * 60, 3000 + 1200, 2 * (80 + 275), 0})
	})
	t.Run("each window has its own", func(t *testing.T) {
		c, episode := oneCycle()
		episode.Cuts = []time.Duration{175 * sec}
		e := env.New(c)
		if err := e.Play(firstFit, episode); err != nil {
			t.Fatal(err)
		}
		wantParts(t, e.Windows()[0], parts{100 * 25, 50 * 25, 0, 6000, 2 * (100 + 175), 0})
		wantParts(t, e.Windows()[1], parts{100 * 75, 50 * 75, 100 * 60, 1200, 2 * (80 + 225), 0})
	})
	t.Run("a wasteful level counts as part-filled", func(t *testing.T) {
		// The first level would do 8 cores' work for 140 W. At full speed they take 180 W.
		s, _ := audited(t, geared(tenCores(1)), joined(t, saving.Performance()), until(100*sec, vmJob(0, 100*sec, 8, 0)))
		wantParts(t, s, parts{needed: 140 * 100, partFilled: 40 * 100})
	})
	t.Run("hosts that never stop are idle, though the bound has them on", func(t *testing.T) {
		s, _ := audited(t, tenCores(1), firstFit, until(100*sec, vmJob(0, 40*sec, 10, 0)))
		wantParts(t, s, parts{needed: 200 * 40, idle: 100 * 60})
	})
	t.Run("a move", func(t *testing.T) {
		// Two hosts draw 150 W each for 100 s, and then one draws 200 W.
		c := migrating(2)
		c.Grid.Migration.Instant = true
		s, _ := audited(t, c, &script{hosts: []int{0, 1}, moves: [][2]int{{1, 0}}}, until(200*sec, vmJob(0, time.Hour, 5, 1), vmJob(0, time.Hour, 5, 1)))
		wantParts(t, s, parts{needed: 200 * 200, partFilled: 100 * 100, migration: 1000})
	})
}

func TestThePartsOfEveryWindowAddUp(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 21))
		c, episode := anyWorld(r)
		if r.IntN(2) == 0 {
			c = geared(c)
		}
		c.Grid.Sites[0].PUE, c.Default = oneOf(r, 1, 1.4), func() env.Policy { return firstFit }
		episode = warmFrom(oneOf(r, 0, 30*sec), episode)
		episode.Cuts = []time.Duration{45 * sec, 100 * sec, 200 * sec}
		e := env.New(c)
		if err := e.Play(powerRule(anyPower), episode); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, s := range append(e.Windows(), e.Summary()) {
			if err := envtest.CheckEnergyParts(s); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}
