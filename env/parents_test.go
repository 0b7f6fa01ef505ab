package env_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
)

// linked makes an episode's jobs one workflow, in which each has the parents that are listed for its number.
func linked(episode env.Episode, parents map[int][]int) env.Episode {
	jobs := episode.Workload.Jobs
	whole, stages := &workload.Workflow{Name: "w", Jobs: len(jobs)}, make([]workload.Stage, len(jobs))
	for i := range jobs {
		detail := *jobs[i].Details()
		detail.Stage, jobs[i].Detail = &stages[i], &detail
		stages[i].Workflow, stages[i].Jobs = whole, 1
		for _, parent := range parents[i] {
			stages[i].Parents = append(stages[i].Parents, &stages[parent])
			stages[parent].Children++
		}
	}
	return episode
}

// diamond takes 100 s, then 200 s beside 50 s, then 30 s. Its last job comes first in the list.
func diamond(to time.Duration) env.Episode {
	return linked(until(to, vmJob(0, 30*sec, 1, 1), vmJob(0, 100*sec, 2, 1), vmJob(0, 200*sec, 6, 1), vmJob(0, 50*sec, 6, 1)),
		map[int][]int{0: {2, 3}, 2: {1}, 3: {1}})
}

func byID(rows []record.Job) []record.Job {
	return slices.SortedFunc(slices.Values(rows), func(a, b record.Job) int { return int(a.JobID - b.JobID) })
}

func TestADiamondByHand(t *testing.T) {
	// One host cannot hold both branches, so the short one waits from 100 s to 300 s.
	s, rows := audited(t, tenCores(1), firstFit, diamond(workload.Forever))
	wantJoules(t, s, 120*100+160*250+110*30)
	wantNear(t, "the wait", s.WaitTotalS, 200)
	wantNear(t, "the makespan", *s.MakespanMeanS, 380)
	for i, row := range byID(rows.Jobs) {
		if want := [][2]float64{{350, 350}, {0, 0}, {100, 100}, {100, 300}}[i]; [2]float64{row.ArrivalS, row.StartS.Value} != want {
			t.Errorf("job %d arrives at %v s and starts at %v s, want %v", i, row.ArrivalS, row.StartS.Value, want)
		}
	}
	want := record.Workflow{Workflow: "w", Status: "completed", Jobs: 4, JobsCompleted: 4, EndS: record.Some(380.), MakespanS: record.Some(380.)}
	if !slices.Equal(rows.Workflows, []record.Workflow{want}) {
		t.Errorf("the workflows are %+v", rows.Workflows)
	}
}

func TestTheDescendantsOfARejectedJobAreRejectedAndCharged(t *testing.T) {
	s, rows := audited(t, tenCores(2), steady{victim: 3, dodge: refuseAt(env.Place)}, diamond(workload.Forever))
	wantNear(t, "the work undone", *s.WorkUndoneCoreH, (6*50+30)/3600.)
	if s.JobsRefused != 2 || s.JobsCompleted != 2 || s.MakespanMeanS != nil || rows.Workflows[0].Status != "rejected" {
		t.Errorf("%d jobs were refused and %d completed, with the workflows %+v", s.JobsRefused, s.JobsCompleted, rows.Workflows)
	}

	tooLarge := diamond(workload.Forever)
	tooLarge.Workload.Jobs[1].Demand.CPU *= 100
	if s, _ = audited(t, tenCores(2), firstFit, tooLarge); s.JobsUnfit != 4 || *s.WorkUndoneCoreH != 0 {
		t.Errorf("behind a job that no host holds, %d jobs are unfit and %v core-hours are charged", s.JobsUnfit, *s.WorkUndoneCoreH)
	}
}

func TestHeldJobsAnswerForTheirAncestorsWhenTimeRunsOut(t *testing.T) {
	// By 320 s all but 10 s of the last job could have been done.
	all := 2*100 + 6*200 + 6*50 + 20.
	s, rows := audited(t, tenCores(2), steady{victim: 1, dodge: neverAdmit}, diamond(320*sec))
	wantNear(t, "the work undone", *s.WorkUndoneCoreH, all/3600)
	if s.JobsArrived != 4 || s.JobsWaiting != 4 || rows.Workflows[0].Status != "unfinished" {
		t.Errorf("%d jobs arrived and %d wait, with the workflows %+v", s.JobsArrived, s.JobsWaiting, rows.Workflows)
	}
	s, _ = audited(t, tenCores(1), firstFit, diamond(320*sec))
	wantNear(t, "on one host, the work undone", *s.WorkUndoneCoreH, (6*30+20)/3600.)
	wantNear(t, "on one host, the work done and undone", *s.WorkDoneCoreH+*s.WorkUndoneCoreH, all/3600)
}

