package broker

import (
	"cmp"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/policies/internal/inflight"
	"github.com/joulegym/joulegym/policies/internal/nearby"
)

// hardware sums up what a site has registered.
type hardware struct {
	hosts    int
	mips     int64   // of its mean core
	watts    float64 // for a core at full load, facility included
	gpuWatts float64 // likewise for a GPU, with its part of the host
}

func describe(o *env.Observation, site int) hardware {
	groups, _, pue := o.Sites().Description(site)
	var hosts int
	var cores, mips, watts, gpus, gpuWatts float64
	for i := range groups {
		g := &groups[i]
		n := float64(g.Count)
		hosts += g.Count
		cores, mips, watts = cores+n*g.Cores, mips+n*g.Cores*float64(g.MIPS), watts+n*g.Power.Curve.Watts(1, 1)
		if g.GPUs > 0 {
			gpus, gpuWatts = gpus+n*float64(g.GPUs), gpuWatts+n*new(g.Power.Level(g.Level)).Peak(g.GPUs)
		}
	}
	return hardware{hosts, int64(mips/cores + 0.5), watts * pue / cores, gpuWatts * pue / max(gpus, 1)}
}

// siteBroker is what one site's broker keeps.
type siteBroker struct {
	site    int
	nearest []int32          // all sites, its own first
	sent    []*inflight.Jobs // by site; nil until it sends one there
}

func (b *Broker) siteBroker(o *env.Observation) *siteBroker {
	if b.brokers == nil {
		b.brokers = make([]*siteBroker, o.Sites().Count())
		for site := range o.Sites().Count() {
			b.sites = append(b.sites, describe(o, site))
		}
	}
	here := o.Site()
	if b.brokers[here] == nil {
		// Counting from here makes the order of equally near sites differ between brokers.
		b.brokers[here] = &siteBroker{here, nearby.Sites(o, here), make([]*inflight.Jobs, o.Sites().Count())}
	}
	return b.brokers[here]
}

func (d *siteBroker) send(o *env.Observation, to int) {
	if to == d.site {
		return
	}
	if d.sent[to] == nil {
		d.sent[to] = &inflight.Jobs{}
	}
	shown := o.Now() + o.Sites().Path(d.site, to).Latency
	if o.Sites().ReportEvery() > 0 {
		shown++ // Within an instant, reports come before arrivals.
	}
	d.sent[to].Add(o.VM().Reserved(), shown)
}

// ahead returns what the jobs want that a site would serve before one that is sent now.
func (d *siteBroker) ahead(site int, r *sites.Report) grid.Resources {
	if d.sent[site] == nil {
		return r.Queued
	}
	return r.Queued.Plus(d.sent[site].Beyond(r))
}

func (d *siteBroker) clone() *siteBroker {
	c := &siteBroker{d.site, d.nearest, make([]*inflight.Jobs, len(d.sent))}
	for site, jobs := range d.sent {
		if jobs != nil {
			c.sent[site] = new(jobs.Clone())
		}
	}
	return c
}

// bid is what a broker expects of a site for a job, in seconds from now.
type bid struct {
	site  int
	wait  float64 // in its queue
	start float64 // its way there and its wait
	run   float64 // staging, computing and returning all of it; what is the same everywhere may be left out
}

func (b bid) end() float64 { return b.start + b.run }

// unknownRun stands for the run time of jobs at a site that has completed none.
const unknownRun = time.Hour

// Once a report has misled a job, its broker allows for other jobs like it getting to a site first.
const (
	rivals     = 2    // how many might
	lastRivals = 12   // the same, where the job could not be sent on again
	risk       = 0.25 // the chance that they do
)

// lastHop reports whether a job that a report has misled can be sent on only once more.
func lastHop(o *env.Observation) bool {
	return o.Sites().Hops(o.VM()) > 0 && o.Sites().Hops(o.VM())+1 >= o.Sites().Routing().MaxHops
}

func (b *Broker) bid(o *env.Observation, d *siteBroker, site int) bid {
	vm, r := o.VM(), o.Sites().Report(site)
	var compute time.Duration
	if vm.Work() > 0 {
		compute = max(o.Sites().ComputeTime(vm.Work(), vm.Demand().CPU, b.sites[site].mips), 1)
	} else if vm.Divisible() {
		compute = cmp.Or(o.Sites().Report(d.site).MeanRun, unknownRun)
	}
	x := bid{site: site, run: (o.Sites().StageTime(o.VM(), site, 1) + compute + o.Sites().ReturnTime(o.VM(), site, 1)).Seconds()}
	if site != d.site || o.QueueLen() > 0 || !o.HasRoom(vm) {
		ahead := d.ahead(site, r)
		short := ahead.Plus(vm.Reserved()).Minus(r.Free)
		if !r.Room.Covers(vm.Reserved()) && !vm.IsApp() && o.Sites().CanHost(site, o.VM(), vm.Reserved()) {
			short = short.Max(ahead.Plus(vm.Reserved())) // what is free is in pieces too small
		}
		due := short.ShareOf(r.Capacity)
		if o.Sites().Hops(vm) > 0 && site != d.site && o.Sites().ReportEvery() > 0 {
			others := float64(rivals)
			if lastHop(o) {
				others = lastRivals
			}
			due = max(due, risk*short.Plus(vm.Reserved().Scale(others)).ShareOf(r.Capacity))
		}
		// A site turns its capacity over once in a mean run time.
		x.wait = due * cmp.Or(r.MeanRun, compute, unknownRun).Seconds()
		if r.Capacity == (grid.Resources{}) {
			x.wait = units.Day.Seconds() // no host is working
		}
	}
	x.start = x.wait
	if site != d.site {
		x.start += o.Sites().Path(d.site, site).Latency.Seconds()
	}
	return x
}
