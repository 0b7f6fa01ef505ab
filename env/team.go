package env

import (
	"fmt"
)

// team is several policies that take different kinds.
type team struct {
	listeners
	members []Policy
	kinds   []Kind
	needs   Needs
}

// Join returns one policy made of several that take different kinds of decision.
func Join(policies ...Policy) (Policy, error) {
	if len(policies) == 1 {
		return policies[0], nil
	}
	t := &team{members: policies}
	for _, p := range policies {
		needs := NeedsOf(p)
		if both := t.needs.Kinds & needs.Kinds; both != None {
			return nil, fmt.Errorf("more than one of them takes the %v decision", both)
		}
		t.kinds, t.needs = append(t.kinds, needs.Kinds), t.needs.With(needs)
		if l, ok := p.(Listener); ok {
			t.listeners = append(t.listeners, l)
		}
	}
	if t.needs.Global && t.needs.Kinds&Route != 0 {
		return nil, fmt.Errorf("one of them joins all sites into one pool, which leaves the other nothing to route")
	}
	return t, nil
}

func (t *team) Needs() Needs { return t.needs }

func (t *team) Suits(c *Config) error {
	for _, p := range t.members {
		if err := Suits(p, c); err != nil {
			return err
		}
	}
	return nil
}

func (t *team) Act(o *Observation) Action {
	i := 0
	for t.kinds[i]&o.kind == 0 {
		i++
	}
	return t.members[i].Act(o)
}

// copy returns a team of copies of the members, or nil if one cannot be copied.
func (t *team) copy() any {
	members := make([]Policy, len(t.members))
	for i, member := range t.members {
		members[i], _ = copyOf(member).(Policy)
		if members[i] == nil {
			return nil
		}
	}
	joined, _ := Join(members...) // they were joined before
	return joined
}

// listenersIn appends p if it listens or, if it is a team, those of its members that listen, but for those whose decisions
// are none of some kinds.
func listenersIn(list []Listener, p any, kinds Kind) []Listener {
	switch p := p.(type) {
	case *team:
		for i, member := range p.members {
			if p.kinds[i]&kinds != None || p.kinds[i] == None {
				list = listenersIn(list, member, kinds)
			}
		}
	case Listener:
		list = append(list, p)
	}
	return list
}

// MemberFor returns the policy, among those that p joins, that takes a kind of decision, or nil if none does.
func MemberFor(p Policy, kind Kind) Policy {
	members := []Policy{p}
	if t, joined := p.(*team); joined {
		members = t.members
	}
	for _, member := range members {
		if NeedsOf(member).Kinds&kind != 0 {
			return member
		}
	}
	return nil
}
