package env_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
	"github.com/joulegym/joulegym/policies/saving"
	"github.com/joulegym/joulegym/power"
)

// powerRule places as first-fit does, and takes the power decision by a function.
type powerRule func(*env.Observation, *powering.Question) env.Action

func (powerRule) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Power} }

func (r powerRule) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Place {
		return firstFit.Act(o)
	}
	return r(o, o.Power())
}

func joined(t *testing.T, p env.Policy) env.Policy {
	t.Helper()
	team, err := env.Join(firstFit, p)
	if err != nil {
		t.Fatal(err)
	}
	return team
}

// choose returns the allowed candidate whose choice is wanted, or else the pass.
func choose(o *env.Observation, wanted func(powering.Choice) bool) env.Action {
	for c := range o.Candidates() - 1 {
		if o.Allowed(c) && wanted(o.Power().Choice(c)) {
			return env.Action{Candidate: c}
		}
	}
	return o.Pass()
}

// restful gives hosts two states: off draws 2 W and takes 10 s and 50 s at 120 W; sleep draws 20 W, and costs
// 100 J to enter, at once, and 5 s at 200 W to leave.
func restful(c env.Config) env.Config {
	hostsOf(&c).Power.Off = power.Rest{Watts: 2, Enter: power.Change{Time: 10 * sec, Joules: 1200}, Wake: power.Change{Time: 50 * sec, Joules: 6000}}
	hostsOf(&c).Power.Sleep = power.Rest{Watts: 20, Enter: power.Change{Joules: 100}, Wake: power.Change{Time: 5 * sec, Joules: 1000}}
	return c
}

func TestAPolicyChoosesWhenToStopAndWhereToRest(t *testing.T) {
	for rest, want := range map[power.State]struct{ joules, wasted, wait float64 }{
		// The VM stays for 7 s and the host for 60 s more. The job comes at 200 s, wakes it, boots for 30 s and runs for 100.
		// Its VM and the host then go the same way, until the end at 600 s.
		power.Off:    {100*67 + 1200 + 2*123 + 6000 + 100*30 + 150*100 + 100*67 + 1200 + 2*143, 100*164 + 8400, 80},
		power.Asleep: {100*67 + 100 + 20*133 + 1000 + 100*30 + 150*100 + 100*67 + 100 + 20*198, 100*164 + 1200, 35},
	} {
		c := restful(warmHost(0))
		c.Agents = idleAfter(sec) // it steps aside
		s, _ := audited(t, c, powerRule(func(o *env.Observation, q *powering.Question) env.Action {
			if q.Topic == powering.IdleVM {
				return env.Action{Candidate: q.Stop(7 * sec), Wait: 7 * sec}
			}
			return choose(o, func(c powering.Choice) bool { return c.After == time.Minute && c.Rest == rest })
		}), until(600*sec, vmJob(200*sec, 100*sec, 5, 1)))
		wantJoules(t, s, want.joules)
		wantNear(t, "wasted joules", *s.EnergyWastedKWh*3.6e6, want.wasted)
		wantNear(t, "wait", s.WaitTotalS, want.wait)
	}
}

func TestAReviewWakesAHostAheadAndStopsAnEmptyOne(t *testing.T) {
	c := restful(tenCores(1))
	s, _ := audited(t, c, powerRule(func(o *env.Observation, q *powering.Question) env.Action {
		switch {
		case q.Topic == powering.Review && o.Now() == 30*sec:
			return env.Action{Candidate: q.Wake(0)}
		case q.Topic == powering.Review && o.Now() == 150*sec && q.Supply().Empty > 0:
			return env.Action{Candidate: q.Stop(0)}
		}
		return o.Pass() // without an agent, this stops nothing
	}), until(200*sec, vmJob(90*sec, 20*sec, 10, 1)))
	// Off for 30 s, waking for 50, empty for 10, busy for 20, empty for 40, stopping for 10, and off for 40.
	wantJoules(t, s, 2*30+6000+100*10+200*20+100*40+1200+2*40)
	wantNear(t, "wait", s.WaitTotalS, 0)
}

func TestAStateWithoutFiguresIsMasked(t *testing.T) {
	c := tenCores(1)
	hostsOf(&c).Start, hostsOf(&c).Power.Sleep.Watts = power.On, 10
	s, _ := audited(t, c, powerRule(func(o *env.Observation, _ *powering.Question) env.Action {
		return choose(o, func(c powering.Choice) bool { return c.Do == powering.Stop }) // off would come first
	}), until(100*sec))
	wantJoules(t, s, 10*100)
}

