package env

import (
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// journal keeps an episode's rewards and rows. It only reads the grid, so logging changes no result.
type journal struct {
	log        record.Log
	decisions  int64
	paid       float64 // rewards so far
	billed     float64 // joules in the rows so far
	nextSample time.Duration
	warmUntil  time.Duration
	warm       []mark   // at the end of the warm-up: of the grid, then of each site
	marks      []mark   // of the grid, at each cut so far
	cohorts    []cohort // of the jobs that have left, for each window
	inherited  int64
	horizon    time.Duration // see Env.horizon
	wouldEnd   time.Duration // the last of the jobs that were not served
	hasUtility bool
	siteBooks  Books // scratch
}

func (j *journal) reset(from time.Duration, c *Config) {
	*j = journal{log: j.log, nextSample: workload.Forever, warmUntil: workload.Forever}
	if j.log != nil && c.SampleEvery > 0 {
		j.nextSample = from
	}
	if c.Warmup > 0 {
		j.warmUntil = from + c.Warmup
	}
}

// runTo moves the clock to t, stopping to read the meters on the way.
func (e *Env) runTo(t time.Duration) {
	for j := &e.journal; ; {
		next := min(j.nextSample, j.warmUntil, t)
		if cuts := e.episode.Cuts; len(j.marks) < len(cuts) && cuts[len(j.marks)] <= next {
			e.grid.Advance(max(cuts[len(j.marks)], e.grid.Now()))
			j.marks = append(j.marks, e.mark(e.grid.Account()))
			continue
		}
		switch e.grid.Advance(next); next {
		case t:
			return
		case j.nextSample:
			e.logSample()
			j.nextSample += e.config.SampleEvery
		default:
			e.endWarmup()
			j.warmUntil = workload.Forever
		}
	}
}

func (e *Env) openStep(kind Kind, site, candidate int) record.Step {
	a := e.grid.Account()
	return record.Step{Step: e.journal.decisions, TimeS: power.Seconds(e.grid.Now()), Kind: kind.String(), Site: int32(site),
		Action: int32(candidate), PowerW: a.Watts(), HostsOn: int32(a.Level(grid.HostsOn))}
}

// closeStep returns the reward since the last step, and logs the row with it.
func (e *Env) closeStep(row record.Step) float64 {
	j, value := &e.journal, e.Return()
	row.Reward, j.paid = value-j.paid, value
	if j.log != nil {
		joules := e.grid.Account().Joules()
		row.EnergyJ, j.billed = joules-j.billed, joules
		j.log.Step(row)
	}
	return row.Reward
}

func (e *Env) logSample() {
	a, now := e.grid.Account(), e.grid.Now()
	s := record.Sample{
		TimeS: power.Seconds(now), PowerW: a.Watts(), EnergyKWh: a.Joules() / power.JoulesPerKWh,
		HostsOn: int32(a.Level(grid.HostsOn)), UtilityRate: a.Level(grid.Utility),
		JobsRunning: int64(a.Level(grid.JobsRunning)), JobsWaiting: int64(a.Level(grid.JobsWaiting)),
	}
	if on := a.Level(grid.CPUOn); on > 0 {
		s.Utilization = record.Some(a.Level(grid.CPUServed) / on)
	}
	e.journal.log.Sample(s)
	for _, t := range e.grid.HostTypes() {
		e.journal.log.HostType(record.HostType{TimeS: s.TimeS, HostType: t.Name, PowerW: t.Watts(),
			EnergyKWh: t.Joules(now) / power.JoulesPerKWh, HostsOn: int32(t.HostsOn)})
	}
}

// closeJob records a job that has left the grid.
func (e *Env) closeJob(vm *VM, rejected bool) {
	if _, isPart := vm.Parent(); isPart || vm.Inherited() || e.replaying {
		return
	}
	if len(e.episode.Cuts) > 0 {
		e.journal.cohorts = e.enrol(e.journal.cohorts, vm, rejected)
	}
	if e.journal.log != nil {
		e.logJob(vm, rejected)
	}
}

func (e *Env) logJob(vm *VM, rejected bool) {
	now, demand := e.grid.Now(), vm.Demand()
	row := record.Job{JobID: vm.JobID(), ArrivalS: power.Seconds(vm.Arrival()), WaitS: power.Seconds(vm.Waited(now)),
		Site: int32(vm.Site()), MemoryGiB: float64(demand.Memory) / (1 << 30), Hops: int32(vm.Hops()), Migrations: int32(vm.Migrations())}
	if started, ok := vm.Started(); ok {
		row.StartS = record.Some(power.Seconds(started))
	}
	if host, ok := vm.HostID(); ok {
		row.Host = record.Some(int32(host))
	}
	if e.grid.InMIPS() {
		row.MIPS = record.Some(float64(demand.CPU))
	} else {
		row.Cores = record.Some(float64(demand.CPU) / workload.Core)
	}
	switch {
	case rejected:
		row.Status, row.Reason = "rejected", [...]string{"unfit", "refused", "expired"}[vm.Rejection()-grid.JobsUnfit]
	case vm.State().Waiting():
		row.Status = "waiting"
	case vm.State().Running():
		row.Status = "running"
	default:
		row.Status, row.EndS = "completed", record.Some(power.Seconds(now))
	}
	e.journal.log.Job(row)
}

func (e *Env) logEnd() {
	if e.config.SampleEvery > 0 {
		e.logSample()
	}
	for vm := range e.jobs {
		if !vm.Inherited() {
			e.logJob(vm, false)
		}
	}
	for site := range e.grid.Sites() {
		e.journal.log.Site(e.SiteSummary(site))
	}
}
