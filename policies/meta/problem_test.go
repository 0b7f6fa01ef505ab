package meta

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
)

var classes = []struct {
	name     string
	class    workload.Class
	replicas bool
}{{"pipeline", workload.Pipeline, false}, {"concurrent", workload.Concurrent, false},
	{"overlap", workload.Overlapped, false}, {"parallel", workload.Concurrent, true}, {"workflow", workload.Graph, false}}

// draw makes a case with site speeds in [1, 10], work in [10, 100] times a factor in [0.5, 1.5] for each
// site, bandwidth in [1, 10] or 100 within a site, and data in [1, 30] along a chain. Components that run
// together share their site's speed, and each other pair has an edge with probability 0.3. A workflow has only those.
func draw(r *rand.Rand, class workload.Class, replicas bool, n, m int) *Problem {
	const unit = 1e6 // bytes
	uniform := func(low, high float64) float64 { return low + (high-low)*r.Float64() }
	var links []setup.Link
	speeds := make([]float64, m)
	for a := range m {
		speeds[a] = uniform(1, 10)
		links = append(links, setup.Link{A: a, B: a, Path: setup.Path{Bandwidth: 100 * 8 * unit}})
		for b := range a {
			links = append(links, setup.Link{A: a, B: b, Path: setup.Path{Bandwidth: uniform(1, 10) * 8 * unit}})
		}
	}
	network, _ := setup.NewNetwork(m, links)
	p := &Problem{Class: class, Compute: table(n, m), Links: NewLinks(network.Path, m), Share: true}
	for i := range n {
		work := uniform(10, 100)
		for k := range m {
			p.Compute[i][k] = work * uniform(0.5, 1.5) / speeds[k]
		}
		if replicas {
			p.Compute[i] = p.Compute[0]
		}
		for j := range i {
			if j == i-1 && class != workload.Graph || class != workload.Pipeline && r.Float64() < 0.3 {
				p.Edges = append(p.Edges, workload.Edge{From: j, To: i, Bytes: int64(uniform(1, 30) * unit)})
			}
		}
	}
	return p
}

// optimum tries every assignment, with the models written out apart from the code under test.
func optimum(p *Problem) float64 {
	n, m := len(p.Compute), len(p.Links)
	least, sites := math.Inf(1), make([]int, n)
	for carry := 0; carry < n; {
		var communicate, guests, ends [8]float64
		for _, e := range p.Edges {
			t := float64(e.Bytes) * p.Links[sites[e.From]][sites[e.To]].byte
			if communicate[e.From] += t; !p.Class.Staged() {
				communicate[e.To] += t
			}
		}
		for _, site := range sites {
			guests[site]++
		}
		cost := 0.0
		for i, site := range sites {
			switch compute := p.Compute[i][site]; p.Class {
			case workload.Pipeline:
				cost += compute + communicate[i]
			case workload.Graph:
				for _, e := range p.Edges {
					if e.To == i {
						ends[i] = max(ends[i], ends[e.From])
					}
				}
				ends[i] += compute + communicate[i]
				cost = max(cost, ends[i])
			case workload.Concurrent:
				cost = max(cost, compute*guests[site]+communicate[i])
			default:
				cost = max(cost, compute*guests[site], communicate[i])
			}
		}
		least = min(least, cost)
		for carry = 0; carry < n; carry++ {
			if sites[carry] = (sites[carry] + 1) % m; sites[carry] > 0 {
				break
			}
		}
	}
	return least
}

func TestHeuristicIsNearTheOptimumAndSolveReachesIt(t *testing.T) {
	const cases = 1000
	for seed, c := range classes {
		t.Run(c.name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 6))
			var mean, worst float64
			for range cases {
				p := draw(r, c.class, c.replicas, 6, 5)
				best := optimum(p)
				excess := p.Cost(p.Search())/best - 1
				mean, worst = mean+excess/cases, max(worst, excess)
				if solved := p.Cost(p.Solve()); math.Abs(solved/best-1) > 1e-8 || excess < -1e-8 {
					t.Fatalf("the optimum is %g, but Solve gives %g and Search %g more", best, solved, excess)
				}
			}
			t.Logf("the heuristic is %.2f%% above the optimum on average, and %.1f%% at worst", 100*mean, 100*worst)
			if mean > 0.02 || worst > 0.25 {
				t.Fail()
			}
		})
	}
}

