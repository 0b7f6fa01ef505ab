package bridge

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/policies"
)

// function is a policy that is written in Python.
type function struct {
	Role
	Name string `json:"name"`

	conn     *Conn
	registry *policies.Registry
	fail     func(error)
	once     sync.Once
	err      error
	copyView
}

// Functions asks Python for the policies that it has written, and returns a registry of them and the
// others. They share the conversation, so only one may run at a time. If it breaks off, they call fail.
func (c *Conn) Functions(others *policies.Registry, fail func(error)) (*policies.Registry, error) {
	var functions []*function
	if err := c.receive(&functions); err != nil {
		return nil, err
	}
	all := others.Clone()
	for _, f := range functions {
		switch {
		case strings.ContainsAny(f.Name, ":+") || f.Name != strings.TrimSpace(f.Name) || f.Name == "":
			return nil, fmt.Errorf("a function cannot be called %q: give it a name without :, + or spaces at its ends", f.Name)
		case slices.ContainsFunc(all.Names(), func(name string) bool { return strings.EqualFold(name, f.Name) }):
			return nil, fmt.Errorf(`a function cannot be called %q, as another policy is: pass joulegym.Policy("mine", function)`, f.Name)
		}
		features, err := f.Role.features(others)
		if err != nil {
			return nil, err
		}
		f.conn, f.registry, f.fail, f.view = c, others, fail, &view{needs: env.Needs{Kinds: features.Kind}}
		all.Add(policies.Simple(f.Name, "a Python function", func() *call {
			c := &call{function: f}
			c.opened = features.With(&c.Memory)
			return c
		}))
	}
	return all, nil
}

// Finish tells Python that its functions will not be called again, and the results are written.
func (c *Conn) Finish() error { return c.send(nil) }

// call is a function in one episode.
type call struct {
	*function
	env.Memory
	opened env.Features
	begun  bool
}

func (f *function) Needs() env.Needs { return f.needs }

// Foreign makes the function an experiments.Foreign.
func (*function) Foreign() {}

// Suits is where the function meets its scenario, and so learns the shape of its observations.
func (f *function) Suits(c *env.Config) error {
	f.once.Do(func() {
		var v *view
		if v, f.err = newView(f.Role, f.registry, c, nil); f.err != nil {
			return
		}
		if f.err = f.conn.send(map[string]string{"open": f.Name}); f.err != nil {
			return
		}
		var s *sharedArrays
		if s, f.err = f.conn.share(v, c, 1, 1); f.err == nil {
			f.copyView = v.forCopy(s, 0)
		}
	})
	return f.err
}

func (c *call) Act(o *env.Observation) env.Action {
	if !c.begun {
		c.begin()
		c.set, c.begun = c.opened, true
	}
	if err := c.ask(o); err != nil {
		c.fail(err)
		return o.Pass()
	}
	return c.answer(o)
}

// ask shows a decision, and returns when Python has written its action.
func (c *call) ask(o *env.Observation) error {
	if o.Kind() == env.Place && o.Candidates() > c.actions {
		return fmt.Errorf("%s is joined to a policy that makes one pool of all sites: name that one in policies.default instead", c.Name)
	}
	c.show(o)
	if err := c.conn.send(c.Name); err != nil {
		return err
	}
	return c.conn.receive(&struct{}{})
}
