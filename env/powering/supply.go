package powering

import (
	"math"
	"time"

	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/internal/index"
	"github.com/joulegym/joulegym/power"
)

// Supply is the room that a pool has awake. Room is counted in hosts. Each adds the square of the least share
// that it has free of any resource, since few jobs fit a small gap.
type Supply struct {
	Hosts, Empty int // that are on or waking, and those of them that have no VM
	Roomy        int // those that have half of each resource free
	room         int64
}

const roomSteps = 1 << 16 // so that sums of room are exact

// Room returns the room on the hosts that are on or waking.
func (s Supply) Room() float64 { return float64(s.room) / roomSteps }

func supplyOf(h *grid.Host) (s Supply) {
	if h.On() {
		free := max(1-h.Limit().Minus(h.Free()).ShareOf(h.Limit()), 0)
		s.Hosts, s.room = 1, int64(free*free*roomSteps)
		if free >= 0.5 {
			s.Roomy = 1
		}
	}
	if h.On() && h.Empty() {
		s.Empty = 1
	}
	return s
}

// fadeTimes are the time constants of the recent and the usual rate of arrival.
var fadeTimes = [2]time.Duration{90 * time.Second, 10 * time.Minute}

type poolState struct {
	Supply
	groups []int     // the first host of each; never changed
	empty  index.Set // the hosts that are on and have no VM

	arrived            [2]float64 // hosts' worth of jobs, the older ones faded by each of fadeTimes
	began, lastArrival time.Duration

	// These serve planned power.
	kinds   []kind        // never changed
	expired []int         // the hosts whose timeout has passed, the oldest first; some have had a job since
	planned uint64        // the pool's count of changes when it was last planned for
	alarm   time.Duration // when it must be again, even without a change
}

func (p *poolState) faded(now time.Duration, i int) float64 {
	return p.arrived[i] * math.Exp(float64(p.lastArrival-now)/float64(fadeTimes[i]))
}

func (p *poolState) arrive(now time.Duration, size float64) {
	p.arrived, p.lastArrival = [2]float64{p.faded(now, 0) + size, p.faded(now, 1) + size}, now
}

// survey brings up to date what is known of a site's pool, from the hosts that have changed.
func (s *State) survey(site int) *poolState {
	p := s.pool(site)
	s.draft.Begin(s.g.Pool(site))
	for h := range s.draft.Changed() {
		own, is := &s.hosts[h.ID()], supplyOf(h)
		p.Hosts += is.Hosts - own.counted.Hosts
		p.Empty += is.Empty - own.counted.Empty
		p.Roomy += is.Roomy - own.counted.Roomy
		p.room += is.room - own.counted.room
		own.counted = is
		p.empty.Put(h.ID(), isEmpty(h))
		if len(s.g.GroupOf(h).Power.Levels) > 0 && h.On() && own.askedAt != h.Used() {
			s.loaded.Push(h.ID())
		}
	}
	return p
}

// Supply returns the room that the pool has awake.
func (q *Question) Supply() Supply { return q.state.survey(q.Host().Site()).Supply }

// Demand returns how fast jobs that found no idle VM have lately joined the pool's queue, in hosts' worth a second:
// over about the last 90 s, and the last 10 minutes.
func (q *Question) Demand() (recent, usual float64) {
	p, now := q.state.pool(q.Host().Site()), q.state.g.Clock.Now
	rate := func(i int) float64 { // over the time that there has been, where that is shorter
		return p.faded(now, i) / min(max(now-p.began, fadeTimes[0]), fadeTimes[i]).Seconds()
	}
	return rate(0), rate(1)
}

// WakeTime returns how long a host takes to wake from a state in which it rests.
func WakeTime(h *grid.Host, from power.State) time.Duration {
	return h.Group().Power.Rest(from).Wake.Time
}

// Shares returns the share of the host that is held for jobs, and that with its idle VMs too. Each is of the
// resource that is most taken.
func (q *Question) Shares() (busy, taken float64) {
	h := q.Host()
	all := h.Limit().Minus(h.Free())
	jobs := all.Minus(q.state.g.Pool(h.Site()).IdleRoom(h))
	return jobs.ShareOf(h.Limit()), all.ShareOf(h.Limit())
}