// twoSites are joined at 1 MB/s with 1 s of latency, and traffic within a site is free.
func twoSites(class workload.Class) *Problem {
	network, _ := setup.NewNetwork(2, []setup.Link{{A: 0, B: 1, Path: setup.Path{Latency: time.Second, Bandwidth: 8e6}}})
	return &Problem{Class: class, Links: NewLinks(network.Path, 2), Compute: [][]float64{{10, 40}, {50, 20}},
		Edges: []workload.Edge{{From: 0, To: 1, Messages: 2, Bytes: 13e6}}}
}

func TestModelsByHand(t *testing.T) {
	// Apart, the edge takes 2 × 1 s + 13 MB at 1 MB/s = 15 s.
	for class, want := range map[workload.Class]float64{workload.Pipeline: 10 + 15 + 20, workload.Concurrent: 20 + 15, workload.Overlapped: 20} {
		p := twoSites(class)
		if sites := p.Solve(); !slices.Equal(sites, []int{0, 1}) || math.Abs(p.Cost(sites)-want) > 1e-9 {
			t.Errorf("class %d: %v costs %g, want [0 1] at %g", class, sites, p.Cost(sites), want)
		}
	}
}

func TestLoadPinsAndPriceChangeTheChoice(t *testing.T) {
	idle := Load{Free: 1, Working: 1}
	for name, c := range map[string]struct {
		change func(*Problem)
		sites  []int
		cost   float64
	}{
		"pinned": {func(p *Problem) { p.Compute[0][0] = math.Inf(1) }, []int{1, 1}, 40},
		"priced": {func(p *Problem) { p.Price = [][]float64{{0, 9}, {0, 16}} }, []int{0, 0}, 50}, // against 35 + 16
		// Site 1 would start a component after (0.1 + 1.5 × (0.5 - 0.1 + 0.09)) × 100 s, so apart they take 83.5 + 35 s.
		"busy": {func(p *Problem) { p.Loads[1] = Load{Free: 0.1, Working: 1, Drain: 100} }, []int{0, 0}, 50},
		"busy, and the other too small": {func(p *Problem) {
			p.Loads[1], p.Size[0][0] = Load{Free: 0.1, Working: 1, Drain: 100}, 0.6
		}, []int{0, 1}, 118.5},
	} {
		p := twoSites(workload.Concurrent)
		p.Size, p.Loads = [][]float64{{0.5, 0.5}, {0.5, 0.5}}, []Load{idle, idle}
		c.change(p)
		if sites := p.Solve(); !slices.Equal(sites, c.sites) || math.Abs(p.Cost(sites)-c.cost) > 1e-9 {
			t.Errorf("%s: %v costs %g, want %v at %g", name, sites, p.Cost(sites), c.sites, c.cost)
		}
	}
}

func TestLargeCasesBeatPlainGreedyAndOneSite(t *testing.T) {
	for _, c := range classes {
		p := draw(rand.New(rand.NewPCG(1, 2)), c.class, c.replicas, 50, 100)
		greedy := newSchedule(p)
		greedy.build(greedy.order[0], greedy.choices[greedy.order[0]][0])
		solved, plain, one := p.Cost(p.Solve()), greedy.score().cost, p.Cost(p.OneSite(nil))
		// So dense a workflow sends so much that one site is best.
		if t.Logf("%s: %.1f against %.1f and %.1f", c.name, solved, plain, one); solved >= plain || solved > one || solved == one && c.class != workload.Graph {
			t.Fail()
		}
	}
}

func TestAShortlistCostsLittle(t *testing.T) {
	for _, c := range classes {
		r, excess := rand.New(rand.NewPCG(3, 4)), 0.0
		const cases = 10
		for range cases {
			p := draw(r, c.class, c.replicas, 8, 40)
			excess += (p.Cost(p.solveOnShortlist())/p.Cost(p.Solve()) - 1) / cases
		}
		if t.Logf("%s: %.1f%% longer", c.name, 100*excess); excess > 0.1 {
			t.Fail()
		}
	}
}

func BenchmarkPlan50ComponentsOn100Sites(b *testing.B) {
	for _, c := range classes {
		p := draw(rand.New(rand.NewPCG(1, 2)), c.class, c.replicas, 50, 100)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				p.Solve()
			}
		})
	}
}
