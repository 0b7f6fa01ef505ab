package bridge

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/results"
)

// opening is Python's first request.
type opening struct {
	Role
	Copies      int    `json:"copies"`
	Single      bool   `json:"single"` // it is no vector environment
	Teacher     string `json:"teacher"`
	SiteReturns bool   `json:"site_returns"`
}

// request is any later one. The empty request asks for the reply to the one in the mailbox.
type request struct {
	Reset  []start `json:"reset"`
	Hosts  *int    `json:"hosts"`  // of this copy
	Scores *int    `json:"scores"` // likewise
}

type start struct {
	Copy   int   `json:"copy"`
	Seed   int64 `json:"seed"`
	Window int   `json:"window"`
}

// Window is a span of a scenario, over which an episode can be.
type Window struct {
	Scenario *scenario.Scenario
	Span     scenario.Span
}

// server is copies of one environment, which step together.
type server struct {
	opening
	conn     *Conn
	windows  []Window
	teachers map[*scenario.Scenario]*experiments.ResolvedPolicy
	profiles map[*scenario.Scenario]*features.Profile
	note     func(string)
	states   stateWriter
	shared   *sharedArrays
	copies   []episode
	crew     crew
	cores    int
	last     outcome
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
// the windows, whose scenarios may differ in their traces.
func (c *Conn) ServeEnvs(windows []Window, note func(string)) error {
	s := &server{conn: c, windows: windows, note: note}
	err := s.open()
	for r := new(request); err == nil; *r = (request{}) {
		var reply any
		s.servePosted()
		if err = c.read(r); err == nil {
			reply, err = s.handle(r)
		}
		if err == nil {
			err = c.send(reply)
		}
	}
	return err
}

func (s *server) open() (err error) {
	if err = s.conn.receive(&s.opening); err != nil {
		return err
	}
	s.cores, s.teachers = runtime.GOMAXPROCS(0), map[*scenario.Scenario]*experiments.ResolvedPolicy{}
	var v *view
	for i, w := range s.windows {
		if i > 0 && w.Scenario == s.windows[i-1].Scenario {
			continue
		}
		own, err := s.viewOn(w.Scenario)
		switch {
		case err != nil:
			return err
		case v == nil:
			v = own
		case own.actions != v.actions || own.needs != v.needs || !slices.Equal(own.bounds.High, v.bounds.High):
			return errors.New("the traces give environments of different shapes: make one for each")
		}
	}
	if v.profiled {
		if err := s.fitProfiles(); err != nil {
			return err
		}
	}
	if s.shared, err = s.conn.share(v, new(s.windows[0].Scenario.Config()), s.Copies, len(s.windows), s.Single); err != nil {
		return err
	}
	for i := range s.Copies {
		s.copies = append(s.copies, episode{copyView: v.forCopy(s.shared, i)})
	}
	return s.conn.send(nil)
}

func (s *server) fitProfiles() (err error) {
	spans := map[*scenario.Scenario][]scenario.Span{}
	for _, w := range s.windows {
		spans[w.Scenario] = append(spans[w.Scenario], w.Span)
	}
	s.profiles = map[*scenario.Scenario]*features.Profile{}
	for sc := range spans {
		if s.profiles[sc], err = experiments.NewProfiler(sc)(spans[sc]...); err != nil {
			return err
		}
		if s.profiles[sc] == nil {
			s.note("these features lack the learners' fitted predictor of lifetimes, as the episodes are not kept to the training split or apart from it: give split")
		}
	}
	return nil
}

// viewOn finds the teacher for a scenario, if one is wanted, and returns the view there.
func (s *server) viewOn(sc *scenario.Scenario) (*view, error) {
	if s.Teacher == "" {
		return newView(s.Role, sc.Policies(), new(sc.Config()), nil)
	}
	teacher, err := experiments.ResolvePolicy(sc, s.Teacher)
	switch {
	case err != nil:
		return nil, err
	case teacher.IsForeign():
		return nil, fmt.Errorf("teacher %q is written in Python: call it yourself", s.Teacher)
	case teacher.Learns:
		return nil, fmt.Errorf("teacher %q must first be trained: run joulegym train, and give the path of its model", s.Teacher)
	}
	s.teachers[sc] = teacher
	return newView(s.Role, sc.Policies(), new(sc.Config()), teacher.New())
}

func (s *server) handle(r *request) (reply any, err error) {
	switch {
	case r.Hosts != nil:
		return map[string]any{"hosts": describeHosts(s.copies[*r.Hosts].env)}, nil
	case r.Scores != nil:
		return s.copies[*r.Scores].scores(), nil
	case r.Reset != nil:
		return nil, s.crew.run(len(r.Reset), s.cores, func(i int) error { return s.reset(r.Reset[i]) })
	}
	return s.collect()
}

func (s *server) reset(at start) error {
	e, sc, span := &s.copies[at.Copy], s.windows[at.Window].Scenario, s.windows[at.Window].Span
	if e.trial.Scenario != sc {
		e.env = sc.NewEnv()
	}
	e.trial = experiments.Trial{Scenario: sc, Policy: &experiments.ResolvedPolicy{Spec: "python"}, Seed: at.Seed, Span: span,
		Windows: []experiments.Window{{ID: experiments.RunID(sc.Name, at.Seed, at.Window, span), Index: at.Window, Span: span}}}
	memory := &env.Memory{}
	blocks, listener := e.openBlocks(memory, s.profiles[sc]), env.Listener(memory)
	if teacher := s.teachers[sc]; teacher != nil {
		e.teacher = newTeacher(teacher.New(), e.view, new(sc.Config()))
		listener = e.teacher.beside(listener)
	}
	e.env.Control(e.needs, listener)
	jobs, err := sc.Episode(at.Seed, span)
	if err == nil {
		_, err = e.env.ResetTo(jobs)
	}
	if err != nil {
		return err
	}
	e.begin(blocks)
	e.running = true
	clear(row(s.shared, s.shared.siteReturns, at.Copy))
	s.publish(e, env.Result{})
	return nil
}

// worthAWorker is the least work for which another thread pays.
const worthAWorker = 12 * time.Microsecond

// stepAll steps every copy whose episode is under way, and returns the reply that tells of those that have ended.
func (s *server) stepAll() (any, error) {
	if err := s.stepEach(); err != nil {
		return nil, err
	}
	var ended []results.Run // in the order of the copies
	for i := range s.copies {
		if s.shared.terminated[i] || s.shared.truncated[i] {
			run := s.copies[i].trial.Rows()[0]
			run.Summary, run.MaskedActions = s.copies[i].env.Summary(), new(s.shared.invalid[i])
			ended = append(ended, run)
		}
	}
	if ended == nil {
		return nil, nil
	}
	return map[string]any{"ended": ended}, nil
}

func (s *server) workers() int { return max(1, min(s.cores, int(s.effort/worthAWorker))) }

func (s *server) stepEach() error {
	if len(s.copies) == 1 {
		return s.step(0)
	}
	workers, started := s.workers(), time.Now()
	err := s.crew.run(len(s.copies), workers, s.step)
	s.effort = (s.effort + time.Since(started)*time.Duration(workers)) / 2
	return err
}

func (s *server) step(i int) error {
	e := &s.copies[i]
	if !e.running {
		s.shared.setResult(i, env.Result{})
		return nil
	}
	o, action := e.env.Observation(), env.Action{}
	switch {
	case e.env.Done():
	case e.teacher != nil:
		action = e.teacher.complete(o, &e.copyView, e.take())
	default:
		action = e.meaning(o, e.take())
	}
	result, err := e.env.Step(action)
	if errors.Is(err, env.ErrDone) { // the episode has no decisions, so this one step is all of it
		result.Reward = e.env.Return()
	} else if err != nil {
		return fmt.Errorf("%s, seed %d: %w", e.trial.Scenario.Name, e.trial.Seed, err)
	}
	e.running = !result.Done()
	e.bill(o)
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
	s.shared.setResult(i, r)
	if e.env.Done() {
		s.shared.times[i] = o.Now().Seconds()
		return
	}
	e.show(o)
	if e.teacher != nil {
		advice, exact := e.teacher.advise(o, &e.copyView)
		s.shared.advice[i], s.shared.exact[i] = int64(advice), exact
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