func TestStallingAParentSavesNoSlowdown(t *testing.T) {
	c := tenCores(1)
	c.Objective = env.Objectives()[slices.IndexFunc(env.Objectives(), func(o env.Objective) bool { return o.Name == "slowdown" })]
	chain := linked(until(1000*sec, vmJob(0, 500*sec, 1, 1), vmJob(0, 20*sec, 1, 1), vmJob(0, 900*sec, 1, 1)), map[int][]int{1: {0}, 2: {1}})
	// The short job could have started at 500 s. The long one could not yet have ended.
	// Each is behind by the work that it would have done, and by as long as it has waited.
	const behind = (500 + 1000) + (20 + 500) + (480 + 480)
	wantNear(t, "the reward", played(t, c, steady{dodge: neverAdmit}, chain).Reward, -(1000./500 + 500./20 + 1 + behind/3600.))
	wantNear(t, "with no stalling, the reward", played(t, c, firstFit, chain).Reward, -3)
}

func TestTheComponentsOfAGraphAreBehindAlongItsPaths(t *testing.T) {
	app := &workload.App{Class: workload.Graph, Edges: []workload.Edge{{From: 0, To: 1}, {From: 0, To: 2}, {From: 1, To: 3}, {From: 2, To: 3}}}
	for _, seconds := range []float64{100, 200, 50, 30} {
		app.Components = append(app.Components, workload.Component{Demand: workload.Resources{CPU: 6000}, Work: 6000 * seconds, Site: workload.Anywhere})
	}
	// One host runs the branches one after the other, so at 320 s the short one lacks 30 s, and the last component 20 s.
	s, rows := audited(t, tenCores(1), firstFit, until(320*sec, workload.Job{Detail: &workload.Detail{App: app}}))
	wantNear(t, "the work undone", *s.WorkUndoneCoreH, 6*(30+20)/3600.)
	if rows.Jobs[0].Status != "running" {
		t.Errorf("the job is %s", rows.Jobs[0].Status)
	}
}

func TestAChildOfAJobThatNeverEndsCostsNothing(t *testing.T) {
	for _, to := range []time.Duration{hour, workload.Forever} {
		s, _ := audited(t, tenCores(1), firstFit, linked(until(to, vmJob(0, workload.Forever, 1, 1), vmJob(0, sec, 1, 1)), map[int][]int{1: {0}}))
		if s.JobsWaiting != 1 || *s.WorkUndoneCoreH != 0 {
			t.Errorf("%d jobs wait, and %v core-hours are charged", s.JobsWaiting, *s.WorkUndoneCoreH)
		}
	}
}

func TestLimitsOnWaitingCountFromTheReleaseButAFixedDeadlineStays(t *testing.T) {
	for fixed, missed := range map[bool]int64{false: 0, true: 1} {
		episode := diamond(workload.Forever)
		last := episode.Workload.Jobs[0].Detail
		last.MaxWait, last.Slack, last.FixedDeadline, last.Stage.Delay = 10*sec, 305*sec, fixed, 7*sec
		s, _ := audited(t, tenCores(2), firstFit, episode)
		wantNear(t, "the makespan", *s.MakespanMeanS, 100+200+7+30)
		if s.DeadlinesMissed != missed {
			t.Errorf("fixed %v: %d deadlines are missed", fixed, s.DeadlinesMissed)
		}
	}
}

