// Package broker is the grid broker of Alwada'n et al., "Enhanced Power Utilization for Grid Resource
// Providers" (2020). Each site has one, which sends every job submitted there to the site or sites that
// suit it best. It goes by what sites have registered and reported, and by the replica catalogue. The
// paper gives these parts and no formulas, so the estimates are ours.
package broker

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
)

// Options are a broker's settings. Patience, Defer and Gain serve the goals cost and carbon.
type Options struct {
	Goal     string         `yaml:"goal" oneof:"time cost carbon"`
	Shares   int            `yaml:"shares" min:"1" max:"1000"` // most sites for a divisible job
	Patience units.Duration `yaml:"patience"`                  // how much later a job may end at a cheaper site
	Defer    units.Ratio    `yaml:"defer" max:"1"`             // share of a job's slack that it may be held for a cheaper hour
	Gain     units.Ratio    `yaml:"gain" max:"1"`              // least saving that is worth holding it for
}

// Defaults returns the settings of the plain broker.
func Defaults() Options {
	return Options{Goal: "time", Shares: 4, Patience: units.Duration(5 * time.Minute), Defer: 0.9, Gain: 0.1}
}

// CarbonAware returns the settings of the broker that moves and defers jobs to emit less.
func CarbonAware() Options {
	o := Defaults()
	o.Goal = "carbon"
	return o
}

// Broker takes the route decisions of all sites.
type Broker struct {
	Options
	sites    []hardware
	brokers  []*siteBroker // by site
	rankings [3]ranking    // for jobs that take a given time, for those that have given work, and for those with a GPU
	planner  planner
	bids     []bid // scratch
	shares   []workload.Share
}

// New returns a broker.
func New(o Options) *Broker { return &Broker{Options: o} }

// Clone returns an independent copy.
func (b *Broker) Clone() env.Policy {
	c := &Broker{Options: b.Options, sites: b.sites, brokers: slices.Clone(b.brokers), planner: b.planner.clone()}
	for site, d := range c.brokers {
		if d != nil {
			c.brokers[site] = d.clone()
		}
	}
	return c
}

// Needs asks for each job on arrival, and again where a stale report has sent it to a full site.
func (*Broker) Needs() env.Needs {
	return env.Needs{Kinds: env.Route, RouteOnArrival: true, Reroutes: true}
}

// Suits requires the figures that its goal is counted in.
func (b *Broker) Suits(c *env.Config) error {
	switch site := &c.Grid.Sites[0]; {
	case b.Goal == "carbon" && !site.Carbon.Present():
		return errors.New("it needs the sites' carbon intensity, as in --set 'carbon=[a.csv, b.csv]'")
	case b.Goal == "cost" && !site.Price.Present():
		return errors.New("it needs the sites' price, as in --set 'price=[a.csv, b.csv]'")
	}
	return nil
}

// Hears asks for what its history needs, if it may hold jobs.
func (b *Broker) Hears() grid.EventKinds {
	if b.Goal == "time" || b.Defer == 0 {
		return 0
	}
	return grid.Events(grid.Arrived, grid.Started, grid.Ended, agent.HostFailed)
}

// Listen learns how long jobs run, and how long empty hosts stay on.
func (b *Broker) Listen(o *env.Observation, e *env.Event) {
	if b.Hears().Has(e.Kind) {
		b.planner.history.listen(o, e)
	}
}

// Act sends a job on, whole or in shares, or holds it.
func (b *Broker) Act(o *env.Observation) env.Action {
	d, vm := b.siteBroker(o), o.VM()
	divisible := vm.Divisible() && !vm.IsApp() && b.Shares > 1
	best := b.soonest(o, d, divisible)
	switch {
	case best.site < 0 && o.Allowed(o.Pass().Candidate):
		return o.Pass() // it would expire on the way to any site that can run it
	case best.site < 0:
		return env.Action{Candidate: env.Refuse}
	case b.Goal == "time" || lastHop(o):
		b.shares = append(b.shares[:0], workload.Share{Site: best.site, Fraction: 1})
		if divisible {
			b.splitForTime(o, best)
		}
	default:
		b.chooseCheapest(o, d, best, divisible)
		if best.wait == 0 && o.Allowed(o.Pass().Candidate) {
			if wait := b.holdFor(o, b.shares[0].Site); wait > 0 {
				return env.Action{Candidate: o.Pass().Candidate, Wait: wait}
			}
		}
	}
	for _, share := range b.shares {
		d.send(o, share.Site)
	}
	if len(b.shares) == 1 {
		return env.Action{Candidate: b.shares[0].Site}
	}
	return env.Action{Shares: b.shares}
}

// soonest returns the site where the whole job should end first, the nearest of equals. If all is set, it
// leaves every site's bid in b.bids.
func (b *Broker) soonest(o *env.Observation, d *siteBroker, all bool) bid {
	best := bid{site: -1, start: math.Inf(1)}
	b.bids = b.bids[:0]
	for _, site := range d.nearest {
		if !all && o.Sites().Path(d.site, int(site)).Latency.Seconds() >= best.end() {
			break
		}
		if offer := b.bid(o, d, int(site)); (all || offer.end() < best.end()) && o.Allowed(offer.site) {
			b.bids = append(b.bids, offer)
			if offer.end() < best.end() {
				best = offer
			}
		}
	}
	return best
}

// worthwhile is the share of the time that splitting must save, since each share takes a VM of its own.
const worthwhile = 0.05

// splitForTime gives the best sites shares that should end together, if that is sooner.
func (b *Broker) splitForTime(o *env.Observation, whole bid) {
	bids := slices.DeleteFunc(b.bids, func(x bid) bool { return !o.Sites().CanHost(x.site, o.VM(), o.VM().Demand()) })
	end, speed, head, taken := whole.end(), 0.0, 0.0, 0
	for ; taken < min(b.Shares, len(bids)); taken++ {
		// Shares (end - start) / run add up to 1 at end = (1 + sum of start / run) / sum of 1 / run.
		next, soonest := -1, math.Inf(1)
		for i, x := range bids[taken:] {
			if with := (1 + head + x.start/x.run) / (speed + 1/x.run); with < soonest {
				next, soonest = taken+i, with
			}
		}
		if taken > 0 && soonest > end*(1-worthwhile) {
			break
		}
		bids[taken], bids[next] = bids[next], bids[taken]
		end, speed, head = soonest, speed+1/bids[taken].run, head+bids[taken].start/bids[taken].run
	}
	if taken > 1 && end < whole.end() && !slices.ContainsFunc(bids[:taken], func(x bid) bool { return x.start >= end }) {
		b.shares = b.shares[:0]
		for _, x := range bids[:taken] {
			b.shares = append(b.shares, workload.Share{Site: x.site, Fraction: (end - x.start) / x.run})
		}
	}
}
