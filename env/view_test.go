package env_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/joulegym/joulegym/agents/recovery"
	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/setup"
	"github.com/joulegym/joulegym/env/sites"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/internal/units"
	"github.com/joulegym/joulegym/power"
)

// endings is the jobs of which any VM has ended.
type endings map[int64]bool

func (ended endings) Listen(_ *env.Observation, e *env.Event) {
	if e.Kind == grid.Ended {
		ended[e.VM.JobID()] = true
	}
}

// otherFuture returns a world that is the same up to a time, but in which all that comes later differs.
func otherFuture(c env.Config, episode env.Episode, now time.Duration, ended endings) (env.Config, env.Episode) {
	later := func(at time.Duration) time.Duration {
		if at > now {
			return at + 17*sec
		}
		return at
	}
	jobs := slices.Clone(episode.Workload.Jobs)
	for i := range jobs {
		job, d := &jobs[i], *jobs[i].Details()
		d.Usage, d.Resizes = slices.Clone(d.Usage), slices.Clone(d.Resizes)
		for j := range d.Usage {
			if job.Arrival+d.Usage[j].After > now {
				d.Usage[j].CPU = 700
			}
		}
		for j := range d.Resizes {
			if job.Arrival+d.Resizes[j].After > now {
				d.Resizes[j].Demand.CPU = 700
			}
		}
		if job.Arrival = later(job.Arrival); job.Detail != nil {
			job.Detail = &d
		}
		if !ended[job.ID] {
			job.Duration *= 3
		}
	}
	episode.Workload = &workload.Workload{Jobs: jobs}
	c.Grid.Faults.Outages, c.Grid.Sites = slices.Clone(c.Grid.Faults.Outages), slices.Clone(c.Grid.Sites)
	for i, o := range c.Grid.Faults.Outages {
		c.Grid.Faults.Outages[i].At, c.Grid.Faults.Outages[i].For = later(o.At), later(o.At+o.For)-later(o.At)
	}
	for _, s := range []*power.Signal{&c.Grid.Sites[0].Carbon, &c.Grid.Sites[0].Price} {
		s.Times, s.Values = slices.Clone(s.Times), slices.Clone(s.Values)
		for i, at := range s.Times {
			if at > now {
				s.Times[i], s.Values[i] = later(at), 9*s.Values[i]
			}
		}
	}
	return c, episode
}

// imaginedAt plays some steps, and returns the time, the jobs that have ended, and all that an imagined run then shows.
func imaginedAt(t *testing.T, c env.Config, episode env.Episode, steps int) (now time.Duration, ended endings, shown []float64) {
	e, ended := env.New(c), endings{}
	e.Control(shuffler{}.Needs(), ended)
	o, err := e.ResetTo(episode)
	for ; err == nil && steps > 0; steps-- {
		_, err = e.Step(shuffler{}.Act(o))
	}
	if err != nil {
		t.Fatal(err)
	}
	imagined := o.Imagine(func(vm *env.VM) time.Duration { return time.Duration(20+vm.JobID()) * sec }, []workload.Job{vmJob(o.Now()+30*sec, 40*sec, 3, 1)})
	for view := imagined.Observation(); !imagined.Done(); {
		carbon, price := view.Sites().Signals(0, view.Now()+hour)
		result, err := imagined.Step(shuffler{}.Act(view))
		if err != nil {
			t.Fatal(err)
		}
		shown = append(shown, view.Now().Seconds(), result.Reward, imagined.Return(), imagined.Progress(), carbon, price)
	}
	for _, window := range imagined.Windows() {
		shown = append(shown, window.EnergyKWh, window.Reward, *window.WorkDoneCoreH, window.LostWorkS)
	}
	return o.Now(), ended, shown
}

