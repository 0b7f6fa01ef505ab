package scorer

import (
	"math"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/policies/lifetime"
)

const day = 24 * time.Hour

// view is one site as the features see it. CPU is counted in hosts of its most efficient kind, and
// watts in what one such host's worth of work costs at best, so that no feature has a unit.
type view struct {
	lives   *lifetime.Tracker
	largest grid.Resources

	hosts           []host
	kinds           []*kind
	powered         []*host
	sources         []*host
	perCPU, perWatt float32
	*memory
}

// memory is what a view carries from one decision to the next. The rest of it can be built anew.
type memory struct {
	moves   []move
	pending []pending // by host

	opened, surveyed, arrived, reviewed time.Duration
	usual                               float32 // load over the last day
	situation
}

// pending is what the moves under way will add to a host.
type pending struct {
	load      float32
	residents int
}

func (m *memory) clone() *memory {
	c := *m
	c.moves, c.pending = slices.Clone(m.moves), slices.Clone(m.pending)
	return &c
}

// situation sums up the whole site at a decision.
type situation struct {
	gap      float32 // how far the powered hosts' load is above their most efficient, as a share of it
	trend    float32 // the load against the usual
	rush     float32 // near 1 during a burst of arrivals
	sin, cos float32 // of the time of day
}

// kind holds what like hosts share.
type kind struct {
	perCPU     float32     // share of the host in one unit of CPU
	best, size float32     // its most efficient load, and its CPU in reference hosts
	excess     [12]float32 // its draw beyond the ideal, at each tenth of load
	shares     shares
	first      int // candidate
	emptySeen  bool
}

type host struct {
	*env.Host
	kind  *kind
	order float32 // rises with its number

	load      float32 // with the migrations under way counted as done, as are the residents
	residents int
}

type move struct {
	vm       grid.Ref
	from, to int // among the view's hosts
	cpu      float32
}

func newView(o *env.Observation, lives *lifetime.Tracker, largest grid.Resources, m *memory) *view {
	hosts := o.Hosts()
	v := &view{lives: lives, largest: largest, hosts: make([]host, len(hosts)), memory: m}
	leastPerCPU := math.Inf(1)
	for i := range hosts {
		h := hosts[i]
		if i == 0 || h.Group() != hosts[i-1].Group() {
			best, watts := h.Group().Power.Curve.Best()
			cpu := float64(h.Capacity().CPU)
			v.kinds = append(v.kinds, &kind{perCPU: float32(1 / cpu), best: float32(best), shares: sharesOf(h), first: h.Candidate()})
			if watts/cpu < leastPerCPU {
				leastPerCPU, v.perCPU, v.perWatt = watts/cpu, float32(1/cpu), float32(1/max(watts, 1))
			}
		}
		v.hosts[i] = host{Host: h, kind: v.kinds[len(v.kinds)-1], order: float32(i) / float32(i+20)}
	}
	for _, k := range v.kinds {
		k.size = v.perCPU / k.perCPU
		curve := &o.Host(k.first).Group().Power.Curve
		for i := range k.excess {
			tenths := min(i, 10)
			k.excess[i] = float32(curve[tenths])*v.perWatt - k.size*float32(tenths)/10
		}
	}
	return v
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

func (v *view) index(h *env.Host) int { return h.ID() - v.hosts[0].ID() }

func (v *view) host(h *env.Host) *host { return &v.hosts[v.index(h)] }

// survey brings the view up to the open decision.
func (v *view) survey(o *env.Observation) {
	v.lives.Advance(o.Now())
	v.moves = slices.DeleteFunc(v.moves, func(m move) bool {
		for vm := range o.Residents(v.hosts[m.from].Host) {
			if vm.Ref() == m.vm && vm.Moving() {
				return false
			}
		}
		v.apply(m, -1)
		return true
	})
	v.powered = v.powered[:0]
	var load, best float32
	for powered := range o.Powered() {
		h, soon := v.host(powered), v.pending[v.index(powered)]
		h.load, h.residents = ramp(float32(h.Used())*h.kind.perCPU+soon.load), h.Residents()+soon.residents
		load, best = load+h.load*h.kind.size, best+h.kind.best*h.kind.size
		v.powered = append(v.powered, h)
	}
	v.gap = load/(best+0.01) - 1

	if now := o.Now(); now > v.surveyed {
		passed := now - v.surveyed
		v.usual += (load - v.usual) * float32(passed) / float32(passed+min((v.surveyed-v.opened)/2, day))
		sin, cos := math.Sincos(2 * math.Pi * float64(now%day) / float64(day))
		v.surveyed, v.sin, v.cos = now, float32(sin), float32(cos)
	}
	v.trend = 4 * (load - v.usual) / (load + v.usual + 0.01)
}

// noteArrival follows the pace of new VMs over about ten minutes.
func (v *view) noteArrival(now time.Duration) {
	v.rush /= 1 + float32(now-v.arrived)/float32(10*time.Minute)
	v.rush += (1 - v.rush) / 100
	v.arrived = now
}

// noteMove counts a migration as done from when it is chosen, so that the next choice builds on it.
func (v *view) noteMove(vm *env.VM, from, to *env.Host) {
	m := move{vm.Ref(), v.index(from), v.index(to), float32(vm.Used())}
	v.apply(m, 1)
	v.moves = append(v.moves, m)
	v.lives.Move(vm, to)
}

func (v *view) apply(m move, sign int) {
	cpu, from, to := float32(sign)*m.cpu, &v.pending[m.from], &v.pending[m.to]
	from.load, from.residents = from.load-cpu*v.hosts[m.from].kind.perCPU, from.residents-sign
	to.load, to.residents = to.load+cpu*v.hosts[m.to].kind.perCPU, to.residents+sign
}

// option is a place for a VM.
type option struct {
	candidate int
	host      *host
}

// options appends the places worth scoring for a VM: every one in use that it fits, and of the
// empty hosts of each kind, which are all alike, the first that is on and the first that is not.
func (v *view) options(o *env.Observation, vm *env.VM, options []option) []option {
	for _, k := range v.kinds {
		k.emptySeen = false
	}
	for _, h := range v.powered {
		empty := h.Empty()
		for c := h.Candidate(); c < h.Candidate()+h.Nodes() && !(empty && h.kind.emptySeen); c++ {
			if o.Fits(vm, c) {
				options = append(options, option{c, h})
				h.kind.emptySeen = h.kind.emptySeen || empty
			}
		}
	}
	last := -1
	for _, k := range v.kinds {
		if k.first <= last {
			continue
		}
		if last = o.NextFit(vm, k.first, grid.UnpoweredHosts); last < 0 {
			break
		}
		h := v.host(o.Host(last))
		h.load, h.residents = 0, 0
		options = append(options, option{last, h})
	}
	return options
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
