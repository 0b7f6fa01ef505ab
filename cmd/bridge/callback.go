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

	conn *Conn
	fail func(error)
	once sync.Once
	err  error
	window
}

// Functions asks Python for the policies that it has written, and returns a registry of them and the
// others. They share the conversation, so only one may run at a time. If it breaks off, they call fail.
func (c *Conn) Functions(others *policies.Registry, fail func(error)) (*policies.Registry, error) {
	var functions []*function
	if err := c.receive(&functions); err != nil {
		return nil, err
	}
	all := new(policies.Registry).Add(others.Entries()...)
	for _, f := range functions {
		if strings.ContainsAny(f.Name, ":+") || f.Name != strings.TrimSpace(f.Name) || f.Name == "" ||
			slices.ContainsFunc(all.Names(), func(name string) bool { return strings.EqualFold(name, f.Name) }) {
			return nil, fmt.Errorf("a function cannot be called %q: with joulegym.Policy, give it a name of its own, without : or +", f.Name)
		}
		features, err := f.Role.features()
		if err != nil {
			return nil, err
		}
		f.conn, f.fail, f.view = c, fail, &view{needs: env.Needs{Kinds: features.Kind}}
		all.Add(policies.Simple(f.Name, "a Python function", func() *call { return &call{function: f} }))
	}
	return all, nil
}

// Finish tells Python that its functions will not be called again, and the results are written.
func (c *Conn) Finish() error { return c.send(nil) }

// call is a function in one episode.
type call struct {
	*function
	begun bool
}

func (f *function) Needs() env.Needs { return f.needs }

// Suits is where the function meets its scenario, and so learns the shape of its observations.
func (f *function) Suits(c *env.Config) error {
	f.once.Do(func() {
		var v *view
		if v, f.err = newView(f.Role, c, nil); f.err != nil {
			return
		}
		if f.err = f.conn.send(map[string]string{"open": f.Name}); f.err != nil {
			return
		}
		var s *sheet
		if s, f.err = f.conn.share(v, c, 1, 1); f.err == nil {
			f.window = v.window(s, 0)
		}
	})
	return f.err
}

func (c *call) Act(o *env.Observation) env.Action {
	if !c.begun {
		c.begin()
		c.begun = true
	}
	c.show(o)
	err := c.conn.send(c.Name)
	if err == nil {
		err = c.conn.receive(&struct{}{})
	}
	if err != nil {
		c.fail(err)
		return o.Pass()
	}
	return c.answer(o)
}
