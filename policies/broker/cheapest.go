package broker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
)

// chooseCheapest gives the job to the cheapest site that has room, and should start it in time and end it
// within the broker's patience. Of equals it takes its own, else the roomiest, which other brokers are
// least likely to fill first. Of a divisible job, cheaper sites that are too slow for all take what they can.
func (b *Broker) chooseCheapest(o *env.Observation, d *siteBroker, soonest bid, divisible bool) {
	vm := o.VM()
	end := soonest.end() + time.Duration(b.Patience).Seconds()
	start := min(end, (min(vm.LatestStart(), vm.Expiry()) - o.Now()).Seconds())
	order, rates := b.cheapestFirst(o)
	b.shares = b.shares[:0]
	left, chosen, most := 1.0, soonest.site, int64(-1)
	// What cheaper sites leave goes to the soonest, which must take it on one host.
	divisible = divisible && o.Sites().CanHost(soonest.site, o.VM(), vm.Demand())
	for _, site := range order {
		if rates[site] > rates[chosen] || most == math.MaxInt64 {
			break
		}
		spare := d.spare(o, site)
		if spare <= most {
			continue
		}
		x := b.bid(o, d, site)
		if x.wait > 0 || x.start+o.Sites().StageTime(o.VM(), site, left).Seconds() > start || !o.Allowed(site) || divisible && !o.Sites().CanHost(site, o.VM(), vm.Demand()) {
			continue
		}
		switch can := (end - x.start) / x.run; {
		case x.start+left*x.run <= end:
			chosen, most = site, spare
		case divisible && most < 0 && len(b.shares)+1 < b.Shares && can >= worthwhile && rates[site] < rates[chosen]:
			b.shares, left = append(b.shares, workload.Share{Site: site, Fraction: can}), left-can
		}
	}
	b.shares = append(b.shares, workload.Share{Site: chosen, Fraction: left})
}

// spare returns the CPU that a site should have left with the job, which is negative if it lacks room.
func (d *siteBroker) spare(o *env.Observation, site int) int64 {
	if site == d.site {
		return math.MaxInt64
	}
	r := o.Sites().Report(site)
	if r.Capacity.CPU == 0 {
		return 0 // it has no limit, or no working host: its bid tells which
	}
	return r.Free.CPU - d.ahead(site, r).CPU - o.VM().Reserved().CPU
}

func (b *Broker) signal(o *env.Observation, site int, at time.Duration) float64 {
	carbon, price := o.Sites().Signals(site, at)
	if b.Goal == "carbon" {
		return carbon
	}
	return price
}

// ranking orders the sites by what a job costs there, in carbon or money.
type ranking struct {
	order   []int
	rates   []float64 // by site
	changes int       // of the signals, when it was made
}

// cheapestFirst returns the sites in order, and their rates: for a second of a GPU if the job has one, else of a core or,
// if the job is counted so, for an instruction.
func (b *Broker) cheapestFirst(o *env.Observation) (order []int, rates []float64) {
	r, byInstruction := &b.rankings[0], o.VM().Work() > 0 || o.Sites().InMIPS()
	byGPU := o.VM().Demand().GPU > 0
	if byGPU {
		r = &b.rankings[2]
	} else if byInstruction {
		r = &b.rankings[1]
	}
	if r.order != nil && r.changes == o.Sites().SignalChanges() {
		return r.order, r.rates
	}
	r.order, r.rates, r.changes = r.order[:0], r.rates[:0], o.Sites().SignalChanges()
	for site, h := range b.sites {
		rate := h.watts * b.signal(o, site, o.Now())
		if byGPU {
			rate = h.gpuWatts * b.signal(o, site, o.Now())
		} else if byInstruction {
			rate /= float64(h.mips)
		}
		// Rounding lets like sites tie whatever their number of hosts.
		r.order, r.rates = append(r.order, site), append(r.rates, float64(float32(rate)))
	}
	slices.SortStableFunc(r.order, func(x, y int) int { return cmp.Compare(r.rates[x], r.rates[y]) })
	return r.order, r.rates
}
