package features_test

import (
	"math"
	"testing"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

var allHosts = []int{0, 1, 2, 3}

// VM d takes 0.4 of a small host, which gives the factors of its columns.
const (
	scale = 1 / (0.4 + 0.05)
	sized = 0.4 * scale
	fixed = scale / 6
)

// When d comes, the load is 1.1 small hosts, and those that are on serve 2.8 at their best. It was 0.5 at 4 h, and
// 0.9 just before c, which moved the mean of an hour by 4/5 of the way, and that of a day, 2 hours old, by 4/6.
var (
	gap       = squash(4 * (1.1/2.81 - 1))
	rise      = squash(8 * (0.9 - 0.82) / 0.92)
	daily     = 0.5 + 0.4*4/6
	trend     = squash(2 * (0.9 - daily) / (daily + 0.1))
	sin, cos  = math.Sqrt(3) / 2, -0.5
	smallDear = smallWaste(2.0/3) / (2.0/3 + 0.001) // Typical VMs use up memory at a load of 2/3.
	largeDear = largeWaste(2.0/3) / (4.0/3 + 0.001)
)

// addedLater is what d adds to each host's waste at a horizon, times the chance that it runs then.
func addedLater(runs float64) []float64 {
	return times(scale*runs, smallWaste(0.5*runs+0.4)-smallWaste(0.5*runs), -0.24, -0.16, -0.24)
}

// emptied is the chance that each host has no VM left at a horizon, and loosely one over 1 plus its Hold.
func emptied(runs float64) []float64 { return []float64{1 - runs, 1, (1 - runs) * (1 - runs), 1} }
func loosely(runs float64) []float64 {
	return []float64{1 / (1 + hold(runs)), 1, 1 / (1 + 2*hold(runs)), 1}
}

var (
	loads    = []float64{0.5, 0, 0.3, 0}
	addedNow = times(scale, 0.2-0.12, 0.58-0.4, -0.16, -0.24) // Host 1 is off, so all of its 58 W are added.
	orders   = []float64{0, 1.0 / 21, 2.0 / 22, 3.0 / 23}
)

func TestDrawColumns(t *testing.T) {
	// d takes host 0 from 0.5 to 0.9, which is 0.2 past its best load.
	above, dearness := times(scale, 0.2, 0, 0, 0), times(sized, smallDear, smallDear, largeDear, smallDear)
	inWorld(t, "draw", placing(d)).want(t, allHosts, columns{
		"added_watts": addedNow, "added_watts_20m": addedLater(r20m), "added_watts_2h": addedLater(r2h), "added_watts_10h": addedLater(r10h),
		"near_best": times(scale, 0.3, 0, 0, 0), "above_best": above, "far_above_best": times(scale, 0.1, 0, 0, 0),
		"above_best_if_staying": times(r2h, above...), "above_best_by_rise": times(rise, above...), "above_best_by_gap": times(gap, above...),
		"load": times(sized, loads...), "load_squared": times(sized, 0.25, 0, 0.09, 0),
		"load_by_gap": times(sized*gap, loads...), "load_by_rise": times(sized*rise, loads...),
		"order": times(sized, orders...), "dearness": dearness, "dearness_if_staying": times(r2h, dearness...),
		"keeps_on_20m": times(fixed*r20m, emptied(r20m)...), "keeps_on_2h": times(fixed*r2h, emptied(r2h)...),
		"keeps_on_10h": times(fixed*r10h, emptied(r10h)...), "keeps_on_2d": times(fixed*r2d, emptied(r2d)...),
		"outstays_20m": times(sized*r20m, loosely(r20m)...), "outstays_2h": times(sized*r2h, loosely(r2h)...),
		"outstays_10h": times(sized*r10h, loosely(r10h)...), "outstays_2d": times(sized*r2d, loosely(r2d)...),
		"loosely_held_2h": times(sized, loosely(r2h)...), "loosely_held_2d": times(sized, loosely(r2d)...),
		"joins_load_2h": times(sized*r2h*r2h, loads...), "joins_load_2d": times(sized*r2d*r2d, loads...),
		"load_staying_2h": times(sized*r2h, loads...), "load_staying_10h": times(sized*r10h, loads...),
		"joins_burst": times(sized, 0, 0, 1, 0),
	})
}

func TestRoomColumns(t *testing.T) {
	// Free shares of CPU, memory and network, before and after: host 0 has 0.5, 0.8, 0.8 and 0.1, 0.5, 0.7; an
	// empty one 1, 1, 1 and 0.6, 0.7, 0.9; host 2 has 0.7, 0.5, 1 and 0.5, 0.35, 0.95.
	// Half of the typical VMs need two cores, which host 0 then lacks.
	c, jobs := world()
	jobs[b].Detail = &workload.Detail{Usage: []workload.Usage{{CPU: workload.Core}}} // It leaves 3 of its 4 cores unused.
	playUntil(t, "room", c, jobs, []int{0, 2, 2}, placing(d)).want(t, allHosts, columns{
		"cpu_left": times(sized, 0.1, 0.6, 0.5, 0.6), "memory_left": times(sized, 0.5, 0.7, 0.35, 0.7), "network_taken": times(sized, 0.3, 0.1, 0.05, 0.1),
		"fill": times(sized, 0.9, 0.4, 0.65, 0.4), "fill_squared": times(sized, 0.81, 0.16, 0.4225, 0.16), "snug": times(sized, 1.0/3, 1.0/13, 1.0/8, 1.0/13),
		"alignment":      times(scale, 0.4*0.5+0.3*0.8+0.1*0.8, 0.8, 0.2*0.7+0.15*0.5+0.05, 0.8),
		"skew_added":     times(scale, 0.4-0.3, 0.1, 0.15-0.2, 0.1),
		"stranded_added": times(scale, 0.5*(0.1+0.5)/2, 0, 0, 0), "share_taken": times(scale, 0.4, 0.4, 0.2, 0.4),
		"idle_share": times(sized, 0, 0, 0.15, 0), "few_residents": times(sized, 2.0/3, 1, 0.5, 1),
	})
}

func TestOpeningColumns(t *testing.T) {
	opens := func(value float64) []float64 { return times(value, 0, 1, 0, 1) }
	inWorld(t, "opening", placing(d)).want(t, allHosts, columns{
		"delay": times(fixed*squash(50.0/100), 0, 1, 0, 0), "wakes": times(fixed, 0, 1, 0, 0), "wakes_by_size": times(sized, 0, 1, 0, 0),
		"opens": opens(fixed), "opens_by_size": opens(sized), "opens_by_gap": opens(sized * gap), "opens_by_rise": opens(sized * rise),
		"opens_by_trend": opens(sized * trend), "opens_by_sin": opens(sized * sin), "opens_by_cos": opens(sized * cos),
		"opens_by_queued":   opens(sized * squash(4*0.9)), // d and e
		"opens_by_stay_20m": opens(sized * r20m), "opens_by_stay_2h": opens(sized * r2h), "opens_by_stay_10h": opens(sized * r10h),
		"opens_by_dearness": opens(sized * smallDear), "opens_by_share_of_load": opens(sized / (1 + 1.1)),
	})
}

func TestEnergyColumns(t *testing.T) {
	// Each arrival adds a hundredth of what rush lacks of 1, and 4 hours divide it by 25.
	arrive := func(rush float64) float64 { return rush + (1-rush)/100 }
	rush, gap, trend := arrive(arrive(arrive(arrive(0)/25)/25)), 1.1/2.81-1, 4*(1.1-daily)/(1.1+daily+0.01)
	wakes := func(value float64) []float64 { return times(value, 0, 1, 0, 0) }
	inWorld(t, "energy", placing(d)).want(t, allHosts, columns{
		"added_watts": addedNow, "added_watts_if_staying": times(r2h, addedNow...),
		"above_best": times(scale, 0.2, 0, 0, 0), "far_above_best": times(scale, 0.1, 0, 0, 0), "near_best": times(scale, 0.3, 0, 0, 0),
		"load": times(sized, loads...), "order": times(3*sized, orders...), "vacant": times(fixed/4, 0, 0, 0, 1),
		"few_residents":   times(24*sized, 1.0/9, 1.0/8, 1.0/10, 1.0/8),
		"loosely_held_2d": times(3*sized, loosely(r2d)...), "loosely_held_by_gap": times(12*sized*gap, loosely(r2d)...),
		"load_staying_10h": times(sized*r10h, 0.5/0.51, 0, 0.3/0.31, 0),
		"empties_2h":       times(sized, emptied(r2h)...), "empties_2d": times(3*sized, emptied(r2d)...),
		"added_watts_20m": addedLater(r20m), "added_watts_2h": addedLater(r2h), "added_watts_10h": addedLater(r10h),
		"keeps_on_10h": times(fixed*r10h, emptied(r10h)...), "keeps_on_2d": times(fixed*r2d, emptied(r2d)...),
		"outstays_10h": times(3*sized*r10h, loosely(r10h)...), "outstays_2d": times(3*sized*r2d, loosely(r2d)...),
		"joins_load_2d": times(3*sized*r2d*r2d, loads...), "passes_through_10h": times(sized*(1-r2h)*r10h, loads...),
		"wakes": wakes(fixed), "wakes_by_size": wakes(sized), "wakes_by_gap": wakes(8 * fixed * gap), "wakes_by_trend": wakes(fixed * trend),
		"wakes_by_rush": wakes(fixed * rush), "wakes_by_sin": wakes(fixed / 2 * sin), "wakes_by_cos": wakes(fixed / 2 * cos),
		"wakes_by_stay_2h": wakes(fixed * r2h), "wakes_by_stay_10h": wakes(fixed * r10h),
	})
}

// inNUMAWorld stops where a VM of 7 cores and 2 GiB is to be placed on three hosts of two nodes. A node has 10 cores
// and 10 GiB, and the profile's largest VM takes 0.8 of each. The nodes 0 and 1 hold (2, 3) and (1, 1), and node 2
// holds (3, 1). Host 2 is empty.
func inNUMAWorld(t *testing.T, name string) scene {
	c, _ := world()
	hosts := c.Grid.Sites[0].Hosts[1]
	hosts.Count, hosts.Nodes = 3, 2
	c = env.Config{Grid: setup.Grid{Sites: []setup.Site{{Hosts: []setup.HostGroup{hosts}}}}}
	jobs := []workload.Job{job(0, 0, size(2, 3, 0)), job(1, 0, size(1, 1, 0)), job(2, 0, size(3, 1, 0)), job(3, 1, size(7, 2, 0))}
	return playUntil(t, name, c, jobs, []int{0, 1, 2}, placing(3))
}

var someNodes = []int{0, 1, 3, 4}

func TestPackingColumns(t *testing.T) {
	// A node's fill is that of its fuller resource: 0.3 and 0.1 on host 0, and 0.3 and 0 on host 1. The room of a host
	// is that of its fuller node: 0.7 / 0.8 of the largest VM, or 1.25 if it is empty. Afterwards it is 0.125, 0.25, 0.375 and 0.375.
	fills, loads, lost := []float64{0.2, 0.2, 0.15, 0}, []float64{0.15, 0.15, 0.15, 0}, times(1/0.701, 0.6, 0.5, 0.4, 0.7)
	inNUMAWorld(t, "packing").want(t, someNodes, columns{
		"fill": fills, "fill_squared": {0.04, 0.04, 0.0225, 0}, "fill_by_size": times(math.Sqrt(0.701), fills...),
		"fullest_node": {0.9, 0.8, 0.7, 0.7}, "room_lost": lost, "room_lost_when_full": {0.3 * lost[0], 0.3 * lost[1], 0.3 * lost[2], 0},
		"node_lean": times(2, 0.1, -0.1, -0.15, 0), "skew_added": times(1/0.701, 0.4-0.1, 0.5, 0.5, 0.5), "unused": {0, 0, 0, 1},
		"blocks_largest": {0, 0, 0, 1}, "blocks_largest_20m": {0, 0, 0, r20m}, "blocks_half": {1, 1, 1, 1}, "blocks_quarter": {1, 0, 0, 0},
		"fill_10h": times(r10h, loads...), "joins_fill_2h": times(r2h*r2h, loads...), "joins_fill_10h": times(r10h*r10h, loads...),
	})
}

func TestMachineColumns(t *testing.T) {
	inWorld(t, "machine", placing(d)).want(t, allHosts, columns{
		"wake_delay": times(squash(50.0/100), 0, 1, 0, 0), "core_speed": times(squash(0.5), 1, 1, 1, 1),
		"host_size": {squash(1), squash(1), squash(2), squash(1)}, "network_left": {0.8, 1, 1, 1},
	})
}
