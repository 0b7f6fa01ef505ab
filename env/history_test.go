package env_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/saving"
)

// warmSpan returns the part of a whole episode from a time on, which starts from a history of it.
func warmSpan(whole env.Episode, history *env.History, from time.Duration) env.Episode {
	span := *whole.Workload
	for len(span.Jobs) > 0 && span.Jobs[0].Arrival < from {
		span.Jobs = span.Jobs[1:]
	}
	whole.Workload, whole.From, whole.History = &span, from, history
	return whole
}

func warmFrom(from time.Duration, whole env.Episode) env.Episode {
	return warmSpan(whole, env.NewHistory(whole.Workload, whole.Seed), from)
}

func byFirstFit() env.Policy { return firstFit }

func TestAWarmSpanByHand(t *testing.T) {
	c := tenCores(1)
	c.Agents, c.Default = idleAfter(0), byFirstFit
	// At 100 s the first job has just ended, the second runs until 200 s, and the third waits for it and runs until 250 s.
	// The fourth, the span's own, waits behind that from 150 s and runs until 280 s.
	s, rows := audited(t, c, firstFit, warmFrom(100*sec, until(workload.Forever,
		vmJob(0, 100*sec, 2, 1), vmJob(0, 200*sec, 8, 1), vmJob(50*sec, 50*sec, 10, 1), vmJob(150*sec, 30*sec, 4, 1))))
	joules := 180.*100 + 200*50 + 140*30
	wantJoules(t, s, joules)
	wantNear(t, "the reward, in which inherited jobs wait too", s.Reward, -(joules+200*(100+100))/3.6e6)
	wantNear(t, "the duration", s.DurationS, 180)
	wantNear(t, "the wait", s.WaitTotalS, 100)
	wantNear(t, "the turnaround", *s.TurnaroundMeanS, 130)
	if s.JobsInherited != 2 || s.JobsArrived != 1 || s.JobsCompleted != 1 || len(rows.Jobs) != 1 || rows.Jobs[0].JobID != 3 {
		t.Errorf("%d jobs were inherited, %d arrived and %d completed, with the rows %v", s.JobsInherited, s.JobsArrived, s.JobsCompleted, rows.Jobs)
	}
}

func TestAHostThatEmptiesAsTheSpanBeginsIsStoppedByTheNewRule(t *testing.T) {
	after := func(d time.Duration) steady { return steady{power: saving.Timeout{After: new(units.Timer(d))}} }
	for _, earlier := range []steady{{}, after(10 * sec)} {
		c := tenCores(1)
		c.Agents, c.Default = idleAfter(10*sec), func() env.Policy { return earlier }
		s, _ := audited(t, c, after(40*sec), warmFrom(100*sec, until(200*sec, vmJob(0, 100*sec, 2, 1))))
		wantJoules(t, s, 100*40)
	}
}

func TestAnInheritedJobAnswersOnlyForTheSpan(t *testing.T) {
	c := tenCores(1)
	c.Agents, c.Default = idleAfter(0), byFirstFit
	// The second job has waited 5 h by the end, but only 2 h of them are the span's.
	s, _ := audited(t, c, firstFit, warmFrom(3*hour, until(5*hour, vmJob(0, 9*hour, 10, 1), vmJob(0, 9*hour, 3, 1))))
	wantNear(t, "work undone", *s.WorkUndoneCoreH, 3*2)
	wantNear(t, "the penalty in kWh", -s.Reward-s.EnergyKWh, 0.2*2+0.4*(2+1))
}

func TestTheMigrationBudgetCountsTheJobsOfTheSpan(t *testing.T) {
	c := migrating(4)
	c.Default, c.Grid.Migration.Budget = byFirstFit, 0.5
	var jobs []workload.Job
	for i := range 14 {
		jobs = append(jobs, vmJob(time.Duration(i)*10*sec, hour, 1, 1))
	}
	var left []int
	audited(t, c, env.PolicyFunc(func(o *env.Observation) env.Action {
		left = append(left, o.MigrationsLeft())
		return firstFit.Act(o)
	}), warmFrom(100*sec, until(workload.Forever, jobs...)))
	if want := []int{0, 1, 1, 2}; !slices.Equal(left, want) {
		t.Errorf("the migrations left are %v, want %v", left, want)
	}
}