// geared gives hosts two more levels: 80% of the speed at 80 to 140 W, and half of it at 60 to 100 W.
func geared(c env.Config) env.Config {
	hostsOf(&c).Power.Levels = []power.Level{{Speed: 0.8, Curve: line(80, 140)}, {Speed: 0.5, Curve: line(60, 100)}}
	return c
}

func TestALevelChangedInMidJobStretchesWhatIsLeft(t *testing.T) {
	s, rows := audited(t, geared(tenCores(1)), powerRule(func(o *env.Observation, q *powering.Question) env.Action {
		if q.Topic == powering.Level {
			return env.Action{Candidate: q.SetLevel(map[int64]int{5000: 0, 10_000: 2}[q.Host().Used()])}
		}
		return o.Pass()
	}), until(workload.Forever, vmJob(0, 100*sec, 5, 1), vmJob(40*sec, 10*sec, 5, 1)))
	// At half speed the second job takes 20 s, in which the first does 10. Its last 50 are at full speed again.
	wantNear(t, "the second job's end", rows.Jobs[0].EndS.Value, 60)
	wantNear(t, "the first job's end", rows.Jobs[1].EndS.Value, 110)
	wantJoules(t, s, 150*40+100*20+150*50)
	wantNear(t, "work", *s.WorkDoneCoreH*3600, 5*110)
}

func TestAJobThatFollowsASeriesTakesMoreOfASlowCPU(t *testing.T) {
	job := vmJob(0, 100*sec, 8, 1)
	job.Detail = &workload.Detail{Usage: []workload.Usage{{CPU: 2000}, {After: 60 * sec, CPU: 8000}}}
	s, rows := audited(t, geared(tenCores(1)), joined(t, saving.Powersave()), until(workload.Forever, job))
	// At half speed 2 cores keep 40% of the host busy. Of 8 cores, only 5 are served.
	wantNear(t, "its end", rows.Jobs[0].EndS.Value, 100)
	wantJoules(t, s, 76*60+100*40)
	wantNear(t, "shortfall", *s.ShortfallFraction, 3*40.0/(2*60+8*40))
}

func TestGovernorsFollowTheLoad(t *testing.T) {
	for name, c := range map[string]struct {
		governor saving.Governor
		cores    int64
		joules   float64
	}{
		"performance":                   {saving.Performance(), 2, 120 * 100},
		"powersave":                     {saving.Powersave(), 10, 100 * 200},
		"ondemand wants 0.6 of 20%":     {saving.OnDemand(), 2, 68 * 200},
		"ondemand wants 0.85 of 70%":    {saving.OnDemand(), 7, 122 * 125},
		"ondemand is at full above 80%": {saving.OnDemand(), 9, 190 * 100},
	} {
		s, _ := audited(t, geared(tenCores(1)), joined(t, c.governor), until(workload.Forever, vmJob(0, 100*sec, c.cores, 1)))
		wantNear(t, name, s.EnergyKWh*3.6e6, c.joules)
	}
}

func TestTheBoundCountsMemoryRestAndLevels(t *testing.T) {
	bound := func(c env.Config, jobs ...workload.Job) float64 {
		s, _ := audited(t, c, firstFit, until(100*sec, jobs...))
		return s.EnergyBoundKWh * 3.6e6
	}
	c := tenCores(4)
	// 15 GiB keep one and a half hosts on, whose idle draw is 100 W; each of the 3 busy cores adds 10 W.
	jobs := slices.Repeat([]workload.Job{vmJob(0, 100*sec, 1, 5)}, 3)
	wantNear(t, "with memory", bound(c, jobs...), (150+30)*100)
	hostsOf(&c).Power.Off.Watts = 8
	wantNear(t, "with the rest of the others", bound(c, jobs...), (150+30+2.5*8)*100)
	// A full host does 8 cores' work for 140 W at the first level, which is better than 200 W for 10 or 100 W for 5.
	wantNear(t, "with levels", bound(geared(tenCores(4)), vmJob(0, 100*sec, 8, 0)), 140*100)
}

