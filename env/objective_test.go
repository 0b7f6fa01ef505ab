package env_test

import (
	"math"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

const hour = time.Hour

// The hosts of these tests draw 200 W at most, so by default a job that waits costs 200 W, work left undone 400 W,
// and overload 2,000 W.

func TestEachObjectiveByHand(t *testing.T) {
	c := tenCores(1)
	c.Agents = idleAfter(0)
	site := &c.Grid.Sites[0]
	site.PUE, site.Carbon, site.Price = 1.5, hourly(100, 300, 200, 500), hourly(0.4, -0.1, 0.2)
	// The first job draws 300 W for two hours, and the second waits an hour and then draws 210 W for one. The third is
	// refused, which costs 600 W for its half hour and one more. With 300 W for the wait, the penalties are 1.2 kWh.
	jobs := []workload.Job{vmJob(0, 2*hour, 10, 1), vmJob(hour, hour, 4, 1), vmJob(2*hour, hour/2, 1, 1)}
	jobs[0].Utility, jobs[1].Utility, jobs[2].Utility = 2, 0.5, 100
	want := map[string]float64{
		"energy":   -(0.3 + 0.3 + 0.21) - 1.2,
		"wait":     -3600 - 1000*5400,
		"utility":  2*7200 + 0.5*3600,
		"slowdown": -(1 + 2) - 100*math.Pow(1.0/72, 8) - 100*5400,
		"carbon":   -(0.3*100+0.3*300+0.21*200)/1000 - 1.2*500/1000,
		"cost":     -(0.3*0.4 - 0.3*0.1 + 0.21*0.2) - 1.2*0.4,

		// This is no fill, so only the refusal counts.
		"allocation": -100,
		"gpu-watts":  -300,
	}
	for _, c.Objective = range env.Objectives() {
		s, rows := audited(t, c, steady{victim: 2, dodge: refuseAt(env.Place)}, until(workload.Forever, jobs...))
		wantNear(t, c.Objective.Name, s.Reward, want[c.Objective.Name])
		wantNear(t, "the site's "+c.Objective.Name, rows.Sites[0].Reward, want[c.Objective.Name])
		wantNear(t, "work done", *s.WorkDoneCoreH, 24)
		wantNear(t, "work undone", *s.WorkUndoneCoreH, 0.5)
	}
}

func TestEachPenaltyByHand(t *testing.T) {
	const forever = workload.Forever
	withSlack := func(job workload.Job, slack time.Duration) workload.Job {
		return detailed(job, workload.Detail{Slack: slack})
	}
	app := func(class workload.Class, edges ...workload.Edge) workload.Job {
		part := workload.Component{Demand: vmJob(0, 0, 5, 1).Demand, Site: workload.Anywhere}
		return detailed(vmJob(0, hour, 10, 2), workload.Detail{App: &workload.App{Class: class, Components: []workload.Component{part, part}, Edges: edges}})
	}
	given := func(p ledger.Penalties) func(*env.Config) { return func(c *env.Config) { c.Penalties = p } }
	full, short := vmJob(0, 2*hour, 10, 1), vmJob(0, hour, 1, 1)
	refuses, stalls := steady{dodge: refuseAt(env.Place)}, steady{dodge: neverAdmit}
	overloaded := until(forever, vmJob(0, hour, 10, 1), vmJob(0, hour, 5, 1)) // for 1.5 h, by half a host

	for name, test := range map[string]struct {
		change  func(*env.Config)
		policy  env.Policy
		episode env.Episode
		kWh     float64
	}{
		"waiting":          {nil, firstFit, until(forever, full, short), 0.2 * 2},
		"a price for that": {given(ledger.Penalties{WaitW: new(50.)}), firstFit, until(forever, full, short), 0.05 * 2},

		"waiting within a deadline":  {nil, firstFit, until(forever, full, withSlack(short, 2*hour)), 0},
		"a price for waiting within": {given(ledger.Penalties{WaitW: new(50.)}), firstFit, until(forever, full, withSlack(short, 2*hour)), 0.05 * 2},
		"starting late":              {nil, firstFit, until(forever, full, withSlack(short, hour)), 0.4},

		"overload": {func(c *env.Config) { c.Grid.Overcommit.CPU = 2 }, firstFit, overloaded, 2 * 1.5 * (1 + 0.5)},
		"a price for overload": {func(c *env.Config) { c.Grid.Overcommit.CPU, c.Penalties.OverloadW = 2, new(100.) },
			firstFit, overloaded, 0.1 * 1.5 * (1 + 0.5)},

		"refusing":                     {nil, refuses, until(forever, full), 0.4 * (2 + 1)},
		"a price for refusing":         {given(ledger.Penalties{RefusalW: new(1000.)}), refuses, until(forever, full), 1 * (2 + 1)},
		"refusing what has a deadline": {nil, refuses, until(forever, withSlack(full, hour)), 0.4 * (2 + 1 + 1)},
		"refusing what never ends":     {nil, refuses, until(9*hour, vmJob(2*hour, forever, 1, 1)), 0.4 * (7 + 1)},
		"refusing both parts":          {nil, refuses, until(forever, app(workload.Concurrent)), 0.4 * 2 * (1 + 1)},
		"refusing parts that talk for an hour": {func(c *env.Config) {
			c.Grid.Network, _ = setup.NewNetwork(1, []setup.Link{{Path: setup.Path{Bandwidth: 8}}})
		}, refuses, until(forever, app(workload.Concurrent, workload.Edge{To: 1, Bytes: 3600})), 0.4 * 2 * (2 + 1)},
		"refusing where waking takes an hour and 1 kWh": {func(c *env.Config) { hostsOf(c).Power.Off.Wake = power.Change{Time: hour, Joules: 3.6e6} },
			refuses, until(forever, full), 0.4*(2+3) + 2*1},
		"a job that fits nowhere": {nil, firstFit, until(forever, vmJob(0, hour, 11, 1)), 0},

		"expiring":           {nil, stalls, until(9*hour, detailed(full, workload.Detail{MaxWait: hour / 2})), 0.2*0.5 + 0.4*(2+1)},
		"stranding":          {nil, stalls, until(forever, full), 0.4 * (2 + 1)},
		"never starting":     {nil, stalls, until(5*hour, full), 0.2*5 + 0.4*(2+1)},
		"not starting yet":   {nil, stalls, until(hour/2, full), 0.2*0.5 + 0.4*(0.5+0.5)},
		"not starting, late": {nil, stalls, until(5*hour, withSlack(full, hour)), 0.4 * (2 + 1 + 1)},
		// The second part would have run for half an hour.
		"not starting a pipeline": {nil, stalls, until(3*hour/2, app(workload.Pipeline)), 0.2*1.5 + 0.4*(1+1) + 0.4*(0.5+1)},
		// The second job starts 2 h late, and has done 1 h of the 3 that it would have.
		"being behind at the end": {nil, firstFit, until(3*hour, full, vmJob(0, 5*hour, 1, 1)), 0.2*2 + 0.4*2},
		"running on time":         {nil, firstFit, until(hour, full), 0},

		// Four hosts would have drawn 400 W for the job's 2 h, of which its own price covers 200 W.
		"ending early": {func(c *env.Config) { hostsOf(c).Count, hostsOf(c).Start, c.Agents = 4, power.On, idleAfter(hour/2) },
			refuses, until(forever, full), 0.4*(2+1) + 0.2*2},

		"migrating": {func(c *env.Config) { *c = migrating(2); c.Penalties.MigrationJ = 7.2e6 },
			&script{hosts: []int{0}, moves: [][2]int{{0, 1}}}, until(forever, short), 2},
	} {
		c := tenCores(1)
		c.Agents = idleAfter(0)
		if test.change != nil {
			test.change(&c)
		}
		s, _ := audited(t, c, test.policy, test.episode)
		wantNear(t, "the penalty in kWh for "+name, -s.Reward-s.EnergyKWh, test.kWh)
	}
}

func TestWhatIsBehindAtTheEndCountsAsWaitingAndAsUndone(t *testing.T) {
	c := tenCores(1)
	c.Objective = env.Objectives()[1]
	s, _ := audited(t, c, firstFit, until(3*hour, vmJob(0, 2*hour, 10, 1), vmJob(0, 5*hour, 3, 1)))
	wantNear(t, "the "+c.Objective.Name+" reward", s.Reward, -7200-7200)
	wantNear(t, "work done", *s.WorkDoneCoreH, 10*2+3*1)
	wantNear(t, "work undone", *s.WorkUndoneCoreH, 3*2)
}

func TestAHungrierHostSetsThePriceOnlyWhereNoOtherHasRoom(t *testing.T) {
	c := tenCores(1)
	hungry := *hostsOf(&c)
	hungry.Power.Curve = line(500, 1000)
	c.Grid.Sites[0].Hosts, c.Agents = append(c.Grid.Sites[0].Hosts, hungry), idleAfter(0)
	for cores, watts := range map[int64]float64{2: 200, 3: 1000} {
		s, _ := audited(t, c, steady{victim: 1, dodge: refuseAt(env.Place)}, until(9*hour, vmJob(0, hour, 8, 1), vmJob(0, hour, cores, 1)))
		wantNear(t, "the penalty in kWh", -s.Reward-s.EnergyKWh, 2*watts/1000*(1+1))
	}
}