func TestAPolicyThatJoinsThePoolsTakesOverTheirQueues(t *testing.T) {
	c := chain(t)
	c.Default = byFirstFit
	// All three jobs came to the first site, where two still wait. With the pools joined they start at once at the others.
	job := vmJob(0, 300*sec, 10, 1)
	episode := warmFrom(100*sec, until(workload.Forever, job, job, job))
	joined, _ := audited(t, c, joining{}, episode)
	apart, _ := audited(t, c, firstFit, episode)
	wantNear(t, "the duration with one pool", joined.DurationS, 300)
	wantNear(t, "the duration with three", apart.DurationS, 800)
	wantJoules(t, joined, 200*800)
	if joined.JobsInherited != 3 || joined.JobsArrived != 0 || joined.WaitTotalS != 0 {
		t.Errorf("%d jobs were inherited, and %d arrived and waited %v s", joined.JobsInherited, joined.JobsArrived, joined.WaitTotalS)
	}
}

type joining struct{}

func (joining) Needs() env.Needs                  { return env.Needs{Kinds: env.Place, Global: true} }
func (joining) Act(o *env.Observation) env.Action { return firstFit.Act(o) }

func TestWindowsByHand(t *testing.T) {
	c := tenCores(1)
	c.Agents = idleAfter(0)
	// The second job arrives in the first window, and waits and runs into the next. The third arrives on the cut.
	episode := until(workload.Forever, vmJob(0, 150*sec, 10, 1), vmJob(60*sec, 50*sec, 5, 1), vmJob(100*sec, 100*sec, 2, 1))
	episode.Cuts = []time.Duration{100 * sec}
	e, _ := begin(t, c, episode)
	finish(t, e, firstFit)
	first, second := e.Windows()[0], e.Windows()[1]
	wantJoules(t, first, 200*100)
	wantJoules(t, second, 200*50+170*50+120*50)
	wantNear(t, "the first window's wait", first.WaitTotalS, 90)
	wantNear(t, "the second window's wait", second.WaitTotalS, 50)
	if first.JobsCompleted != 2 || second.JobsCompleted != 1 || second.DurationS != 150 {
		t.Errorf("the windows completed %d and %d jobs, and the second took %v s", first.JobsCompleted, second.JobsCompleted, second.DurationS)
	}
}

// totals returns the figures of a summary that add up over windows.
func totals(s record.Summary) map[string]float64 {
	all, v := map[string]float64{}, reflect.ValueOf(s)
	for i := range v.NumField() {
		name, field := v.Type().Field(i).Name, reflect.Indirect(v.Field(i))
		switch isAmount := strings.HasSuffix(name, "KWh") || strings.HasSuffix(name, "CoreH"); {
		case field.CanInt() && !strings.Contains(name, "Max"):
			all[name] = float64(field.Int())
		case field.CanFloat() && (isAmount || slices.Contains([]string{"DurationS", "Reward", "CarbonKg", "Cost", "WaitTotalS", "LostWorkS"}, name)):
			all[name] = field.Float()
		}
	}
	return all
}

