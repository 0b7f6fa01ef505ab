// Package saving holds the rules that take the power decision: timeouts, spare room, and the governors of levels.
package saving

import (
	"cmp"
	"errors"
	"math"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/internal/units"
)

// Timeout stops what has been idle for a time. Where it is given none, it does as the scenario's agent would.
type Timeout struct {
	After     *units.Timer `yaml:"after"`
	HostAfter *units.Timer `yaml:"host_after"` // if not the same
}

// Needs returns the power decision, without reviews.
func (Timeout) Needs() env.Needs { return env.Needs{Kinds: env.Power, NoPowerReviews: true} }

// Clone returns t, which has no state.
func (t Timeout) Clone() env.Policy { return t }

// Act sets the time of each stop.
func (t Timeout) Act(o *env.Observation) env.Action {
	switch topic, host := o.Power().Topic, cmp.Or(t.HostAfter, t.After); {
	case topic == powering.IdleVM && t.After != nil:
		return stopAfter(o, time.Duration(*t.After))
	case topic == powering.EmptyHost && host != nil:
		return stopAfter(o, time.Duration(*host))
	}
	return o.Pass()
}

func stopAfter(o *env.Observation, d time.Duration) env.Action {
	return env.Action{Candidate: o.Power().Stop(d), Wait: d}
}

// Governor sets the levels of hosts as Linux's governors of processor frequency do, and leaves what is idle to
// the scenario's rule. A host whose load is above Up runs at full speed. Any other takes the level whose speed is
// nearest to a share of the way from its slowest to its fastest, which may rise with its load.
type Governor struct {
	Up          units.Ratio `yaml:"up" min:"0" max:"1"`
	base, slope float64     // That share is base + slope × load.
}

// Performance always runs at full speed.
func Performance() Governor { return Governor{base: 1} }

// Powersave always runs at the slowest level.
func Powersave() Governor { return Governor{Up: units.Ratio(math.Inf(1))} }

// OnDemand runs at a speed in proportion to the load, as od_update does in Linux's cpufreq_ondemand.c.
func OnDemand() Governor { return Governor{Up: 0.8, slope: 1} }

// Needs returns the power decision, without reviews.
func (Governor) Needs() env.Needs { return Timeout{}.Needs() }

// Suits refuses a grid that has no levels to set.
func (Governor) Suits(c *env.Config) error {
	for _, site := range c.Grid.Sites {
		for i := range site.Hosts {
			if len(site.Hosts[i].Power.Levels) > 0 {
				return nil
			}
		}
	}
	return errors.New("no host has levels for it to set")
}

// Act sets a level.
func (g Governor) Act(o *env.Observation) env.Action {
	q := o.Power()
	if q.Topic != powering.Level {
		return o.Pass()
	}
	load, model, best := q.Host().Load(), &q.Host().Group().Power, 0
	if model.Levels[0].Cap { // the load that a cap bears on is that of the GPUs
		load = 1 - float64(q.Host().Free().GPU)/float64(q.Host().Limit().GPU)
	}
	slowest := model.Levels[len(model.Levels)-1].Speed
	wanted := slowest + (g.base+g.slope*load)*(1-slowest)
	for i := 1; load <= float64(g.Up) && i <= len(model.Levels); i++ {
		if math.Abs(model.Level(i).Speed-wanted) < math.Abs(model.Level(best).Speed-wanted) {
			best = i
		}
	}
	return env.Action{Candidate: q.SetLevel(best)}
}