func TestAChildWaitsForEveryInstanceAndThroughADroppedRow(t *testing.T) {
	first := &workload.Stage{Workflow: &workload.Workflow{Jobs: 4}, Jobs: 3, Children: 1}
	dropped := &workload.Stage{Workflow: first.Workflow, Parents: []*workload.Stage{first}, Children: 1}
	jobs := []workload.Job{vmJob(0, 10*sec, 6, 1), vmJob(0, 10*sec, 6, 1), vmJob(0, 10*sec, 6, 1), vmJob(5*sec, sec, 1, 1)}
	for i := range jobs {
		jobs[i].Detail = &workload.Detail{Stage: first}
	}
	jobs[3].Detail.Stage = &workload.Stage{Workflow: first.Workflow, Parents: []*workload.Stage{dropped}, Jobs: 1}
	s, _ := audited(t, tenCores(1), firstFit, until(workload.Forever, jobs...))
	wantNear(t, "the makespan", *s.MakespanMeanS, 3*10+1)
}

func TestAParentFromBeforeTheSpan(t *testing.T) {
	c := tenCores(1)
	c.Default = byFirstFit
	chain := func() env.Episode {
		return linked(until(workload.Forever, vmJob(0, 100*sec, 1, 1), vmJob(10*sec, 20*sec, 1, 1), vmJob(60*sec, 5*sec, 1, 1)), map[int][]int{1: {0}, 2: {1}})
	}
	// In a warm span both children are still held at 50 s. In an empty one the last job's parent counts as done.
	warm, rows := audited(t, c, firstFit, warmFrom(50*sec, chain()))
	wantNear(t, "the warm span", warm.DurationS, 125-50)
	if warm.JobsInherited != 1 || warm.JobsCompleted != 2 || len(rows.Workflows) != 0 {
		t.Errorf("%d jobs were inherited and %d completed, with the workflows %+v", warm.JobsInherited, warm.JobsCompleted, rows.Workflows)
	}
	empty, rows := audited(t, c, firstFit, warmSpan(chain(), nil, 50*sec))
	wantNear(t, "the empty span", empty.DurationS, 65-50)
	if empty.MakespanMeanS != nil || rows.Workflows[0].Status != "partial" {
		t.Errorf("the workflows are %+v", rows.Workflows)
	}
}

func TestAnImaginedRunHasNoHeldJobs(t *testing.T) {
	e := env.New(tenCores(2))
	if err := e.Begin(firstFit, diamond(workload.Forever)); err != nil {
		t.Fatal(err)
	}
	imagined := e.Observation().Imagine(func(*env.VM) time.Duration { return 7 * sec }, nil)
	if s := finish(t, imagined, firstFit); s.JobsArrived != 1 || s.DurationS != 7 {
		t.Errorf("%d jobs arrive in %v s", s.JobsArrived, s.DurationS)
	}
	wantNear(t, "the real makespan", *finish(t, e, firstFit).MakespanMeanS, 330)
}

// anyGraph links the jobs of an episode at random. The first parent comes later in the list, in the same instant.
func anyGraph(r *rand.Rand, episode env.Episode) (parents map[int][]int) {
	jobs, parents := episode.Workload.Jobs, map[int][]int{}
	for child := 1; child < len(jobs); child++ {
		for parent := range child {
			if r.IntN(child) == 0 && child > 1 {
				parents[child] = append(parents[child], parent)
			}
		}
	}
	if len(jobs) > 1 {
		parents[0], jobs[1].Arrival = []int{1}, jobs[0].Arrival
	}
	linked(episode, parents)
	for i := range jobs {
		jobs[i].Stage().Delay = oneOf(r, 0, 0, time.Minute)
	}
	return parents
}