func TestWindowsAddUpToTheUncutRun(t *testing.T) {
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 15))
		c, episode := roomyWorld(t, r)
		c.Default = func() env.Policy { return steady{victim: -1} }
		victim := oneOf(r, episode.Workload.Jobs...)
		victim.Detail.MaxWait = oneOf(r, 0, hour)
		p := steady{victim: victim.ID, dodge: oneOf(r, nil, neverAdmit, refuseAt(env.Place)), power: anyPowerRule(r)}
		episode = warmFrom(oneOf(r, 0, hour), episode)
		uncut, _ := audited(t, c, p, episode)
		episode.Cuts = []time.Duration{hour + sec, 2 * hour, 3 * hour, 4*hour - sec}
		e := env.New(c)
		if err := e.Play(p, episode); err != nil {
			t.Fatal(err)
		}
		sums := map[string]float64{}
		for _, window := range e.Windows() {
			for name, x := range totals(window) {
				sums[name] += x
			}
		}
		for name, want := range totals(uncut) {
			if math.Abs(sums[name]-want) > 1e-9*max(math.Abs(want), 1) {
				t.Errorf("seed %d: %s adds up to %v, and is %v uncut", seed, name, sums[name], want)
			}
		}
	}
}

// shuffler places and migrates at random, so that a history depends on its generator too.
type shuffler struct{}

func (shuffler) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Migrate, Random: true} }

func (shuffler) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Migrate && o.Rand().IntN(3) > 0 {
		return o.Pass()
	}
	for {
		if c := o.Rand().IntN(o.Candidates()); o.Allowed(c) {
			return env.Action{Candidate: c}
		}
	}
}

func played(t *testing.T, c env.Config, p env.Policy, episode env.Episode) record.Summary {
	e := env.New(c)
	if err := e.Play(p, episode); err != nil {
		t.Error(err)
		return record.Summary{}
	}
	return e.Summary()
}

func TestASharedHistoryGivesWhatAFreshOneDoes(t *testing.T) {
	for seed := range uint64(25) {
		r := rand.New(rand.NewPCG(seed, 16))
		c, whole := anyWorld(r)
		earlier := oneOf[env.Policy](r, shuffler{}, steady{power: miser{}}, steady{power: saving.SpareDefaults()})
		c.Default, c.Grid.Sites[0].Carbon = func() env.Policy { return earlier }, hourly(300)
		want := make([]record.Summary, 8)
		from := func(i int) time.Duration { return time.Duration(i+1) * 35 * sec }
		for i := range want {
			want[i] = played(t, c, shuffler{}, warmFrom(from(i), whole))
		}
		shared, group := env.NewHistory(whole.Workload, whole.Seed), sync.WaitGroup{}
		for range 3 {
			order := r.Perm(len(want))
			group.Go(func() {
				for _, i := range order {
					if got := played(t, c, shuffler{}, warmSpan(whole, shared, from(i))); !reflect.DeepEqual(got, want[i]) {
						t.Errorf("seed %d: from %v the reward is %v, and with a fresh history %v", seed, from(i), got.Reward, want[i].Reward)
					}
				}
			})
		}
		group.Wait()
	}
}

func TestAHistoryIsRunAgainUnderOtherRules(t *testing.T) {
	whole := until(workload.Forever, someJobs(1, 60)...)
	for name, change := range map[string]func(*env.Config){
		"boot time":  func(c *env.Config) { c.Grid.VMs.Boot = 30 * sec },
		"overcommit": func(c *env.Config) { c.Grid.Overcommit.CPU = 2 },
		"backfill":   func(c *env.Config) { c.Backfill = 9 },
		"agents":     func(c *env.Config) { c.Agents = []env.Agent{resubmitter{}} },
		"faults":     func(c *env.Config) { c.Grid.Faults.Outages = []setup.Outage{{For: 200 * sec}} },
	} {
		c, shared := tenCores(3), env.NewHistory(whole.Workload, 0)
		c.Default = byFirstFit
		played(t, c, firstFit, warmSpan(whole, shared, 300*sec))
		change(&c)
		if got, want := played(t, c, firstFit, warmSpan(whole, shared, 300*sec)), played(t, c, firstFit, warmFrom(300*sec, whole)); !reflect.DeepEqual(got, want) {
			t.Errorf("after a change of %s the reward is %v, and with a fresh history %v", name, got.Reward, want.Reward)
		}
	}
}
