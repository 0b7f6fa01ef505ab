package env_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/envtest"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/migration"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

// anyWorld is a small, crowded grid in which moves last about as long as jobs do.
func anyWorld(r *rand.Rand) (env.Config, env.Episode) {
	c := migrating(3)
	c.ReviewEvery, c.Agents = 7*sec, append(idleAfter(oneOf(r, 0, 20*sec)), resubmitter{})
	hostsOf(&c).Power.Off = oneOf(r, power.Rest{}, power.Rest{Watts: 5,
		Enter: power.Change{Time: 4 * sec, Joules: 100}, Wake: power.Change{Time: 9 * sec, Joules: 900}})
	other := *hostsOf(&c)
	other.Count, other.Cores, other.MIPS, other.Nodes, other.SplitAbove = 2, 15, 2000, 1+r.IntN(3), oneOf[int64](r, 0, 2<<30)
	g := &c.Grid
	g.Sites[0].Hosts, g.Sites[0].Interleave = append(g.Sites[0].Hosts, other), r.IntN(2) == 0
	g.Migration.Instant, g.Migration.Budget = r.IntN(3) == 0, oneOf(r, 0.5, math.Inf(1), math.Inf(1))
	g.Overcommit = oneOf(r, setup.Overcommit{}, setup.Overcommit{}, setup.Overcommit{CPU: 1.5}, setup.Overcommit{ByUse: true})
	g.VMs = oneOf(r, setup.VMs{}, setup.VMs{Boot: 3 * sec, Reuse: true, Overhead: 0.02})
	g.Faults.Host = oneOf(r, setup.Hazard{}, setup.Hazard{MTBF: 300 * sec, Repair: 20 * sec})
	jobs, at := make([]workload.Job, 50), time.Duration(0)
	for i := range jobs {
		at += time.Duration(r.IntN(15)) * sec
		jobs[i] = vmJob(at, time.Duration(1+r.IntN(150))*sec, 1+r.Int64N(6), 1+r.Int64N(3))
		switch r.IntN(4) {
		case 0:
			jobs[i] = resizing(jobs[i], 1+r.Int64N(9000), 1+r.Int64N(17_000), 1+r.Int64N(4000))
		case 1:
			jobs[i].Detail = &workload.Detail{Usage: []workload.Usage{{CPU: 500}, {After: 20 * sec, CPU: jobs[i].Demand.CPU}, {After: 45 * sec}}}
		case 2:
			jobs[i].Detail = &workload.Detail{Work: float64(jobs[i].Demand.CPU) * 80, MinMIPS: oneOf[int64](r, 0, 0, 2000)}
		}
	}
	return c, until(workload.Forever, jobs...)
}

// resubmitter starts a crashed VM again at once.
type resubmitter struct{}

func (resubmitter) Notice(w *agent.World, e *env.Event) {
	if e.Kind == agent.VMCrashed {
		w.Resubmit(e.VM, e.Site, 0.5)
	}
}

func (a resubmitter) Clone() env.Agent { return a }

// picture is all that a policy can see of a pool.
func picture(o *env.Observation) []any {
	all := []any{o.QueueLen(), o.MigrationsLeft(), *o.Sites().Report(o.Site())}
	for c := range o.Size() {
		all = append(all, o.Free(c), *o.Host(c))
		for vm := range o.Residents(o.Host(c)) {
			all = append(all, *vm)
		}
	}
	return all
}

func anyPlan(r *rand.Rand, o *env.Observation) (a env.Action, newcomer *env.VM) {
	if a = o.Pass(); o.Kind() == env.Place {
		a.Candidate, newcomer = r.IntN(o.Size()), o.VM()
	}
	odds := 1 + o.Movables()/(1+r.IntN(4))
	for h := range o.Powered() {
		for vm := range o.Residents(h) {
			if r.IntN(odds) == 0 && (vm.Movable() || r.IntN(20) == 0) {
				a.Moves = append(a.Moves, env.Move{VM: vm, To: r.IntN(o.Size())})
			}
		}
	}
	if n := len(a.Moves); n > 0 && r.IntN(20) == 0 {
		a.Moves = append(a.Moves, oneOf(r, a.Moves[0], env.Move{}, env.Move{VM: a.Moves[0].VM, To: o.Size()}))
	}
	return a, newcomer
}

const randomWorlds = 200

