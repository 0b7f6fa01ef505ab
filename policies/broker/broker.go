// Package broker sends each job, as it is submitted, to the site that suits it best.
package broker

import (
	"math"

	"github.com/joulegym/joulegym/env"
)

// Broker sends a job to the site that reports the least backlog, and of equals to the nearest.
type Broker struct{}

// Options are a broker's settings.
type Options struct{}

// Defaults returns the settings of the plain broker.
func Defaults() Options { return Options{} }

// New returns a broker.
func New(Options) Broker { return Broker{} }

// Needs asks for each job on arrival.
func (Broker) Needs() env.Needs { return env.Needs{Kinds: env.Route, RouteOnArrival: true} }

// Act chooses a site.
func (Broker) Act(o *env.Observation) env.Action {
	best, least := env.Refuse, math.Inf(1)
	for site := range o.Sites() {
		if !o.Allowed(site) {
			continue
		}
		r := o.Report(site)
		short := r.Queued.CPU + o.VM().Demand().CPU - r.Free.CPU
		delay := 3600*float64(max(short, 0))/float64(max(r.Capacity.CPU, 1)) + o.Network().Path(o.Site().ID(), site).Latency.Seconds()
		if delay < least || delay == least && site == o.Site().ID() {
			best, least = site, delay
		}
	}
	return env.Action{Candidate: best}
}
