package bridge

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// setup is Python's first request.
type setup struct {
	Role
	Copies      int    `json:"copies"`
	Teacher     string `json:"teacher"`
	SiteReturns bool   `json:"site_returns"`
}

// request is any later one. The empty request steps every copy whose episode is under way.
type request struct {
	Reset []start `json:"reset"`
	Hosts *int    `json:"hosts"` // of this copy
}

type start struct {
	Copy   int   `json:"copy"`
	Seed   int64 `json:"seed"`
	Window int   `json:"window"`
}

type ending struct {
	Copy    int         `json:"copy"`
	Summary results.Run `json:"summary"`
}

// server is copies of one environment, which step together.
type server struct {
	setup
	scenario *scenario.Scenario
	spans    []scenario.Span
	teachers *experiments.ResolvedPolicy
	shared   *sharedArrays
	copies   []episode
	effort   time.Duration // of a recent step, summed over the workers
}

// episode is one copy.
type episode struct {
	copyView
	env     *env.Env
	trial   experiments.Trial
	teacher *teacher
	running bool
}

// ServeEnvs runs copies of a scenario's environment until Python leaves. Each episode is over one of
// the spans.
func (c *Conn) ServeEnvs(sc *scenario.Scenario, spans []scenario.Span) error {
	s := &server{scenario: sc, spans: spans}
	err := s.open(c)
	for r := new(request); err == nil; *r = (request{}) {
		var reply any
		if err = c.receive(r); err == nil {
			reply, err = s.handle(r)
		}
		if err == nil {
			err = c.send(reply)
		}
	}
	return err
}

func (s *server) open(c *Conn) (err error) {
	if err = c.receive(&s.setup); err != nil {
		return err
	}
	var teacher env.Policy
	if s.Teacher != "" {
		if s.teachers, err = experiments.ResolvePolicy(s.scenario, s.Teacher); err != nil {
			return err
		}
		if s.teachers.Learns {
			return fmt.Errorf("teacher %q must first be trained: run joulegym train, and give the path of its model", s.Teacher)
		}
		teacher = s.teachers.New()
	}
	config := s.scenario.Config()
	v, err := newView(s.Role, s.scenario.Policies(), &config, teacher)
	if err != nil {
		return err
	}
	if s.shared, err = c.share(v, &config, s.Copies, len(s.spans)); err != nil {
		return err
	}
	for i := range s.Copies {
		s.copies = append(s.copies, episode{copyView: v.forCopy(s.shared, i), env: s.scenario.NewEnv()})
	}
	return c.send(nil)
}

func (s *server) handle(r *request) (reply any, err error) {
	switch {
	case r.Hosts != nil:
		return map[string]any{"hosts": describeHosts(s.copies[*r.Hosts].env)}, nil
	case r.Reset != nil:
		return nil, inParallel(len(r.Reset), runtime.GOMAXPROCS(0), func(i int) error { return s.reset(r.Reset[i]) })
	}
	return s.stepAll()
}

func (s *server) reset(at start) error {
	e, span := &s.copies[at.Copy], s.spans[at.Window]
	e.trial = experiments.Trial{Scenario: s.scenario, Policy: &experiments.ResolvedPolicy{Spec: "python"}, Seed: at.Seed, Span: span,
		Windows: []experiments.Window{{ID: experiments.RunID(s.scenario.Name, at.Seed, at.Window, span), Index: at.Window, Span: span}}}
	var listener env.Listener = e.remember()
	if s.teachers != nil {
		e.teacher = &teacher{policy: s.teachers.New()}
		listener, _ = env.Watched(e.teacher.policy, listener).(env.Listener)
	}
	e.env.Control(e.needs, listener)
	jobs, err := s.scenario.Episode(at.Seed, span)
	if err == nil {
		_, err = e.env.ResetTo(jobs)
	}
	if err != nil {
		return err
	}
	e.begin()
	e.running = true
	clear(row(s.shared, s.shared.siteReturns, at.Copy))
	s.publish(e, env.Result{})
	return nil
}

// worthAWorker is the least work for which waking another thread pays.
const worthAWorker = 50 * time.Microsecond

func (s *server) stepAll() (any, error) {
	workers := max(1, min(runtime.GOMAXPROCS(0), int(s.effort/worthAWorker)))
	started := time.Now()
	if err := inParallel(len(s.copies), workers, s.step); err != nil {
		return nil, err
	}
	s.effort = (s.effort + time.Since(started)*time.Duration(workers)) / 2

	var ended []ending
	for i := range s.copies {
		if s.shared.terminated[i] || s.shared.truncated[i] {
			run := s.copies[i].trial.Rows()[0]
			run.Summary = s.copies[i].env.Summary()
			ended = append(ended, ending{i, run})
		}
	}
	if ended == nil {
		return nil, nil
	}
	return map[string]any{"ended": ended}, nil
}

func (s *server) step(i int) error {
	e := &s.copies[i]
	if !e.running {
		s.shared.rewards[i], s.shared.terminated[i], s.shared.truncated[i] = 0, false, false
		return nil
	}
	o, action := e.env.Observation(), env.Action{}
	now, site, goesOn := o.Now(), o.Site(), false
	if !e.env.Done() {
		action = e.answer(o)
		goesOn = e.teacher != nil && o.Kind() == env.Migrate && action.Candidate != o.Pass().Candidate
	}
	result, err := e.env.Step(action)
	if errors.Is(err, env.ErrDone) { // the episode has no decisions, so this one step is all of it
		result.Reward = e.env.Return()
	} else if err != nil {
		return fmt.Errorf("%s, seed %d: %w", s.scenario.Name, e.trial.Seed, err)
	}
	e.running = !result.Done()
	if e.teacher != nil {
		e.teacher.moveOn(goesOn && o.Now() == now && o.Site() == site)
	}
	for site := 0; s.SiteReturns && site < o.Sites().Count(); site++ {
		row(s.shared, s.shared.siteReturns, i)[site] = e.env.SiteReturn(site)
	}
	s.publish(e, result)
	return nil
}

// publish writes a step's outcome. The end of an episode asks nothing, so the last decision stays on
// show: a learner that bootstraps at truncation finds a state like those that it knows.
func (s *server) publish(e *episode, r env.Result) {
	i, o := e.index, e.env.Observation()
	s.shared.rewards[i], s.shared.terminated[i], s.shared.truncated[i] = r.Reward, r.Terminated, r.Truncated
	if e.env.Done() {
		s.shared.times[i] = o.Now().Seconds()
		return
	}
	e.show(o)
	if e.teacher != nil {
		s.shared.advice[i] = int64(e.teacher.advise(o, &e.copyView))
	}
}

// host is what a picture shows of one.
type host struct {
	Site  int     `json:"site"`
	State string  `json:"state"`
	Load  float64 `json:"load"`
}

func describeHosts(e *env.Env) []host {
	var hosts []host
	for _, h := range e.Hosts() {
		hosts = append(hosts, host{h.Site(), h.State().String(), h.Load()})
	}
	return hosts
}
