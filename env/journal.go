package env

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/env/internal/picture"
	"github.com/joulegym/joulegym/env/internal/workflow"
	"github.com/joulegym/joulegym/env/ledger"
	"github.com/joulegym/joulegym/env/record"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// journal keeps an episode's rewards and rows. It only reads the grid, so logging changes no result.
type journal struct {
	log        record.Log
	fine       record.Log        // the log, if it wants steps and jobs
	pictures   *picture.Recorder // nil unless the log wants them
	decisions  int64
	step       record.Step // the one under way
	paid       float64     // rewards so far
	billed     float64     // joules in the rows so far
	nextSample time.Duration
	warmUntil  time.Duration
	warm       []mark                 // at the end of the warm-up: of the grid, then of each site
	marks      []mark                 // of the grid, at each cut so far
	cohorts    []cohort               // of the jobs that have left, for each window
	makespans  index.Table[makespans] // for each window
	fill       fillCurve
	inherited  int64
	horizon    time.Duration // see Env.horizon
	wouldEnd   time.Duration // the last of the jobs that were not served
	hasUtility bool

	siteBooks ledger.Books     // scratch
	pieces    []workflow.Piece // scratch
}

func (j *journal) reset(from time.Duration, c *Config) {
	*j = journal{log: j.log, nextSample: workload.Forever, warmUntil: workload.Forever}
	if log, may := j.log.(record.CoarseLog); !may || !log.Coarse() {
		j.fine = j.log
	}
	if j.log != nil && c.SampleEvery > 0 {
		j.nextSample = from
	}
	if c.Warmup > 0 {
		j.warmUntil = from + c.Warmup
	}
}

func (j *journal) copyFrom(from *journal) {
	marks, cohorts, pieces := append(j.marks[:0], from.marks...), append(j.cohorts[:0], from.cohorts...), j.pieces
	*j = *from
	j.log, j.nextSample, j.marks, j.cohorts, j.pieces = nil, workload.Forever, marks, cohorts, pieces
	j.makespans, j.fill.sums, j.pictures, j.fine = slices.Clone(from.makespans), slices.Clone(from.fill.sums), nil, nil
}

// startPictures begins the pictures of an episode, if its log wants them.
func (e *Env) startPictures() {
	if _, wanted := e.journal.log.(record.PictureLog); !wanted {
		return
	}
	until := e.episode.To
	if e.episode.UntilPlaced {
		until = workload.Forever
	}
	batch := (e.episode.Workload.Batch || e.config.EASY) && !e.episode.Workload.Fill
	e.journal.pictures = picture.New(e.grid, e.coming, until, batch)
}

// Return returns the sum of the episode's rewards so far.
func (e *Env) Return() float64 { return e.config.Objective.Value(&e.books) }

// SiteReturn returns one site's share of Return.
func (e *Env) SiteReturn(site int) float64 {
	e.journal.siteBooks = e.grid.Ledger.Books(e.grid.Ledger.Site(site), &e.config.Penalties)
	return e.config.Objective.Value(&e.journal.siteBooks)
}

// runTo moves the clock to t, stopping to read the meters on the way.
func (e *Env) runTo(t time.Duration) {
	for j := &e.journal; ; {
		next := min(j.nextSample, j.warmUntil, t)
		if j.pictures != nil {
			next = min(next, j.pictures.Next())
		}
		if cuts := e.episode.Cuts; len(j.marks) < len(cuts) && cuts[len(j.marks)] <= next {
			e.grid.Clock.Now = max(cuts[len(j.marks)], e.grid.Clock.Now)
			j.marks = append(j.marks, e.mark(e.books.Account))
			continue
		}
		e.grid.Clock.Now = next
		switch next {
		case t:
			return
		case j.nextSample:
			e.logSample()
			j.nextSample += e.config.SampleEvery
		case j.warmUntil:
			e.endWarmup()
			j.warmUntil = workload.Forever
		default:
			j.pictures.Read(next)
			e.hear()
		}
	}
}

// openStep begins the row of a step whose action has been carried out.
func (e *Env) openStep(kind Kind, site, candidate int) {
	e.grid.Refresh()
	a := e.books.Account
	e.journal.step = record.Step{Step: e.journal.decisions, TimeS: power.Seconds(e.grid.Clock.Now), Kind: kind.String(), Site: int32(site),
		Action: int32(candidate), PowerW: a.Watts(), HostsOn: int32(a.Level(ledger.HostsOn))}
}

