package broker

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
)

// planner is what the brokers of all sites share in order to hold jobs for a cheaper time.
type planner struct {
	history   history
	slot      int // the present one, counted from time 0, for which the rest was made
	outlook   outlook
	forecasts map[int]*forecast    // by site; they are never changed
	booked    [slotsPerDay]float64 // the hosts that held jobs should fill in each slot from now
}

func (p *planner) clone() planner {
	c, h := *p, &p.history
	c.forecasts = maps.Clone(p.forecasts)
	c.history.running, c.history.lookedAt, c.history.failedAt = slices.Clone(h.running), slices.Clone(h.lookedAt), slices.Clone(h.failedAt)
	return c
}

func (p *planner) advance(now time.Duration) {
	passed := min(int(now/slot)-p.slot, slotsPerDay)
	if passed == 0 {
		return
	}
	copy(p.booked[:], p.booked[passed:])
	clear(p.booked[slotsPerDay-passed:])
	p.slot, p.outlook, p.forecasts = int(now/slot), p.history.outlook(now), map[int]*forecast{}
}

// crowding makes a slot look this much dearer once it is booked with as much as the mean load, which spreads
// held jobs over slots that are nearly as cheap.
const crowding = 0.05

// holdFor returns how long to hold a job that would go to a site now, and books its return. Only a job with
// a deadline is held, and only once.
func (b *Broker) holdFor(o *env.Observation, site int) time.Duration {
	vm, p, x := o.VM(), &b.planner, &b.planner.outlook
	if b.Defer == 0 || vm.LatestStart() == workload.Forever || o.Now() > vm.Arrival() {
		return 0
	}
	p.advance(o.Now())
	// A job may come back to a queue, which takes about the length of a job to clear.
	slack := min(vm.LatestStart(), vm.Expiry()) - vm.Arrival() - 1
	window := float64(b.Defer)*float64(slack-p.history.overdue)/float64(slot) - x.length
	if x.length == 0 || window < 1 {
		return 0
	}
	room := b.room(o, site)
	if room <= 0 {
		return 0
	}
	if p.forecasts[site] == nil {
		p.forecasts[site] = b.forecast(o, site)
	}
	f := p.forecasts[site]
	size := hostsFor(vm.Reserved().ShareOf(o.Sites().Report(site).Capacity) * float64(b.sites[site].hosts))
	// The waste falls in the dear hours that follow the bunch.
	best, least := 0, f.rate[0]-float64(b.Gain)*f.mean-x.waste*max(f.rate[0], f.mean)
	for start := 1; start <= int(window) && start < slotsPerDay; start++ {
		rate := f.rate[start] + crowding*f.mean*p.booked[start]/max(x.load, 1)
		if rate < least && slices.Max(p.booked[start:min(start+1+int(x.length), slotsPerDay)])+size <= room {
			best, least = start, rate
		}
	}
	for i := 0; best > 0 && best+i < slotsPerDay; i++ {
		p.booked[best+i] += size * x.length * x.work[i]
	}
	return time.Duration(best) * slot
}

// room returns how many hosts held jobs may fill at once: those of the sites that are about as cheap as this
// one, less what other jobs need at a busy moment. Unless hosts are known to power down, one that is woken
// may stay on for good, so only those that are on count, and with a wider margin.
func (b *Broker) room(o *env.Observation, site int) float64 {
	order, rates := b.cheapestFirst(o)
	hosts, on := 0, 0
	for _, other := range order {
		if rates[other]-rates[site] > float64(b.Gain)*math.Abs(rates[site]) {
			break
		}
		hosts += b.sites[other].hosts
		if !b.planner.history.sleeps {
			on += o.Sites().Report(other).HostsOn
		}
	}
	x := &b.planner.outlook
	if b.planner.history.sleeps {
		return float64(hosts) - x.load - 2.5*x.swing
	}
	return float64(on) - x.load - 7*x.swing
}

// forecast is a site's expected intensity or price. It is zero where the series has no whole day behind it.
type forecast struct {
	rate [slotsPerDay]float64 // over the life of a job that starts in each slot from now
	mean float64              // of its magnitude over the day
}

// forecast expects the mean day of the last week, and that the present difference from it fades.
func (b *Broker) forecast(o *env.Observation, site int) *forecast {
	const fade = 0.95 // in each slot, which halves the difference in about 7 hours
	middle := time.Duration(b.planner.slot)*slot + slot/2
	past := func(slots int) float64 { return b.signal(o, site, middle-time.Duration(slots)*slot) }
	f, days := &forecast{}, 7
	for days > 0 && past(days*slotsPerDay) == 0 { // what is unknown reads as 0
		days--
	}
	if days == 0 {
		return f
	}
	var usual [slotsPerDay]float64
	for i := range days * slotsPerDay {
		usual[i%slotsPerDay] += past(days*slotsPerDay-i) / float64(days)
	}
	var expected [2 * slotsPerDay]float64
	difference := b.signal(o, site, o.Now()) - usual[0]
	for i := range expected {
		expected[i] = usual[i%slotsPerDay] + difference
		difference *= fade
		f.mean += math.Abs(expected[i]) / float64(len(expected))
	}
	for start := range f.rate {
		for i, share := range &b.planner.outlook.work {
			f.rate[start] += share * expected[start+i]
		}
	}
	return f
}
