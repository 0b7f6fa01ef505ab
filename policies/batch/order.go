// Package batch holds the queue orders of batch schedulers. Each takes the admit decision, and picks the job with the
// least key. The environment does the backfilling: see package backfill.
package batch

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/power"
)

// Options are those of every order.
type Options struct {
	// Backfill says which jobs may pass one that has no room: with easy, those that do not delay it, in the
	// order's own; with sjbf, the same by their estimates; or none.
	Backfill string `yaml:"backfill" oneof:"easy sjbf none"`
}

// Defaults returns EASY backfilling.
func Defaults() Options { return Options{Backfill: "easy"} }

// job is what an order knows of one. Times are in seconds.
type job struct{ submit, wait, estimate, cores float64 }

// FCFS goes by the queue's own order, which is that of arrival.
func FCFS(o Options) env.Policy { return newOrder(o, nil) }

// SJF takes the shortest job first.
func SJF(o Options) env.Policy { return newOrder(o, func(j job) float64 { return j.estimate }) }

// SAF takes the job with the smallest area first (Carastan-Santos et al., CCGrid 2019).
func SAF(o Options) env.Policy {
	return newOrder(o, func(j job) float64 { return j.estimate * j.cores })
}

// F1 goes by the first of the functions that Carastan-Santos and de Camargo fitted to simulations (SC 2017).
func F1(o Options) env.Policy {
	return newOrder(o, func(j job) float64 {
		return float64(j.cores*math.Log10(j.estimate)) + float64(870*math.Log10(max(j.submit, 0.1)))
	})
}

// WFP3 favours wide jobs, and those that have waited long for their length (Tang et al., Cluster 2009).
func WFP3(o Options) env.Policy {
	return newOrder(o, func(j job) float64 {
		ratio := j.wait / j.estimate
		return -ratio * ratio * ratio * j.cores
	})
}

// UNICEP favours narrow jobs, and those that have waited long for their length (Tang et al., Cluster 2009).
// Their scheduler, Cobalt, calls it unicef.
func UNICEP(o Options) env.Policy {
	return newOrder(o, func(j job) float64 { return -j.wait / (log2(max(j.cores, 2)) * j.estimate) })
}

// wholeLogs spare UNICEP a third of its time on a long queue.
var wholeLogs = func() (logs [256]float64) {
	for i := range logs {
		logs[i] = math.Log2(float64(i))
	}
	return logs
}()

func log2(cores float64) float64 {
	if i := uint8(cores); float64(i) == cores {
		return wholeLogs[i]
	}
	return math.Log2(cores)
}

// order picks by a key. Of equals it takes the earlier in the queue.
type order struct {
	key           func(job) float64 // nil if all are equal
	rule          env.QueueRule
	shortestFirst bool // when it backfills
}

func newOrder(o Options, key func(job) float64) *order {
	rule := env.EASY
	if o.Backfill == "none" {
		rule = env.Strict
	}
	return &order{key, rule, o.Backfill == "sjbf"}
}

// Clone returns r, which never changes.
func (r *order) Clone() env.Policy { return r }

func (r *order) Needs() env.Needs { return env.Needs{Kinds: env.Admit, Queue: r.rule} }

func (r *order) Act(o *env.Observation) env.Action {
	best, byEstimate := o.FirstAllowed(), false
	if r.shortestFirst {
		_, byEstimate = o.Reservation()
	}
	if r.key == nil && !byEstimate || best >= o.QueueLen()-1 {
		return env.Action{Candidate: best}
	}
	core, now := o.Sites().CPUPerCore(), o.Now()
	keys := func(arrival, estimate time.Duration, demand grid.Resources) (first, second float64) {
		j := job{power.Seconds(arrival), power.Seconds(now - arrival), power.Seconds(max(estimate, 1)), o.BreadthOf(demand) / core}
		if byEstimate {
			first = j.estimate
		}
		if r.key != nil {
			second = r.key(j)
		}
		return first, second
	}
	if place, found := o.LeastAllowed(keys); found {
		return env.Action{Candidate: place}
	}
	keysOf := func(place int) (first, second float64) {
		vm := o.Queued(place)
		estimate, _ := o.Estimate(vm)
		return keys(vm.Arrival(), estimate, vm.Demand())
	}
	leastFirst, leastSecond := keysOf(best)
	for place := best + 1; place < o.QueueLen(); place++ {
		first, second := keysOf(place)
		if (first < leastFirst || first == leastFirst && second < leastSecond) && o.Allowed(place) {
			best, leastFirst, leastSecond = place, first, second
		}
	}
	return env.Action{Candidate: best}
}
