package recovery

import (
	"iter"
	"slices"
	"time"

	"github.com/joulegym/joulegym/env"
	"github.com/joulegym/joulegym/env/agent"
	"github.com/joulegym/joulegym/env/grid"
	"github.com/joulegym/joulegym/env/workload"
	"github.com/joulegym/joulegym/power"
)

// team is the agents that serve a whole job. The commander watches the resource agent, the bookkeepers
// and the first sentinel; each sentinel watches its children; and any that lives revives the commander.
type team struct {
	live                bool
	commander, resource post
	hosts, sites        int           // whose failure sets each process back
	pace                int64         // no process is on a host of fewer MIPS
	alerted             bool          // it will be tended in this instant
	due                 time.Duration // of its latest timer
}

// post is where an agent other than a sentinel lives.
type post struct {
	host     int
	dead     bool
	declared time.Duration // when its successor takes over; 0 unless it is dead and watched
}

// members yields the VMs that a job runs in.
func members(w *agent.World, whole *env.VM) iter.Seq[*env.VM] {
	return func(yield func(*env.VM) bool) {
		if _, placed := whole.HostID(); placed {
			yield(whole)
			return
		}
		w.Parts(whole)(yield)
	}
}

// found gives a job its commander and resource agent, where it was submitted, unless it has them.
func (s *Sentinel) found(w *agent.World, whole *env.VM, first *env.Host) {
	t := slot(&s.teams, whole.ID())
	if t.live {
		return
	}
	*t = team{live: true, commander: post{host: nowhere}, resource: post{host: nowhere}, hosts: 1, sites: 1}
	s.appoint(w, &t.commander, whole, first.ID())
	s.appoint(w, &t.resource, whole, first.ID())
	hosts, sites := []int{first.ID()}, []int{first.Site()}
	for vm := range w.Parts(whole) {
		if host, placed := vm.HostID(); placed && w.Coupled(vm) {
			hosts, sites = append(hosts, host), append(sites, vm.Site())
		}
	}
	t.hosts, t.sites = distinct(hosts), distinct(sites)
}

func distinct(list []int) int {
	slices.Sort(list)
	return len(slices.Compact(list))
}

// appoint puts an agent on a host other than one to avoid, if there is any.
func (s *Sentinel) appoint(w *agent.World, p *post, whole *env.VM, avoid int) {
	host := s.pick(w, whole.Origin()%w.Sites(), func(host int) bool { return host == avoid })
	if host == nowhere {
		host = avoid
	}
	s.lodge(p, whole.ID(), host)
}

// disband dismisses the agents of a job that has gone. If it was cut short, its processes never ended.
func (s *Sentinel) disband(id grid.VMID, cutShort bool) {
	if t := slot(&s.teams, id); t.live {
		s.lodge(&t.commander, id, nowhere)
		s.lodge(&t.resource, id, nowhere)
		t.live = false
	}
	for i := 0; cutShort && i < len(s.processes); i++ {
		if s.processes[i].team == id {
			s.retire(grid.VMID(i))
		}
	}
}

// pick returns a working host for an agent, or nowhere: at a site if it can, else at the following
// ones. It looks a little way for one that is on.
func (s *Sentinel) pick(w *agent.World, site int, taken func(host int) bool) int {
	const patience = 32
	s.cursor++
	for i := range w.Sites() {
		hosts, found := w.HostsAt((site+i)%w.Sites()), nowhere
		for n := 0; n < len(hosts) && (n < patience || found == nowhere); n++ {
			switch h := &hosts[(s.cursor+n)%len(hosts)]; {
			case h.State() == power.Failed || taken(h.ID()):
			case h.On():
				return h.ID()
			case found == nowhere:
				found = h.ID()
			}
		}
		if found != nowhere {
			return found
		}
	}
	return nowhere
}

// lodge moves an agent to a host, or to nowhere.
func (s *Sentinel) lodge(p *post, team grid.VMID, host int) {
	if p.host != nowhere {
		guests := s.guests[p.host]
		at := slices.Index(guests, team)
		s.guests[p.host] = slices.Delete(guests, at, at+1)
	}
	if *p = (post{host: host}); host != nowhere {
		s.guests[host] = append(s.guests[host], team)
	}
}

