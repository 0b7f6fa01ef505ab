package gpus

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/gpu"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/power"
)

// Options sets PWR.
type Options struct {
	FGD float64 `yaml:"fgd" min:"0" max:"1"` // the weight of FGD's score, to a thousandth
}

// PWR takes the host and the GPU whose draw rises least. Mixed with FGD, its score is first spread from 0 to 100
// over the hosts that fit, and FGD picks the GPU.
func PWR(o Options) env.Policy { return &mixture{fgd: int(math.Round(1000 * o.FGD))} }

type mixture struct {
	fgd int // in thousandths

	descent           *descent
	cheapest, dearest *grid.Ranking
	mixed             map[span]*grid.Ranking
}

// span is the least and the most that a VM would add to the draw of a host.
type span struct{ least, most power.Nanowatts }

// mostSpans bounds the rankings that are kept. Stepped power has a few dozen spans, and a smooth curve has no end of them.
const mostSpans = 256

func (m *mixture) Clone() env.Policy { return &mixture{fgd: m.fgd} }

func (*mixture) Needs() env.Needs { return env.Needs{Kinds: env.Place, EachPiece: true} }

func added(p *grid.Pool, vm *env.VM, c int) power.Nanowatts {
	return power.FromWatts(p.AddedWatts(vm, p.Host(c)))
}

func (m *mixture) Act(o *env.Observation) env.Action {
	if m.mixed == nil {
		m.begin(o)
	}
	p, vm := o.Pool, o.VM()
	if m.fgd == 0 {
		c := m.cheapest.Best(p, vm)
		return env.Action{Candidate: c, GPUs: firstInUse(p.GPUs(p.Host(c)), p.Want(vm).GPU)}
	}
	var s span
	if m.fgd < 1000 {
		s = span{added(p, vm, m.cheapest.Best(p, vm)), added(p, vm, m.dearest.Best(p, vm))}
	}
	c := m.ranking(s).Best(p, vm)
	_, on := m.descent.rate(p, vm, c)
	return env.Action{Candidate: c, GPUs: on}
}

func (m *mixture) begin(o *env.Observation) {
	m.cheapest = grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 { return float64(added(p, vm, c)) })
	m.dearest = grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 { return -float64(added(p, vm, c)) })
	m.mixed = map[span]*grid.Ranking{}
	if m.fgd > 0 {
		m.descent = newDescent(o.Mix())
	}
}

// ranking returns that by the mixed score, for the VMs that have this span.
func (m *mixture) ranking(s span) *grid.Ranking {
	if m.mixed[s] != nil {
		return m.mixed[s]
	}
	if len(m.mixed) == mostSpans {
		clear(m.mixed)
	}
	m.mixed[s] = grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 {
		saving := 100
		if s.most > s.least {
			saving = int(100 * (s.most - added(p, vm, c)) / (s.most - s.least))
		}
		fgd, _ := m.descent.rate(p, vm, c)
		return -float64((1000-m.fgd)*saving + m.fgd*fgd)
	})
	return m.mixed[s]
}

// firstInUse returns the first GPU that is in use and has room for a share, which so adds no watts. If there is none,
// it leaves the choice open.
func firstInUse(gpus gpu.Devices, amount int64) gpu.Set {
	for _, way := range gpus.Ways(make([]gpu.Set, 0, 8), amount) {
		if way != 0 && gpus.Free()[way.First()] < gpu.Whole {
			return way
		}
	}
	return 0
}