func TestRandomPlansKeepTheGridWhole(t *testing.T) {
	var moved, refused, cyclic int64
	for seed := range uint64(randomWorlds) {
		r, auditor := rand.New(rand.NewPCG(seed, 1)), &envtest.Auditor{}
		c, episode := anyWorld(r)
		c.Agents, episode.Seed = append(c.Agents, auditor), int64(seed)
		e := env.New(c)
		e.Control(env.Needs{Kinds: env.Place | env.Migrate, MigrateOnChange: r.IntN(2) == 0, Headroom: oneOf(r, 0, 0, 0.2)}, nil)
		o, err := e.ResetTo(episode)
		for err == nil && auditor.Err == nil && !e.Done() {
			a, newcomer := anyPlan(r, o)
			verdict := o.Check(a.Moves, newcomer, a.Candidate)
			if verdict == nil {
				_, err = e.Step(a)
				continue
			}
			if refused++; errors.Is(verdict, migration.ErrCyclic) {
				cyclic++
			}
			before := picture(o)
			if _, refusal := e.Step(a); refusal == nil || !slices.Equal(picture(o), before) {
				t.Fatalf("seed %d: Check said %v and Step %v, or the pool changed", seed, verdict, refusal)
			}
			if o.Kind() == env.Place && r.IntN(8) == 0 {
				_, err = e.Step(firstFit.Act(o))
			}
		}
		s := e.Summary()
		if err := errors.Join(err, auditor.Err); err != nil || s.JobsCompleted+s.JobsUnfit != s.JobsArrived {
			t.Fatalf("seed %d: %d of %d jobs completed: %v", seed, s.JobsCompleted, s.JobsArrived, err)
		}
		if float64(s.Migrations) > c.Grid.Migration.Budget*float64(s.JobsArrived) {
			t.Errorf("seed %d: %d migrations are past the budget", seed, s.Migrations)
		}
		moved += s.Migrations
	}
	if moved < 10*randomWorlds || refused < 10*randomWorlds || cyclic == 0 {
		t.Errorf("too easy: %d moves, and %d plans refused, %d of them as cyclic", moved, refused, cyclic)
	}
}

// drafter makes its plans by lifting, putting and undoing at random.
type drafter struct {
	t     *testing.T
	r     *rand.Rand
	draft grid.Draft
	free  map[int]grid.Resources // as Changed has reported
}

func (*drafter) Needs() env.Needs { return env.Needs{Kinds: env.Place | env.Migrate} }

func (p *drafter) Act(o *env.Observation) env.Action {
	if o.Kind() == env.Place {
		return firstFit.Act(o)
	}
	d := &p.draft
	d.Begin(o.Pool)
	for range min(o.Movables(), 4) {
		mark, vm := d.Mark(), o.Movable(p.r.IntN(o.Movables()))
		d.Lift(vm)
		p.compareWithScans(o, vm)
		if c := d.Fit(vm, o.Host(p.r.IntN(o.Size()))); c >= 0 {
			if d.Put(vm, c); d.Len() <= o.MigrationsLeft() && p.r.IntN(5) > 0 {
				continue
			}
		}
		d.Undo(mark)
	}
	if err := o.Check(d.Moves(), nil, 0); errors.Is(err, migration.ErrCyclic) {
		return o.Pass()
	} else if err != nil || len(d.Moves()) != d.Len() {
		p.t.Fatalf("a draft of %d moves gave %d: %v", d.Len(), len(d.Moves()), err)
	}
	return o.Plan(d.Moves())
}

func (p *drafter) compareWithScans(o *env.Observation, vm *env.VM) {
	d, first, anyEmpty := &p.draft, -1, false
	for h := range d.Changed() {
		p.free[h.ID()] = d.Free(h)
	}
	for i := range o.Hosts() {
		h := o.Hosts()[i]
		if c := d.Fit(vm, h); c >= 0 && d.Empty(h) {
			anyEmpty = true
		} else if c >= 0 && first < 0 {
			first = c
		}
		if p.free[i] != d.Free(h) {
			p.t.Fatalf("at %v Changed left out host %d", o.Now(), i)
		}
	}
	if d.FirstFit(vm) != first || d.FirstEmpty(vm) >= 0 != anyEmpty {
		p.t.Fatalf("at %v the first fit is %d, not %d, or an empty host was missed", o.Now(), first, d.FirstFit(vm))
	}
}

func TestDraftsGiveValidPlans(t *testing.T) {
	for seed := range uint64(randomWorlds) {
		r := rand.New(rand.NewPCG(seed, 2))
		c, episode := anyWorld(r)
		audited(t, c, &drafter{t: t, r: r, free: map[int]grid.Resources{}}, episode)
	}
}

func TestEnergyIsTheDrawOverTimeAndTheMoves(t *testing.T) {
	for seed := range uint64(randomWorlds / 4) {
		r := rand.New(rand.NewPCG(seed, 3))
		c, episode := anyWorld(r)
		// All then happens on a whole second, so a sample each second misses nothing.
		c.Grid.Faults, c.Grid.Migration.Bandwidth, c.SampleEvery = setup.Faults{}, 1<<30, sec
		for i, job := range episode.Workload.Jobs {
			if job.Detail == nil || job.Detail.Work > 0 { // with a series of use, it keeps to the clock under overload
				episode.Workload.Jobs[i].Detail = &workload.Detail{Usage: []workload.Usage{{CPU: job.Demand.CPU}}}
			}
		}
		s, rows := audited(t, c, &drafter{t: t, r: r, free: map[int]grid.Resources{}}, episode)
		joules := s.MigrationEnergyKWh * 3.6e6
		for i, sample := range rows.Samples[1:] {
			joules += rows.Samples[i].PowerW * (sample.TimeS - rows.Samples[i].TimeS)
		}
		if wantJoules(t, s, joules); s.Migrations == 0 {
			t.Errorf("seed %d moved nothing", seed)
		}
	}
}
