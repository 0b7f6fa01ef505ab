package bridge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/features"
	"github.com/joulegym/joulegym/experiments"
	"github.com/joulegym/joulegym/experiments/scenario"
	"github.com/joulegym/joulegym/policies"
)

// source tells Python which policy to make.
type source struct {
	Text      string `json:"text"`   // a function's name, or module:factory with any options
	Folder    string `json:"folder"` // where else to look for the module
	TrainSeed *int64 `json:"train_seed"`
}

// description is what Python says of a policy that it has made.
type description struct {
	Role
	experiments.Provenance
}

// answer is anything that Python says while it serves policies.
type answer struct {
	Error  string       `json:"error"`
	Policy *description `json:"policy"`
	Tables uint         `json:"tables"` // of the state that it wants
}

// worker is a Python process that serves one run at a time.
type worker struct {
	*Conn
	states stateWriter
	shown  copyView // of the policy that it ran last
	broken bool
}

// call sends a message and returns the answer. An exception in the policy is an error that leaves the worker usable.
func (w *worker) call(message any) (a answer, err error) {
	if err = w.send(message); err == nil {
		err = w.receive(&a)
	}
	if err != nil {
		w.broken = true
		return a, errors.New("its Python process has ended")
	}
	if a.Error != "" {
		return a, errors.New(a.Error)
	}
	return a, nil
}

// lender hands out workers, each to one run until it is given back.
type lender interface {
	lend() (*worker, error)
	takeBack(*worker)
}

// function is a policy that is written in Python, on one scenario.
type function struct {
	description
	source   source
	workers  lender
	registry *policies.Registry
	kinds    env.Kind
	view     *view // nil until Suits
	config   *env.Config
}

func newFunction(d description, from source, workers lender, registry *policies.Registry) (policies.Maker, error) {
	kinds, _, err := d.featureSets(registry)
	f := &function{description: d, source: from, workers: workers, registry: registry, kinds: kinds}
	return func() env.Policy { return &call{function: f} }, err
}

func (f *function) Needs() env.Needs {
	if f.view == nil {
		return env.Needs{Kinds: f.kinds}
	}
	return f.view.needs
}

func (f *function) Provenance() *experiments.Provenance { return &f.description.Provenance }

// Suits is where the function meets its scenario, and so learns the shape of its observations.
func (f *function) Suits(c *env.Config) (err error) {
	f.config = c
	f.view, err = newView(f.Role, f.registry, c, nil)
	return err
}

// call is a function in one run. It is an experiments.Foreign.
type call struct {
	*function
	env.Memory
	blocks []block
	worker *worker // from its first decision on
	masked int64
	err    error
}

func (c *call) Open(profiler experiments.Profiler, span scenario.Span) {
	var profile *features.Profile
	if c.view.profiled {
		profile, c.err = profiler(span)
	}
	c.blocks = c.view.openBlocks(&c.Memory, profile)
}

func (c *call) Masked() int64 { return c.masked }

func (c *call) Err() error { return c.err }

func (c *call) Close() {
	if c.worker != nil {
		c.workers.takeBack(c.worker)
	}
}

func (c *call) Act(o *env.Observation) env.Action {
	if c.worker != nil {
		c.worker.shown.bill(o)
	} else if c.err == nil {
		c.err = c.begin()
	}
	if c.err == nil {
		c.err = c.ask(o)
	}
	if c.err != nil {
		return o.Pass()
	}
	w := &c.worker.shown
	action := w.take()
	c.masked = w.shared.invalid[0]
	return w.meaning(o, action)
}

// begin has a worker make the policy afresh.
func (c *call) begin() (err error) {
	if c.worker, err = c.workers.lend(); err != nil {
		return err
	}
	w := c.worker
	if _, err := w.call(map[string]source{"make": c.source}); err != nil {
		return err
	}
	if w.shown.view != c.view {
		shared, err := w.share(c.view, c.config, 1, 1, true)
		if err != nil {
			w.broken = true
			return err
		}
		if w.shown.shared != nil {
			_ = w.shown.shared.memory.Unmap() // at worst it stays until the process ends
		}
		w.shown = c.view.forCopy(shared, 0)
	}
	w.shown.begin(c.blocks)
	return nil
}

// ask shows a decision, and returns when Python has written its action.
func (c *call) ask(o *env.Observation) error {
	w := c.worker
	if o.Kind()&(env.Place|env.Power) != 0 && o.Candidates() > c.view.actions {
		return fmt.Errorf("%s is joined to a policy that makes one pool of all sites: name that one in policies.default instead", c.source.Text)
	}
	w.shown.show(o)
	for {
		a, err := w.call(nil)
		if err != nil || a.Tables == 0 {
			return err
		}
		if err := w.states.write(w.Conn, o, &w.shown, a.Tables); err != nil {
			w.broken = true
			return err
		}
	}
}

// parent is the Python process that started this one. Only one run can have it at a time.
type parent struct{ worker }

func (p *parent) lend() (*worker, error) { return &p.worker, nil }

func (*parent) takeBack(*worker) {}

// Functions asks Python for the policies that it holds, and returns a registry of them and the others. They
// share the conversation, so there must be one worker.
func (c *Conn) Functions(others *policies.Registry) (*policies.Registry, error) {
	var functions []struct {
		Key    string      `json:"key"`
		Policy description `json:"policy"`
	}
	if err := c.receive(&functions); err != nil {
		return nil, err
	}
	all, python := others.Clone(), &parent{worker{Conn: c}}
	for _, f := range functions {
		switch name := f.Policy.Name; {
		case strings.ContainsAny(name, ":+") || name != strings.TrimSpace(name) || name == "":
			return nil, fmt.Errorf("a function cannot be called %q: give it a name without :, + or spaces at its ends", name)
		case slices.ContainsFunc(append(all.Names(), all.NamesOf(policies.Learners)...), func(known string) bool { return strings.EqualFold(known, f.Key) }):
			return nil, fmt.Errorf(`a function cannot be called %q, as another policy is: pass joulegym.Policy("mine", function)`, name)
		}
		all.Add(policies.DefineLoader(f.Key, "a Python function", func(string, string, *int64) (policies.Maker, error) {
			return newFunction(f.Policy, source{Text: f.Key}, python, others)
		}))
	}
	return all, nil
}

// Finish tells Python that its functions will not be called again, and the results are written.
func (c *Conn) Finish() error { return c.send(map[string]bool{"done": true}) }
