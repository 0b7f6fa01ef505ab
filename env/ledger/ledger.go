package ledger

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/power"
)

// Ledger is all the books of a grid. Only the simulator holds one: objectives are given its accounts.
type Ledger struct {
	Types []TypeMeter
	Since time.Duration // when the books were opened; jobs that arrived before are inherited

	LongestWait time.Duration // of the jobs that have left, and were not inherited

	accounts []Account // of the grid, then of each site if there are several
	sites    []site
	scale    scale
	now      *time.Duration
}

// TypeMeter measures all hosts of one type.
type TypeMeter struct {
	Name    string
	HostsOn int
	power.Meter
}

// Rates are the grams of CO2 and the money that go with a kWh.
type Rates struct{ Carbon, Price float64 }

type site struct {
	rates, highest       Rates
	carbonRate, costRate float64 // as booked
	used                 bool    // its highest rates count towards the scale
}

// scale is what the prices of bad service follow from. It comes from the hosts that have been used, so that
// a host that is never used changes no penalty.
type scale struct {
	watts float64 // the greatest draw, facility overhead included
	cpu   float64 // of the smallest
	Rates         // the highest at their sites
}

// New returns empty books that read the time from now.
func New(now *time.Duration, sites int) Ledger {
	accounts := 1
	if sites > 1 {
		accounts += sites
	}
	return Ledger{Since: *now, accounts: slices.Repeat([]Account{{now: now, since: *now}}, accounts), sites: make([]site, sites), now: now}
}

// CopyFrom makes l an independent copy of other books, which reads the time from now.
func (l *Ledger) CopyFrom(from *Ledger, now *time.Duration) {
	*l = Ledger{append(l.Types[:0], from.Types...), from.Since, from.LongestWait, append(l.accounts[:0], from.accounts...), append(l.sites[:0], from.sites...), from.scale, now}
	for i := range l.accounts {
		l.accounts[i].now = now
	}
}

// Restart forgets all that came before now. The jobs that wait are from then on inherited.
func (l *Ledger) Restart() {
	l.Since, l.LongestWait = *l.now, 0
	for i := range l.accounts {
		a := &l.accounts[i]
		a.meter.Restart(*l.now)
		for part := range a.parts {
			a.parts[part].Restart(*l.now)
		}
		a.since, a.sum, a.count = *l.now, [levels]float64{}, [counts]float64{}
		a.level[JobsInherited], a.uncommon = a.level[JobsWaiting], a.uncommon || a.level[JobsWaiting] > 0
	}
	for i := range l.Types {
		l.Types[i].Restart(*l.now)
	}
}

// TypeNamed returns the place in Types of a type of host, which it adds if it is new.
func (l *Ledger) TypeNamed(name string) int {
	if i := slices.IndexFunc(l.Types, func(t TypeMeter) bool { return t.Name == name }); i >= 0 {
		return i
	}
	l.Types = append(l.Types, TypeMeter{Name: name})
	return len(l.Types) - 1
}

// Grid returns the account of the whole grid.
func (l *Ledger) Grid() *Account { return &l.accounts[0] }

// Site returns the account of a site.
func (l *Ledger) Site(i int) *Account { return &l.accounts[min(i+1, len(l.accounts)-1)] }

// What happens at a site goes into the grid's account and, if there are several sites, into that site's.

// Add adds to a count of a site and of the grid.
func (l *Ledger) Add(site int, c Count, amount float64) {
	l.accounts[0].count[c] += amount
	if len(l.accounts) > 1 {
		l.accounts[site+1].count[c] += amount
	}
}

// Shift changes a level from now on.
func (l *Ledger) Shift(site int, level Level, by float64) {
	l.accounts[0].shift(level, by)
	if len(l.accounts) > 1 {
		l.accounts[site+1].shift(level, by)
	}
}

// Correct adds to the integral of a level.
func (l *Ledger) Correct(site int, level Level, by float64) {
	l.accounts[0].sum[level] += by
	if len(l.accounts) > 1 {
		l.accounts[site+1].sum[level] += by
	}
}

// Charge bills energy that a host of a type spends in an instant.
func (l *Ledger) Charge(site, hostType int, joules float64, activity Activity) {
	l.Types[hostType].Charge(joules)
	l.accounts[0].charge(joules, activity)
	if len(l.accounts) > 1 {
		l.accounts[site+1].charge(joules, activity)
	}
	l.Correct(site, CarbonRate, float64(joules*l.sites[site].rates.Carbon/power.JoulesPerKWh))
	l.Correct(site, CostRate, float64(joules*l.sites[site].rates.Price/power.JoulesPerKWh))
}