func TestJobsArriveAsTheirLastParentCompletes(t *testing.T) {
	statuses := map[string]int{}
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 31))
		c, episode := roomyWorld(t, r)
		parents, jobs := anyGraph(r, episode), episode.Workload.Jobs
		p := steady{victim: r.Int64N(8), dodge: oneOf(r, nil, neverAdmit, refuseAt(env.Place))}
		s, log := audited(t, c, p, episode)
		rows, last := byID(log.Jobs), 0.0
		if len(rows) != len(jobs) || len(log.Workflows) != 1 {
			t.Fatalf("seed %d: %d jobs have %d rows, and their workflow %d", seed, len(jobs), len(rows), len(log.Workflows))
		}
		for i, row := range rows {
			arrival, free := jobs[i].Arrival.Seconds(), true
			for _, parent := range parents[i] {
				arrival, free = max(arrival, rows[parent].EndS.Value+jobs[i].Stage().Delay.Seconds()), free && rows[parent].EndS.Defined
			}
			if free && math.Abs(row.ArrivalS-min(arrival, s.DurationS)) > 1e-6 || !free && row.StartS.Defined {
				t.Errorf("seed %d: job %d has the row %+v, and should arrive at %v s only if %v", seed, i, row, arrival, free)
			}
			last = max(last, row.EndS.Value)
		}
		w := log.Workflows[0]
		statuses[w.Status]++
		if done := int(s.JobsCompleted) == len(jobs); done != w.MakespanS.Defined || done && math.Abs(w.MakespanS.Value-(last-jobs[0].Arrival.Seconds())) > 1e-6 {
			t.Errorf("seed %d: the workflow is %+v, and its last job ends at %v s", seed, w, last)
		}
		if got := playedInCopies(t, c, p, episode); !reflect.DeepEqual(got, s) {
			t.Errorf("seed %d: the reward is %v with copies and %v without", seed, got.Reward, s.Reward)
		}
	}
	if min(statuses["completed"], statuses["rejected"], statuses["unfinished"]) < 20 {
		t.Errorf("the workflows were %v", statuses)
	}
}

// playedInCopies goes on in a copy after each step, and plays the original to its end, which must not matter.
func playedInCopies(t *testing.T, c env.Config, p env.Policy, episode env.Episode) record.Summary {
	e := env.New(c)
	err := e.Begin(p, episode)
	for err == nil && !e.Done() {
		original := e
		e = e.Clone()
		finish(t, original, p)
		_, err = e.Step(p.Act(e.Observation()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return e.Summary()
}

func TestAParentThatIsNeverServedIsNoSaving(t *testing.T) {
	const worlds = 1000
	compared := 0
	for seed := range uint64(worlds) {
		r := rand.New(rand.NewPCG(seed, 32))
		c, episode := roomyWorld(t, r)
		jobs := episode.Workload.Jobs
		if len(jobs) < 2 {
			continue
		}
		parents := map[int][]int{}
		for child := 1; child < len(jobs); child++ { // A chain has no job beside the victim, whose way it could be in.
			parents[child] = []int{child - 1}
		}
		for i := range jobs { // A job of several VMs may be spread over hungrier hosts than any that it needs.
			jobs[i].Demand.CPU, jobs[i].Detail.App = min(jobs[i].Demand.CPU, 8*workload.Core), nil
		}
		linked(episode, parents)
		how := oneOf(r, slices.Sorted(maps.Keys(dodges))...)
		jobs[0].Detail.MaxWait = oneOf(r, 0, 2*time.Hour)
		dodged, row, _ := playFor(t, c, steady{dodge: dodges[how]}, episode)
		if row.StartS.Defined || row.Reason == "unfit" {
			continue
		}
		best := math.Inf(-1)
		for site, s := range c.Grid.Sites {
			for _, host := range []int{0, s.Hosts[0].Count} {
				best = max(best, played(t, c, alike{steady{site: site, host: host}}, episode).Reward)
			}
		}
		compared++
		if dodged.Reward > best+1e-9*math.Abs(best) {
			t.Errorf("seed %d: with the first job %s, the %s reward is %g, and serving it at best %g", seed, how, c.Objective.Name, dodged.Reward, best)
		}
	}
	if compared < worlds/2 {
		t.Errorf("only %d comparisons", compared)
	}
}

// alike treats every job as steady does its victim.
type alike struct{ steady }

func (a alike) Act(o *env.Observation) env.Action {
	if o.VM() != nil {
		a.victim = o.VM().JobID()
	}
	return a.steady.Act(o)
}

func BenchmarkAMillionJobsWithTwoParentsEach(b *testing.B) {
	jobs, parents := make([]workload.Job, 1_000_000), map[int][]int{}
	for i := range jobs {
		jobs[i] = vmJob(time.Duration(i/1000)*time.Minute, time.Duration(10+i%7)*sec, 1, 1)
		if i >= 1000 {
			parents[i] = []int{i - 1000, i/1000*1000 - 1 - i%1000}
		}
	}
	episode, e := linked(until(workload.Forever, jobs...), parents), env.New(tenCores(100))
	for b.Loop() {
		if err := e.Play(firstFit, episode); err != nil {
			b.Fatal(err)
		}
	}
}
