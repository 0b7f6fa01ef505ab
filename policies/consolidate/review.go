package consolidate

import (
	"cmp"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
)

// patience is how many more drains may fail than succeed before a review gives up.
const patience = 4

// drain is a host that might be emptied.
type drain struct {
	*slot
	lasts float64 // seconds for which that should save power
	cost  float64 // joules
	worth float64 // the joules that it saves for each move, if its load is served at its best rate
}

type weighed struct {
	vm *env.VM
	load
	weight float64
}

// review relieves the hosts that are overloaded, and then empties those that it pays to.
func (p *policy) review(o *env.Observation, s *pool) {
	p.overloaded = p.overloaded[:0]
	for t := range s.opened {
		for vm := range o.Residents(t.host) {
			if vm.Movable() {
				p.beliefs.of(vm).learn(shareUsed(vm))
			}
		}
		p.measure(t)
		if !t.within(t.capacity, 0) {
			t.gives, p.overloaded = true, append(p.overloaded, t)
		}
	}
	for _, t := range p.overloaded {
		p.relieve(o, s, t)
	}
	p.listDrains(o, s)
	for i, failures := 0, 0; i < len(p.drains) && failures < patience; i++ {
		switch d := &p.drains[i]; {
		case d.takes || p.draft.Len()+d.host.Residents() > o.MigrationsLeft():
		case s.Try(func() bool { return p.drain(s, d) }):
			failures--
		default:
			failures++
		}
	}
	for t := range s.opened {
		t.gives, t.takes = false, false
	}
}

// relieve moves a host's heaviest VMs, so that few have to go.
func (p *policy) relieve(o *env.Observation, s *pool, t *slot) {
	for _, x := range p.heaviestFirst(t) {
		if t.within(t.capacity, 0) || p.draft.Len() >= o.MigrationsLeft() {
			return
		}
		if to, c := p.choose(s, x.vm, true); to != nil {
			p.send(s, &x, t, to, c)
		}
	}
}

func (p *policy) heaviestFirst(t *slot) []weighed {
	p.vms = p.vms[:0]
	for vm := range p.draft.Residents(t.host) {
		if l := p.beliefs.load(vm); vm.Movable() {
			p.vms = append(p.vms, weighed{vm, l, l.weight()})
		}
	}
	slices.SortFunc(p.vms, func(a, b weighed) int { return cmp.Or(cmp.Compare(b.weight, a.weight), int(a.vm.ID()-b.vm.ID())) })
	return p.vms
}

func (p *policy) send(s *pool, x *weighed, from, to *slot, candidate int) {
	p.draft.Put(x.vm, candidate)
	s.Save(from)
	s.Save(to)
	from.set(from.minus(x.load))
	to.set(to.plus(x.load))
	to.takes, to.empty = true, false
	s.list(to)
}

// listDrains lists the hosts that could be emptied, the most promising first.
func (p *policy) listDrains(o *env.Observation, s *pool) {
	p.drains = p.drains[:0]
	for t := range s.opened {
		if t.gives || t.takes || t.empty || t.host.Inbound() > 0 || t.host.Residents() > o.MigrationsLeft() {
			continue
		}
		if d, ok := p.appraise(o, t); ok {
			p.drains = append(p.drains, d)
		}
	}
	slices.SortFunc(p.drains, func(a, b drain) int { return cmp.Or(cmp.Compare(b.worth, a.worth), a.host.ID()-b.host.ID()) })
}

// appraise returns the cost and worth of emptying a host, and whether it might pay. It expects the oldest VM
// to stay as long again, since lifetimes are heavy-tailed.
func (p *policy) appraise(o *env.Observation, t *slot) (d drain, ok bool) {
	var oldest, longest time.Duration
	for vm := range o.Residents(t.host) {
		if !vm.Movable() {
			return d, false
		}
		started, _ := vm.Started()
		takes, joules := o.MigrationCost(vm)
		oldest, longest = max(oldest, o.Now()-started), max(longest, takes)
		d.cost += joules*t.host.PUE() + p.PriceJ
	}
	watts := t.wattsAt(t.mean)
	d.slot, d.lasts = t, (min(oldest, time.Duration(p.Horizon)) - longest).Seconds()
	d.worth = ((watts-t.bestRate*t.mean)*d.lasts - d.cost) / float64(t.host.Residents())
	return d, watts*d.lasts > d.cost
}

// drain moves all of a host's VMs to open hosts, and reports whether they found room and it saves more than it costs.
func (p *policy) drain(s *pool, d *drain) bool {
	saved := d.wattsAt(d.mean) - d.host.Group().Power.Off.Watts*d.host.PUE()
	s.Save(d.slot)
	d.gives = true
	for _, x := range p.heaviestFirst(d.slot) {
		to, c := p.choose(s, x.vm, false)
		if to == nil {
			return false
		}
		saved -= to.wattsAt(to.mean+x.mean) - to.wattsAt(to.mean)
		if saved*d.lasts <= d.cost {
			return false
		}
		p.send(s, &x, d.slot, to, c)
	}
	return true
}