// Tally is Add for something that befell a job, which does not count if the job is inherited.
func (l *Ledger) Tally(site int, arrival time.Duration, c Count, amount float64) {
	if arrival >= l.Since {
		l.Add(site, c, amount)
	}
}

// Entry is what one host adds to its accounts.
type Entry struct {
	Draw                                        power.Nanowatts
	Activity                                    Activity
	On, Overloaded                              int32
	Capacity, Served, Short, Demanded, Reserved int64 // CPU
	Memory                                      int64
	Work, Utility                               float64
}

// Times returns the entry of so many like hosts.
func (e *Entry) Times(hosts int) Entry {
	n := int64(hosts)
	return Entry{e.Draw * power.Nanowatts(n), e.Activity, e.On * int32(n), e.Overloaded * int32(n), e.Capacity * n, e.Served * n,
		e.Short * n, e.Demanded * n, e.Reserved * n, e.Memory * n, float64(e.Work * float64(n)), float64(e.Utility * float64(n))}
}

// Book replaces a host's entry. It is the only way that power changes.
func (l *Ledger) Book(site, hostType int, was, is *Entry) {
	t := &l.Types[hostType]
	t.Shift(*l.now, is.Draw-was.Draw)
	t.HostsOn += int(is.On - was.On)
	l.accounts[0].book(was, is)
	if len(l.accounts) > 1 {
		l.accounts[site+1].book(was, is)
	}
	*was = *is
	if l.sites[site].rates != (Rates{}) {
		l.weigh(site)
	}
}

// Rates returns a site's present rates.
func (l *Ledger) Rates(site int) Rates { return l.sites[site].rates }

// SetRates changes a site's rates from now on.
func (l *Ledger) SetRates(site int, rates Rates) {
	l.sites[site].rates = rates
	l.weigh(site)
}

// weigh books the carbon and cost of a site's present draw.
func (l *Ledger) weigh(site int) {
	s, kWhPerSecond := &l.sites[site], l.Site(site).Watts()/power.JoulesPerKWh
	carbon, cost := float64(kWhPerSecond*s.rates.Carbon), float64(kWhPerSecond*s.rates.Price)
	l.Shift(site, CarbonRate, carbon-s.carbonRate)
	l.Shift(site, CostRate, cost-s.costRate)
	s.carbonRate, s.costRate = carbon, cost
}

// SetHighest says what each site's rates may reach. Penalties are valued at those of the sites that are used.
func (l *Ledger) SetHighest(of func(site int) Rates) {
	l.scale.Rates = Rates{}
	for i := range l.sites {
		l.sites[i].highest = of(i)
		if l.sites[i].used {
			l.Use(i, 0, 0)
		}
	}
}

// Use makes a host count towards the prices of bad service, by its site, its greatest draw and its CPU.
// With no CPU, only the site counts.
func (l *Ledger) Use(site int, watts float64, cpu int64) {
	s, highest := &l.scale, l.sites[site].highest
	if cpu > 0 && (s.cpu == 0 || float64(cpu) < s.cpu) {
		s.cpu = float64(cpu)
	}
	l.sites[site].used = true
	s.watts, s.Carbon, s.Price = max(s.watts, watts), max(s.Carbon, highest.Carbon), max(s.Price, highest.Price)
}

// Peak returns the greatest draw of any host that has been used.
func (l *Ledger) Peak() float64 { return l.scale.watts }

// Audit checks that the grid draws what its hosts do, and that its energy is that of its sites, and that
// of its types of host.
func (l *Ledger) Audit(hosts power.Nanowatts) error {
	var bySite, byType float64
	for i := range l.sites {
		bySite += l.Site(i).Joules()
	}
	for _, t := range l.Types {
		byType += t.Joules(*l.now)
	}
	a := l.Grid()
	if tolerance := 1e-9 * a.Joules(); a.Watts() != hosts.Watts() || math.Abs(bySite-a.Joules()) > tolerance || math.Abs(byType-a.Joules()) > tolerance {
		return fmt.Errorf("the grid draws %g W and has used %g J, but its hosts draw %g W, its sites used %g J and its host types %g J",
			a.Watts(), a.Joules(), hosts.Watts(), bySite, byType)
	}
	return nil
}
