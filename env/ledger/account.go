// Package ledger keeps the books of a run, and values them by an objective.
package ledger

import (
	"time"

	"github.com/joulegym/joulegym/power"
)

// Level is a quantity that holds between events, and that an Account integrates over time.
type Level uint8

// The levels. CPU is in the workload's units.
const (
	HostsOn Level = iota
	CPUOn         // capacity of the hosts that are on
	CPUServed
	CPUDemanded // by jobs, without the VMs' overhead
	CPUReserved // by VMs, and for those on their way
	Work        // CPU that moves jobs on, at the speed of the fastest core; what is lost is taken off again
	MemoryHeld  // by running jobs, times the share of full speed at which they run
	JobsWaiting
	JobsRunning

	// Most runs leave the rest at zero.

	HostsOverloaded // whose VMs ask for more CPU than there is
	CPUShort        // asked for and not served
	HostsFailed
	CPUMigrating   // lost by VMs while they move
	JobsDeferrable // waiting jobs that have a deadline
	JobsInherited  // waiting jobs that came before the span
	Utility        // earned a second; what is lost is taken off again
	CarbonRate     // grams a second
	CostRate       // money a second
	GPUReserved    // by VMs, in thousandths
	GPUWork        // held by running jobs, times the share of full speed at which they run
	GPUArrived     // what all the jobs of a fill so far have asked for
	levels

	common = HostsOverloaded
)

// Count is a quantity that an Account adds up.
type Count uint8

// The counts. Those up to Forwards leave out inherited jobs, and agents keep those from Restarts on.
const (
	JobsArrived Count = iota
	JobsCompleted
	JobsUnfit
	JobsRefused
	JobsExpired
	TurnaroundS
	Slowdown // the sum of the completed jobs' bounded slowdowns
	DeadlinesMissed
	Forwards
	OtherSlowdown // that of inherited jobs and, at the end, what the unfinished ones have so far
	LongWaits     // the sum over the jobs of both slowdowns of their waits in days, each to the power of eight
	UnservedS     // host time charged for the jobs that were turned away or stranded
	BehindS       // host time charged for what was not done when the run ended
	WorkUndone    // in CPU units times seconds
	Migrations
	MigrationJoules
	HostFailures
	Recoveries
	RecoveryDelayS
	LostWorkS
	Restarts
	Snapshots
	SnapshotCostS
	SnapshotWorkS // running time that each snapshot saved since the last
	ReplayedBytes
	ProcessMoves
	FillShortfall // in a fill: the percent of all GPUs that was asked for and not allocated, until 100 was asked for
	FillWatts     // the draw after each of its jobs, from 10 to 80%
	FillGPUs      // the GPUs that were allocated then
	counts
)

// Account is the books of a site or of the whole grid. Reading it changes nothing.
type Account struct {
	now      *time.Duration
	meter    power.Meter
	parts    [Working]power.Meter // the part of it that goes to each activity but Working
	since    time.Duration
	uncommon bool // a level past the common ones has been used
	level    [levels]float64
	sum      [levels]float64
	count    [counts]float64
}

// Watts returns the present draw, facility overhead included.
func (a *Account) Watts() float64 { return a.meter.Watts() }

// Joules returns the energy so far.
func (a *Account) Joules() float64 { return a.meter.Joules(*a.now) }

// Level returns the present value of l.
func (a *Account) Level(l Level) float64 { return a.level[l] }

// Sum returns the integral of l so far, in its unit times seconds.
func (a *Account) Sum(l Level) float64 {
	if *a.now == a.since { // as at most decisions
		return a.sum[l]
	}
	return a.sum[l] + float64(a.level[l]*power.Seconds(*a.now-a.since))
}

// Count returns the total of c so far.
func (a *Account) Count(c Count) float64 { return a.count[c] }

// Reading is an account's totals at one instant.
type Reading struct {
	Joules float64
	Parts  [Working]float64 // of the joules, for each activity but Working
	Sum    [levels]float64
	Count  [counts]float64
}

// Read returns the totals so far.
func (a *Account) Read() Reading {
	r := Reading{Joules: a.Joules(), Count: a.count}
	for i := range a.parts {
		r.Parts[i] = a.parts[i].Joules(*a.now)
	}
	for l := range levels {
		r.Sum[l] = a.Sum(l)
	}
	return r
}

// settle brings the integrals up to now. It must come before any change to a level, once time has passed.
func (a *Account) settle() {
	elapsed, level, sum := power.Seconds(*a.now-a.since), &a.level, &a.sum
	for l := 0; l < int(levels)-2 && (l < int(common) || a.uncommon); l += 3 { // three at a time, since this is the hottest loop of a run
		sum[l] += float64(level[l] * elapsed)
		sum[l+1] += float64(level[l+1] * elapsed)
		sum[l+2] += float64(level[l+2] * elapsed)
	}
	a.since = *a.now
}

var _ = [1]int{}[common%3+levels%3] // settle needs multiples of three

func (a *Account) shift(l Level, by float64) {
	if *a.now != a.since {
		a.settle()
	}
	a.level[l] += by
	if l >= common {
		a.uncommon = true
	}
}

func (a *Account) charge(joules float64, activity Activity) {
	a.meter.Charge(joules)
	if activity < Working {
		a.parts[activity].Charge(joules)
	}
}

func (a *Account) book(was, is *Entry) {
	a.meter.Shift(*a.now, is.Draw-was.Draw)
	if was.Activity < Working && was.Draw != 0 {
		a.parts[was.Activity].Shift(*a.now, -was.Draw)
	}
	if is.Activity < Working && is.Draw != 0 {
		a.parts[is.Activity].Shift(*a.now, is.Draw)
	}
	if *a.now != a.since {
		a.settle()
	}
	if is.On != was.On {
		a.level[HostsOn] += float64(is.On - was.On)
		a.level[CPUOn] += float64(is.Capacity - was.Capacity)
	}
	a.level[CPUServed] += float64(is.Served - was.Served)
	a.level[CPUDemanded] += float64(is.Demanded - was.Demanded)
	a.level[CPUReserved] += float64(is.Reserved - was.Reserved)
	a.level[MemoryHeld] += float64(is.Memory - was.Memory)
	a.level[Work] += is.Work - was.Work
	if is.Short != was.Short || is.Utility != was.Utility {
		a.uncommon = true
		a.level[HostsOverloaded] += float64(is.Overloaded - was.Overloaded)
		a.level[CPUShort] += float64(is.Short - was.Short)
		a.level[Utility] += is.Utility - was.Utility
	}
}
