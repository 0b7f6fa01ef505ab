package meta

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/policies/heuristic"
)

// forecaster notes what the model predicts for the sites that its scheduler chooses.
type forecaster struct {
	*Scheduler
	predicted float64
	spread    bool
}

func (f *forecaster) Act(o *env.Observation) env.Action {
	a := f.Scheduler.Act(o)
	f.sites, _ = describe(o) // as they were before this job was sent
	f.predicted, f.spread = f.problem(o, o.VM().App()).Cost(a.Sites), a.Sites[0] != a.Sites[len(a.Sites)-1]
	return a
}

func TestAnIdleGridTakesAsLongAsTheModelSays(t *testing.T) {
	const sites, components = 4, 5
	r := rand.New(rand.NewPCG(6, 2))
	for _, c := range classes {
		spread := 0
		for range 100 {
			config := env.Config{Default: func() env.Policy { return heuristic.FirstFit{} }}
			var links []setup.Link
			for a := range sites {
				hosts := setup.HostGroup{Count: 2 * components, Cores: 4, MIPS: 1000 + r.Int64N(3000)}
				config.Grid.Sites = append(config.Grid.Sites, setup.Site{Hosts: []setup.HostGroup{hosts}})
				for b := range a + 1 {
					links = append(links, setup.Link{A: a, B: b, Path: setup.Path{Latency: time.Duration(r.IntN(5e7)), Bandwidth: 1e7 + 1e8*r.Float64()}})
				}
			}
			config.Grid.Network, _ = setup.NewNetwork(sites, links)
			app := &workload.App{Class: c.class, Edges: draw(r, c.class, false, components, 1).Edges}
			for i := range components {
				part := workload.Component{Demand: workload.Resources{CPU: 1000 + r.Int64N(3000)}, Work: 1e4 + 1e5*r.Float64()}
				if c.replicas && i > 0 {
					part = app.Components[0]
				}
				part.Site = max(workload.Anywhere, r.IntN(3*sites)-2*sites)
				app.Components = append(app.Components, part)
			}
			for i := range app.Edges {
				app.Edges[i].Messages = r.Int64N(100)
			}
			e, f := env.New(config), &forecaster{Scheduler: Metascheduler(Options{})}
			jobs := &workload.Workload{Jobs: []workload.Job{{Detail: &workload.Detail{App: app}}}}
			if err := e.Play(f, env.Episode{Workload: jobs, To: workload.Forever}); err != nil {
				t.Fatal(err)
			}
			if took := *e.Summary().TurnaroundMeanS; math.Abs(took-f.predicted) > 1e-6 {
				t.Fatalf("%s: it took %.9f s, and the model says %.9f s", c.name, took, f.predicted)
			}
			if f.spread {
				spread++
			}
		}
		if spread < 20 {
			t.Errorf("%s: only %d cases span sites", c.name, spread)
		}
	}
}
