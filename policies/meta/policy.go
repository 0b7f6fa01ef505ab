package meta

import (
	"math"
	"slices"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/workload"
)

// Options are the settings of both policies.
type Options struct {
	// EnergyWeight is the hours of completion time that saving one kWh is worth.
	EnergyWeight float64 `yaml:"energy_weight" min:"0" max:"1e6"`
}

// Scheduler routes each job as it is submitted. To it, a job that is no application is one component.
type Scheduler struct {
	Options
	spreads bool
	links   Links
	sites   []site
	fastest int64   // MIPS of a core
	planned float64 // components so far
	typical float64 // their mean time
}

// Metascheduler returns the policy that gives each component its own best site.
func Metascheduler(o Options) *Scheduler { return &Scheduler{Options: o, spreads: true} }

// SingleSite returns the baseline, which keeps all components that are not pinned together at the site
// where they would finish soonest. It refuses an application that no one site can hold.
func SingleSite(o Options) *Scheduler { return &Scheduler{Options: o} }

// Clone returns an independent copy.
func (s *Scheduler) Clone() env.Policy {
	c := *s
	c.sites = slices.Clone(s.sites)
	for k := range c.sites {
		c.sites[k].sent = s.sites[k].sent.Clone()
	}
	return &c
}

// Needs asks for each job on arrival.
func (*Scheduler) Needs() env.Needs {
	return env.Needs{Kinds: env.Route, RouteOnArrival: true, Spreads: true}
}

// Act chooses a site for the job, or for each of its components.
func (s *Scheduler) Act(o *env.Observation) env.Action {
	if s.sites == nil {
		s.sites, s.fastest = describe(o)
		s.typical = unknownTime
	}
	app := o.VM().App()
	if app == nil {
		return env.Action{Candidate: s.routePlain(o)}
	}
	if s.links == nil {
		s.links = NewLinks(o.Sites().Path, len(s.sites))
	}
	p := s.problem(o, app)
	if p == nil {
		return env.Action{Candidate: env.Refuse}
	}
	sites := s.choose(o, p)
	if sites == nil {
		return env.Action{Candidate: env.Refuse}
	}
	later := make([]bool, len(sites))
	for _, children := range app.Children() {
		for _, child := range children {
			later[child] = true
		}
	}
	for i, k := range sites {
		s.remember(o, &app.Components[i], k, !later[i])
	}
	return env.Action{Sites: sites}
}

func (s *Scheduler) choose(o *env.Observation, p *Problem) []int {
	// Unlike components can waste room that Size does not show, so a site that seems to hold them may not.
	for tries := 0; s.spreads && tries < 8; tries++ {
		sites := p.solveOnShortlist()
		if o.Sites().CanSpread(o.VM(), sites) {
			return sites
		}
		if p.Size == nil {
			break
		}
		p.inflate(sites)
	}
	return p.OneSite(func(sites []int) bool { return o.Sites().CanSpread(o.VM(), sites) })
}

// inflate makes components count for more at the fullest of their sites, so that they no longer fit it.
func (p *Problem) inflate(sites []int) {
	s := newSchedule(p)
	s.set(sites)
	fullest := 0
	for site, taken := range s.taken {
		if s.components[site] > 1 && (s.components[fullest] < 2 || taken > s.taken[fullest]) {
			fullest = site
		}
	}
	for i := range p.Size {
		p.Size[i][fullest] = min(p.Size[i][fullest]*max(1/s.taken[fullest], 1)*1.01, 1)
	}
}

// unknownTime stands for the seconds that a job takes if it declares no work.
const unknownTime = 3600

// problem returns the problem of the open decision, or nil if a component can run nowhere.
func (s *Scheduler) problem(o *env.Observation, app *workload.App) *Problem {
	n, m := len(app.Components), len(s.sites)
	p := &Problem{Class: app.Class, Compute: table(n, m), Edges: app.Edges, Links: s.links, Size: table(n, m), Loads: make([]Load, m)}
	if s.EnergyWeight > 0 {
		p.Price = table(n, m)
	}
	for k := range s.sites {
		p.Loads[k] = s.sites[k].load(o, k, s.typical)
		for i := range app.Components {
			s.fillIn(o, p, &app.Components[i], i, k)
		}
		p.Compute[n-1][k] += o.Sites().ReturnTime(o.VM(), k, 1).Seconds()
	}
	if slices.ContainsFunc(p.Compute, func(times []float64) bool { return math.IsInf(slices.Min(times), 1) }) {
		return nil
	}
	if p.Class == workload.Pipeline {
		p.Size = nil
	}
	return p
}

// fillIn sets the problem's time, size and price for component i at site k.
func (s *Scheduler) fillIn(o *env.Observation, p *Problem, c *workload.Component, i, k int) {
	if c.Site != workload.Anywhere && c.Site != k || !o.Sites().CanHost(k, o.VM(), c.Demand) {
		p.Compute[i][k] = math.Inf(1)
		return
	}
	seconds, share, price := s.estimate(o, c, k)
	if p.Price != nil {
		p.Price[i][k] = price
	}
	p.Compute[i][k], p.Size[i][k] = seconds, share
	if p.Class.Staged() {
		p.Compute[i][k] += p.Loads[k].wait(share) // each stage waits by itself
	}
}

// estimate returns how long a component computes at a site, the share of the site that it takes, and its price.
func (s *Scheduler) estimate(o *env.Observation, c *workload.Component, k int) (seconds, share, price float64) {
	fit := s.sites[k].fit(c.Demand)
	seconds = computeTime(o, c, fit.mips) / c.Speedup(k)
	return seconds, fit.share, s.EnergyWeight * seconds * fit.watts / 1000
}

func computeTime(o *env.Observation, c *workload.Component, mips int64) float64 {
	if c.Work > 0 {
		return o.Sites().ComputeTime(c.Work, c.Demand.CPU, mips).Seconds()
	}
	return unknownTime
}

// remember notes a component's time and, if it goes to its site now, what the site's reports do not show yet.
func (s *Scheduler) remember(o *env.Observation, c *workload.Component, k int, now bool) {
	if now {
		s.sites[k].sent.Add(c.Demand, o.Now()+1)
	}
	if c.Work > 0 {
		seconds, _, _ := s.estimate(o, c, k)
		s.planned++
		s.typical += (seconds - s.typical) / s.planned
	}
}

func table(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}
