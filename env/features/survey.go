package features

import (
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// survey sums up a site from a look at each powered host. Stored models depend on its every rounding.
type survey struct {
	gap      float32 // how far the powered hosts' load is above their most efficient, as a share of it
	trend    float32 // the load against the usual
	rush     float32 // near 1 during a burst of arrivals
	sin, cos float32 // of the time of day

	opened, made, arrived time.Duration
	usual                 float32  // load over the last day
	newest                grid.Ref // the VM that rush has counted last

	load   float32 // at the last look
	seldom bool
	due    int // the hosts that the last look visited, less those that calls have paid for since
}

func newSurvey(now time.Duration) survey {
	return survey{opened: now, made: now, arrived: now, newest: -1}
}

// Survey lets the sets `energy` and `moves` follow a site's load through a decision for which they are not filled.
// With seldom, placements from now on look at the hosts only as often as takes the same time on any number of them.
func (s *Scene) Survey(o *env.Observation, seldom bool) {
	v := s.site(o)
	v.surveyed.seldom = seldom
	v.survey(o)
}

func (v *site) survey(o *env.Observation) {
	const hostsPerCall = 8
	s, now := &v.surveyed, o.Now()
	s.due -= hostsPerCall
	if s.due < 0 || !s.seldom || o.Kind() != env.Place {
		v.powered = v.powered[:0]
		var load, best float32
		for powered := range o.Powered() {
			h := v.host(powered)
			load, best = load+h.load()*h.kind.size, best+h.kind.best*h.kind.size
			v.powered = append(v.powered, h)
		}
		s.load, s.gap, s.due = load, load/(best+0.01)-1, len(v.powered)
	}

	load := s.load
	if now > s.made {
		passed := now - s.made
		s.usual += (load - s.usual) * float32(passed) / float32(passed+min((s.made-s.opened)/2, day))
		s.made = now
		s.sin, s.cos = timeOfDay(now)
	}
	s.trend = 4 * (load - s.usual) / (load + s.usual + 0.01)

	if o.Kind() == env.Place && !o.Migrating() && (o.VM().Ref() != s.newest || now != s.arrived) {
		s.rush /= 1 + float32(now-s.arrived)/float32(10*time.Minute)
		s.rush += (1 - s.rush) / 100
		s.newest, s.arrived = o.VM().Ref(), now
	}
}
