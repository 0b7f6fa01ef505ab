package features

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
)

const day = 24 * time.Hour

// The horizons of lifetime.Outlook, by the names that the columns use.
const (
	in20m = iota
	in2h
	in10h
	in2d
)

// site is the hosts of one site as the features see them.
type site struct {
	*Scene
	hosts           []host
	firstID         int
	reference       *kind // the most efficient
	perCPU, perWatt float32

	moves   []move
	flying  int           // so many of those were still under way
	checked time.Duration // at this time

	tide     tide
	surveyed survey
	powered  []*host  // as of the last survey
	sources  []source // scratch
}

// kind holds what the hosts of one group share.
type kind struct {
	perCPU     float32     // share of the host in one unit of CPU
	best, size float32     // its most efficient load, and its CPU in reference hosts
	excess     [12]float32 // its draw beyond the ideal, at each tenth of load
	perLimit   amounts     // share of what the whole host may promise, in one unit of each resource
	perNode    amounts     // likewise, of one NUMA node
	dearness   float32     // what its work costs beyond the ideal, when it is as full of typical VMs as pays
}

type host struct {
	*env.Host
	kind    *kind
	order   float32 // rises with its number
	shift   float32 // the load that the migrations under way will add
	joining int     // likewise, the VMs
}

// load returns the share of its CPU that is in use, with the migrations under way counted as done.
func (h *host) load() float32 {
	if !h.On() {
		return 0
	}
	return ramp(float32(h.Used())*h.kind.perCPU + h.shift)
}

// residents counts its VMs likewise.
func (h *host) residents() int { return h.Residents() + h.joining }

func newSite(o *env.Observation, scene *Scene) *site {
	hosts := o.Hosts()
	v := &site{Scene: scene, hosts: make([]host, len(hosts)), firstID: hosts[0].ID(), tide: newTide(o.Now()), surveyed: newSurvey(o.Now())}
	kinds, leastPerCPU := map[*setup.HostGroup]*kind{}, math.Inf(1)
	var k *kind
	for i := range hosts {
		h := hosts[i]
		if i == 0 || h.Group() != hosts[i-1].Group() {
			k = kinds[h.Group()]
		}
		if k == nil {
			best, watts := h.Group().Power.Curve.Best()
			cpu := float64(h.Capacity().CPU)
			k = &kind{perCPU: float32(1 / cpu), best: float32(best), perLimit: inverse(h.Limit()), perNode: inverse(h.NodeLimit())}
			kinds[h.Group()] = k
			if watts/cpu < leastPerCPU {
				leastPerCPU, v.reference, v.perCPU, v.perWatt = watts/cpu, k, k.perCPU, float32(1/max(watts, 1))
			}
		}
		v.hosts[i] = host{Host: h, kind: k, order: float32(i) / float32(i+20)}
	}
	for group, k := range kinds {
		k.size = v.perCPU / k.perCPU
		for i := range k.excess {
			tenths := min(i, 10)
			k.excess[i] = float32(group.Power.Curve[tenths])*v.perWatt - k.size*float32(tenths)/10
		}
		load := lesser(k.best, k.reach(scene.profile.Typical))
		k.dearness = k.excessAt(load) / (load*k.size + 1e-3)
	}
	return v
}

// reach returns the load at which VMs of the typical sizes would use up one of a host's resources.
func (k *kind) reach(typical []grid.Resources) float32 {
	var perCPU float32
	for _, size := range typical {
		perCPU += k.perLimit.of(size).most() / float32(max(size.CPU, 1)) / float32(len(typical))
	}
	return k.perCPU / (perCPU + 1e-12)
}

// excessAt returns the watts that a powered host wastes at a load.
func (k *kind) excessAt(load float32) float32 {
	tenths := load * 10
	if tenths >= 10 {
		return k.excess[10]
	}
	i := int(tenths)
	return k.excess[i] + (k.excess[i+1]-k.excess[i])*(tenths-float32(i))
}

func (v *site) host(h *env.Host) *host { return &v.hosts[h.ID()-v.firstID] }

// update brings the forecasts up to the open decision, and forgets the migrations that have landed.
func (v *site) update(o *env.Observation) {
	v.lives.Advance(o.Now())
	if v.hosts[0].Host != o.Host(0) { // it is a copy, in a copy of the grid
		for i, h := range o.Hosts() {
			v.hosts[i].Host = h
		}
	}
	if v.checked != o.Now() { // A move that has not landed at once lands in a later instant.
		v.flying, v.checked = 0, o.Now()
	}
	if v.flying == len(v.moves) {
		return
	}
	v.flying += len(slices.DeleteFunc(v.moves[v.flying:], func(m move) bool {
		for vm := range o.Residents(v.hosts[m.from].Host) {
			if vm.Ref() == m.vm && vm.Moving() {
				return false
			}
		}
		v.apply(m, -1)
		return true
	}))
	v.moves = v.moves[:v.flying]
}

// timeOfDay returns the sine and cosine of the hand of a 24-hour clock.
func timeOfDay(now time.Duration) (float32, float32) {
	sin, cos := math.Sincos(2 * math.Pi * float64(now%day) / float64(day))
	return float32(sin), float32(cos)
}

// ramp is max(x, 0), without the care for NaN that makes the built-in slow.
func ramp(x float32) float32 {
	return math.Float32frombits(math.Float32bits(x) &^ uint32(int32(math.Float32bits(x))>>31))
}

func flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// squash keeps small values, and brings large ones within (-1, 1).
func squash(x float32) float32 { return x / (1 + ramp(x) + ramp(-x)) }
