package features_test

import (
	"math"
	"slices"
	"testing"

	"github.com/joulegym/joulegym/env"
)

// atReview stops the world at its review, where the candidates are e and a on host 0, c and b on host 2, and d.
func atReview(t *testing.T, name string) scene {
	return inWorld(t, name, func(*env.Observation) bool { return true })
}

// movesColumns are for three moves: e from host 0, which is full, to host 1, which is off; a from there to host 3,
// which has d; and d, which is alone, to host 2.
func movesColumns() columns {
	const unit = 6.5
	added := times(unit, smallWaste(0.5), smallWaste(0.9)-smallWaste(0.4), -0.16)
	wastes := times(unit, 0.3, 0.3, 0.18)
	saves := []float64{unit*(0.3-0.12) - added[0], unit*(0.3-0.12) - added[1], wastes[2] - added[2]}
	later := times(unit*r10h,
		smallWaste(r10h)-smallWaste(0.5*r10h)-smallWaste(0.5)+smallWaste(0),
		smallWaste(r10h)-smallWaste(0.5*r10h)-smallWaste(0.4*r10h+0.5)+smallWaste(0.4*r10h),
		smallWaste(0.4*r10h)-smallWaste(0)+0.16)
	// Emptying host 0 would take two such moves. Only host 3 is below its best load.
	half := 0.501 / 1.001
	drains, underused := []float64{wastes[0] - added[0]/half, wastes[1] - added[1]/half, wastes[2] - added[2]}, []float64{0, 0, wastes[2]}
	perVM := []float64{drains[0] / 2, drains[1] / 2, drains[2]}
	// The load is 2, and was 0.9 at 8 h. The day's mean then stood as for placing, and is now 4 hours old.
	usual := daily + (2-daily)/5
	return columns{
		"moves": {1, 1, 1}, "cost": times(3*(1<<30)/1e6/1200/100, 1, 2, 3), "size": {math.Sqrt(2.5), math.Sqrt(2.5), math.Sqrt(2)},
		"budget_left": times(5.0/25-0.5, 1, 1, 1), "budget_nearly_spent": times(0.5-5.0/8, 1, 1, 1),
		"saves_2h": times(r2h, saves...), "saves_10h": times(r10h, saves...), "saves_later": later,
		"underused_per_vm_2h": times(r2h, underused...), "underused_loosely_held": times(r10h/(1+hold(r10h)), underused...),
		"underused_by_share_2h": times(r2h, underused...),
		"drains_per_vm_20m":     times(r20m, perVM...), "drains_per_vm_2h": times(r2h, perVM...),
		"drains_per_stayer":   times(r10h, drains[0]/(1+r2h), drains[1]/(1+r2h), drains[2]),
		"drains_by_share_10h": times(r10h, drains[0]*half, drains[1]*half, drains[2]),
		"source_empties_2h":   times(r2h, 1-r2h, 1-r2h, 1), "target_empties_10h": times(r2h, 1, 1-r10h, (1-r10h)*(1-r10h)),
		"moves_by_sin": times(math.Sqrt(0.5)/3, 1, 1, 1), "moves_by_cos": times(-math.Sqrt(0.5)/3, 1, 1, 1),
		"moves_by_trend": times(4*(2-usual)/(2+usual+0.01)/3, 1, 1, 1),
	}
}

var threeMoves = []int{0, 1, 4}

func sendAround(o *env.Observation) int { return []int{a: 3, b: 1, vmC: 1, d: 2, e: 1}[o.VM().JobID()] }

func TestMovesColumns(t *testing.T) {
	s := atReview(t, "moves")
	s.Destination = sendAround
	s.want(t, threeMoves, movesColumns())
}

func TestRepackingColumns(t *testing.T) {
	// The source's fill falls from 1 to 0.5, twice, and from 0.4 to 0. The target's rises from 0 to 0.5, from 0.4
	// to 0.9, and from 0.5 to 0.65. Host 0 strands 0.7 of its memory from all VMs, and host 3, with a, 0.1 of its
	// CPU and 0.5 of its memory from half of them.
	s, want, root := atReview(t, "repacking"), movesColumns(), math.Sqrt
	s.Destination = sendAround
	for name, values := range (columns{
		"saves_now": {0.18 - 0.12, 0.18 - 0.02, 0.18 + 0.16}, "empties_source": {0, 0, 1}, "opens_target": {1, 0, 0},
		"concentrates":    {0.25 - 1 + 0.25, 0.25 - 1 + 0.81 - 0.16, -0.16 + 0.4225 - 0.25},
		"lightens_source": {1 - 2*root(0.5), 1 - root(0.5) + root(0.4) - root(0.9), root(0.4) + root(0.5) - root(0.65)},
		"source_fill":     {1, 1, 0.4}, "target_fill": {0.5, 0.9, 0.65}, "target_snug": {1.0 / 11, 1.0 / 3, 1.0 / 8},
		"stranded_added": {-0.35, -0.35 + 0.15, 0}, "relieves": {0.1, 0.1, 0}, "source_above_best": {0.3, 0.3, 0}, "target_above_best": {0, 0.2, 0},
	}) {
		want[name] = values
	}
	s.want(t, threeMoves, want)
}

func TestTheDefaultDestinationDrawsLeast(t *testing.T) {
	// d adds 24 W to host 2, and 58 W to host 1.
	s := atReview(t, "moves")
	byDefault := s.rows()[4]
	if s.Destination = sendAround; !slices.Equal(byDefault, s.rows()[4]) {
		t.Errorf("the row of d is %v, and %v if it goes to host 2", byDefault, s.rows()[4])
	}
}

func TestWaitingColumns(t *testing.T) {
	// d and e wait, and 11 of the 50 cores are taken.
	s := inWorld(t, "waiting", func(o *env.Observation) bool { return o.Queued(0).JobID() == d })
	s.want(t, []int{0, 1, 2}, columns{
		"starts": {1, 1, 0}, "overtakes": {0, 0.5, 0}, "share": {0.4, 0.5, 0}, "stays_20m": {r20m, r20m, 0}, "stays_2h": {r2h, r2h, 0},
		"share_staying_2h": times(r2h, 0.4, 0.5, 0), "share_by_scarcity": times(11.0/50, 0.4, 0.5, 0), "starts_by_queue": times(squash(0.2), 1, 1, 0),
	})
}
