package heuristic

import (
	"math"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
)

// Lowest returns the policy that takes the candidate with the lowest score, or acts as first-fit if the
// score rules them all out.
func Lowest(score grid.Score) env.Policy {
	return newRanked(func() search { return grid.NewRanking(score).Best })
}

// search returns the best candidate for a VM, or -1. It may keep an index of the grid.
type search func(*grid.Pool, *env.VM) int

func searchWithFloor(floor *grid.Floor, score grid.Score) search {
	r := grid.NewRanking(score)
	r.Floor = floor
	return r.Best
}

// ranked places by a search, or else as first-fit does.
type ranked struct {
	best      search
	newSearch func() search
}

func newRanked(newSearch func() search) env.Policy { return &ranked{newSearch(), newSearch} }

func (r *ranked) Clone() env.Policy { return newRanked(r.newSearch) }

// eachPiece is the needs of a rule that chooses the host of every piece of a wide job itself.
var eachPiece = env.Needs{Kinds: env.Place, EachPiece: true}

func (*ranked) Needs() env.Needs { return eachPiece }

func (r *ranked) Act(o *env.Observation) env.Action {
	if c := r.best(o.Pool, o.VM()); c >= 0 {
		return env.Action{Candidate: c}
	}
	return FirstFit{PreferOn: true}.Act(o)
}

// BestFit takes the powered host left with the least sum of its free shares of CPU, of memory and, if it has any, of GPU.
func BestFit() env.Policy { return newRanked(func() search { return bySlack(1) }) }

// WorstFit takes the powered host left with the greatest such sum.
func WorstFit() env.Policy { return newRanked(func() search { return bySlack(-1) }) }

func bySlack(sign float64) search {
	order := grid.NewOrder(
		func(p *grid.Pool, vm *env.VM, c int) float64 { return slack(p.Host(c), p.Want(vm), sign) },
		func(p *grid.Pool, _ *env.VM, c int) float64 { return slack(p.Host(c), grid.Resources{}, sign) },
	)
	order.Floor = &grid.Floor{
		Of: func(p *grid.Pool, c int) [3]float64 {
			h := p.Host(c)
			return [3]float64{slack(h, grid.Resources{}, sign), -sign / float64(h.Limit().CPU), -sign / float64(h.Limit().Memory)}
		},
		Under: func(want grid.Resources, t *[3]float64) float64 {
			const rounding = 1e-12
			return t[0] + t[1]*float64(want.CPU) + t[2]*float64(want.Memory) - rounding
		},
	}
	return order.Best
}

// slack sums the two shares over a common denominator. Whole mebibytes and cores keep the products
// exact, so that equal sums tie whatever the hosts' sizes.
func slack(h *env.Host, taken grid.Resources, sign float64) float64 {
	if !h.On() {
		return math.Inf(1)
	}
	left, limit := h.Free().Minus(taken), h.Limit()
	cpu, memory := float64(limit.CPU), float64(limit.Memory)
	shares := (float64(float64(left.CPU)*memory) + float64(float64(left.Memory)*cpu)) / (cpu * memory)
	if limit.GPU > 0 {
		shares += float64(left.GPU) / float64(limit.GPU)
	}
	return sign * shares
}

// DotProduct takes the powered host with the greatest dot product of the VM's demand and the host's
// free resources, both as shares of the host.
func DotProduct() env.Policy { return newRanked(byDotProduct) }

func byDotProduct() search {
	const steps = 1e13
	floor := &grid.Floor{
		Of: func(p *grid.Pool, c int) [3]float64 {
			h := p.Host(c)
			if !h.On() {
				return [3]float64{math.Inf(1)}
			}
			free, limit := h.Free(), h.Limit()
			term := func(free, limit int64) float64 { return -float64(max(free, 0)) / (float64(limit) * float64(limit)) }
			return [3]float64{term(free.CPU, limit.CPU), term(free.Memory, limit.Memory), term(free.Network, limit.Network)}
		},
		Under: func(want grid.Resources, t *[3]float64) float64 {
			const rounding = 1 + 4e-15
			return tie((t[0]*float64(want.CPU)+t[1]*float64(want.Memory)+t[2]*float64(want.Network))*rounding, steps)
		},
	}
	return searchWithFloor(floor, func(p *grid.Pool, vm *env.VM, c int) float64 {
		h := p.Host(c)
		if !h.On() {
			return math.Inf(1)
		}
		want, free, limit := p.Want(vm), h.Free(), h.Limit()
		term := func(want, free, limit int64) float64 {
			return float64(want) * float64(free) / (float64(limit) * float64(limit))
		}
		return -tie(term(want.CPU, free.CPU, limit.CPU)+term(want.Memory, free.Memory, limit.Memory)+
			term(want.Network, free.Network, limit.Network)+term(want.GPU, free.GPU, max(limit.GPU, 1)), steps)
	})
}

// LeastPower takes the host whose draw rises least, waking included.
func LeastPower() env.Policy { return newRanked(byAddedWatts) }

func byAddedWatts() search {
	r := grid.NewRanking(func(p *grid.Pool, vm *env.VM, c int) float64 { return tie(p.AddedWatts(vm, p.Host(c)), 1e9) })
	r.ByCPU = true
	return ByAddedWatts(r)
}

// tie rounds a score to a number of steps, so that the host's number settles a tie and not the last bit.
func tie(score, steps float64) float64 { return math.RoundToEven(score * steps) }
