package saving

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/powering"
	"github.com/joulegym/joulegym/internal/units"
)

// Spare keeps room awake for the jobs that arrive while a host wakes, and stops other empty hosts at once. It keeps an idle VM
// the longer, the fuller its host is of busy ones: so under-filled hosts drain, and full ones draw the new jobs.
type Spare struct {
	// Margin is the room that is kept, as a share of what arrives while a host wakes.
	Margin float64 `yaml:"margin" min:"0" max:"1000"`
	// Keep is the time for an idle VM, which is multiplied by the square of the share that busy VMs hold.
	Keep units.Duration `yaml:"keep"`
}

// SpareDefaults returns the options that did best on generated days that no figure is measured on.
func SpareDefaults() Spare { return Spare{Margin: 0.25, Keep: units.Duration(20 * time.Minute)} }

// Needs returns the power decision.
func (Spare) Needs() env.Needs { return env.Needs{Kinds: env.Power} }

// Act answers each topic but the level.
func (s Spare) Act(o *env.Observation) env.Action {
	q := o.Power()
	if q.Topic == powering.Level {
		return o.Pass()
	}
	if q.Topic == powering.IdleVM {
		busy, _ := q.Shares()
		return s.keep(o, busy)
	}
	_, usual := q.Demand()
	// The surplus is counted in hosts. One is stopped or woken only where that brings it nearer to zero.
	surplus := q.Supply().Room() - s.Margin*usual*powering.WakeTime(q.Host(), q.Rest()).Seconds()
	if surplus >= 0.5 && o.Allowed(q.Stop(0)) {
		return stopAfter(o, 0)
	}
	if q.Topic == powering.EmptyHost {
		return stopAfter(o, time.Duration(units.Never)) // a review stops it when it is no longer wanted
	}
	for c := q.Wake(0); surplus < -0.5 && c < q.SetLevel(0); c++ {
		if o.Allowed(c) {
			return env.Action{Candidate: c}
		}
	}
	return o.Pass()
}

func (s Spare) keep(o *env.Observation, busy float64) env.Action {
	return stopAfter(o, units.Seconds(time.Duration(s.Keep).Seconds()*busy*busy))
}
