package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/joulegym/joulegym/internal/suggest"
	"github.com/joulegym/joulegym/internal/units"
)

// The limits on one application, with its replicas counted.
const (
	MaxComponents = 1_000
	MaxEdges      = 100_000
)

// Applications generates jobs of several components. Learners know each by its place in the list.
type Applications []Application

// Application describes an App, and when it is submitted.
type Application struct {
	Name    string `yaml:"name,omitempty"`
	Class   string `yaml:"class" oneof:"concurrent parallel pipeline workflow"`
	Overlap bool   `yaml:"overlap,omitempty"` // components communicate while they compute

	At      []units.Duration `yaml:"at,omitempty"`
	PerHour float64          `yaml:"per_hour,omitempty" above:"0"`
	Origin  string           `yaml:"origin,omitempty"` // any site, if left out

	Components []Part         `yaml:"components" required:"true"`
	Edges      []Flow         `yaml:"edges,omitempty"`
	Duration   units.Duration `yaml:"duration,omitempty"` // of the computing of components without work
	Output     units.Bytes    `yaml:"output,omitempty"`
	Spread     float64        `yaml:"spread,omitempty" min:"0" max:"3"` // standard deviation of the logarithm of a run's length
}

// Part describes a Component, or several like ones.
type Part struct {
	Name     string `yaml:"name,omitempty"`
	Size     `yaml:",inline"`
	Work     float64            `yaml:"work,omitempty" above:"0" max:"1e15"` // million instructions, for each replica
	Replicas int                `yaml:"replicas" min:"1" max:"1000"`
	Site     string             `yaml:"site,omitempty"`
	Speedup  map[string]float64 `yaml:"speedup,omitempty"` // by site

	DependsOn []string `yaml:"depends_on,omitempty"` // in a workflow; it is an edge without data from each
}

// Flow describes the Edge from each replica of one Part to each of another, or those among its own.
type Flow struct {
	From     string      `yaml:"from" required:"true"`
	To       string      `yaml:"to" required:"true"`
	Data     units.Bytes `yaml:"data" max:"1000TB"`
	Messages int64       `yaml:"messages" min:"0" max:"1e12"`
	Among    string      `yaml:"among,omitempty" oneof:"ring all"`
}

// SetDefaults sets the concurrent class.
func (a *Application) SetDefaults() { *a = Application{Class: "concurrent"} }

// SetDefaults sets one replica.
func (p *Part) SetDefaults() { *p = Part{Replicas: 1} }

// SetDefaults sends all data as one message.
func (f *Flow) SetDefaults() { *f = Flow{Messages: 1} }

// Check requires a size, and speed-ups that are not absurd.
func (p *Part) Check() error {
	for _, site := range slices.Sorted(maps.Keys(p.Speedup)) {
		if s := p.Speedup[site]; s < 1e-3 || s > 1e6 {
			return fmt.Errorf("the speedup at %s must be from 0.001 to 1e6, not %g", site, s)
		}
	}
	if p.GPUs > 0 {
		return errors.New("a component cannot have gpus, since the room for an application's gang is reckoned without them; give GPU jobs as tasks, or as a workflow in a trace")
	}
	return p.Size.Check()
}

// Check requires arrivals, a length for each component, and a shape that suits the class.
func (a *Application) Check() error {
	count, named := 0, map[string]bool{}
	for _, p := range a.Components {
		switch count += p.Replicas; {
		case p.Name != "" && named[p.Name]:
			return fmt.Errorf("two components are named %q", p.Name)
		case p.Work == 0 && a.Duration == 0:
			return errors.New("give each component its work, in million instructions, or the application a duration")
		case p.Replicas > 1 && a.Class == "pipeline":
			return errors.New("the stages of a pipeline have no replicas")
		}
		named[p.Name] = true
	}
	switch {
	case count == 0:
		return errors.New("give at least one component")
	case count > MaxComponents:
		return fmt.Errorf("%d components, replicas included, are past the limit of %d", count, MaxComponents)
	case a.Class == "parallel" && count == len(a.Components):
		return errors.New("a parallel application needs a component with replicas, as in replicas: 8")
	case (a.Class == "pipeline" || a.Class == "workflow") && a.Overlap:
		return fmt.Errorf("the stages of a %s cannot overlap", a.Class)
	case len(a.At) == 0 && a.PerHour == 0:
		return errors.New("say when it is submitted, as in at: [0s, 2h] or per_hour: 3")
	}
	_, _, err := a.layOut()
	return err
}

// NamedSites yields each site that the application names, with its dotted key.
func (a *Application) NamedSites(yield func(key, site string) bool) {
	more := a.Origin == "" || yield("origin", a.Origin)
	for i, p := range a.Components {
		more = more && (p.Site == "" || yield(fmt.Sprint("components.", i, ".site"), p.Site))
		for _, site := range slices.Sorted(maps.Keys(p.Speedup)) {
			more = more && yield(fmt.Sprint("components.", i, ".speedup"), site)
		}
	}
}

