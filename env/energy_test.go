package env_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

func TestSwitchingOffBillsTheTimeBeforeAtTheOldDraw(t *testing.T) {
	c := tenCores(1)
	hostsOf(&c).Power.Off.Watts, c.Agents = 8, idleAfter(0)
	s, _ := audited(t, c, firstFit, until(20*sec, vmJob(0, 10*sec, 10, 1)))
	wantJoules(t, s, 200*10+8*10)
}

func TestAnIdleHostDrawsIdlePowerWithoutAnyDecision(t *testing.T) {
	c := tenCores(2)
	hostsOf(&c).Start = power.On
	s, rows := audited(t, c, firstFit, until(60*sec))
	wantJoules(t, s, 2*100*60)
	if len(rows.Steps) != 1 || s.Decisions != 0 || s.TurnaroundMeanS != nil {
		t.Errorf("%d rows for %d decisions, turnaround %v", len(rows.Steps), s.Decisions, s.TurnaroundMeanS)
	}
}

func TestEachCycleCostsItsChangesOnce(t *testing.T) {
	for name, takes := range map[string]time.Duration{"timed": 5 * sec, "instant": 0} {
		t.Run(name, func(t *testing.T) {
			c := tenCores(1)
			c.Agents = idleAfter(0)
			hostsOf(&c).Power.Off = power.Rest{Enter: power.Change{Time: takes, Joules: 300}, Wake: power.Change{Time: takes, Joules: 700}}
			s, rows := audited(t, c, firstFit, until(300*sec, vmJob(0, 10*sec, 5, 1), vmJob(100*sec, 10*sec, 5, 1), vmJob(200*sec, 10*sec, 5, 1)))
			wantJoules(t, s, 3*(700+150*10+300))
			wantNear(t, "wait", s.WaitTotalS, 3*takes.Seconds())
			if w := rows.Steps[0].PowerW; w != 150 && w != 700/5 {
				t.Errorf("the first step draws %v W: joules have entered a figure in watts", w)
			}
		})
	}
}

func TestAHostThatIsStoppingFinishesBeforeItWakes(t *testing.T) {
	c := tenCores(1)
	c.Agents = idleAfter(0)
	hostsOf(&c).Start = power.On
	hostsOf(&c).Power.Off = power.Rest{Enter: power.Change{Time: 10 * sec, Joules: 500}, Wake: power.Change{Time: 20 * sec, Joules: 3000}}
	s, _ := audited(t, c, firstFit, until(workload.Forever, vmJob(4*sec, 10*sec, 5, 1)))
	// It stops from 0 to 10 s, wakes until 30 s, and runs the job until 40 s.
	wantJoules(t, s, 500+3000+150*10)
	wantNear(t, "wait", s.WaitTotalS, 26)
}

func TestPowerFollowsUseNotReservation(t *testing.T) {
	job := vmJob(0, 100*sec, 10, 1)
	job.Detail = &workload.Detail{Usage: []workload.Usage{{CPU: 5000}, {After: 60 * sec, CPU: 2000}}}
	s, _ := audited(t, tenCores(1), firstFit, until(100*sec, job))
	wantJoules(t, s, 150*60+120*40)
	wantNear(t, "utilization", *s.Utilization, (0.5*60+0.2*40)/100)
	wantNear(t, "reserved utilization", *s.ReservedUtilization, 1)
	// 380 core seconds at the best 200 W for 10 cores.
	wantNear(t, "bound", s.EnergyBoundKWh*3.6e6, 380*20)
}

func TestOverloadIsCounted(t *testing.T) {
	c := tenCores(1)
	c.Grid.Overcommit.CPU = 2
	s, _ := audited(t, c, firstFit, until(100*sec, vmJob(0, 100*sec, 8, 1), vmJob(50*sec, 25*sec, 6, 1)))
	// With 14 cores asked of 10, the second job's 25 s take 35.
	wantJoules(t, s, 180*65+200*35)
	wantNear(t, "overload", *s.OverloadFraction, 0.35)
	wantNear(t, "shortfall", *s.ShortfallFraction, 4*35.0/(8*100+6*35))
}

func TestLoggingChangesNoResult(t *testing.T) {
	episode := until(1000*sec, vmJob(0, 100*sec, 3, 1), vmJob(33*sec, 467*sec, 7, 1), vmJob(500*sec, 1234567*time.Microsecond, 1, 1))
	c := tenCores(2)
	c.Agents = idleAfter(100 * sec)
	silent := env.New(c)
	if err := silent.Play(firstFit, episode); err != nil {
		t.Fatal(err)
	}
	for _, every := range []time.Duration{333 * time.Millisecond, 100 * sec, time.Hour} {
		c.SampleEvery = every
		s, rows := audited(t, c, firstFit, episode)
		last := rows.Samples[len(rows.Samples)-1]
		if !reflect.DeepEqual(s, silent.Summary()) || last.EnergyKWh != s.EnergyKWh || last.PowerW != 0 {
			t.Errorf("sampled every %v: %v kWh, ending at %v W; unlogged, %v kWh", every, s.EnergyKWh, last.PowerW, silent.Summary().EnergyKWh)
		}
	}
}

func TestWarmupIsLeftOutOfMeansButNotOfEnergy(t *testing.T) {
	c := tenCores(2)
	c.Agents, c.Warmup = idleAfter(0), 50*sec
	s, _ := audited(t, c, firstFit, until(100*sec, vmJob(0, 100*sec, 10, 1), vmJob(0, 60*sec, 10, 1)))
	wantJoules(t, s, 200*160)
	wantNear(t, "hosts on", *s.HostsOnMean, 60.0/50)
}

func TestRewardIsEnergyAndPenalties(t *testing.T) {
	c := tenCores(1)
	c.Penalties.WaitW = new(1000.0)
	refuseThird := env.PolicyFunc(func(o *env.Observation) env.Action {
		if o.VM().JobID() == 2 {
			return env.Action{Candidate: env.Refuse}
		}
		return firstFit.Act(o)
	})
	s, _ := audited(t, c, refuseThird, until(workload.Forever, vmJob(0, 10*sec, 10, 1), vmJob(0, 10*sec, 5, 1), vmJob(15*sec, 400*sec, 1, 1)))
	// Energy; 10 s of waiting; and the refused job's 400 s and an hour, at twice the peak of 200 W.
	wantNear(t, "reward", s.Reward*3.6e6, -(200*10 + 150*10 + 1000*10 + 400*4000))
}
