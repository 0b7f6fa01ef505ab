package consolidate

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/internal/plan"
)

// pool is the hosts of one pool, as the plan leaves them.
type pool struct {
	*grid.Pool
	*plan.Loads[slot]
	open     plan.Order // the hosts that are on or have VMs
	bestRate float64    // the least of any host
}

type slot struct {
	load
	capacity float64
	empty    bool
	gives    bool // VMs leave it in this review, so it takes none, and no move waits for another
	takes    bool

	host     *env.Host
	bestLoad float64 // the CPU in use at which it is most efficient
	bestRate float64 // its watts for each unit of CPU there
	ideal    float64 // idealAt its mean
}

func newPool(d *grid.Draft, p *grid.Pool) *pool {
	s := &pool{Pool: p, Loads: plan.NewLoads[slot](d, p), open: plan.NewOrder(p), bestRate: math.Inf(1)}
	for _, h := range p.Hosts() {
		capacity := float64(h.Capacity().CPU)
		share, watts := h.Group().Power.Curve.Best()
		*s.Of(h) = slot{host: h, capacity: capacity, bestLoad: share * capacity, bestRate: watts * h.PUE() / capacity}
		s.bestRate = min(s.bestRate, s.Of(h).bestRate)
	}
	return s
}

// list keeps a host among the open ones while it is on or has VMs. They are in falling order of number,
// as a new draft reports them, so that listing them all is quick.
func (s *pool) list(t *slot) {
	key := plan.Unlisted
	if t.host.On() || !t.empty {
		key = -float64(t.host.ID())
	}
	s.open.Set(t.host, key)
}

// opened yields the open hosts, none of which may be listed meanwhile.
func (s *pool) opened(yield func(*slot) bool) {
	for _, e := range s.open.All() {
		if !yield(s.At(e)) {
			return
		}
	}
}

func (t *slot) set(l load) { t.load, t.ideal = l, t.idealAt(l.mean) }

func (t *slot) wattsAt(cpu float64) float64 { return t.host.WattsAt(int64(max(cpu, 0))) * t.host.PUE() }

// idealAt returns what CPU costs on this host in the long run. Below its best load that is its best rate,
// since it will fill up or be emptied.
func (t *slot) idealAt(cpu float64) float64 {
	if cpu <= t.bestLoad {
		return t.bestRate * cpu
	}
	return t.wattsAt(cpu)
}

// price returns the watts that a host is charged for this much more CPU.
func (t *slot) price(cpu float64) float64 {
	if t.empty {
		return wakeAbove * t.bestRate * cpu
	}
	return t.idealAt(t.mean+cpu) - t.ideal - tightness*t.bestRate*cpu*min(t.mean, t.bestLoad)/t.capacity
}