// job returns the application's job of median length, without its arrival.
func (a *Application) job(sites []string) (Job, error) {
	for _, site := range a.NamedSites {
		if !slices.Contains(sites, site) {
			return Job{}, suggest.Unknown("site", site, sites)
		}
	}
	order, edges, err := a.layOut()
	app := &App{Name: a.Name, Edges: edges}
	switch {
	case a.Class == "pipeline":
		app.Class = Pipeline
	case a.Class == "workflow":
		app.Class = Graph
	case a.Overlap:
		app.Class = Overlapped
	}
	job := Job{Duration: time.Duration(a.Duration), Detail: &Detail{App: app, Output: int64(a.Output)}}
	for _, part := range order {
		p := &a.Components[part]
		c := Component{Demand: p.Resources(), Work: p.Work, Site: Anywhere}
		for i, site := range sites {
			if site == p.Site {
				c.Site = i
			}
			if len(p.Speedup) > 0 {
				c.Speedups = append(c.Speedups, cmp.Or(p.Speedup[site], 1))
			}
		}
		for range p.Replicas {
			app.Components, job.Demand = append(app.Components, c), job.Demand.Plus(c.Demand)
		}
	}
	return job, err
}

// submit returns a run of the application, with its work and traffic stretched alike.
func (a *Application) submit(r *rand.Rand, job Job, at time.Duration, sites []string) Job {
	job.Arrival, job.Origin = at, int32(slices.Index(sites, a.Origin))
	if a.Origin == "" {
		job.Origin = int32(r.IntN(len(sites)))
	}
	if job.Detail.App.Class.Staged() { // each run is a workflow of its own, with a makespan
		detail := *job.Detail
		detail.Stage, job.Detail = &Stage{Workflow: &Workflow{Name: a.Name, Jobs: 1}, Jobs: 1}, &detail
	}
	if a.Spread == 0 {
		return job
	}
	length := min(math.Exp(a.Spread*r.NormFloat64()), 1000)
	detail, app := *job.Detail, *job.Detail.App
	app.Components, app.Edges = slices.Clone(app.Components), slices.Clone(app.Edges)
	for i := range app.Components {
		app.Components[i].Work *= length
	}
	for i, e := range app.Edges {
		app.Edges[i].Bytes, app.Edges[i].Messages = int64(float64(e.Bytes)*length), int64(math.Ceil(float64(e.Messages)*length))
	}
	job.Duration, job.Detail, detail.App = units.Seconds(job.Duration.Seconds()*length), &detail, &app
	return job
}

// Generate submits each application at its listed times, and as a Poisson process at its rate.
func (all Applications) Generate(r *rand.Rand, until time.Duration, sites []string) (*Workload, error) {
	w, medians, upTo := &Workload{}, make([]Job, len(all)), make([]float64, len(all))
	if len(all) == 0 {
		return nil, errors.New("give at least one application")
	}
	var rate, room float64 // jobs a second; components and edges in all
	for i := range all {
		a := &all[i]
		job, err := a.job(sites)
		if err != nil {
			return nil, err
		}
		for j, p := range a.Components {
			if i+j > 0 && w.InMIPS != (p.MIPS > 0) {
				return nil, errors.New("give all components in cores, or all in mips")
			}
			w.InMIPS = p.MIPS > 0
		}
		job.Detail.Type, rate = i, rate+a.PerHour/3600
		medians[i], upTo[i] = job, rate
		room += (float64(len(a.At)) + a.PerHour*until.Hours()) * float64(len(job.Detail.App.Components)+len(job.Detail.App.Edges))
	}
	if room > MaxJobs {
		return nil, fmt.Errorf("that is about %.3g components and edges, past the limit of %d", room, MaxJobs)
	}
	for i := range all {
		for _, at := range all[i].At {
			if job := all[i].submit(r, medians[i], time.Duration(at), sites); job.Arrival < until {
				w.Jobs = append(w.Jobs, job)
			}
		}
	}
	for at := r.ExpFloat64() / rate; at < until.Seconds(); at += r.ExpFloat64() / rate {
		i, _ := slices.BinarySearch(upTo, (1-r.Float64())*rate)
		w.Jobs = append(w.Jobs, all[i].submit(r, medians[i], units.Seconds(at).Truncate(time.Millisecond), sites))
	}
	slices.SortStableFunc(w.Jobs, func(a, b Job) int { return cmp.Compare(a.Arrival, b.Arrival) })
	for i := range w.Jobs {
		w.Jobs[i].ID = int64(i)
	}
	return w, nil
}