func TestNoChangeToTheFutureChangesAnImaginedRun(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 18))
		c, episode := anyWorld(r)
		c.Objective, c.Grid.Faults, episode.Cuts = oneOf(r, env.Objectives()...), setup.Faults{}, []time.Duration{60 * sec}
		c.Agents = append(idleAfter(20*sec), &recovery.Monitor{ReportEvery: units.Duration(10 * sec), Misses: 1, Resume: new(true)})
		site := &c.Grid.Sites[0]
		site.Carbon.End, site.Price.End = workload.Forever, workload.Forever
		for i := range 12 {
			at := time.Duration(i) * 33 * sec
			c.Grid.Faults.Outages = append(c.Grid.Faults.Outages, setup.Outage{At: at + sec/2, For: 9 * sec, Host: r.IntN(5)})
			for _, s := range []*power.Signal{&site.Carbon, &site.Price} {
				s.Times, s.Values = append(s.Times, at), append(s.Values, 100+100*r.Float64())
			}
		}
		for i, job := range episode.Workload.Jobs {
			if job.Detail == nil {
				part := workload.Component{Demand: job.Demand, Site: workload.Anywhere}
				episode.Workload.Jobs[i].Detail = oneOf(r, nil, &workload.Detail{App: &workload.App{
					Class: oneOf(r, workload.Concurrent, workload.Pipeline), Components: []workload.Component{part, part}}})
			}
		}
		steps := r.IntN(50)
		now, ended, want := imaginedAt(t, c, episode, steps)
		c, episode = otherFuture(c, episode, now, ended)
		_, _, got := imaginedAt(t, c, episode, steps)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(math.Abs(b), 0.01) }) {
			t.Errorf("seed %d: the %s run that is imagined at %v depends on the real future", seed, c.Objective.Name, now)
		}
	}
}

// scribbler overwrites all that the view hands it, before and after each decision and at each event.
type scribbler struct{ steady }

func (s scribbler) Act(o *env.Observation) env.Action {
	scribble(o)
	defer scribble(o)
	return s.steady.Act(o)
}

func (scribbler) Listen(o *env.Observation, e *env.Event) {
	scribble(o)
	*e = env.Event{}
}

func scribble(o *env.Observation) {
	hosts := o.Hosts()
	slices.Reverse(hosts)
	for i, h := range hosts {
		*h.Group(), hosts[i] = setup.HostGroup{MIPS: 1}, nil
	}
	clear(o.Mask(nil))
	view := o.Sites()
	for site := range view.Count() {
		groups, tags, _ := view.Description(site)
		clear(groups[0].Power.Levels)
		clear(groups)
		clear(tags)
		clear(view.Neighbours(nil, site))
		*view.Report(site) = sites.Report{}
	}
	if vm := o.VM(); vm != nil && vm.IsApp() {
		app := vm.App()
		clear(app.Components)
		clear(app.Edges)
		*app = workload.App{}
	}
}

// reader is steady, and keeps what the sites report at each decision.
type reader struct {
	steady
	reports *[]sites.Report
	then    env.Policy
}

func (r reader) Act(o *env.Observation) env.Action {
	for site := range o.Sites().Count() {
		*r.reports = append(*r.reports, *o.Sites().Report(site))
	}
	return r.then.Act(o)
}

func (r reader) Listen(o *env.Observation, e *env.Event) {
	if l, ok := r.then.(env.Listener); ok {
		l.Listen(o, e)
	}
}

func TestScribblingOnTheViewChangesNothing(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 19))
		c, episode := roomyWorld(t, r)
		c.Grid.ReportEvery, c.Grid.Sites[0].Tags = oneOf(r, 0, hour), []string{"gpu"}
		if c.Grid.Faults.Any() {
			sentinel := &recovery.Sentinel{}
			sentinel.SetDefaults()
			c.Agents, c.Grid.Faults.Host.MTBF = append(c.Agents, sentinel), 20*hour
		}
		for _, job := range episode.Workload.Jobs {
			job.Detail.Tags = oneOf(r, nil, []string{"gpu"})
		}
		hostsOf(&c).Power.Levels = []power.Level{{Speed: 0.5, Curve: line(10, 40)}}
		p := steady{dodge: oneOf(r, nil, refuseAt(env.Place)), power: oneOf[env.Policy](r, nil, miser{})}
		var read, reread []sites.Report
		want, got := played(t, c, reader{p, &read, p}, episode), played(t, c, reader{p, &reread, scribbler{p}}, episode)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: the reward is %v, and %v without scribbling", seed, got.Reward, want.Reward)
		}
		if !slices.Equal(read, reread) || hostsOf(&c).Power.Levels[0].Speed != 0.5 {
			t.Errorf("seed %d: scribbling changes what the sites report, or their description", seed)
		}
	}
}