func TestTheBoundOfAFullHostWithALevelNearItsFullSpeed(t *testing.T) {
	// The level cannot do all the work, so the host draws its 200 W throughout. The last 1% of its CPU costs 150 W.
	c := tenCores(1)
	hostsOf(&c).Power.Levels = []power.Level{{Speed: 0.99, Curve: power.Curve(slices.Repeat([]float64{50}, 11))}}
	s, _ := audited(t, c, firstFit, until(100*sec, vmJob(0, 100*sec, 10, 0)))
	wantNear(t, "the bound", s.EnergyBoundKWh*3.6e6, 200*100)
}

func TestSlowingJobsDoesNotRaiseTheBound(t *testing.T) {
	// The job's memory keeps a host on for 100 s at the least, however long a governor makes it.
	bound := func(governor saving.Governor) float64 {
		s, _ := audited(t, geared(tenCores(1)), joined(t, governor), until(workload.Forever, vmJob(0, 100*sec, 1, 10)))
		return s.EnergyBoundKWh * 3.6e6
	}
	if slow, fast := bound(saving.Powersave()), bound(saving.Performance()); slow > fast*(1+1e-9) {
		t.Errorf("the same job has a bound of %g J when slowed, and %g J at full speed", slow, fast)
	}
}

// anyPower takes any allowed candidate of the power decision.
func anyPower(o *env.Observation, _ *powering.Question) env.Action {
	for {
		if c := o.Rand().IntN(o.Candidates()); o.Allowed(c) {
			return env.Action{Candidate: c}
		}
	}
}

func TestNoPowerPolicyLosesWorkOrPassesTheBound(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 16))
		c, episode := anyWorld(r)
		c.Grid.Migration = setup.Migration{}
		if r.IntN(2) == 0 {
			c = geared(c)
		}
		s, err := envtest.Conform(c, func() env.Policy { return powerRule(anyPower) }, episode)
		if err != nil || s.JobsCompleted+s.JobsUnfit != s.JobsArrived || s.EnergyKWh < s.EnergyBoundKWh || *s.EnergyWastedKWh > s.EnergyKWh {
			t.Fatalf("seed %d: %d of %d jobs completed with %g kWh, %g wasted, against a bound of %g (%v)",
				seed, s.JobsCompleted, s.JobsArrived, s.EnergyKWh, *s.EnergyWastedKWh, s.EnergyBoundKWh, err)
		}
	}
}

func TestRunningSlowlyIsNoSavingWhenTimeRunsOut(t *testing.T) {
	c, episode := geared(tenCores(1)), until(100*sec, vmJob(0, time.Hour, 10, 1))
	fast, _ := audited(t, c, joined(t, saving.Performance()), episode)
	slow, _ := audited(t, c, joined(t, saving.Powersave()), episode)
	// It saves 100 W for 100 s, and is charged for 50 s at twice the peak.
	wantNear(t, "the loss", (fast.Reward-slow.Reward)*3.6e6, 50*400-100*100)
}