// closeStep returns the reward since the last step, and logs the row with it.
func (e *Env) closeStep() float64 {
	j, value := &e.journal, e.Return()
	j.step.Reward, j.paid = value-j.paid, value
	if j.fine != nil {
		joules := e.books.Account.Joules()
		j.step.EnergyJ, j.billed = joules-j.billed, joules
		j.fine.Step(j.step)
	}
	return j.step.Reward
}

func (e *Env) logSample() {
	a, now := e.books.Account, e.grid.Clock.Now
	s := record.Sample{
		TimeS: power.Seconds(now), PowerW: a.Watts(), EnergyKWh: a.Joules() / power.JoulesPerKWh,
		HostsOn: int32(a.Level(ledger.HostsOn)), UtilityRate: a.Level(ledger.Utility),
		JobsRunning: int64(a.Level(ledger.JobsRunning)), JobsWaiting: int64(a.Level(ledger.JobsWaiting)),
	}
	if on := a.Level(ledger.CPUOn); on > 0 {
		s.Utilization = record.Some(a.Level(ledger.CPUServed) / on)
	}
	e.journal.log.Sample(s)
	for _, t := range e.grid.Ledger.Types {
		e.journal.log.HostType(record.HostType{TimeS: s.TimeS, HostType: t.Name, PowerW: t.Watts(),
			EnergyKWh: t.Joules(now) / power.JoulesPerKWh, HostsOn: int32(t.HostsOn)})
	}
}

// A job's outcome is one of these, or the reason for its rejection.
const (
	unfinished = ledger.JobsArrived
	completed  = ledger.JobsCompleted
)

// inherits reports whether a VM's job came before the span.
func (e *Env) inherits(vm *VM) bool { return vm.Arrival() < e.grid.Ledger.Since }

// closeJob records a job that has left the grid.
func (e *Env) closeJob(vm *VM, outcome ledger.Count) {
	if _, isPart := vm.Parent(); isPart || e.inherits(vm) || e.replaying {
		return
	}
	if len(e.episode.Cuts) > 0 {
		e.journal.cohorts = e.grown(e.journal.cohorts)
		e.enrol(e.journal.cohorts, vm, outcome)
	}
	if e.journal.fine != nil {
		e.logJob(vm, outcome)
	}
}

func (e *Env) logJob(vm *VM, outcome ledger.Count) {
	now, demand := e.grid.Clock.Now, vm.Demand()
	row := record.Job{JobID: vm.JobID(), ArrivalS: power.Seconds(vm.Arrival()), WaitS: power.Seconds(vm.Waited(now)),
		Site: int32(vm.Site()), MemoryGiB: float64(demand.Memory) / (1 << 30), Hops: int32(e.world.Network.Hops(vm)), Migrations: int32(e.world.Migration.Count(vm))}
	row.GPUs = float64(demand.GPU) / gpu.Whole
	if started, ok := vm.Started(); ok {
		row.StartS = record.Some(power.Seconds(started))
	}
	if host, ok := vm.HostID(); ok {
		row.Host = record.Some(int32(host))
	}
	if e.grid.InMIPS {
		row.MIPS = record.Some(float64(demand.CPU))
	} else {
		row.Cores = record.Some(float64(demand.CPU) / workload.Core)
	}
	switch {
	case outcome == completed:
		row.Status, row.EndS = "completed", record.Some(power.Seconds(now))
	case outcome != unfinished:
		row.Status, row.Reason = "rejected", [...]string{"unfit", "refused", "expired"}[outcome-ledger.JobsUnfit]
	case vm.State().Waiting():
		row.Status = "waiting"
	default:
		row.Status = "running"
	}
	e.journal.fine.Job(row)
}

func (e *Env) logEnd() {
	if e.config.SampleEvery > 0 {
		e.logSample()
	}
	for vm := range e.jobs {
		if e.journal.fine != nil && !e.inherits(vm) {
			e.logJob(vm, unfinished)
		}
	}
	for _, w := range e.precedence.Open() {
		e.closeWorkflow(w)
	}
	for site := range e.grid.Sites {
		e.journal.log.Site(e.siteSummary(site))
	}
	if log, wanted := e.journal.log.(record.FillLog); wanted {
		log.Fill(e.FillCurve())
	}
	if log, wanted := e.journal.log.(record.PictureLog); wanted && e.journal.pictures != nil {
		log.Pictures(e.journal.pictures.Finish())
	}
}