func (s *Sentinel) hostFailed(w *agent.World, host int) {
	for _, id := range s.guests[host] {
		t := &s.teams[id]
		for _, p := range [...]*post{&t.commander, &t.resource} {
			if p.host == host {
				*p = post{host: nowhere, dead: true}
			}
		}
		for vm := range members(w, w.VM(id)) {
			p := slot(&s.processes, vm.ID())
			for i := range p.keepers {
				if p.live && p.keepers[i].host == host {
					s.bury(w, p, i)
				}
			}
		}
		s.alert(w, id)
	}
	s.guests[host], s.busy[host] = s.guests[host][:0], 0
}

// alert has a team tended once all that fails in this instant has.
func (s *Sentinel) alert(w *agent.World, id grid.VMID) {
	if t := &s.teams[id]; !t.alerted {
		t.alerted = true
		w.After(0, teamDue.of(id, 0))
	}
}

// tend replaces, from the top down, those of a job's agents that have been declared dead.
func (s *Sentinel) tend(w *agent.World, id grid.VMID) {
	t, whole := &s.teams[id], w.VM(id)
	if t.alerted = false; !t.live {
		return
	}
	survivor := s.survivor(w, whole)
	if survivor == nowhere {
		s.abandon(w, whole)
		return
	}
	spawn := time.Duration(s.Spawn)
	if t.commander.dead && s.overdue(w, id, &t.commander.declared, true, spawn) {
		s.appoint(w, &t.commander, whole, survivor)
	}
	if t.resource.dead && s.overdue(w, id, &t.resource.declared, !t.commander.dead, spawn) {
		s.appoint(w, &t.resource, whole, t.commander.host)
	}
	sentinels := map[int]*env.VM{}
	for vm := range members(w, whole) {
		p := slot(&s.processes, vm.ID())
		if !p.live {
			continue
		}
		sentinels[w.Rank(vm)] = vm
		for i := range p.keepers {
			if k := &p.keepers[i]; k.dead && s.overdue(w, id, &k.declared, !t.commander.dead, spawn) {
				k.dead = false
				s.hire(w, vm, i)
				s.replicate(w, p)
			}
		}
		if vm.State() == workload.Crashed && s.overdue(w, id, &p.declared, s.watched(t, w.Rank(vm), sentinels), 0) && !t.resource.dead {
			w.Resubmit(vm, refuge(w, vm), s.rewind(w, vm).share)
		}
	}
}

// survivor returns the host of any of a job's agents that lives, or nowhere.
func (s *Sentinel) survivor(w *agent.World, whole *env.VM) int {
	t := &s.teams[whole.ID()]
	host := max(t.commander.host, t.resource.host)
	for vm := range members(w, whole) {
		if p := slot(&s.processes, vm.ID()); p.live && host == nowhere {
			if vm.State() == workload.Busy {
				return hostOf(w, vm).ID()
			}
			for i := range p.keepers {
				host = max(host, p.keepers[i].host)
			}
		}
	}
	return host
}

// abandon leaves a job whose agents have all died to the progress monitor.
func (s *Sentinel) abandon(w *agent.World, whole *env.VM) {
	s.teams[whole.ID()].live = false
	for vm := range members(w, whole) {
		w.Abandon(vm)
	}
}

// watched reports whether the agent that pings a sentinel lives. Ranks fill the tree breadth first, and
// a sentinel whose process has finished leaves its children to its parent.
func (s *Sentinel) watched(t *team, rank int, sentinels map[int]*env.VM) bool {
	for rank > 0 {
		rank = (rank - 1) / s.FanOut
		if parent := sentinels[rank]; parent != nil {
			return parent.State() == workload.Busy
		}
	}
	return !t.commander.dead
}

// overdue reports whether a dead agent has missed enough pings, and a further delay has passed. The
// count begins anew whenever its watcher does.
func (s *Sentinel) overdue(w *agent.World, id grid.VMID, declared *time.Duration, watched bool, delay time.Duration) bool {
	switch t := &s.teams[id]; {
	case !watched:
		*declared = 0
		return false
	case *declared == 0:
		if *declared = noticed(w.Now(), time.Duration(s.PingEvery), s.Misses) + delay; *declared != t.due {
			t.due = *declared
			w.After(t.due-w.Now(), teamDue.of(id, 0))
		}
	}
	return w.Now() >= *declared
}