func TestPowerFeatures(t *testing.T) {
	set := env.FeatureSets()[slices.IndexFunc(env.FeatureSets(), func(f env.Features) bool { return f.Name == "power" })]
	scaled := func(v, typical float64) float64 { return math.Log1p(v) / math.Log1p(typical) }
	// Host 0 has a VM of 2 cores, and from 10 s an idle one of 3. Host 1 wakes from 0 to 5 s, and is empty from 10 s,
	// when its VM is stopped. Host 2 sleeps. A host draws half its peak when idle.
	c := geared(restful(tenCores(3)))
	hostsOf(&c).Start, hostsOf(&c).Power.Off, c.Grid.VMs.Reuse = power.Asleep, power.Rest{}, true
	episode := until(20*sec, vmJob(0, time.Hour, 2, 1), vmJob(0, 5*sec, 3, 1), vmJob(0, 5*sec, 10, 1))
	// One and a half hosts' worth came at time 0. The rates are over at least 90 s, and a host wakes in 5.
	demand := func(now, memory float64) float64 { return scaled(1.5*math.Exp(-now/memory)/90*5, 3) }
	stay, room, empty, lack := scaled(3, 180), scaled(0.25+1, 10), scaled(1, 3), 1.0/(1+2*2)
	type question struct {
		powering.Topic
		host int
		at   time.Duration
	}
	wants := map[question]map[powering.Choice]map[string]float64{
		{powering.IdleVM, 0, 10 * sec}: {{Do: powering.Stop, After: time.Minute}: {"vm_stop": 1, "vm_stay": stay, "vm_stay_squared": stay * stay,
			"vm_stay_by_busy": stay * 0.2, "vm_stay_by_taken": stay * 0.5, "vm_stay_by_size": stay * 0.3, "vm_stay_by_waste": stay * 0.5,
			"vm_stay_by_alike": stay * scaled(1, 10), "vm_stay_by_demand": stay * demand(10, 600)}},
		{powering.EmptyHost, 1, 10 * sec}: {{Do: powering.Stop, After: time.Minute, Rest: power.Asleep}: {"host_stop": 1, "host_stay": stay,
			"host_stay_squared": stay * stay, "host_stay_by_waste": stay * 0.5, "host_stay_by_room": stay * room, "host_stay_by_empty": stay * empty,
			"host_stay_by_lack": stay * lack, "host_wake_time": scaled(5, 300)}},
		{powering.Review, 0, 15 * sec}: {
			{Do: powering.Wake}: {"wake": 1, "wake_by_lack": lack, "wake_by_lack_by_waste": lack * 0.5, "wake_by_room": room,
				"wake_by_lack_by_demand": lack * demand(15, 600), "wake_by_lack_by_surge": lack * (demand(15, 90) - demand(15, 600))},
			{Do: powering.Stop, Rest: power.Asleep}: {"stop_now": 1, "stop_now_by_room": room, "stop_now_by_empty": empty, "stop_now_by_lack": lack}},
		{powering.Level, 0, 5 * sec}: {{Do: powering.SetLevel, Level: 2}: {"level": 1, "level_slowdown": 0.5, "level_slowdown_by_load": 0.25, "level_saved_watts": (150 - 80) / 200.0}},
	}
	checked := 0
	audited(t, c, powerRule(func(o *env.Observation, q *powering.Question) env.Action {
		matrix := make([]float32, o.Candidates()*len(set.Columns))
		set.Fill(o, matrix)
		for candidate := range o.Candidates() {
			choice := q.Choice(candidate)
			choice.Host = nil
			want, ok := wants[question{q.Topic, q.Host().ID(), o.Now()}][choice]
			for i, name := range set.Columns {
				if got := float64(matrix[candidate*len(set.Columns)+i]); ok && math.Abs(got-want[name]) > 1e-5 {
					t.Errorf("%s of %+v is %g, want %g", name, choice, got, want[name])
				}
			}
			if ok {
				checked++
			}
		}
		if q.Topic == powering.IdleVM && q.Host().ID() == 1 {
			return env.Action{Candidate: q.Stop(0)}
		}
		return o.Pass()
	}), episode)
	if checked != 5 {
		t.Errorf("%d rows were checked, want 5", checked)
	}
}

func TestASearchTellsEmptyHostsApartByTheirLevels(t *testing.T) {
	// Of two empty hosts the second is slowed, so that a core adds 4 W there and 10 W on the first.
	c := geared(tenCores(2))
	hostsOf(&c).Start = power.On
	slowSecond := powerRule(func(o *env.Observation, q *powering.Question) env.Action {
		if q.Topic == powering.Level && q.Host().ID() == 1 {
			return env.Action{Candidate: q.SetLevel(2)}
		}
		return o.Pass()
	})
	team, err := env.Join(heuristic.LeastPower(), powerOnly{slowSecond})
	if err != nil {
		t.Fatal(err)
	}
	s, _ := audited(t, c, team, until(workload.Forever, vmJob(10*sec, 10*sec, 1, 1)))
	wantJoules(t, s, 100*30+60*10+64*20)
}

// powerOnly is a powerRule that leaves placing to another policy.
type powerOnly struct{ powerRule }

func (powerOnly) Needs() env.Needs { return env.Needs{Kinds: env.Power} }

func TestWakingHostsForNothingDoesNotKeepAnEpisodeAlive(t *testing.T) {
	restless := powerRule(func(o *env.Observation, q *powering.Question) env.Action {
		if o.Now() > 24*time.Hour {
			t.Fatal("the episode has not ended after a day")
		}
		if q.Topic == powering.Review {
			return choose(o, func(c powering.Choice) bool { return c.Do == powering.Wake })
		}
		return env.Action{Candidate: q.Stop(time.Minute)}
	})
	s, _ := audited(t, restful(tenCores(20)), restless, until(workload.Forever, vmJob(0, workload.Forever, 10, 1)))
	wantNear(t, "running at the end", float64(s.JobsArrived-s.JobsCompleted), 1)
}
