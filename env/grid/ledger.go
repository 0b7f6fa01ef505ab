package grid

import (
	"slices"
	"time"

	"github.com/joulegym/joulegym/power"
)

// Level is a quantity that holds between events, and that an Account integrates over time.
type Level uint8

// The levels. CPU is in the workload's units.
const (
	HostsOn         Level = iota
	HostsOverloaded       // whose VMs ask for more CPU than there is
	CPUOn                 // capacity of the hosts that are on
	CPUServed
	CPUShort     // asked for and not served
	CPUDemanded  // by jobs, without the VMs' overhead
	CPUReserved  // by VMs, and for those on their way
	CPUMigrating // lost by VMs while they move
	JobsWaiting
	JobsDeferrable // those of them that have a deadline
	JobsInherited  // those of them that came before the span
	JobsRunning
	Work       // CPU that moves jobs on, at the speed of the fastest core; what is lost is taken off again
	Utility    // earned a second, likewise
	CarbonRate // grams a second
	CostRate   // money a second
	levels
)

// Count is a quantity that an Account adds up.
type Count uint8

// The counts. Agents keep those from Restarts on.
const (
	JobsArrived Count = iota
	JobsCompleted
	JobsUnfit
	JobsRefused
	JobsExpired
	UnservedS  // host time charged for the jobs that were turned away or stranded
	BehindS    // host time charged for what was not done when time ran out
	WorkUndone // in CPU units times seconds
	TurnaroundS
	DeadlinesMissed
	Forwards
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
	counts
)

// Account is the books of a site or of the whole grid. Reading it changes nothing.
type Account struct {
	clock *clock
	meter power.Meter
	since time.Duration
	level [levels]float64 // whole numbers but for the last three, so sums do not drift
	sum   [levels]float64
	count [counts]float64
}

// Watts returns the present draw, facility overhead included.
func (a *Account) Watts() float64 { return a.meter.Watts() }

// Joules returns the energy so far.
func (a *Account) Joules() float64 { return a.meter.Joules(a.clock.now) }

// Level returns the present value of l.
func (a *Account) Level(l Level) float64 { return a.level[l] }

// Sum returns the integral of l so far, in its unit times seconds.
func (a *Account) Sum(l Level) float64 {
	return a.sum[l] + float64(a.level[l]*power.Seconds(a.clock.now-a.since))
}

// Count returns the total of c so far.
func (a *Account) Count(c Count) float64 { return a.count[c] }

// Reading is an account's totals at one instant.
type Reading struct {
	Joules float64
	Sum    [levels]float64
	Count  [counts]float64
}

// Read returns the totals so far.
func (a *Account) Read() Reading {
	r := Reading{Joules: a.Joules(), Count: a.count}
	for l := range levels {
		r.Sum[l] = a.Sum(l)
	}
	return r
}

// settle must come before any change to a level.
func (a *Account) settle() {
	if now := a.clock.now; now != a.since {
		elapsed := power.Seconds(now - a.since)
		for l := range a.level {
			a.sum[l] += float64(a.level[l] * elapsed)
		}
		a.since = now
	}
}

// TypeMeter measures all hosts of one type.
type TypeMeter struct {
	Name    string
	HostsOn int
	power.Meter
}

// ledger is the grid's account, then one for each site if there are several.
type ledger struct {
	accounts []Account
	types    []TypeMeter
}

func (l *ledger) connect(c *clock) {
	for i := range l.accounts {
		l.accounts[i].clock = c
	}
}

func (l *ledger) site(i int) *Account { return &l.accounts[min(i+1, len(l.accounts)-1)] }

func (l *ledger) clone() ledger { return ledger{slices.Clone(l.accounts), slices.Clone(l.types)} }

// books yields the accounts that what happens at a site goes into.
func (g *Grid) books(site int32) func(func(*Account) bool) {
	return func(yield func(*Account) bool) {
		accounts := g.ledger.accounts
		for i := 0; i < len(accounts) && yield(&accounts[i]) && i == 0; {
			i = int(site) + 1
		}
	}
}

// Account returns the books of the whole grid.
func (g *Grid) Account() *Account { return &g.ledger.accounts[0] }

// HostTypes returns a meter for each type of host.
func (g *Grid) HostTypes() []TypeMeter { return g.ledger.types }

// Add adds to a count of a site and of the grid.
func (g *Grid) Add(site int, c Count, amount float64) {
	for a := range g.books(int32(site)) {
		a.count[c] += amount
	}
}

// tally counts something that befell a job, unless the job is inherited.
func (g *Grid) tally(vm *VM, c Count, amount float64) {
	if !vm.inherited {
		g.Add(vm.Site(), c, amount)
	}
}

func (g *Grid) shift(site int32, l Level, by float64) {
	for a := range g.books(site) {
		a.settle()
		a.level[l] += by
	}
}

// Charge bills energy that a host spends in an instant, and returns it with the facility's overhead.
func (g *Grid) Charge(h *Host, joules float64) float64 {
	joules *= h.kind.pue
	s := &g.sites[h.kind.site]
	g.ledger.types[h.kind.meter].Charge(joules)
	for a := range g.books(h.kind.site) {
		a.meter.Charge(joules)
		a.sum[CarbonRate] += float64(joules * s.carbon / power.JoulesPerKWh)
		a.sum[CostRate] += float64(joules * s.price / power.JoulesPerKWh)
	}
	return joules
}

// entry is what a host adds to its accounts.
type entry struct {
	draw                                           power.Nanowatts
	on, overloaded                                 int32
	capacity, served, short, demanded, reservedCPU int64
	work, utility                                  float64
}

// book brings a host's accounts up to date. It is the only way that power changes.
func (g *Grid) book(h *Host) {
	was, is := &h.booked, entry{draw: power.FromWatts(h.Watts() * h.kind.pue)}
	if h.on {
		is.on, is.capacity = 1, h.kind.capacity.CPU
		is.served = min(h.load, is.capacity)
		is.short, is.demanded, is.reservedCPU = h.load-is.served, h.demanded, h.kind.limit.CPU-h.free.CPU
		is.work, is.utility = h.work, h.utility
		if is.short > 0 {
			is.overloaded = 1
		}
	}
	now, s, draw := g.clock.now, &g.sites[h.kind.site], is.draw-was.draw
	t := &g.ledger.types[h.kind.meter]
	t.Shift(now, draw)
	t.HostsOn += int(is.on - was.on)
	for a := range g.books(h.kind.site) {
		a.meter.Shift(now, draw)
		a.settle()
		a.level[HostsOn] += float64(is.on - was.on)
		a.level[HostsOverloaded] += float64(is.overloaded - was.overloaded)
		a.level[CPUOn] += float64(is.capacity - was.capacity)
		a.level[CPUServed] += float64(is.served - was.served)
		a.level[CPUShort] += float64(is.short - was.short)
		a.level[CPUDemanded] += float64(is.demanded - was.demanded)
		a.level[CPUReserved] += float64(is.reservedCPU - was.reservedCPU)
		a.level[Work] += is.work - was.work
		a.level[Utility] += is.utility - was.utility
	}
	*was = is
	if s.signals {
		g.weigh(s)
	}
}
